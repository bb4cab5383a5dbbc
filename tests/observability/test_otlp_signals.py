"""Traces, logs and metrics over both protocols, as a real OTLP receiver shows them."""

import json
import re

import pytest
from harness.processes import REPOSITORY, run

import broker
import otel_tui
import widgets

PROPOSE = "fieldwarden.v1.BrokerService/Propose"
TRACE, CALLERS_SPAN = "7411" * 8, "c0de" * 4


def propose_in_trace(replica):
    resource, document = {"kind": widgets.KIND, "name": "traced"}, json.dumps({"size": 1})
    request = json.dumps({"resource": resource, "manager": "owner", "desiredJson": document, "liveJson": document})
    header = f"traceparent: 00-{TRACE}-{CALLERS_SPAN}-01"
    address = replica.url.removeprefix("http://")
    protos = ["-import-path", "proto", "-proto", "fieldwarden/v1/broker.proto"]
    run(["grpcurl", "-plaintext", *protos, "-H", header, "-d", request, address, PROPOSE], cwd=REPOSITORY)


@pytest.fixture(params=["grpc", "http/protobuf"])
def receiver(request, database):
    """A receiver that was sent one proposal's telemetry. Only the caller's trace is sampled."""
    with otel_tui.running() as tui:
        variables = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": tui.endpoint(request.param),
            "OTEL_EXPORTER_OTLP_PROTOCOL": request.param,
            "OTEL_TRACES_SAMPLER": "parentbased_always_off",
            "OTEL_SERVICE_NAME": "warden-under-test",
            "OTEL_RESOURCE_ATTRIBUTES": "deployment.environment.name=trial",
            "OTEL_BSP_SCHEDULE_DELAY": "100",
            "OTEL_BLRP_SCHEDULE_DELAY": "100",
            "OTEL_METRIC_EXPORT_INTERVAL": "500",
        }
        with broker.running(database, "--log-level", "debug", variables=variables) as replica:
            widgets.apply_policy(replica)
            propose_in_trace(replica)
            yield tui


def test_a_callers_trace_continues_through_the_decision_into_the_database(receiver, database):
    traces = receiver.showing(PROPOSE, f"warden-under-test ({TRACE})", "deployment.environment.name: trial")
    assert "PolicyService" not in traces
    receiver.press(otel_tui.ENTER)
    timeline = receiver.showing(f"parent span id: {CALLERS_SPAN}", "kind: Server", "Trace Timeline")
    assert set(re.findall(r"[└├▼] ?(decide|\w+ resources) ", timeline)) == {
        "decide",
        "read resources",
        "write resources",
    }
    assert database.rows("SELECT DISTINCT trace_id FROM fieldwarden.history WHERE name = 'traced'") == [
        {"trace_id": TRACE}
    ]


def test_metrics_and_the_traces_log_line_arrive_too(receiver):
    receiver.press(otel_tui.TAB)
    receiver.press("/decisions" + otel_tui.ENTER)
    assert re.search(r"warden-under-test +fieldwarden\.decisions +Sum", receiver.showing("fieldwarden.decisions"))
    receiver.press(otel_tui.TAB)
    assert re.search(f"{TRACE} +warden-under-test", receiver.showing("Logs (o)", TRACE))
