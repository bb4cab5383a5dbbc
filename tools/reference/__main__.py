"""Writes docs/reference from the source, and from the binary that FIELDWARDEN_BINARY names."""

import argparse
import difflib
import sys

import api
import chart_values
import commands
import errors
import limits
import metrics
import policy_keys
import reasons
import sql_views
from sources import REPOSITORY, SourceError

FOLDER = "docs/reference"
PAGES = {
    "api.md": api.page,
    "chart-values.md": chart_values.page,
    "commands.md": commands.page,
    "errors.md": errors.page,
    "limits.md": limits.page,
    "metrics.md": metrics.page,
    "policy-keys.md": policy_keys.page,
    "reasons.md": reasons.page,
    "sql-views.md": sql_views.page,
}


def difference(name: str, text: str) -> str:
    path = REPOSITORY / FOLDER / name
    old = path.read_text(encoding="utf-8") if path.exists() else ""
    lines = difflib.unified_diff(old.splitlines(True), text.splitlines(True), f"{FOLDER}/{name}", "generated")
    return "".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python tools/reference", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and exit 1 with a diff if a page is stale")
    only_checks = parser.parse_args().check

    pages = {}
    for name, page in PAGES.items():
        try:
            pages[name] = page()
        except SourceError as error:
            sys.exit(f"cannot generate {FOLDER}/{name}: {error}")

    if not only_checks:
        (REPOSITORY / FOLDER).mkdir(exist_ok=True)
        for name, text in pages.items():
            (REPOSITORY / FOLDER / name).write_text(text, encoding="utf-8", newline="\n")
    elif differences := "".join(difference(name, text) for name, text in pages.items()):
        print(differences, end="", flush=True)
        sys.exit(f"{FOLDER} is stale; run `python tools/reference`")


if __name__ == "__main__":
    main()
