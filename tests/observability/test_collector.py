"""A broker and an agent, over OTLP at its default interval, through the Collector to every panel and alert."""

import re
import subprocess
import time

import pytest
from harness.processes import eventually, run, spawned

import agent
import broker
import collector
import grafana
import mishaps
import postgres
import prometheus
import widgets
from grafana import Sources, View
from test_alerts import RULES
from test_metric_panels import PANELS
from widgets import Widget

pytestmark = collector.needed


@pytest.fixture(scope="module")
def relayed(kubeconfig):
    with collector.running() as (addresses, metrics), postgres.running() as database:
        sent = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{addresses['http/protobuf']}"}
        with (
            broker.running(database, "--max-streams", "1", variables=sent) as first,
            broker.running(database, variables=sent) as second,
            agent.running(kubeconfig, second, sent) as watcher,
            prometheus.scraping({"agent": [watcher.metrics_address]}) as direct,
            spawned(first.command("demo", "--traffic"), env={}, stdout=subprocess.DEVNULL),
        ):
            start = time.time()
            widgets.apply_policy(second)
            widgets.one_in_each_condition(second)
            # Each counter must rise between two exports.
            for turn in range(2):
                mishaps.lose_a_race(database, first, second, f"raced-{turn}")
                mishaps.overflow_streams(first)
                mishaps.hold_up_an_agent(database, watcher, direct)
                mishaps.fail_a_statement(database, first)
                Widget(second, f"held-{turn}").hold()
                Widget(second, f"fought-{turn}").fight()
                watcher.fight(rounds=3)
                for version in ("v1", "v2"):
                    watcher.review(version)
                await_export(metrics)
            yield Sources(metrics, database, start, time.time())


def await_export(metrics):
    fresh = "count(count by (instance) ({}))".format(
        " or ".join(
            f"timestamp({name}) > {time.time()}" for name in ("fieldwarden_database_up", "fieldwarden_agent_kinds")
        )
    )

    def has_all_three():
        assert metrics.values(fresh) == {(): 3}

    eventually(has_all_three, seconds=150)


@pytest.mark.parametrize(("dashboard", "title"), PANELS)
def test_the_panel_has_data_with_the_labels_of_its_legend(relayed, dashboard, title):
    rows = View(relayed, dashboard).data(title)
    (target,) = grafana.panels(dashboard)[title]["targets"]
    assert rows
    assert all(set(re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", ""))) <= row.keys() for row in rows)


@pytest.mark.parametrize("alert", RULES)
def test_the_alert_is_evaluated_on_series_that_arrive(relayed, alert):
    loaded = {rule["name"]: rule for group in relayed.prometheus.api("rules", {})["groups"] for rule in group["rules"]}
    assert loaded[alert]["health"] == "ok"
    for selector in re.findall(r"\b(?:fieldwarden|rpc_server)_\w+(?:\{.*?\})?", RULES[alert]["expr"]):
        assert relayed.prometheus.api("series", {"match[]": selector}), selector


def test_a_fight_starts_its_alert_and_the_brokers_do_not_seem_absent(relayed):
    def is_so():
        started = {alert["labels"]["alertname"] for alert in relayed.prometheus.api("alerts", {})["alerts"]}
        assert "FieldwardenFight" in started
        assert "FieldwardenAbsent" not in started

    eventually(is_so)


@pytest.mark.parametrize("protocol", ["grpc", "http/protobuf"])
def test_a_private_authority_and_a_client_certificate_are_honoured(database, tmp_path, protocol):
    cert, key = tmp_path / "Both.crt", tmp_path / "Both.key"
    extensions = ["-addext", "basicConstraints=critical,CA:FALSE", "-addext", "subjectAltName=IP:127.0.0.1"]
    new = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", "-keyout", key, "-out", cert]
    run(["openssl", *new, *extensions])
    tls = {"cert_file": str(cert), "key_file": str(key), "client_ca_file": str(cert)}
    with collector.running(tls) as (addresses, metrics):

        def sending(name, **files):
            settings = {"ENDPOINT": f"https://{addresses[protocol]}", "PROTOCOL": protocol, **files}
            variables = {f"OTEL_EXPORTER_OTLP_{setting}": str(value) for setting, value in settings.items()}
            variables |= {"OTEL_SERVICE_NAME": name, "OTEL_METRIC_EXPORT_INTERVAL": "200"}
            return broker.running(database, variables=variables)

        def only_one_arrives():
            assert metrics.values("fieldwarden_database_up", "job") == {("known",): 1}

        with (
            sending("distrustful", CLIENT_CERTIFICATE=cert, CLIENT_KEY=key),
            sending("anonymous", CERTIFICATE=cert),
            sending("known", CERTIFICATE=cert, CLIENT_CERTIFICATE=cert, CLIENT_KEY=key),
        ):
            eventually(only_one_arrives)
