"""The real agent, started as the chart's pod and under its service account, with the chart's broker."""

import hashlib
import json
import re
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml
from harness.processes import attempt, failed, fetch, wait_until

from cluster import Namespace, Object
from guide import TOKEN, TOKENS, Caller, add_secrets, certify, example
from pod import Pod, start_pod
from postgres import Postgres

AGENT = "fieldwarden-agent"
READER = {"callers": ["token:ci"], "allow": ["read"]}
ALONE = {"broker": {"enabled": False}}


def neighbour(namespace: Namespace) -> Namespace:
    other = Namespace(namespace.cluster, f"test-{uuid.uuid4().hex[:8]}")
    other.kubectl("create", "namespace", other.name)
    other.restrict()
    return other


def await_record(agent: Pod, caller: Caller, scope: str) -> None:
    """Changes a ConfigMap beside the agent, and waits until the history has the change with its writer."""
    agent.namespace.kubectl("create", "configmap", "shop", "--from-literal=size=1")
    agent.namespace.kubectl("label", "configmap", "shop", "colour=red")
    agent.namespace.kubectl("label", "configmap", "shop", "--field-manager=painter", "--overwrite", "colour=blue")
    history = ["history", "core.ConfigMap", f"{agent.namespace.name}/shop", "--scope", scope]

    def is_recorded() -> object:
        change = r"OUTSIDE_CHANGE +painter +metadata.labels.colour: .*red.*blue"
        return re.search(change, caller.run(*history, token=TOKEN).stdout)

    wait_until("the change was recorded", is_recorded, agent.process)


def kinds(agent: Pod) -> dict[str, int]:
    metrics = str(fetch(agent.port_behind(AGENT, "metrics"), "/metrics"))
    return {state: int(count) for state, count in re.findall(r'_agent_kinds\{.*state="(\w+)".*\} (\d+)', metrics)}


