"""The custom resource that the API server is loaded with."""

import json
import time
from typing import Any

from harness.processes import CommandError
from kubernetes import ApplyError, Connection, encode

GROUP = "bench.example.com"

_STRING = {"type": "string"}
_INTEGER = {"type": "integer"}
_ITEM_FIELDS = {"name": _STRING, "image": _STRING, "port": _INTEGER, "enabled": {"type": "boolean"}}
_SPEC_FIELDS = {
    "counter": _INTEGER,
    "items": {
        "type": "array",
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["name"],
        "items": {"type": "object", "required": ["name"], "properties": _ITEM_FIELDS},
    },
    "groups": {"type": "object", "additionalProperties": {"type": "object", "additionalProperties": _STRING}},
}
_SCHEMA = {"type": "object", "properties": {"spec": {"type": "object", "properties": _SPEC_FIELDS}}}
_DEFINITION = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": f"widgets.{GROUP}"},
    "spec": {
        "group": GROUP,
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": _SCHEMA}}],
    },
}


class Widget:
    """A counter, a keyed list, and 40-byte strings in groups of ten up to the number of leaves."""

    def __init__(self, name: str, leaves: int, items: int) -> None:
        groups: dict[str, dict[str, str]] = {}
        for index in range(leaves - 1 - items * len(_ITEM_FIELDS)):
            groups.setdefault(f"group{index // 10}", {})[f"field{index % 10}"] = f"value-{index:034}"
        keyed = [{"name": f"item{n}", "image": f"image:{n}", "port": 8000 + n, "enabled": True} for n in range(items)]
        self._name = name
        self._spec: dict[str, Any] = {"counter": 0, "items": keyed, "groups": groups}
        self._version: str | None = None

    def apply(self, connection: Connection, *, changed: bool) -> float:
        """Applies the widget and checks the answer. Returns the seconds that the server took to give it."""
        if changed:
            self._spec["counter"] += 1
        metadata = {"name": self._name}
        body = encode({"apiVersion": f"{GROUP}/v1", "kind": "Widget", "metadata": metadata, "spec": self._spec})
        started = time.perf_counter()
        answer = connection.apply(f"/apis/{GROUP}/v1/namespaces/default/widgets/{self._name}", body)
        seconds = time.perf_counter() - started

        stored = json.loads(answer)
        previous, self._version = self._version, stored["metadata"]["resourceVersion"]
        if stored["spec"] != self._spec:
            raise ApplyError(f"{self._name} was not stored as applied")
        if previous is not None and (self._version != previous) != changed:
            raise ApplyError(f"{self._name} was {'not' if changed else 'needlessly'} written")
        return seconds


def define(connection: Connection) -> None:
    """Installs the definition, and waits until widgets are served."""
    connection.apply(f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.{GROUP}", encode(_DEFINITION))
    deadline = time.monotonic() + 30
    while True:
        try:
            Widget("probe", leaves=10, items=1).apply(connection, changed=False)
            return
        except ApplyError as error:
            if time.monotonic() > deadline:
                raise CommandError(f"the API server does not serve widgets: {error}") from error
            time.sleep(0.2)
