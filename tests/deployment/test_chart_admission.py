"""What a real API server makes of the chart."""

import json
from pathlib import Path

import yaml
from harness.processes import failed, succeeded

from cluster import Namespace


def define_monitoring_kind(namespace: Namespace, kind: str) -> None:
    """Stands in for the Prometheus Operator's definition, so only the metadata is validated."""
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    definition = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.monitoring.coreos.com"},
        "spec": {
            "group": "monitoring.coreos.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }
    namespace.kubectl("create", "--filename=-", stdin=json.dumps(definition))
    namespace.kubectl("wait", "--for=condition=Established", f"crd/{plural}.monitoring.coreos.com")


def test_the_defaults_are_two_locked_down_replicas_with_a_budget(namespace: Namespace) -> None:
    assert "Nobody may call it yet" in namespace.install({})

    pod = json.loads(succeeded(namespace.admit_pod()))
    assert pod["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"]
    assert [volume["name"] for volume in pod["spec"]["volumes"]] == ["fieldwarden-tmp", "access", "tls"], "no API token"
    assert namespace.get("deployment", "fieldwarden")["spec"]["replicas"] == 2
    budget = namespace.get("poddisruptionbudget", "fieldwarden")["spec"]
    assert budget["maxUnavailable"] == 1
    assert budget["selector"]["matchLabels"].items() <= pod["metadata"]["labels"].items()


def test_the_namespace_refuses_a_pod_that_is_not_restricted(namespace: Namespace) -> None:
    namespace.install({"securityContext": {"allowPrivilegeEscalation": True}})
    assert 'violates PodSecurity "restricted' in failed(namespace.admit_pod())


def test_every_option_is_accepted_and_reaches_its_object(namespace: Namespace) -> None:
    for kind in ("ServiceMonitor", "PrometheusRule"):
        define_monitoring_kind(namespace, kind)
    values = yaml.safe_load(Path(__file__).with_name("every-option.yaml").read_text())
    namespace.install(values)

    pod = json.loads(succeeded(namespace.admit_pod()))["spec"]
    for name in ("affinity", "nodeSelector", "priorityClassName", "topologySpreadConstraints"):
        assert pod[name] == values[name]
    assert pod["containers"][0]["image"] == f"team/fieldwarden@{values['image']['digest']}"
    assert [port["port"] for port in namespace.get("service", "fieldwarden")["spec"]["ports"]] == [443, 7410]
    assert len(namespace.get("networkpolicy", "fieldwarden")["spec"]["ingress"]) == 3
    assert len(namespace.get("servicemonitors,prometheusrules", "--selector=release=monitoring")["items"]) == 3
    assert len(namespace.get("configmaps", "--selector=grafana_dashboard=1")["items"]) == 4

    agent = json.loads(succeeded(namespace.admit_pod("fieldwarden-agent")))["spec"]
    for name in ("imagePullSecrets", "nodeSelector", "priorityClassName", "tolerations"):
        assert agent[name] == pod[name]
    assert "--kinds=default,core.Secret" in agent["containers"][0]["args"]
    assert len(namespace.get("networkpolicy", "fieldwarden-agent")["spec"]["ingress"]) == 1


def test_a_new_policy_replaces_the_pods(namespace: Namespace) -> None:
    namespace.install({"policies": {"files": {"widget": "kind: Widget"}}})
    before = namespace.pod_template()
    namespace.install({"policies": {"files": {"widget": "kind: Gadget"}}})
    assert namespace.pod_template() != before