@contextmanager
def receiving_traces() -> Iterator[tuple[Object, list[bytes]]]:
    """The variable that sends traces here, and the exports that have arrived."""
    exports: list[bytes] = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            exports.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1/traces"
        try:
            yield {"name": "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "value": url}, exports
        finally:
            server.shutdown()


def test_beside_a_broker_it_records_a_change_and_can_only_read(
    namespace: Namespace, postgres: Postgres, tmp_path: Path
) -> None:
    # As in the guide, the certificate signs itself.
    certify(tmp_path, "tls", "-addext", "basicConstraints=critical,CA:FALSE", "-addext", "subjectAltName=IP:127.0.0.1")
    namespace.add_secret("fieldwarden-tls", {name: (tmp_path / name).read_text() for name in ("tls.crt", "tls.key")})
    namespace.add_secret("fieldwarden-database", {"url": postgres.new_database()})
    # This cluster's issuer and address are both its URL.
    text = re.sub(r"https://kubernetes\.default\.svc[.a-z]*", namespace.cluster.url, example("Service accounts"))
    access = {"issuers": yaml.safe_load(text)["access"]["issuers"], "tokens": TOKENS, "grants": [READER]}
    values = yaml.safe_load(example("An agent beside the broker"))
    # Other tests define kinds in this group.
    values["agent"]["read"]["apiGroups"].append("monitoring.coreos.com")

    with receiving_traces() as (variable, exports):
        namespace.install({"access": access, "agent": {**values["agent"], "env": [variable]}})
        with start_pod(namespace, tmp_path / "broker") as broker:
            services = {f"fieldwarden.{namespace.name}.svc:7411": broker.port_behind("fieldwarden", "grpc")}
            with start_pod(namespace, tmp_path / "agent", AGENT, services) as agent:
                counts = kinds(agent)
                assert counts.pop("watched") >= 15, "every default kind is readable and has a policy"
                assert counts == {"failing": 0, "skipped": 0}
                await_record(agent, Caller(broker, tmp_path, "tls.crt"), "prod")

                def kubectl(*arguments: str) -> str:
                    return failed(
                        attempt(
                            "kubectl",
                            "--namespace",
                            namespace.name,
                            *arguments,
                            env=namespace.cluster.env | agent.kubeconfig(),
                        )
                    )

                for refused in (
                    ["get", "secrets"],
                    ["get", "secret", "fieldwarden-tls"],
                    ["create", "configmap", "another"],
                    ["delete", "configmap", "shop"],
                    ["scale", "deployment", "fieldwarden", "--replicas=0"],
                ):
                    assert "forbidden" in kubectl(*refused)
                assert not list(agent.root.rglob("tls.key"))

                agent.process.terminate()
                assert agent.process.wait(agent.spec["terminationGracePeriodSeconds"]) == 0
    assert any(AGENT.encode() in export and b"BrokerService/Observe" in export for export in exports)
    assert sorted(entry.name for entry in agent.root.iterdir()) == ["etc", "var"], "it needs no writable folder"


def test_alone_it_reports_its_namespaces_to_a_remote_broker_that_grants_only_observe(
    namespace: Namespace, postgres: Postgres, tmp_path: Path
) -> None:
    secret = f"agent-{TOKEN}"
    token = {"name": "agent-edge", "sha256": hashlib.sha256(secret.encode()).hexdigest()}
    grant = {"callers": ["token:agent-edge"], "allow": ["observe"], "scopes": ["edge"]}
    add_secrets(namespace, postgres, tmp_path)
    namespace.install({"access": {"tokens": [*TOKENS, token], "grants": [READER, grant]}})

    edge, values = neighbour(namespace), yaml.safe_load(example("An agent for a remote broker"))
    edge.add_secret("fieldwarden-agent", {"token": secret, "ca.crt": (tmp_path / "ca.crt").read_text()})
    values["agent"]["namespaces"] = [edge.name]
    assert "must grant it `observe`" in edge.install(values)
    assert [each["metadata"]["name"] for each in edge.get("deployments")["items"]] == [AGENT]

    with start_pod(namespace, tmp_path / "broker") as broker:
        services = {"fieldwarden.example.org:7411": broker.port_behind("fieldwarden", "grpc")}
        with start_pod(edge, tmp_path / "agent", AGENT, services) as agent:
            assert kinds(agent)["watched"] == 11, "every default kind that has a namespace"
            await_record(agent, Caller(broker, tmp_path), "edge")
            elsewhere = attempt(
                "kubectl",
                "get",
                "configmaps",
                "--namespace",
                namespace.name,
                env=namespace.cluster.env | agent.kubeconfig(),
            )
            assert "forbidden" in failed(elsewhere)


def permissions(namespace: Namespace, account: str) -> set[tuple[str, str, str]]:
    """Each verb, group and resource that the API server allows a service account in its namespace."""
    review = {"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectRulesReview"}
    request = json.dumps({**review, "spec": {"namespace": namespace.name}})
    user = f"--as=system:serviceaccount:{namespace.name}:{account}"
    answer = namespace.kubectl("create", user, "--validate=false", "--filename=-", "--output=json", stdin=request)
    return {
        (verb, group, resource)
        for rule in json.loads(answer)["status"]["resourceRules"]
        for verb in rule["verbs"]
        for group in rule["apiGroups"]
        for resource in rule["resources"]
    }


@pytest.mark.parametrize(
    ("read", "reads_secrets"),
    [
        ({}, False),
        ({"apiGroups": ["example.org"], "coreResources": ["serviceaccounts"]}, False),
        ({"coreResources": ["secrets"]}, True),
        ({"apiGroups": ["*"]}, True),
    ],
)
def test_it_may_only_list_and_watch_and_secrets_are_a_choice(
    namespace: Namespace, read: Object, reads_secrets: bool
) -> None:
    notes = namespace.install({**ALONE, "agent": {"enabled": True, "server": "https://broker:7411", "read": read}})
    added = permissions(namespace, AGENT) - permissions(namespace, "stranger")
    assert {verb for verb, _, _ in added} == {"list", "watch"}
    assert ("watch", "apiextensions.k8s.io", "customresourcedefinitions") in added
    answer = namespace.attempt(
        "auth", "can-i", "list", "secrets", f"--as=system:serviceaccount:{namespace.name}:{AGENT}"
    )
    assert answer.stdout.strip() == ("yes" if reads_secrets else "no")
    assert ("may read every Secret" in notes) == reads_secrets
