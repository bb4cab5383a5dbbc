"""Whether the brokers answer, how fast, and what slows them."""

from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models.dashboard import Dashboard, Panel

import layout
from panels import count, graph, number
from promql import now, over_time, selected, variables

JOB = selected("job")
CALLS = "rpc_server_call_duration_seconds"
STATEMENTS = "db_client_operation_duration_seconds"
PROPOSE = 'rpc_method="fieldwarden.v1.BrokerService/Propose"'
FAULT = 'error_type!=""'


def build() -> Dashboard:
    page = layout.page("fieldwarden-service-health", "Service health", "Rate, errors, latency, database and caches.")
    return layout.with_rows(
        page.variables(variables()).time("now-1h", "now").refresh("30s"),
        {"Summary": _summary(), "Calls": _calls(), "Database": _database(), "Caches": _caches(), "Agents": [_agents()]},
    )


def _rate(metric: str, *matchers: str, by: str = "") -> str:
    rate = f"rate({metric}{{{', '.join((JOB, *matchers))}}}[$__rate_interval])"
    return f"sum by ({by}) ({rate})" if by else f"sum({rate})"


def _total(metric: str, *matchers: str, by: str = "") -> str:
    increase = f"increase({metric}{{{', '.join((JOB, *matchers))}}}[$__range])"
    return f"sum by ({by}) ({increase})" if by else f"sum({increase})"


def _quantile(quantile: float, histogram: str, by: str) -> str:
    return f"histogram_quantile({quantile}, {_rate(f'{histogram}_bucket', by=f'le, {by}')})"


def _by_method(expression: str) -> str:
    """Adds the label `method`, without the package and service that would fill a legend."""
    return f'label_replace({expression}, "method", "$1", "rpc_method", "(?:.*/)?(.*)")'


def _summary() -> list[Builder[Panel]]:
    def proposals(quantile: float) -> str:
        return f"histogram_quantile({quantile}, {_total(f'{CALLS}_bucket', PROPOSE, by='le')})"

    ready = now(f"sum(fieldwarden_database_up{{{JOB}}})")
    faults = now(_total(f"{CALLS}_count", FAULT))
    shed = now(_total("fieldwarden_shed_total"))
    return [
        count("Replicas ready", "Replicas that can reach the database now.", ready),
        count("Calls", "Calls in this time range, without health checks.", now(_total(f"{CALLS}_count"))),
        count("Server faults", "Calls in this time range that failed through the broker's fault.", faults, warn_from=1),
        count("Refusals", "What a limit turned away in this time range.", shed, warn_from=1),
        number("Propose, median", "Over this time range.", now(proposals(0.5))).unit("s"),
        number("Propose, 99th percentile", "Over this time range.", now(proposals(0.99)), warn_from=0.25).unit("s"),
    ]


def _calls() -> list[Builder[Panel]]:
    failures = _rate(f"{CALLS}_count", 'rpc_response_status_code!="OK"', by="rpc_method, rpc_response_status_code")
    return [
        graph(
            "Calls, by method",
            "Health checks are not counted.",
            over_time(_by_method(_rate(f"{CALLS}_count", by="rpc_method")), "{{method}}"),
            unit="reqps",
        ),
        graph(
            "Errors, by method and status",
            "The callers' own mistakes are included. A conflict is an answer, not an error.",
            over_time(_by_method(failures), "{{method}} {{rpc_response_status_code}}"),
            unit="reqps",
        ),
        graph(
            "Latency, median",
            "For a stream, the time until it opens.",
            over_time(_by_method(_quantile(0.5, CALLS, "rpc_method")), "{{method}}"),
            unit="s",
        ),
        graph(
            "Latency, 99th percentile",
            "For a stream, the time until it opens.",
            over_time(_by_method(_quantile(0.99, CALLS, "rpc_method")), "{{method}}"),
            unit="s",
        ),
        graph(
            "Decisions, by outcome",
            "The only panel here that the choice of kinds and managers narrows.",
            over_time(_rate("fieldwarden_decisions_total", selected("kind", "manager"), by="outcome"), "{{outcome}}"),
            unit="reqps",
        ).span(8),
        graph(
            "Calls, by replica",
            "A gRPC client keeps to one connection unless it is told to balance, so load can be uneven.",
            over_time(_rate(f"{CALLS}_count", by="instance"), "{{instance}}"),
            unit="reqps",
        ).span(8),
        graph(
            "Refusals, by limit",
            "Calls, streams and connections that a limit turned away.",
            over_time(_rate("fieldwarden_shed_total", by="limit"), "{{limit}}"),
            unit="reqps",
        ).span(8),
    ]


def _database() -> list[Builder[Panel]]:
    connections = f"sum by (db_client_connection_state) (db_client_connection_count{{{JOB}}})"
    panels = [
        graph(
            "Statements",
            "Concurrent calls can share a statement.",
            over_time(_rate(f"{STATEMENTS}_count", by="db_query_summary"), "{{db_query_summary}}"),
            unit="ops",
        ),
        graph(
            "Statement latency, 99th percentile",
            "As the broker sees it, so with the network's share.",
            over_time(_quantile(0.99, STATEMENTS, "db_query_summary"), "{{db_query_summary}}"),
            unit="s",
        ),
        graph(
            "Failed statements",
            "The broker's log has the database's own message.",
            over_time(_rate(f"{STATEMENTS}_count", FAULT, by="error_type"), "{{error_type}}"),
            unit="ops",
        ),
        graph(
            "Database reachable",
            "1 while the replica's probes are answered, else 0.",
            over_time(f"min by (instance) (fieldwarden_database_up{{{JOB}}})", "{{instance}}"),
            unit="short",
        ).decimals(0),
        graph(
            "Connections",
            "Of all replicas. If none is ever idle, raise --database-connections.",
            over_time(connections, "{{db_client_connection_state}}"),
            unit="short",
        ),
        graph(
            "Lost races",
            "Decisions that were made again because the resource or a policy changed first. Callers see only a delay.",
            over_time(_rate("fieldwarden_lost_races_total", by="instance"), "{{instance}}"),
            unit="ops",
        ),
    ]
    return [panel.span(8) for panel in panels]


def _caches() -> list[Builder[Panel]]:
    lookups = "fieldwarden_cache_lookups_total"
    hits = _rate(lookups, 'result="hit"', by="cache")
    sizes = f"sum by (instance, cache) (fieldwarden_cache_size_bytes{{{JOB}}})"
    return [
        graph(
            "Cache hits",
            "The share of lookups that were hits. If it is low while the caches are full, raise --cache-mib.",
            over_time(f"{hits} / {_rate(lookups, by='cache')}", "{{cache}}"),
            unit="percentunit",
        ).max(1),
        graph(
            "Cache size",
            "--cache-mib bounds a replica's sum.",
            over_time(sizes, "{{instance}} {{cache}}"),
            unit="bytes",
        ),
    ]


def _agents() -> Builder[Panel]:
    panel = graph(
        "Running, by scope",
        "As the broker hears from them. At zero, nothing is recorded or gated there. `fieldwarden agents` has more.",
        over_time(f"max by (scope) (fieldwarden_agents{{{JOB}}})", "{{scope}}"),
        unit="short",
    )
    return panel.decimals(0).span(24)
