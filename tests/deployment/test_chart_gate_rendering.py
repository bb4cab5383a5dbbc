"""What Helm alone makes of the gate's values."""

import re

import pytest
import yaml
from harness.processes import REPOSITORY, failed, succeeded

from cluster import Object
from guide import example
from test_chart_rendering import MONITORED, alone, rendered, template

WIDGETS = {"group": "example.org", "version": "v1", "resource": "widgets"}


def gated(agent: Object | None = None, **gate: object) -> Object:
    return {**alone(**agent or {}), "gate": {"enabled": True, **gate}}


def webhook(values: Object) -> Object:
    (configuration,) = rendered("MutatingWebhookConfiguration", values)
    (only,) = configuration["webhooks"]
    return dict(only)


def rules(values: Object) -> dict[str, list[str]]:
    """The operations for each GROUP/VERSION/RESOURCE whose updates it sees."""
    return {
        "/".join(rule["apiGroups"] + rule["apiVersions"] + rule["resources"]): rule["operations"]
        for rule in webhook(values)["rules"]
        if "UPDATE" in rule["operations"]
    }


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"gate": {"enabled": True}}, "set agent.enabled"),
        (gated(mode="audit"), "/gate/mode"),
        (gated(failurePolicy="Refuse"), "/gate/failurePolicy"),
        (gated(extraResources=[{**WIDGETS, "version": "*"}]), "/gate/extraResources/0/version"),
        (gated(extraResources=[{**WIDGETS, "resource": "widgets/status"}]), "/gate/extraResources/0/resource"),
        (gated(extraResources=[WIDGETS]), "add `example.org` to agent.read.apiGroups"),
        (gated(extraResources=[{**WIDGETS, "group": ""}]), "add `widgets` to agent.read.coreResources"),
        (gated({"read": {"apiGroups": ["*"]}}, extraResources=[WIDGETS, {**WIDGETS, "version": "v2"}]), "twice"),
        (gated({"kinds": ["example.org.Widget"]}), "would see no kind"),
        (gated({"namespaces": ["default", "kube-system"]}), "add another to agent.namespaces"),
    ],
)
def test_mistaken_values_are_refused(values: Object, complaint: str) -> None:
    assert complaint in failed(template(values))


def test_nothing_of_the_gate_is_rendered_while_it_is_off() -> None:
    objects = list(yaml.safe_load_all(succeeded(template({**alone(), "networkPolicy": {"enabled": True}}))))
    assert not re.search(r"\bgate\b|PodDisruptionBudget", str(objects))
    rules = [rule for each in objects if each for rule in each.get("rules", []) if "namespaces" in rule["resources"]]
    assert [rule.get("resourceNames") for rule in rules] == [["kube-system"]], "only what tells the cluster"


def test_it_starts_as_two_replicas_that_warn_and_cannot_stop_the_cluster() -> None:
    objects = {each["kind"]: each for each in yaml.safe_load_all(succeeded(template(gated()))) if each}
    (hook,) = objects["MutatingWebhookConfiguration"]["webhooks"]
    expected = {"failurePolicy": "Ignore", "matchPolicy": "Equivalent", "sideEffects": "NoneOnDryRun"}
    assert {**expected, "timeoutSeconds": 5}.items() <= hook.items()
    (last,) = objects["ValidatingWebhookConfiguration"]["webhooks"]
    assert hook["clientConfig"]["caBundle"] == last["clientConfig"]["caBundle"] == objects["Secret"]["data"]["ca.crt"]
    deployment, budget = objects["Deployment"]["spec"], objects["PodDisruptionBudget"]["spec"]
    (container,) = deployment["template"]["spec"]["containers"]
    assert "--gate=warn" in container["args"]
    assert container["lifecycle"]["preStop"]["sleep"]["seconds"] > 0
    assert (deployment["replicas"], budget["maxUnavailable"], budget["selector"]) == (2, 1, deployment["selector"])


def test_the_validating_webhook_sees_the_same_updates_once_more() -> None:
    (configuration,) = rendered("ValidatingWebhookConfiguration", gated())
    (last,) = configuration["webhooks"]
    seen = {"/".join(rule["apiGroups"] + rule["apiVersions"] + rule["resources"]) for rule in last["rules"]}
    assert seen == rules(gated()).keys()
    assert last["clientConfig"]["service"]["path"] == "/validate"


