"""The Helm chart's values, from the comments of values.yaml.

A key with a comment above it gets a row. That row's default shows the keys below it that have no comment of their own.
"""

import json
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import yaml

from markup import code, document, prose, table
from sources import SourceError, read

VALUES = "deploy/helm/fieldwarden/values.yaml"

Key = tuple[str, ...]


def comments(node: yaml.Node | None, lines: list[str], parent: Key = ()) -> Iterator[tuple[Key, str]]:
    if isinstance(node, yaml.MappingNode) and not node.flow_style:
        for name, value in node.value:
            above = takewhile(lambda line: line.startswith("#"), reversed(lines[: name.start_mark.line]))
            if comment := " ".join(line.removeprefix("#") for line in reversed(list(above))):
                yield (*parent, name.value), comment
            yield from comments(value, lines, (*parent, name.value))


def without_rows(value: Any, key: Key, described: dict[Key, str]) -> dict[str, Any]:
    """The members of the mapping `value` that no row of their own shows."""
    rest = {}
    for name, member in value.items():
        if (*key, name) in described:
            continue
        if not isinstance(member, dict) or not member:
            rest[name] = member
        elif inner := without_rows(member, (*key, name), described):
            rest[name] = inner
    return rest


def inline(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {inline(member)}" for name, member in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    return value if isinstance(value, str) and yaml.safe_load(value) == value else json.dumps(value)


def page() -> str:
    text = read(VALUES)
    values = yaml.safe_load(text)
    described = dict(comments(yaml.compose(text), [line.strip() for line in text.splitlines()]))
    if undescribed := without_rows(values, (), described):
        raise SourceError(f"{VALUES} has no comment for {inline(undescribed)}")

    def default(key: Key) -> str:
        value = values
        for name in key:
            value = value[name]
        if not isinstance(value, dict) or not value:
            return inline(value)
        rest = without_rows(value, key, described)
        return inline(rest) if rest else ""

    rows = ([code(".".join(key)), prose(comment), code(default(key))] for key, comment in described.items())
    return document("Chart values", VALUES, [table(["Value", "Meaning", "Default"], rows)])
