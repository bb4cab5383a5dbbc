"""Which controllers are at odds, over what, and how many of their writes were stopped."""

from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models.dashboard import Dashboard, Panel

import layout
from panels import count, graph, ranking
from promql import now, over_time, selected, top, variables

# The reasons for which a declared value differs from live and is withheld. PENDING only delays one.
PREVENTED = (
    "DRIFT_KEPT",
    "INITIAL_ONLY",
    "NEVER_SENT",
    "SATISFIED",
    "HELD",
    "OWNED_BY_OTHER",
    "NEEDS_REPLACEMENT",
    "BACKING_OFF",
    "OUT_OF_RANGE",
    "INVALID",
)
BY_CALLER = selected("job", "kind", "manager")
BY_KIND = selected("job", "kind")

WITHHELD = f'fieldwarden_fields_total{{{BY_CALLER}, reason=~"{"|".join(PREVENTED)}"}}'
DRIFT = f"fieldwarden_drift_total{{{BY_CALLER}}}"
REVERTS = f'fieldwarden_drift_total{{{BY_CALLER}, result="reverted"}}'
CONFLICTS = f"fieldwarden_conflicts_total{{{BY_CALLER}}}"
FIGHTS = f"fieldwarden_fights_total{{{BY_CALLER}}}"
OUTSIDE = f"fieldwarden_outside_changes_total{{{BY_CALLER}}}"
HOLDS = f"fieldwarden_holds_total{{{BY_CALLER}}}"
OVERRIDES = f"fieldwarden_overrides_total{{{BY_CALLER}}}"

AGAIN = "A field counts again each time that its controller asks."
SET_BACK = "Times that a field in a fight was set back, by a manager or by a writer that an agent saw."
ANY_MANAGER = "The choice of managers does not apply."


def build() -> Dashboard:
    description = (
        "Writes prevented, outside changes, conflicts, fights, holds and overrides, by kind, manager and rule."
    )
    page = layout.page("fieldwarden-ownership", "Ownership", description)
    return layout.with_rows(
        page.variables(variables()).time("now-1h", "now").refresh("30s"),
        {
            "In this time range": _totals(),
            "Now": _conditions(),
            "Writes prevented": _prevented(),
            "Outside changes": _outside_changes(),
            "Conflicts and fights": _disputes(),
            "Holds, overrides and writes in flight": _exceptions(),
        },
    )


def _total(series: str, by: str = "") -> str:
    return f"sum by ({by}) (increase({series}[$__range]))" if by else f"sum(increase({series}[$__range]))"


def _per_minute(series: str, by: str) -> str:
    return f"60 * sum by ({by}) (rate({series}[$__rate_interval]))"


def _resources(matchers: str) -> str:
    """Takes the maximum of the replicas, since over OTLP a series outlives its replica's turn to report."""
    return f"max by (job, kind, condition) (fieldwarden_resources{{{matchers}}})"


def _totals() -> list[Builder[Panel]]:
    return [
        count("Writes prevented", f"Fields that differ from live and were not sent. {AGAIN}", now(_total(WITHHELD))),
        count("Drift reverted", "Outside changes that a controller was told to undo.", now(_total(REVERTS))),
        count("Conflicts", f"Fields wanted with another value than their owner's. {AGAIN}", now(_total(CONFLICTS))),
        count("Fight warnings", SET_BACK, now(_total(FIGHTS)), warn_from=1),
        count("Holds taken", "Holds that began.", now(_total(HOLDS))),
        count("Overrides", "Override annotations seen in proposals, whether applied or not.", now(_total(OVERRIDES))),
    ]


