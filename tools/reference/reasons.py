"""Outcomes and reasons from the .proto files, and warnings from the engine. A comment may end in `What to do: …`."""

import re
from collections.abc import Iterator

import protos
from markup import code, document, prose, table
from sources import SourceError, read, required, uncommented

WARNINGS = "crates/core/src/engine/model/answer.rs"


def row(name: str, comment: str) -> list[str]:
    meaning, _, advice = comment.partition("What to do:")
    return [code(name), required(prose(meaning), f"comment on {name}"), prose(advice)]


def enum_section(name: str) -> Iterator[str]:
    prefix = f"{name.upper()}_"
    for file in protos.files():
        for index, enum in enumerate(file.descriptor.enum_type):
            if enum.name == name:
                place = (file.descriptor.ENUM_TYPE_FIELD_NUMBER, index)
                rows = (
                    row(
                        value.name.removeprefix(prefix), file.comment((*place, enum.VALUE_FIELD_NUMBER, at), value.name)
                    )
                    for at, value in enumerate(enum.value)
                    if value.number
                )
                yield f"## {name}s"
                yield f"{prose(file.comment(place, name))} In the API, each name starts with `{prefix}`."
                yield table([name, "Meaning", "What to do"], rows)
                return
    raise SourceError(f"found no enum {name}")


def warnings_section() -> Iterator[str]:
    def text(comment: str) -> str:
        return " ".join(map(uncommented, comment.splitlines()))

    comment = r"((?: *///.*\n)*)"
    enum = re.search(rf"{comment} *WarningCode \{{\n((?s:.*?))\n *\}}", read(WARNINGS))
    if not enum:
        raise SourceError(f"{WARNINGS} has no WarningCode")
    variants = re.findall(rf'{comment} *\w+ = "(\w+)"', enum[2])
    yield "## Warnings"
    yield required(prose(text(enum[1])), "comment on WarningCode")
    yield table(["Warning", "Meaning", "What to do"], (row(name, text(above)) for above, name in variants))


def page() -> str:
    blocks = [*enum_section("Outcome"), *enum_section("Reason"), *warnings_section()]
    return document("Outcomes, reasons and warnings", f"proto/ and {WARNINGS}", blocks)