@pytest.mark.parametrize(("gate", "secrets"), [({}, ["secrets"]), ({"guardSecrets": False}, [])])
def test_it_sees_the_deletion_of_what_a_held_object_needs(gate: Object, secrets: list[str]) -> None:
    deleted = [rule["resources"] for rule in webhook(gated(**gate))["rules"] if rule["operations"] == ["DELETE"]]
    assert deleted == [["namespaces", "configmaps", "persistentvolumeclaims", *secrets], ["customresourcedefinitions"]]


def test_by_default_it_sees_the_kinds_that_the_agent_watches() -> None:
    source = (REPOSITORY / "crates/kube/src/agent/choice.rs").read_text()
    kinds = re.findall(r'"([\w.]+)"', source.split("const DEFAULT_KINDS")[1].split("];")[0])
    kinds = [kind for kind in kinds if not kind.endswith("WebhookConfiguration")]
    default = rules(gated())
    assert default == rules(gated({"kinds": kinds}))
    assert len([name for name in default if not name.endswith("/scale")]) == len(kinds)


@pytest.mark.parametrize("name", ["apps.Deployment", "Deployment", "deployments", "deployments.apps"])
def test_it_sees_only_a_named_kind_and_its_scale(name: str) -> None:
    expected = {"apps/v1/deployments": ["CREATE", "UPDATE", "DELETE"], "apps/v1/deployments/scale": ["UPDATE"]}
    assert rules(gated({"kinds": [name]})) == expected


def test_secrets_and_custom_resources_are_added_by_name() -> None:
    values = yaml.safe_load(example("Which writes it sees"))
    agent = {"kinds": ["default", "core.Secret"], "read": {**values["agent"]["read"], "coreResources": ["secrets"]}}
    added = rules(gated(agent, **values["gate"])).keys() - rules(gated()).keys()
    assert added == {"/v1/secrets", "cert-manager.io/v1/certificates", "cert-manager.io/v1/certificates/scale"}


def test_an_extra_resource_replaces_the_version_of_a_built_in_one() -> None:
    older = {"group": "autoscaling", "version": "v1", "resource": "horizontalpodautoscalers"}
    assert not [name for name in rules(gated(extraResources=[older])) if name.startswith("autoscaling/v2")]


def test_it_keeps_to_the_agents_namespaces() -> None:
    values = gated({"namespaces": ["shop"]})
    selector = {each["operator"]: each["values"] for each in webhook(values)["namespaceSelector"]["matchExpressions"]}
    assert selector == {"NotIn": ["kube-system", "default"], "In": ["shop"]}
    assert not [name for name in rules(values) if "cluster" in name]


def test_cert_manager_writes_the_secret_that_the_pod_mounts_and_the_bundle() -> None:
    values = gated(**yaml.safe_load(example("Its certificate"))["gate"])
    objects = {each["kind"]: each for each in yaml.safe_load_all(succeeded(template(values))) if each}
    certificate, configuration = objects["Certificate"], objects["MutatingWebhookConfiguration"]
    assert "Secret" not in objects
    assert "caBundle" not in configuration["webhooks"][0]["clientConfig"]
    source = "{namespace}/{name}".format(**certificate["metadata"])
    assert configuration["metadata"]["annotations"] == {"cert-manager.io/inject-ca-from": source}
    assert certificate["spec"]["dnsNames"] == ["fieldwarden-gate.default.svc"]
    volumes = {each["name"]: each for each in objects["Deployment"]["spec"]["template"]["spec"]["volumes"]}
    assert volumes["gate"]["secret"]["secretName"] == certificate["spec"]["secretName"]


def test_the_network_policy_never_shuts_the_api_server_out_by_omission() -> None:
    (policy,) = rendered("NetworkPolicy", {**gated(), **MONITORED})
    assert policy["spec"]["ingress"] == [{"ports": [{"port": "gate"}]}]
    peers = [{"ipBlock": {"cidr": "192.0.2.0/28"}}]
    (policy,) = rendered("NetworkPolicy", {**gated(), "networkPolicy": {"enabled": True, "apiServers": peers}})
    assert policy["spec"]["ingress"] == [{"ports": [{"port": "gate"}], "from": peers}]
