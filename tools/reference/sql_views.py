"""The SQL views. The migrations have their columns.

A released migration cannot be edited, so the words are in the store's module comment, where each column is an item:

    //! - `name`, `name` (type): What it holds.
"""

import re
from collections.abc import Iterator

from markup import document, table
from sources import REPOSITORY, SourceError, read, required, uncommented

STORE = "src/store/mod.rs"
TITLE = "SQL views"


def columns(selected: str) -> list[str]:
    selected = re.sub(r"--.*|'[^']*'", "", selected)
    while "(" in selected:
        selected, count = re.subn(r"\([^()]*\)", "", selected)
        if not count:
            raise SourceError(f"cannot read the columns of `SELECT {selected}`")
    return [re.split(r"\W+", column.strip())[-1] for column in selected.split(",")]


def views() -> dict[str, list[str]]:
    """The columns of each, as the last migration that defines it has them."""
    found = {}
    for path in sorted(REPOSITORY.glob("migrations/*.sql")):
        text = read(f"migrations/{path.name}")
        for name, selected in re.findall(r"(?s)CREATE (?:OR REPLACE )?VIEW (\S+) AS\s+SELECT (.*?)\nFROM ", text):
            found[name] = columns(selected)
    return required(found, "views in migrations/")


def view_section(text: str, name: str, expected: list[str]) -> Iterator[str]:
    described = []
    for block in text.split("\n\n"):
        if not block.startswith("- "):
            yield block
            continue
        rows = re.findall(r"(?m)^- (.+?) \(`?([^)`]+)`?\): (.+)", block.replace("\n  ", " "))
        described += [column for names, _, _ in rows for column in re.findall(r"\w+", names)]
        yield table(["Column", "Type", "Meaning"], rows)
    if described != expected:
        raise SourceError(f"{name} has the columns {expected}, but {STORE} describes {described}")


def page() -> str:
    comment = "\n".join(uncommented(line) for line in read(STORE).splitlines() if line.startswith("//!"))
    text = required(comment.partition(f"# {TITLE}\n\n")[2], f"section `# {TITLE}` in {STORE}")
    introduction, *parts = re.split(r"\n\n## `(\S+)`\n\n", text)
    sections, defined = dict(zip(parts[::2], parts[1::2], strict=True)), views()
    if sections.keys() != defined.keys():
        raise SourceError(f"the views are {list(defined)}, but {STORE} describes {list(sections)}")
    blocks = [introduction]
    for name, section in sections.items():
        blocks += [f"## `{name}`", *view_section(section, name, defined[name])]
    return document(TITLE, f"migrations/ and {STORE}", blocks)
