"""A real API server without nodes, and an agent with a gate that watches its ConfigMaps."""

import json
import os
import ssl
import subprocess
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import Request, urlopen

from harness.processes import PATIENCE_SECONDS, REPOSITORY, eventually, free_port, run, spawned

import broker

KIND = "core.ConfigMap"
WRITERS = ("helm", "argocd")


@dataclass(frozen=True)
class Agent:
    kubeconfig: Path
    namespace: str
    metrics_address: str
    gate_address: str

    @property
    def certificate(self) -> Path:
        """The gate borrows the API server's, which is for 127.0.0.1."""
        return self.kubeconfig.with_name("tls.crt")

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

    def review(self, version: str) -> None:
        """Shows the gate a dry run, as an API server would. It can check only the version `v1`."""
        request = {
            "uid": str(uuid.uuid4()),
            "resource": {"group": "", "version": version, "resource": "configmaps"},
            "namespace": self.namespace,
            "userInfo": {"username": "admin"},
            "object": {"metadata": {"name": "tried", "namespace": self.namespace}, "data": {"size": "1"}},
            "dryRun": True,
        }
        call = Request(f"https://{self.gate_address}/admit", json.dumps({"request": request}).encode())
        context = ssl.create_default_context(cafile=self.kubeconfig.with_name("ca.crt"))
        # The authority of kube-up has no key usage, which Python 3.13 would require.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        with urlopen(call, timeout=PATIENCE_SECONDS, context=context) as answer:
            assert json.load(answer)["response"]["allowed"]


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
    agent = Agent(kubeconfig, f"test-{uuid.uuid4().hex[:8]}", f"127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}")
    agent.kubectl("create", "namespace", agent.namespace)
    policy = kubeconfig.with_name("configmap.policy.yaml")
    policy.write_text(json.dumps({"kind": KIND, "extends": f"builtin/{KIND}", "fight": {"after": 2, "within": "1h"}}))
    replica.call("policy", "apply", str(policy))
    for name in ("disputed", "busy"):
        agent.kubectl("create", "configmap", name, "--from-literal=size=0")
    flags = ["--kubeconfig", str(kubeconfig), "--kinds", KIND, "--namespaces", agent.namespace, "--scope", "prod"]
    flags += ["--gate", "warn", "--gate-listen", agent.gate_address, "--gate-cert-file", str(agent.certificate)]
    flags += ["--gate-key-file", str(agent.certificate.with_suffix(".key"))]
    command = replica.command("kube", "agent", *flags, "--metrics-listen", agent.metrics_address)
    with spawned(command, env=variables or {}):
        eventually(lambda: urlopen(f"http://{agent.metrics_address}/readyz", timeout=PATIENCE_SECONDS).close())
        yield agent
