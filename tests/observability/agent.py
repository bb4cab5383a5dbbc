"""A real API server without nodes, and an agent that watches its ConfigMaps."""

import json
import os
import subprocess
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

import broker
from processes import PATIENCE_SECONDS, REPOSITORY, eventually, free_port, run, spawned

KIND = "core.ConfigMap"
WRITERS = ("helm", "argocd")


@dataclass(frozen=True)
class Agent:
    kubeconfig: Path
    namespace: str
    metrics_address: str

    def kubectl(self, *arguments: str) -> None:
        run(
            ["kubectl", "--namespace", self.namespace, *arguments],
            env={"PATH": os.environ["PATH"], "KUBECONFIG": str(self.kubeconfig), "HOME": str(self.kubeconfig.parent)},
        )

    def write(self, name: str, writer: str, value: str) -> None:
        self.kubectl(
            "patch", "configmap", name, "--field-manager", writer, "--patch", json.dumps({"data": {"size": value}})
        )

    def fight(self, rounds: int) -> None:
        for writer in WRITERS * rounds:
            self.write("disputed", writer, writer)


@contextmanager
def cluster() -> Iterator[Path]:
    """Gives its kubeconfig."""
    kube_up = REPOSITORY / "tests/tools/kube-up"
    with TemporaryDirectory(prefix="fieldwarden-cluster-") as folder:
        try:
            # It has a longer limit of its own than `run` has.
            subprocess.run([kube_up, "up", folder], check=True)
            yield Path(folder, "kubeconfig")
        finally:
            run([kube_up, "down", folder])


@contextmanager
def running(kubeconfig: Path, replica: broker.Broker, variables: Mapping[str, str] | None = None) -> Iterator[Agent]:
    """It has caught up with the ConfigMaps `disputed` and `busy`, in a namespace of its own."""
    agent = Agent(kubeconfig, f"test-{uuid.uuid4().hex[:8]}", f"127.0.0.1:{free_port()}")
    agent.kubectl("create", "namespace", agent.namespace)
    policy = kubeconfig.with_name("configmap.policy.yaml")
    policy.write_text(json.dumps({"kind": KIND, "extends": f"builtin/{KIND}", "fight": {"after": 2, "within": "1h"}}))
    replica.call("policy", "apply", str(policy))
    for name in ("disputed", "busy"):
        agent.kubectl("create", "configmap", name, "--from-literal=size=0")
    flags = ["--kubeconfig", str(kubeconfig), "--kinds", KIND, "--namespaces", agent.namespace]
    command = replica.command("kube", "agent", *flags, "--metrics-listen", agent.metrics_address)
    with spawned(command, env=variables or {}):
        eventually(lambda: urlopen(f"http://{agent.metrics_address}/readyz", timeout=PATIENCE_SECONDS).close())
        yield agent
