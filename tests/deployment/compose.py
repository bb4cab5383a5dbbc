"""The compose file as Compose reads it, with its containers' addresses and mounts moved to this machine."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from harness.processes import REPOSITORY, attempt, succeeded

from cluster import Object


def read_services() -> Object:
    config = attempt("docker-compose", "--file", REPOSITORY / "deploy/compose/compose.yaml", "config", "--format=json")
    return dict(json.loads(succeeded(config))["services"])


@dataclass
class Service:
    name: str
    services: Object
    # The loopback port that stands for each `service:port`.
    ports: dict[str, int]

    @property
    def mounts(self) -> dict[str, Path]:
        volumes = self.services[self.name].get("volumes", [])
        return {volume["target"]: Path(volume["source"]) for volume in volumes if volume["type"] == "bind"}

    def moved(self, text: str) -> str:
        def on_loopback(address: re.Match[str]) -> str:
            host = self.name if address[1] in ("0.0.0.0", "127.0.0.1") else address[1]
            assert host in self.services
            return f"127.0.0.1:{self.ports[f'{host}:{address[2]}']}"

        for target, source in self.mounts.items():
            text = text.replace(target, str(source))
        return re.sub(r"([\w.-]+):(\d{4})\b", on_loopback, text)

    @property
    def command(self) -> list[str]:
        return [self.moved(word) for word in self.services[self.name]["command"]]

    @property
    def env(self) -> dict[str, str]:
        return {name: self.moved(value) for name, value in self.services[self.name].get("environment", {}).items()}