def _conditions() -> list[Builder[Panel]]:
    def condition(name: str, meaning: str, warn_from: int | None = None) -> Builder[Panel]:
        series = _resources(f'{BY_KIND}, condition="{name}"')
        description = f"Resources where {meaning}. `fieldwarden list --{name.replace('_', '-')}` names them."
        title = name.replace("_", " ").capitalize()
        return count(title, f"{description} {ANY_MANAGER}", now(f"sum({series})"), warn_from=warn_from)

    pauses = now(f"sum(max by (job) (fieldwarden_pauses{{{selected('job')}}}))")
    return [
        condition("fighting", "writers keep setting a field back", warn_from=1),
        condition("blocked", "a manager's latest proposal was blocked or rejected", warn_from=1),
        condition("held", "a hold is in force"),
        condition("overridden", "an annotation overrides a setting"),
        condition("in_flight", "the target has accepted a write that has not landed"),
        count("Pauses", "Pauses in force, of any kind and manager.", pauses, warn_from=1),
    ]


def _prevented() -> list[Builder[Panel]]:
    return [
        graph(
            "Writes prevented, by reason",
            f"Fields that differ from live and were not sent. {AGAIN}",
            over_time(_per_minute(WITHHELD, "reason"), "{{reason}}"),
            unit="cpm",
        ),
        ranking(
            "Rules that prevented most",
            "The rule is (none) where the default decided.",
            top(_total(WITHHELD, "kind, manager, rule, reason")),
        ),
        graph(
            "Drift kept and reverted",
            "Fields that someone else changed, and whether the change was left in place.",
            over_time(_per_minute(DRIFT, "kind, result"), "{{kind}} {{result}}"),
            unit="cpm",
        ),
        ranking(
            "Who reverts most",
            "A manager that reverts often is at odds with another writer, even if too slowly for a fight warning.",
            top(_total(REVERTS, "kind, manager, rule")),
        ),
    ]


def _outside_changes() -> list[Builder[Panel]]:
    return [
        graph(
            "Outside changes, by writer",
            "Changes of fields that an agent saw and no proposal had shown. It is empty without an agent.",
            over_time(_per_minute(OUTSIDE, "manager"), "{{manager}}"),
            unit="cpm",
        ),
        ranking(
            "Who changes most from outside",
            "The manager is (unknown) where the agent could not tell who wrote.",
            top(_total(OUTSIDE, "kind, manager")),
        ),
    ]


def _disputes() -> list[Builder[Panel]]:
    return [
        graph(
            "Conflicts, by manager and owner",
            f"Fields wanted with another value than their owner's. {AGAIN}",
            over_time(_per_minute(CONFLICTS, "manager, owner"), "{{manager}} against {{owner}}"),
            unit="cpm",
        ),
        ranking(
            "Who is blocked by whom",
            "The manager asked, and the owner has the field. Resource history names the fields.",
            top(_total(CONFLICTS, "kind, manager, owner, rule")),
        ),
        graph(
            "Fight warnings, by manager",
            SET_BACK,
            over_time(_per_minute(FIGHTS, "kind, manager"), "{{manager}} on {{kind}}"),
            unit="cpm",
        ),
        ranking(
            "Who is fighting",
            "Writers that an agent saw are here too. `fieldwarden fights` names the fields and the other writers.",
            top(_total(FIGHTS, "kind, manager, rule")),
        ),
    ]


def _exceptions() -> list[Builder[Panel]]:
    oldest = f"max by (kind) (fieldwarden_in_flight_age_seconds{{{BY_KIND}}})"
    return [
        ranking("Who takes holds", "Holds that began in this time range.", top(_total(HOLDS, "kind, manager"))),
        ranking(
            "Overrides, by result",
            "An invalid or refused annotation is ignored, which its author may not know.",
            top(_total(OVERRIDES, "kind, manager, result")),
        ),
        graph(
            "Resources, by condition",
            f"A resource can be in several conditions. {ANY_MANAGER}",
            over_time(f"sum by (condition) ({_resources(BY_KIND)})", "{{condition}}"),
            unit="short",
        ),
        graph(
            "Oldest write in flight",
            f"The time since the target accepted a write that has not landed. {ANY_MANAGER}",
            over_time(oldest, "{{kind}}"),
            unit="s",
        ),
    ]
