"""Measures what the gate adds to a write, beside no webhook and two that do nothing, and prints the figures.

python benches/compare/gate.py --binary "$CARGO_TARGET_DIR/release/fieldwarden"
"""

import argparse
import base64
import json
import ssl
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from multiprocessing import Process
from pathlib import Path
from typing import Any

import agent
import broker
import extras
import kubernetes
import postgres
from cases import Case
from harness.processes import CommandError, free_port, output_of, supervised
from kubernetes import ApiServer, ApplyError, Connection, encode

# Each has a namespace of that name.
WAYS = ("plain", "floor", "gated")
OBJECTS = 50
WRITES = 1_000
SECONDS_BETWEEN_WRITES = 0.01


class _AllowAll(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = encode(review | {"request": None, "response": {"uid": review["request"]["uid"], "allowed": True}})
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def idle_webhook(certificate: str, key: str) -> Iterator[int]:
    """Gives its port. It has a process of its own, so that it does not wait for the writer's interpreter."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), _AllowAll) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        process = Process(target=server.serve_forever, daemon=True)
        process.start()
        try:
            yield server.server_port
        finally:
            process.kill()


@contextmanager
def gating(binary: Path, server: ApiServer, flags: list[str]) -> Iterator[str]:
    """Runs a broker and, in another process, an agent. Gives the broker's URL."""
    with (
        postgres.running() as database,
        broker.serving(binary, database, Case("gate"), broker.environment()) as replica,
    ):
        command = [
            str(binary),
            "kube",
            "agent",
            "--server",
            replica.url,
            "--kubeconfig",
            str(server.kubeconfig),
            *flags,
        ]
        with supervised(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=broker.environment())) as own:
            agent.wait_until_caught_up(own)
            yield replica.url


def webhook(way: str, port: int, certificate: str, path: str) -> dict[str, Any]:
    authority = base64.b64encode(Path(certificate).read_bytes()).decode()
    return {
        "name": f"{way}.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "NoneOnDryRun",
        "clientConfig": {"url": f"https://127.0.0.1:{port}{path}", "caBundle": authority},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": way}},
        "rules": [{"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["deployments"], "operations": ["*"]}],
    }


def write(connection: Connection, way: str, number: int) -> float:
    """Changes one annotation of a Deployment, and gives the milliseconds that it took."""
    deployment = agent.manifest(2 * (number % OBJECTS), revision=number)
    path = f"/apis/apps/v1/namespaces/{way}/deployments/{deployment['metadata']['name']}"
    body, began = encode(deployment), time.perf_counter()
    connection.apply(path, body)
    return 1_000 * (time.perf_counter() - began)


def check_gate_binds(binary: Path, url: str, connection: Connection) -> None:
    """A gate that lets all pass unchecked would be quick too."""
    output_of(binary, "pause", "--server", url, "-n", "gated", "--because", "bench")
    try:
        write(connection, "gated", 0)
    except ApplyError as error:
        if "paused" in str(error):
            return
    raise CommandError("the gate did not refuse a write under a pause")


def measure(connection: Connection) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {way: [] for way in WAYS}
    for number in range(2 * OBJECTS + WRITES):
        for way in WAYS:
            times[way].append(write(connection, way, number))
            time.sleep(SECONDS_BETWEEN_WRITES)
    return {way: each[-WRITES:] for way, each in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="a release build of fieldwarden")
    binary, port = parser.parse_args().binary, free_port()
    with kubernetes.running() as server, extras.key_pair() as (certificate, key):
        flags = ["--gate", "enforce", "--gate-listen", f"127.0.0.1:{port}"]
        flags += ["--gate-cert-file", certificate, "--gate-key-file", key]
        with idle_webhook(certificate, key) as idle_port, gating(binary, server, flags) as url:
            connection = Connection(server)
            for way in WAYS:
                namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": way}}
                connection.apply(f"/api/v1/namespaces/{way}", encode(namespace))
            for kind, path in (("Mutating", "/admit"), ("Validating", "/validate")):
                ports = {"floor": idle_port, "gated": port}
                configuration = {
                    "apiVersion": "admissionregistration.k8s.io/v1",
                    "kind": f"{kind}WebhookConfiguration",
                    "metadata": {"name": "bench"},
                    "webhooks": [webhook(way, own, certificate, path) for way, own in ports.items()],
                }
                place = f"/apis/admissionregistration.k8s.io/v1/{kind.lower()}webhookconfigurations/bench"
                connection.apply(place, encode(configuration))
            times = measure(connection)
            check_gate_binds(binary, url, connection)
    for way, each in times.items():
        print(f"{way}: median {statistics.median(each):.2f} ms, p99 {statistics.quantiles(each, n=100)[-1]:.2f} ms")


if __name__ == "__main__":
    main()
