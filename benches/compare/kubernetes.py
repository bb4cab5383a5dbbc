"""A throwaway Kubernetes API server, tuned for speed, and connections to it."""

import json
import os
import shlex
import ssl
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPException, HTTPSConnection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

KUBE_UP = Path(__file__).resolve().parents[2] / "tests/tools/kube-up"
TUNING = {"GOGC": "400", "KUBE_APISERVER_FLAGS": "--enable-priority-and-fairness=false"}


@dataclass(frozen=True)
class ApiServer:
    address: str
    token: str
    tls: ssl.SSLContext
    pid: int
    etcd_pid: int
    kubeconfig: Path


@contextmanager
def running() -> Iterator[ApiServer]:
    with TemporaryDirectory(prefix="fieldwarden-kubernetes-") as name:
        folder = Path(name)
        try:
            subprocess.run([KUBE_UP, "up", folder], env=os.environ | TUNING, check=True, capture_output=True, text=True)
            exports = dict(word.split("=", 1) for word in shlex.split((folder / "env").read_text()) if "=" in word)
            yield ApiServer(
                address=exports["KUBE_URL"].removeprefix("https://"),
                token=exports["KUBE_TOKEN"],
                tls=ssl.create_default_context(cafile=exports["KUBE_CA"]),
                pid=int((folder / "kube-apiserver.pid").read_text().split()[0]),
                etcd_pid=int((folder / "etcd.pid").read_text().split()[0]),
                kubeconfig=folder / "kubeconfig",
            )
        finally:
            subprocess.run([KUBE_UP, "down", folder], check=True)


class ApplyError(Exception):
    """An apply that failed, or whose answer is wrong."""


class Connection:
    """One keep-alive connection."""

    def __init__(self, server: ApiServer) -> None:
        self._http = HTTPSConnection(server.address, context=server.tls, timeout=90)
        self._headers = {"Authorization": f"Bearer {server.token}", "Content-Type": "application/apply-patch+yaml"}

    def apply(self, path: str, body: bytes) -> bytes:
        """Sends a server-side apply, and returns the object as stored."""
        try:
            self._http.request("PATCH", f"{path}?fieldManager=bench&fieldValidation=Ignore", body, self._headers)
            response = self._http.getresponse()
            answer = response.read()
        except (OSError, HTTPException) as error:
            self.close()
            raise ApplyError(f"{path}: {error}") from error
        if response.status not in (200, 201):
            raise ApplyError(f"{path}: {response.status} {answer[:300].decode(errors='replace')}")
        return answer

    def close(self) -> None:
        self._http.close()


def encode(manifest: dict[str, Any]) -> bytes:
    return json.dumps(manifest, separators=(",", ":")).encode()
