"""The chart's gate on a real API server: its life as a release, and its pod answering that server."""

import base64
import json
import socket
import ssl
from collections.abc import Iterator
from pathlib import Path

import pytest
import yaml
from harness.processes import attempt, failed, succeeded, wait_until

from cluster import Namespace, Object
from guide import TOKEN, TOKENS, Caller, add_secrets, example
from pod import Pod, start_pod
from postgres import Postgres
from test_chart_agent import AGENT, neighbour, permissions

GATE = "fieldwarden-gate"
SECRET = "fieldwarden-gate-tls"


@pytest.fixture
def release(namespace: Namespace) -> Iterator[Namespace]:
    """A namespace whose release is removed afterwards, as its webhook would see the writes of other tests."""
    yield namespace
    namespace.uninstall()


def gated(**gate: object) -> Object:
    agent = {"enabled": True, "server": "https://broker:7411"}
    return {"broker": {"enabled": False}, "agent": agent, "gate": {"enabled": True, **gate}}


def configurations(release: Namespace) -> list[str]:
    return [f"{kind}webhookconfiguration/zz-{GATE}.{release.name}" for kind in ("mutating", "validating")]


def trusted(release: Namespace) -> tuple[str, str]:
    """The host that the API server calls, and the authority that it trusts."""
    (webhook,) = release.get(configurations(release)[0])["webhooks"]
    client = webhook["clientConfig"]
    return "{name}.{namespace}.svc".format(**client["service"]), base64.b64decode(client["caBundle"]).decode()


def is_trusted(release: Namespace, port: int) -> bool:
    host, authority = trusted(release)
    with socket.create_connection(("127.0.0.1", port), timeout=5) as connection:
        try:
            ssl.create_default_context(cadata=authority).wrap_socket(connection, server_hostname=host).close()
        except ssl.SSLCertVerificationError:
            return False
    return True


def route(release: Namespace, agent: Pod, folder: Path) -> None:
    """No Service leads to loopback, so this gives each webhook a URL, and the pod the folder's certificate."""
    data = {name: (folder / name).read_text() for name in ("tls.crt", "tls.key")}
    release.kubectl("patch", "secret", SECRET, "--patch", json.dumps({"stringData": data}))
    agent.sync_volumes()
    for configuration in configurations(release):
        (webhook,) = release.get(configuration)["webhooks"]
        client = {
            "url": f"https://127.0.0.1:{agent.port_behind(GATE, 'gate')}{webhook['clientConfig']['service']['path']}",
            "caBundle": base64.b64encode((folder / "ca.crt").read_bytes()).decode(),
        }
        patch = [{"op": "replace", "path": "/webhooks/0/clientConfig", "value": client}]
        release.kubectl("patch", configuration, "--type=json", "--patch", json.dumps(patch))


def test_an_upgrade_keeps_the_certificate_and_uninstalling_leaves_nothing(release: Namespace, tmp_path: Path) -> None:
    assert "The gate only warns" in release.install(gated())
    secret, (host, authority) = release.get("secret", SECRET)["data"], trusted(release)
    assert "The gate enforces" in release.install(gated(mode="enforce"))
    assert release.get("secret", SECRET)["data"] == secret
    assert trusted(release) == (host, authority)

    (tmp_path / "ca.crt").write_text(authority)
    verify = ["openssl", "verify", "-CAfile", "ca.crt", "-purpose", "sslserver", "-verify_hostname", host]
    succeeded(attempt(*verify, stdin=base64.b64decode(secret["tls.crt"]).decode(), cwd=tmp_path))
    assert {verb for verb, _, _ in permissions(release, AGENT) - permissions(release, "stranger")} == {"list", "watch"}

    release.uninstall()
    kinds = "mutatingwebhookconfigurations,validatingwebhookconfigurations,secrets,services,poddisruptionbudgets"
    assert release.get(kinds, "--selector=app.kubernetes.io/name=fieldwarden-agent")["items"] == []


def test_a_gate_that_is_down_and_refuses_does_not_stop_its_own_repair(release: Namespace) -> None:
    shop, values = neighbour(release), gated(failurePolicy="Fail", clientCa={"secretName": "api-server"})
    release.install({**values, "networkPolicy": {"enabled": True}})
    succeeded(release.admit_pod(AGENT))
    write = ["create", "configmap", "shop", "--dry-run=server"]
    # The API server loads a webhook a moment after storing it.
    assert any("failed calling webhook" in shop.attempt(*write).stderr for _ in range(50))
    assert "failed calling webhook" in failed(
        shop.attempt("create", "clusterrole", "other", "--verb=get", "--resource=pods")
    )
    for spared in (release, Namespace(release.cluster, "kube-system")):
        spared.kubectl(*write)

    values["agent"]["read"] = {"apiGroups": ["example.org"]}
    release.install(values)
    release.uninstall()
    assert release.name not in release.kubectl("get", "clusterroles,clusterrolebindings", "--output=name")
    assert any(shop.attempt(*write).returncode == 0 for _ in range(50))


def test_its_pod_starts_without_a_warning_takes_a_new_certificate_and_answers_the_api_server(
    release: Namespace, postgres: Postgres, tmp_path: Path, capfd: pytest.CaptureFixture[str]
) -> None:
    shop = neighbour(release)
    shop.kubectl("create", "configmap", "shop", "--from-literal=colour=red")
    add_secrets(release, postgres, tmp_path)
    release.add_secret("agent", {"token": TOKEN, "ca.crt": (tmp_path / "ca.crt").read_text()})
    secret = {"secretName": "agent"}
    values = {
        **yaml.safe_load(example("Turning on the gate")),
        "agent": {"enabled": True, "kinds": ["configmaps"], "namespaces": [shop.name], "token": secret, "ca": secret},
        "access": {
            "tokens": [{**TOKENS[0], "name": "agent"}],
            "grants": [{"callers": ["token:agent"], "allow": ["pause"]}],
        },
    }
    release.install(values)

    with start_pod(release, tmp_path / "broker") as broker:
        capfd.readouterr()
        services = {f"fieldwarden.{release.name}.svc:7411": broker.port_behind("fieldwarden", "grpc")}
        with start_pod(release, tmp_path / "agent", AGENT, services) as agent:
            port = agent.port_behind(GATE, "gate")
            assert is_trusted(release, port)
            log = "".join(capfd.readouterr())
            assert "answering /admit" in log
            assert {json.loads(line)["level"].lower() for line in log.splitlines()} == {"info"}, log

            release.kubectl("delete", "secret", SECRET)
            release.install(values)
            assert not is_trusted(release, port)
            agent.sync_volumes()
            wait_until("it served the new certificate", lambda: is_trusted(release, port), agent.process)

            route(release, agent, tmp_path)
            succeeded(Caller(broker, tmp_path).run("pause", "core.ConfigMap", "--because=stocktaking", token=TOKEN))

            def is_warned() -> bool:
                result = shop.attempt("create", "configmap", "another", "--dry-run=server")
                succeeded(result)
                return "would refuse" in result.stderr and "stocktaking" in result.stderr

            wait_until("a write under the pause was warned of", is_warned, agent.process)
            agent.process.terminate()
            assert agent.process.wait(agent.spec["terminationGracePeriodSeconds"]) == 0
