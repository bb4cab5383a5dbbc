"""A real API server without nodes, and namespaces in it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from harness.processes import REPOSITORY, Result, attempt, succeeded

CHART = REPOSITORY / "deploy/helm/fieldwarden"

Object = dict[str, Any]


@dataclass
class Cluster:
    folder: Path

    @property
    def env(self) -> dict[str, str]:
        return {"KUBECONFIG": str(self.folder / "kubeconfig"), "HOME": str(self.folder)}

    @property
    def url(self) -> str:
        return str(yaml.safe_load((self.folder / "kubeconfig").read_text())["clusters"][0]["cluster"]["server"])


@contextmanager
def start_cluster(folder: Path, *controllers: str) -> Iterator[Cluster]:
    kube_up = REPOSITORY / "tests/tools/kube-up"
    # It then calls a webhook at its Service's endpoints, and never dials a cluster IP, which here could be anyone's.
    flags = {"KUBE_APISERVER_FLAGS": "--enable-aggregator-routing", "KUBE_CONTROLLERS": ",".join(controllers)}
    try:
        succeeded(attempt(kube_up, "up", folder, env=flags))
        yield Cluster(folder)
    finally:
        succeeded(attempt(kube_up, "down", folder))


@dataclass
class Namespace:
    cluster: Cluster
    name: str

    def attempt(self, *arguments: str, stdin: str = "") -> Result:
        return attempt("kubectl", "--namespace", self.name, *arguments, stdin=stdin, env=self.cluster.env)

    def kubectl(self, *arguments: str, stdin: str = "") -> str:
        return succeeded(self.attempt(*arguments, stdin=stdin))

    def get(self, *what: str) -> Object:
        return dict(json.loads(self.kubectl("get", *what, "--output=json")))

    def restrict(self) -> None:
        self.kubectl("label", "namespace", self.name, "pod-security.kubernetes.io/enforce=restricted")

    def add_secret(self, name: str, data: dict[str, str]) -> None:
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}
        self.kubectl("create", "--filename=-", stdin=json.dumps(secret))

    def install(self, values: Object) -> str:
        """Installs or upgrades the release `fieldwarden`, and gives its notes."""
        command = ["helm", "upgrade", "--install", "fieldwarden", str(CHART), "--namespace", self.name, "--values=-"]
        return succeeded(attempt(*command, "--reset-values", stdin=json.dumps(values), env=self.cluster.env))

    def uninstall(self) -> None:
        command = ["helm", "uninstall", "fieldwarden", "--namespace", self.name, "--ignore-not-found"]
        succeeded(attempt(*command, env=self.cluster.env))

    def pod_template(self, deployment: str = "fieldwarden") -> Object:
        return dict(self.get("deployment", deployment)["spec"]["template"])

    def admit_pod(self, deployment: str = "fieldwarden") -> Result:
        """Pod Security judges pods, not Deployments, and no controller here makes one from the other."""
        template = self.pod_template(deployment)
        pod = {"apiVersion": "v1", "kind": "Pod", **template, "metadata": {**template["metadata"], "name": "replica"}}
        return self.attempt("create", "--dry-run=server", "--output=json", "--filename=-", stdin=json.dumps(pod))
