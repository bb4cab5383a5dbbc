"""The names of metrics and labels: at /metrics, over OTLP, and in the docs."""

import re

from harness.processes import REPOSITORY, eventually

import agent
import broker
import prometheus
import widgets

# What the scraper or the receiver adds, and what describes the process instead of a measurement.
ADDED_LABELS = re.compile(r"job|instance|(service|telemetry|otel_scope|scope)_\w+")
ADDED_METRICS = re.compile(r"up|scrape_\w+|target_info|otel_scope_info")


def series(server):
    """Each series as a set of labels, with its name among them."""
    return {
        frozenset(
            (label, float(value) if label == "le" else value)
            for label, value in labels.items()
            if not ADDED_LABELS.fullmatch(label)
        )
        for labels in server.api("series", {"match[]": '{__name__=~".+"}'})
        if not ADDED_METRICS.fullmatch(labels["__name__"])
    }


def labels_by_metric(all_series):
    found = {}
    for labels in map(dict, all_series):
        name = re.sub(r"(?<=_seconds)_(bucket|sum|count)$", "", labels.pop("__name__"))
        found.setdefault(name, set()).update(labels.keys() - {"le"})
    return found


def documented():
    page = (REPOSITORY / "docs/reference/metrics.md").read_text()
    rows = re.findall(r"^\| `((?:fieldwarden|rpc|db)_\w+)` \| \w+ \|([^|]*)\|", page, re.MULTILINE)
    return {name: set(re.findall(r"`(\w+)`", labels)) for name, labels in rows}


def test_the_docs_list_every_metric_with_its_labels(sources):
    assert labels_by_metric(series(sources.prometheus)) == documented()


def test_otlp_gives_the_same_series_as_a_scrape(database, kubeconfig):
    with prometheus.receiving_otlp() as receiver:
        variables = {
            "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT": f"{receiver.url}/opentelemetry/v1/metrics",
            "OTEL_METRIC_EXPORT_INTERVAL": "500",
        }
        with (
            broker.running(database, variables=variables) as replica,
            agent.running(kubeconfig, replica, variables) as watcher,
            prometheus.scraping(
                {"fieldwarden": [replica.metrics_address], "agent": [watcher.metrics_address]}
            ) as scraper,
        ):
            widgets.apply_policy(replica)
            widgets.one_in_each_condition(replica)
            watcher.fight(rounds=1)

            def check():
                pushed = series(receiver)
                assert labels_by_metric(pushed).keys() == documented().keys()
                assert pushed == series(scraper)

            eventually(check)
