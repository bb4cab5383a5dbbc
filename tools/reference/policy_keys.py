"""Every key of a policy, from the JSON Schema that the binary prints."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from markup import code, document, link, prose, table
from sources import fieldwarden, required

Schema = dict[str, Any]

TYPES = {"array": "list", "object": "map"}


def literal(value: Any) -> str:
    return code(value if isinstance(value, str) and value else json.dumps(value))


def values(schema: Schema) -> list[str]:
    """The forms that a key's value may take. Null, which is the same as leaving the key out, is not among them."""
    if "anyOf" in schema:
        return list(dict.fromkeys(chain.from_iterable(map(values, schema["anyOf"]))))
    if "enum" in schema or "const" in schema:
        return [literal(value) for value in schema.get("enum") or [schema["const"]]]
    types = schema.get("type", "any")
    return [TYPES.get(name, name) for name in ([types] if isinstance(types, str) else types) if name != "null"]


def inner(schema: Schema, path: str) -> Iterator[tuple[str, Schema]]:
    """The nearest places, at or below `path`, that have keys of their own."""
    if "properties" in schema:
        yield path, schema
    for option in schema.get("anyOf", []):
        yield from inner(option, path)
    if isinstance(items := schema.get("items"), dict):
        yield from inner(items, f"{path}[]")
    if isinstance(members := schema.get("additionalProperties"), dict):
        yield from inner(members, f"{path}.*")


def excluded(schema: Schema, key: str) -> str:
    pairs = [rule["not"]["required"] for rule in schema.get("allOf", []) if "required" in rule.get("not", {})]
    return ", ".join(code(other) for pair in pairs if key in pair for other in pair if other != key)


def sections(path: str, schema: Schema) -> Iterator[str]:
    rows, below = [], []
    for key, about in schema["properties"].items():
        place = f"{path}.{key}" if path else key
        parts = list(inner(about, place))
        below += parts
        default = literal(about["default"]) if "default" in about else ""
        rows.append(
            [
                link(code(key), parts[0][0]) if parts else code(key),
                prose(required(about.get("description"), f"description of the key {place}")),
                ", ".join(values(about)),
                "required" if key in schema.get("required", []) else default,
                excluded(schema, key),
            ]
        )
    yield f"## {code(path) or 'The top level'}"
    yield table(["Key", "Meaning", "Value", "Default", "Not with"], rows)
    for part in below:
        yield from sections(*part)


def page() -> str:
    schema = json.loads(fieldwarden("policy", "schema"))
    required(schema.get("properties"), "keys in the schema")
    introduction = prose(required(schema.get("description"), "description of the schema"))
    legend = "In a heading, `[]` is each item of a list, and `*` each entry of a map."
    return document("Policy keys", "`fieldwarden policy schema`", [introduction, legend, *sections("", schema)])
