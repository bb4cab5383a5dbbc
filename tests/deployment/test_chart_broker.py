"""The real binary, started with the arguments, variables and files of an installed chart."""

import json
import re
from pathlib import Path

import pytest
import yaml
from harness.processes import REPOSITORY, attempt, binary, failed, fetch, succeeded, wait_until

from cluster import CHART, Cluster, Namespace, Object
from guide import TOKEN, TOKENS, Caller, add_secrets, example, issue
from pod import start_pod
from postgres import Postgres

GRANT = {"callers": ["token:ci"], "allow": ["propose", "read"], "managers": ["ci"]}
UNKNOWN, FORBIDDEN = "UNAUTHENTICATED", "PERMISSION_DENIED"


@pytest.fixture
def namespace(namespace: Namespace, postgres: Postgres, tmp_path: Path) -> Namespace:
    add_secrets(namespace, postgres, tmp_path)
    return namespace


def test_the_guides_commands_install_a_broker_that_serves_its_admin(
    cluster: Cluster, postgres: Postgres, tmp_path: Path
) -> None:
    (tmp_path / "deploy").symlink_to(REPOSITORY / "deploy")
    variables = {
        **cluster.env,
        "DATABASE_URL": postgres.new_database(),
        "IMAGE": "team/fieldwarden",
        "B": str(binary()),
    }
    script = 'fieldwarden() { "$B" "$@"; }\n' + example("2. Make the Secrets") + example("3. Install the chart")
    succeeded(attempt("bash", "-euo", "pipefail", "-c", script, env=variables, cwd=tmp_path))

    namespace = Namespace(cluster, "fieldwarden")
    namespace.restrict()
    with start_pod(namespace, tmp_path / "pod") as pod:
        admin = Caller(pod, tmp_path, "tls.crt")
        assert "eks.Nodegroup" in succeeded(admin.run("policy", "list", "--token-file=admin.token"))
        assert "CREATE" in succeeded(admin.propose("anyone", "--token-file=admin.token"))
        assert UNKNOWN in failed(admin.run("policy", "list"))
        # Go's TLS must accept the guide's certificate too, under each Service's name.
        for service in ("fieldwarden", "fieldwarden-headless"):
            trust = ["-cacert", "tls.crt", "-authority", f"{service}.fieldwarden.svc"]
            address, token = f"127.0.0.1:{pod.port_behind(service, 'grpc')}", (tmp_path / "admin.token").read_text()
            check = ["-H", f"authorization: Bearer {token.strip()}", address, "grpc.health.v1.Health/Check"]
            assert json.loads(succeeded(attempt("grpcurl", *trust, *check, cwd=tmp_path))) == {"status": "SERVING"}


def test_the_defaults_let_nobody_in_until_an_upgrade_grants_it(namespace: Namespace, tmp_path: Path) -> None:
    namespace.install({})
    template = namespace.pod_template()
    with start_pod(namespace, tmp_path / "pod") as pod:
        caller = Caller(pod, tmp_path)
        assert UNKNOWN in failed(caller.propose("ci"))
        assert UNKNOWN in failed(caller.propose("ci", token=TOKEN))

        namespace.install({"access": {"tokens": TOKENS, "grants": [GRANT]}})
        assert namespace.pod_template() == template, "the pods stay"
        pod.sync_volumes()
        wait_until("it reloaded the grants", lambda: caller.propose("ci", token=TOKEN).returncode == 0, pod.process)

        assert FORBIDDEN in failed(caller.propose("someone-else", token=TOKEN))
        assert UNKNOWN in failed(caller.propose("ci", token=f"not-{TOKEN}"))
        failed(Caller(pod, tmp_path, ca_file=None).propose("ci", token=TOKEN))
        metrics = fetch(pod.port_behind("fieldwarden-headless", "metrics"), "/metrics")
        assert "rpc_server_call_duration_seconds" in str(metrics)

        pod.process.terminate()
        assert pod.process.wait(pod.spec["terminationGracePeriodSeconds"]) == 0
    assert [entry.name for entry in pod.root.iterdir()] == ["etc"], "it needs no writable folder"


