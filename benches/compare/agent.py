"""Measures `serve --kube` and `kube apply` on an API server of its own, and prints the figures.

python benches/compare/agent.py --binary "$CARGO_TARGET_DIR/release/fieldwarden"
"""

import argparse
import json
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE
from typing import Any

import broker
import kubernetes
import meter
import postgres
from harness.processes import CommandError, killed_after, supervised
from kubernetes import ApiServer, Connection

CHANGES_A_SECOND = 100
SECONDS = 15
APPLIED_OBJECTS = 200
APPLY_RUNS = 5


@dataclass(frozen=True)
class Watcher:
    url: str
    pid: int
    seconds_to_catch_up: float


def manifest(number: int, revision: int = 0, prefix: str = "app") -> dict[str, Any]:
    """Every second object is a Deployment, and the others are ConfigMaps."""
    name = f"{prefix}-{number}"
    metadata = {"name": name, "labels": {"app": name}, "annotations": {"revision": str(revision)}}
    if number % 2:
        data = {f"key-{key}": "v" * 80 for key in range(10)}
        return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
    container = {
        "name": "app",
        "image": "app:1",
        "ports": [{"containerPort": 8080}],
        "env": [{"name": f"SETTING_{key}", "value": "v" * 20} for key in range(5)],
        "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}},
    }
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container]}}
    spec = {"replicas": 2, "selector": {"matchLabels": {"app": name}}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}


def write(connection: Connection, number: int, revision: int) -> None:
    path = "/api/v1/namespaces/default/configmaps" if number % 2 else "/apis/apps/v1/namespaces/default/deployments"
    connection.apply(f"{path}/app-{number}", kubernetes.encode(manifest(number, revision)))


def define(connection: Connection, number: int) -> None:
    """A kind with 60 described fields, in one of 40 groups."""
    group, plural = f"group{number % 40}.example.com", f"thing{number}s"
    field = {"type": "string", "description": "What this field is for. " * 8}
    part = {"type": "object", "properties": {f"field{key}": field for key in range(10)}}
    spec = {"type": "object", "properties": {f"part{key}": part for key in range(6)}}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    definition = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": f"Thing{number}", "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }
    path = f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{plural}.{group}"
    connection.apply(path, kubernetes.encode(definition))


def write_custom(connection: Connection, number: int, definitions: int) -> None:
    kind = number % definitions
    version = f"group{kind % 40}.example.com/v1"
    spec = {f"part{part}": {f"field{key}": "v" * 20 for key in range(5)} for part in range(4)}
    thing = {"apiVersion": version, "kind": f"Thing{kind}", "metadata": {"name": f"thing-{number}"}, "spec": spec}
    connection.apply(f"/apis/{version}/namespaces/default/thing{kind}s/thing-{number}", kubernetes.encode(thing))


def fill(server: ApiServer, count: int, definitions: int) -> None:
    """With definitions, a fifth of the objects are of those kinds. They come last, when the kinds are served."""
    built_in, first_connection = count - (count // 5 if definitions else 0), Connection(server)
    for number in range(definitions):
        define(first_connection, number)

    def share(first: int) -> None:
        connection = Connection(server)
        for number in range(first, count, 8):
            if number < built_in:
                write(connection, number, 0)
            else:
                write_custom(connection, number, definitions)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(share, range(8)))


def wait_until_caught_up(process: subprocess.Popen[str]) -> None:
    assert process.stderr
    with killed_after(300, process):
        for line in process.stderr:
            if "WARN" in line or "watching" in line:
                print(line, end="")
            if "watching" in line:
                break
        else:
            raise CommandError("the agent did not catch up")
    threading.Thread(target=process.stderr.read, daemon=True).start()


@contextmanager
def watching(binary: Path, server: ApiServer) -> Iterator[Watcher]:
    with postgres.running() as database:
        command = [str(binary), "serve", "--listen", "127.0.0.1:0", "--database-url", database.url]
        command += ["--kube", "--kubeconfig", str(server.kubeconfig)]
        began = time.monotonic()
        with supervised(
            subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True, env=broker.environment())
        ) as own:
            assert own.stdout
            wait_until_caught_up(own)
            url = own.stdout.readline().removeprefix(broker.GREETING).strip()
            yield Watcher(url, own.pid, time.monotonic() - began)


def delays(binary: Path, server: ApiServer, url: str, objects: int) -> list[float]:
    """For each change, the seconds from before its write until `watch` has printed it."""
    count, sent, seen = min(objects, CHANGES_A_SECOND * SECONDS), dict[str, float](), dict[str, float]()
    command = [str(binary), "watch", "--server", url, "--type", "OUTSIDE_CHANGE", "--since", "1m", "-o", "json"]

    def send() -> None:
        connection, began = Connection(server), time.monotonic()
        for number in range(count):
            time.sleep(max(0, began + number / CHANGES_A_SECOND - time.monotonic()))
            sent[f"default/app-{number}"] = time.monotonic()
            write(connection, number, 1)
        print(f"changes a second: {count / (time.monotonic() - began):.0f}")

    with supervised(subprocess.Popen(command, stdout=PIPE, text=True)) as watch, ThreadPoolExecutor(1) as pool:
        assert watch.stdout
        sending = pool.submit(send)
        with killed_after(4 * SECONDS, watch):
            while len(seen) < count and (line := watch.stdout.readline()):
                if event := json.loads(line).get("event"):
                    seen[event["resource"]["name"]] = time.monotonic()
        sending.result()
    if len(seen) < count:
        raise CommandError(f"only {len(seen)} of {count} changes reached the history")
    return sorted(seen[name] - sent[name] for name in sent)


def compare_applies(binary: Path, server: ApiServer, url: str) -> None:
    """Each has objects of its own, which its first, untimed run creates."""
    commands = {
        "fieldwarden": [str(binary), "kube", "apply", "--as", "bench", "--server", url],
        "kubectl": ["kubectl", "apply", "--server-side", "--cache-dir", str(server.kubeconfig.with_name("cache"))],
    }
    times: dict[str, list[float]] = {name: [] for name in commands}
    for _ in range(1 + APPLY_RUNS):
        for name, command in commands.items():
            text = "\n---\n".join(json.dumps(manifest(number, prefix=name)) for number in range(APPLIED_OBJECTS))
            words = [*command, "-f", "-", "--kubeconfig", str(server.kubeconfig)]
            began = time.monotonic()
            subprocess.run(words, input=f"# YAML\n{text}", text=True, check=True, capture_output=True)
            times[name].append(time.monotonic() - began)
    for name, seconds in times.items():
        print(f"{name} applies {APPLIED_OBJECTS} unchanged objects in {statistics.median(seconds[1:]):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="a release build of fieldwarden")
    parser.add_argument("--objects", type=int, default=100_000, help="(default: %(default)s)")
    parser.add_argument("--definitions", type=int, default=200, help="custom kinds (default: %(default)s)")
    options = parser.parse_args()
    with kubernetes.running() as server:
        fill(server, options.objects, options.definitions)
        with watching(options.binary, server) as watcher:
            print(f"caught up with {options.objects} objects in {watcher.seconds_to_catch_up:.1f} s")
            seconds = delays(options.binary, server, watcher.url, options.objects // 2)
            median, high = statistics.median(seconds), seconds[len(seconds) * 99 // 100]
            print(f"from a write to `watch`: median {median:.2f} s, p99 {high:.2f} s, most {seconds[-1]:.2f} s")
            print(f"peak memory of broker and agent: {meter.peak_resident_mib(watcher.pid):.0f} MiB")
            compare_applies(options.binary, server, watcher.url)


if __name__ == "__main__":
    main()
