"""Pools in the cloud of tests/tools/provider. `old_pool` has the old SDK, and `new_pool` the plugin framework."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.processes import eventually

from broker import Broker

PROVIDERS = """
terraform {
  required_providers {
    old = { source = "test/old" }
    new = { source = "test/new" }
  }
}
"""

SETTINGS = """
provider "old" {
  folder = var.cloud
  token  = "the-providers-token"
}
provider "new" { folder = var.cloud }

variable "cloud" {}
variable "size" { default = 2 }
variable "min" { default = 1 }
variable "max" { default = 10 }
variable "note" { default = "first" }
variable "zone" { default = "a" }
"""

SIZE = {"old": "scaling[0].size", "new": "scaling.size"}


def pool(name: str = "web", sdk: str = "old", more: str = "", minimum: str = "var.min") -> str:
    scaling = f"{{\n size = var.size\n min = {minimum}\n max = var.max\n}}"
    own = f"zone = var.zone\n scaling {scaling}" if sdk == "old" else f"scaling = {scaling}"
    note = "" if "note =" in more else "note = var.note"
    return f'resource "{sdk}_pool" "{name}" {{\n name = "{name}"\n {note}\n {own}\n {more}\n}}\n'


def add_rules(broker: Broker) -> None:
    """As the shipped rules of a node group are. The schemas' own bases are not needed for that."""
    for sdk, size in {"old": "scaling[*].size", "new": "scaling.size"}.items():
        owner = "item" if sdk == "old" else "next.scaling"
        fields: dict[str, object] = {size: {"range": {"min": f"{owner}.?min", "max": f"{owner}.?max"}}}
        fields |= {"scaling": {"list": "positional"}} if sdk == "old" else {}
        policy = {
            "kind": f"terraform.{sdk}_pool",
            "extends": "builtin/terraform.Resource",
            "fields": fields,
            "rules": [{"name": "autoscaled", "path": size, "mode": "onChange", "because": "an autoscaler sizes it"}],
        }
        broker.call("policy", "apply", "-", stdin=json.dumps(policy))


@dataclass(frozen=True)
class Cloud:
    folder: Path

    def names(self) -> list[str]:
        return sorted(file.stem for file in self.folder.glob("*.json"))

    def get(self, name: str = "web") -> Any:
        return json.loads((self.folder / f"{name}.json").read_text())

    def size(self, name: str = "web") -> int:
        return int(self.get(name)["size"])

    def change(self, name: str = "web", **values: object) -> None:
        (self.folder / f"{name}.json").write_text(json.dumps(self.get(name) | values))

    @contextmanager
    def barrier(self, action: str) -> Iterator[None]:
        """A provider that comes to `write` or `remove` waits there."""
        (self.folder / f"{action}.barrier").touch()
        try:
            yield
        finally:
            (self.folder / f"{action}.barrier").unlink()

    def wait_for(self, action: str) -> None:
        eventually(lambda: (self.folder / f"{action}.reached").unlink())
