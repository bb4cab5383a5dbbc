"""What Helm alone makes of the chart."""

import json
import tomllib
from pathlib import Path

import pytest
import yaml
from harness.processes import REPOSITORY, Result, attempt, failed, succeeded

from cluster import CHART, Object

GRANT = {"callers": ["token:ci"], "allow": ["read"]}
ISSUER = {"name": "cluster", "issuer": "https://cluster", "audience": "warden", "keysFile": "keys.json"}
MONITORED = {name: {"enabled": True} for name in ("alerts", "dashboards", "networkPolicy", "serviceMonitor")}


def beside(**agent: object) -> Object:
    return {"access": {"issuers": [ISSUER]}, "agent": {"enabled": True, **agent}}


def alone(**agent: object) -> Object:
    return {"broker": {"enabled": False}, "agent": {"enabled": True, "server": "https://broker:7411", **agent}}


def template(values: Object, chart: Path = CHART, release: str = "fieldwarden") -> Result:
    return attempt("helm", "template", release, chart, "--values=-", stdin=json.dumps(values))


def rendered(kind: str, values: Object, chart: Path = CHART, release: str = "fieldwarden") -> list[Object]:
    objects = yaml.safe_load_all(succeeded(template(values, chart, release)))
    return [each for each in objects if each and each["kind"] == kind]


def test_the_defaults_pass_lint() -> None:
    assert "0 chart(s) failed" in succeeded(attempt("helm", "lint", "--strict", CHART))


def test_the_default_image_has_the_version_of_the_crate() -> None:
    version = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    (deployment,) = rendered("Deployment", {})
    assert deployment["spec"]["template"]["spec"]["containers"][0]["image"] == f"fieldwarden:{version}"


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"tls": {"enabled": False}}, "keep tls.enabled, or set insecure=true"),
        ({"access": {"enabled": False}}, "keep access.enabled, or set insecure=true"),
        ({"insecure": True, "access": {"enabled": False, "grants": [GRANT]}}, "would be ignored"),
        ({"insecure": True, "tls": {"enabled": False, "clientCa": {"secretName": "ca"}}}, "tls.clientCa needs"),
        ({"access": {"secretName": "access", "grants": [GRANT]}}, "access.secretName replaces"),
        ({"serviceAccount": {"create": False}}, "serviceAccount.name"),
        ({"insecure": "false"}, "/insecure"),
        ({"replicaCount": 3}, "replicaCount"),
        ({"database": {"url": "postgres://warden:secret@db/fieldwarden"}}, "'url' not allowed"),
        ({"serve": {"retention": "a month"}}, "/serve/retention"),
        ({"access": {"tokens": [{"name": "ci", "sha256": "the token itself"}]}}, "/access/tokens/0/sha256"),
        ({"access": {"grants": [{**GRANT, "allow": ["write"]}]}}, "/access/grants/0/allow/0"),
        ({"access": {"grants": [{**GRANT, "allow": ["propose"]}]}}, "managers"),
        ({"access": {"issuers": [{"name": "a", "issuer": "b", "audience": "c"}]}}, "keysUrl"),
        ({"policies": {"files": {"widget": {"kind": "Widget"}}}}, "/policies/files/widget"),
        ({"broker": {"enabled": False}}, "nothing to install"),
        ({"agent": {"enabled": True}}, "add an issuer named `cluster`"),
        (beside(token={"secretName": "agent"}), "under the name `agent`"),
        (beside(server="https://broker:7411"), "broker.enabled=false"),
        (beside(kinds=["default", "core.Secret"]), "agent.read.coreResources"),
        (beside(read={"apiGroups": [""]}), "/agent/read/apiGroups/0"),
        (beside(read={"coreResources": ["*"]}), "/agent/read/coreResources/0"),
        (beside(scope="prod*"), "/agent/scope"),
        (alone(server=""), "agent.server"),
        (alone(server="http://broker:7411"), "set insecure=true"),
        ({**alone(server="http://broker:7411", ca={"secretName": "ca"}), "insecure": True}, "would be ignored"),
        (alone(draftPolicies=True), "grant `policies` in that file"),
    ],
)
def test_unsafe_or_mistaken_values_are_refused(values: Object, complaint: str) -> None:
    assert complaint in failed(template(values))


def test_the_longest_release_name_gives_valid_and_distinct_services() -> None:
    names = {service["metadata"]["name"] for service in rendered("Service", {}, release="a" * 53)}
    assert len(names) == 2
    assert max(map(len, names)) <= 63


def test_null_leaves_out_the_replicas_and_a_default_flag() -> None:
    (deployment,) = rendered("Deployment", {"replicas": None, "serve": {"maxConnectionAge": None}})
    assert "replicas" not in deployment["spec"]
    assert "--max-connection-age" not in json.dumps(deployment)


def test_a_port_without_peers_is_closed_rather_than_open_to_all() -> None:
    clients = [{"podSelector": {"matchLabels": {"app": "operator"}}}]
    (policy,) = rendered("NetworkPolicy", {"networkPolicy": {"enabled": True, "clients": clients}})
    assert policy["spec"]["ingress"] == [{"ports": [{"port": "grpc"}], "from": clients}]


def test_the_monitor_finds_the_one_service_with_metrics() -> None:
    (monitor,) = rendered("ServiceMonitor", {"serviceMonitor": {"enabled": True}})
    services, wanted = rendered("Service", {}), monitor["spec"]["selector"]["matchLabels"]
    (selected,) = (service for service in services if wanted.items() <= service["metadata"]["labels"].items())
    port = monitor["spec"]["endpoints"][0]["port"]
    with_port = [service for service in services if port in (each["name"] for each in service["spec"]["ports"])]
    assert with_port == [selected]
    assert selected["spec"]["clusterIP"] == "None"
    assert monitor["spec"]["endpoints"][0]["relabelings"][0]["replacement"] == "default/fieldwarden"