def test_service_accounts_call_as_the_guide_shows(namespace: Namespace, tmp_path: Path) -> None:
    # This cluster's issuer and address are both its URL.
    text = re.sub(r"https://kubernetes\.default\.svc[.a-z]*", namespace.cluster.url, example("Service accounts"))
    values = yaml.safe_load(text.replace(":shop:", f":{namespace.name}:"))
    assert values["access"]["issuers"][0]["keysUrl"].startswith("https://127.0.0.1:")
    namespace.install(values)
    for account in ("operator", "stranger"):
        namespace.kubectl("create", "serviceaccount", account)

    def token(account: str, audience: str) -> str:
        return namespace.kubectl("create", "token", account, "--audience", audience).strip()

    with start_pod(namespace, tmp_path / "pod") as pod:
        caller = Caller(pod, tmp_path)
        assert "CREATE" in succeeded(caller.propose("shop-operator", token=token("operator", "fieldwarden")))
        assert FORBIDDEN in failed(caller.propose("shop-operator", token=token("stranger", "fieldwarden")))
        assert UNKNOWN in failed(caller.propose("shop-operator", token=token("operator", "another-service")))


def test_every_flag_secret_and_policy_reaches_the_broker(namespace: Namespace, tmp_path: Path) -> None:
    serve: Object = {
        **{"cacheMib": 8, "databaseConnections": 2, "maxConnections": 100, "maxStreams": 10, "rateLimit": 1000},
        **{"callTimeout": "10s", "maxConnectionAge": "1m", "retention": "30d", "logFormat": "text", "logLevel": "warn"},
        **{"maxCalls": 1_000_000, "noPreparedStatements": True, "replaceDigestKey": False},
    }
    schema = json.loads((CHART / "values.schema.json").read_text())
    assert serve.keys() == schema["properties"]["serve"]["properties"].keys()

    for name in ("argo", "stranger"):
        issue(tmp_path, name, f"URI:spiffe://example.org/{name}")
    grant = {**GRANT, "callers": ["cert:spiffe://example.org/argo"]}
    namespace.add_secret("client-ca", {name: (tmp_path / name).read_text() for name in ("ca.crt", "ca.key")})
    namespace.add_secret("access", {"grants.yaml": yaml.safe_dump({"grants": [grant]})})
    namespace.add_secret("digest", {"digest.key": "0123456789abcdef" * 4})
    policy = "# {{ not a template }} <&>\nkind: Widget\nrules:\n  - {path: size, mode: initial}\n"
    namespace.install(
        {
            "serve": serve,
            "tls": {"clientCa": {"secretName": "client-ca"}},
            "access": {"secretName": "access", "key": "grants.yaml"},
            "digestKey": {"secretName": "digest"},
            "policies": {"builtin": False, "files": {"widget": policy}},
        }
    )

    with start_pod(namespace, tmp_path / "pod") as pod:
        caller, argo = Caller(pod, tmp_path), ["--cert-file=argo.crt", "--key-file=argo.key"]
        assert "CREATE" in succeeded(caller.propose("ci", *argo, kind="Widget"))
        assert FORBIDDEN in failed(caller.propose("ci", "--cert-file=stranger.crt", "--key-file=stranger.key"))
        assert policy in succeeded(caller.run("policy", "get", "Widget", *argo))
        assert "eks.Nodegroup" not in succeeded(caller.run("policy", "list", *argo))
        assert not list(pod.root.rglob("ca.key"))

    # Had the first broker not used the digest key, this one would find its own in the database.
    without_key = attempt(binary(), "serve", "--listen=127.0.0.1:0", env=pod.variables())
    assert "digest key" in failed(without_key)


def test_behind_a_mesh_tls_is_off_but_grants_still_hold(namespace: Namespace, tmp_path: Path) -> None:
    namespace.install({"insecure": True, "tls": {"enabled": False}, "access": {"tokens": TOKENS, "grants": [GRANT]}})
    with start_pod(namespace, tmp_path / "pod") as pod:
        # Loopback needs no --insecure, so only this shows that the pod's real address would be allowed.
        assert "--insecure" in pod.container["args"]
        caller = Caller(pod, tmp_path, ca_file=None)
        assert "CREATE" in succeeded(caller.propose("ci", token=TOKEN))
        assert UNKNOWN in failed(caller.propose("ci"))
