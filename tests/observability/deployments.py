"""Tells a broker of writes to a Deployment, as an agent would."""

import json
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from harness.processes import run

from broker import Broker

KIND = "apps.Deployment"
REGISTRY = "europe-west4-docker.pkg.dev/a-project-with-a-long-name/the-shop-department"


def image_path(container: str = "app") -> str:
    return f'spec.template.spec.containers[name="{container}"].image'


def manifest(replicas: int = 2, note: str = "", **images: str) -> dict[str, Any]:
    containers = [{"name": name, "image": image} for name, image in ({"app": "web:1"} | images).items()]
    spec = {"replicas": replicas, "template": {"spec": {"containers": containers}}}
    return {"metadata": {"annotations": {"note": note}}, "spec": spec}


@dataclass
class Deployment:
    broker: Broker
    name: str
    scope: str = ""
    live: dict[str, Any] = field(default_factory=manifest)
    version: int = 1

    def __post_init__(self) -> None:
        self.broker.call("policy", "apply", "-", stdin=json.dumps({"kind": KIND, "extends": f"builtin/{KIND}"}))

    def url(self, view: str, **more: str) -> str:
        return f"/{view}?{urlencode({'kind': KIND, 'name': self.name, 'scope': self.scope} | more)}"

    def call(self, command: str, *flags: str, stdin: str = "") -> str:
        return self.broker.call(command, KIND, self.name, "--scope", self.scope, *flags, stdin=stdin)

    def write(self, writer: str, document: dict[str, Any] | None) -> None:
        """`None` deletes it."""
        self.version += 1
        request = {
            "resource": {"kind": KIND, "name": self.name, "scope": self.scope},
            "uid": "one",
            "version": self.version,
            "writer": writer,
            "before_json": json.dumps(self.live),
            **({"deleted": True} if document is None else {"after_json": json.dumps(document)}),
        }
        address = self.broker.url.removeprefix("http://")
        run(
            ["grpcurl", "-plaintext", "-d", "@", address, "fieldwarden.v1.BrokerService/Observe"],
            input=json.dumps(request),
        )
        self.live = document or {}

    def fight(self, one: dict[str, Any], other: dict[str, Any]) -> None:
        for _ in range(4):
            self.write("image-updater", one)
            self.write("helm", other)