def test_a_packaged_chart_carries_the_dashboards_and_alerts_unchanged(tmp_path: Path) -> None:
    succeeded(attempt("helm", "package", CHART, "--destination", tmp_path))
    (package,) = tmp_path.glob("*.tgz")

    configs = rendered("ConfigMap", {**beside(), "dashboards": {"enabled": True}}, package)
    labelled = [config for config in configs if config["metadata"]["labels"].get("grafana_dashboard") == "1"]
    carried = {name: json.loads(text) for config in labelled for name, text in config["data"].items()}
    sources = (REPOSITORY / "deploy/grafana/dashboards").glob("*.json")
    assert carried == {f"fieldwarden-{source.name}": json.loads(source.read_text()) for source in sources}

    (rule,) = rendered("PrometheusRule", {**beside(), "alerts": {"enabled": True}}, package)
    assert rule["spec"] == yaml.safe_load((REPOSITORY / "deploy/prometheus/alerts.yaml").read_text())


def test_nothing_of_the_agent_is_rendered_while_it_is_off() -> None:
    objects = [each for each in yaml.safe_load_all(succeeded(template(MONITORED))) if each]
    assert [each["kind"] for each in objects if "agent" in each["metadata"]["name"]] == []
    assert "fieldwarden_agent_" not in json.dumps(objects)


def test_an_agent_alone_brings_nothing_of_the_broker() -> None:
    objects = [each for each in yaml.safe_load_all(succeeded(template({**alone(), **MONITORED}))) if each]
    (rule,) = (each for each in objects if "agent" not in each["metadata"]["name"])
    assert [group["name"] for group in rule["spec"]["groups"]] == ["fieldwarden-agent"]


def test_each_selector_finds_only_its_own_pods_or_service() -> None:
    objects = [each for each in yaml.safe_load_all(succeeded(template({**beside(), **MONITORED}))) if each]
    pods = [each["spec"]["template"] for each in objects if each["kind"] == "Deployment"]
    services = [each for each in objects if each["kind"] == "Service"]
    for each in objects:
        spec = each.get("spec", {})
        if selector := spec.get("selector") or spec.get("podSelector"):
            wanted = selector.get("matchLabels", selector).items()
            among = services if each["kind"] == "ServiceMonitor" else pods
            (found,) = (other["metadata"]["labels"] for other in among if wanted <= other["metadata"]["labels"].items())
            assert found["app.kubernetes.io/name"] == each["metadata"]["labels"]["app.kubernetes.io/name"]


def test_the_network_policy_lets_the_agent_reach_the_broker_and_nobody_reach_the_agent() -> None:
    policies = {each["metadata"]["name"]: each["spec"] for each in rendered("NetworkPolicy", {**beside(), **MONITORED})}
    agent = policies["fieldwarden-agent"]
    assert not agent["ingress"]
    assert policies["fieldwarden"]["ingress"] == [
        {"ports": [{"port": "grpc"}], "from": [{"podSelector": agent["podSelector"]}]}
    ]


def test_the_agents_grant_is_to_observe_its_scope_and_follows_the_others() -> None:
    values = {**beside(scope="prod"), "access": {"issuers": [ISSUER], "grants": [GRANT]}}
    (config,) = rendered("ConfigMap", values)
    caller = "jwt:cluster:system:serviceaccount:default:fieldwarden-agent"
    own = {"callers": [caller], "allow": ["observe"], "scopes": ["prod"]}
    assert yaml.safe_load(config["data"]["access.yaml"])["grants"] == [GRANT, own]


def test_the_agents_variables_replace_the_defaults() -> None:
    env = [{"name": "OTEL_SERVICE_NAME", "value": "eyes"}, {"name": "FIELDWARDEN_LOG_FORMAT", "value": "text"}]
    (deployment,) = rendered("Deployment", alone(env=env))
    assert deployment["spec"]["template"]["spec"]["containers"][0]["env"] == env


def test_alerts_and_dashboards_link_to_the_web_page_where_people_open_it() -> None:
    values = {**beside(), **MONITORED, "ui": {"enabled": True, "url": "https://warden.example.org/prod/"}}
    text = succeeded(template(values))
    assert "127.0.0.1:7410" not in text
    assert "https://warden.example.org/prod/?kind=" in text
    assert '"query": "https://warden.example.org/prod"' in text
    assert "--ui-listen=0.0.0.0:7410" in text


def test_without_access_control_the_web_page_listens_on_loopback() -> None:
    values = {"ui": {"enabled": True}, "insecure": True, "access": {"enabled": False}}
    assert "--ui-listen=127.0.0.1:7410" in succeeded(template(values))


def test_an_alerts_threshold_wait_and_runbook_can_be_changed() -> None:
    names = yaml.safe_load((CHART / "values.yaml").read_text())["alerts"]["thresholds"]
    alerts = {"enabled": True, "thresholds": dict.fromkeys(names, 7.5), "waits": {"FieldwardenFight": "1h30m"}}
    (made,) = rendered("PrometheusRule", {**beside(), "alerts": alerts | {"runbookUrl": "https://example.org/book"}})
    rules = {rule["alert"]: rule for group in made["spec"]["groups"] for rule in group["rules"]}
    assert {name for name, rule in rules.items() if rule["expr"].strip().endswith("> 7.5")} == names.keys()
    assert rules["FieldwardenFight"]["for"] == "1h30m"
    assert rules["FieldwardenFight"]["annotations"]["runbook_url"] == "https://example.org/book#a-field-keeps-changing"
    assert "Fihgt, which is no alert" in failed(template({"alerts": {"enabled": True, "waits": {"Fihgt": "1h"}}}))
