"""Stands in for the kubelet: runs the real binary as the API server says the chart's pod should run.

Only the mount paths and listen addresses differ: they are moved to a folder and to loopback.
There is no DNS, so a test says where each Service is. The mounted service account is read through a kubeconfig.
"""

import base64
import json
import subprocess
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from harness.processes import binary, fetch, free_port, spawned, succeeded, wait_until

from cluster import Namespace, Object

ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


class Pod:
    process: subprocess.Popen[str]

    def __init__(self, namespace: Namespace, root: Path, deployment: str, services: Mapping[str, int]) -> None:
        self.namespace, self.root, self.deployment, self.services = namespace, root, deployment, services
        self.spec = json.loads(succeeded(namespace.admit_pod(deployment)))["spec"]
        (self.container,) = self.spec["containers"]
        self.mounts = {mount["name"]: mount["mountPath"] for mount in self.container.get("volumeMounts", [])}
        self.ports = {port["name"]: free_port() for port in self.container["ports"]}

    def moved(self, text: str) -> str:
        for path in self.mounts.values():
            text = text.replace(path, f"{self.root}{path}")
        for port in self.container["ports"]:
            text = text.replace(f"0.0.0.0:{port['containerPort']}", f"127.0.0.1:{self.ports[port['name']]}")
        for address, local in self.services.items():
            text = text.replace(address, f"127.0.0.1:{local}")
        return text

    def kubeconfig(self) -> dict[str, str]:
        """The variable that makes a client call the API server as the pod's service account, if that is mounted."""
        if ACCOUNT not in self.mounts.values():
            return {}
        cluster = {"server": self.namespace.cluster.url, "certificate-authority": self.moved(f"{ACCOUNT}/ca.crt")}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "pod",
            "clusters": [{"name": "pod", "cluster": cluster}],
            "users": [{"name": "pod", "user": {"tokenFile": self.moved(f"{ACCOUNT}/token")}}],
            "contexts": [{"name": "pod", "context": {"cluster": "pod", "user": "pod"}}],
        }
        file = Path(self.moved(f"{ACCOUNT}/kubeconfig"))
        file.write_text(json.dumps(config))
        return {"KUBECONFIG": str(file)}

    def secret(self, name: str) -> dict[str, str]:
        data = self.namespace.get("secret", name)["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def variables(self) -> dict[str, str]:
        def value(variable: Object) -> str:
            if "value" in variable:
                return self.moved(variable["value"])
            reference = variable["valueFrom"]["secretKeyRef"]
            return self.secret(reference["name"])[reference["key"]]

        return {variable["name"]: value(variable) for variable in self.container["env"]}

    def files(self, source: Object) -> dict[str, str]:
        def chosen(data: dict[str, str], reference: Object) -> dict[str, str]:
            return {item["path"]: data[item["key"]] for item in reference["items"]} if "items" in reference else data

        match source:
            case {"secret": secret}:
                return chosen(self.secret(secret["secretName"]), secret)
            case {"configMap": {"name": "kube-root-ca.crt"}}:
                return {"ca.crt": (self.namespace.cluster.folder / "ca.crt").read_text()}
            case {"configMap": config}:
                return chosen(self.namespace.get("configmap", config["name"])["data"], config)
            case {"serviceAccountToken": token}:
                audience = ["--audience", token["audience"]] if "audience" in token else []
                text = self.namespace.kubectl("create", "token", self.spec["serviceAccountName"], *audience)
                return {token["path"]: text.strip()}
            case {"downwardAPI": {"items": [{"path": "namespace"}]}}:
                return {"namespace": self.namespace.name}
            case {"projected": {"sources": sources}}:
                return {name: text for part in sources for name, text in self.files(part).items()}
        raise NotImplementedError(source)

    def sync_volumes(self) -> None:
        """As the kubelet does it: each file is a link through `..data`, which is swapped to a new folder."""
        for volume in (volume for volume in self.spec.get("volumes", []) if "emptyDir" not in volume):
            folder = Path(self.moved(self.mounts[volume["name"]]))
            version = folder / f"..{uuid.uuid4()}"
            version.mkdir(parents=True)
            for name, text in self.files(volume).items():
                (version / name).write_text(self.moved(text))
                if not (folder / name).is_symlink():
                    (folder / name).symlink_to(f"..data/{name}")
            (folder / "..next").symlink_to(version.name)
            (folder / "..next").replace(folder / "..data")

    def passes(self, probe: str) -> bool:
        request = self.container[probe]["httpGet"]
        return fetch(self.ports[request["port"]], request["path"]) is not None

    def port_behind(self, service: str, name: str) -> int:
        spec = self.namespace.get("service", service)["spec"]
        assert spec["selector"].items() <= self.namespace.pod_template(self.deployment)["metadata"]["labels"].items()
        (target,) = (port["targetPort"] for port in spec["ports"] if port["name"] == name)
        return self.ports[target]


@contextmanager
def start_pod(
    namespace: Namespace, root: Path, deployment: str = "fieldwarden", services: Mapping[str, int] = {}
) -> Iterator[Pod]:
    root.mkdir()
    pod = Pod(namespace, root, deployment, services)
    pod.sync_volumes()
    command: list[str | Path] = [binary(), *map(pod.moved, pod.container["args"])]
    # Anything that the broker wrote would land in `root`, where a test can see it.
    with spawned(
        command, env={"HOME": str(root), "TMPDIR": str(root), **pod.kubeconfig(), **pod.variables()}, cwd=root
    ) as pod.process:
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            wait_until(f"its {probe} passed", partial(pod.passes, probe), pod.process)
        yield pod
