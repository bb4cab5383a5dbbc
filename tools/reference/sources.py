"""Reads the repository's files and the binary's output."""

import os
import re
import subprocess
from collections.abc import Iterator, Sized
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

REPOSITORY = Path(__file__).resolve().parents[2]
HELP_WIDTH = 100

Found = TypeVar("Found", bound=Sized)


class SourceError(Exception):
    """A source lacks something that a page needs."""


def required(found: Found | None, what: str) -> Found:
    if not found:
        raise SourceError(f"found no {what}")
    return found


def read(path: str) -> str:
    try:
        return (REPOSITORY / path).read_text(encoding="utf-8")
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from error


def fieldwarden(*arguments: str) -> str:
    """Runs the binary with no terminal and none of the caller's variables, as its help would show both."""
    binary = required(os.environ.get("FIELDWARDEN_BINARY"), "path of a fieldwarden binary in FIELDWARDEN_BINARY")
    try:
        return subprocess.run(
            ["fieldwarden", *arguments],
            executable=binary,
            env={"COLUMNS": str(HELP_WIDTH)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=60,
            check=True,
        ).stdout
    except (OSError, subprocess.SubprocessError) as error:
        raise SourceError(f"cannot run `fieldwarden {' '.join(arguments)}`: {error}") from error


@cache
def rust_files() -> dict[str, str]:
    """The text of each of the product's files, by its path."""
    found = [*REPOSITORY.glob("src/**/*.rs"), *REPOSITORY.glob("crates/*/src/**/*.rs")]
    return {path: read(path) for path in sorted(file.relative_to(REPOSITORY).as_posix() for file in found)}


@dataclass(frozen=True)
class Note:
    """A paragraph of a Rust comment, such as `Limit (requests): …`, whose tag says that a page takes it."""

    place: str
    topic: str
    text: str
    # From the end of the comment to the end of the file.
    code: str


def notes(tag: str, path: str) -> Iterator[Note]:
    """Each goes on to the next note of its tag, an empty line of its comment, or the end of that."""
    source = read(path)
    start = re.compile(rf"{tag}(?: \(([^)]+)\)|(?=:)):? ?")
    for comment in re.finditer(r"(?m)(?:^ *//.*\n)+", source):
        first_line = source.count("\n", 0, comment.start()) + 1
        lines = [uncommented(line) for line in comment[0].splitlines()]
        for index, line in enumerate(lines):
            if head := start.match(line):
                parts = [line[head.end() :]]
                for later in lines[index + 1 :]:
                    if not later or start.match(later):
                        break
                    parts.append(later)
                yield Note(f"{path}:{first_line + index}", head[1] or "", " ".join(parts), source[comment.end() :])


def all_notes(tag: str) -> list[Note]:
    return [note for path, source in rust_files().items() if tag in source for note in notes(tag, path)]


def about(topic: str) -> str:
    """The introduction that an `About (TOPIC): …` comment gives a page or a section, if any."""
    return " ".join(note.text for note in all_notes("About") if note.topic == topic)


def check_topics(found: list[Note], topics: tuple[str, ...]) -> None:
    for note in found:
        if note.topic not in topics:
            raise SourceError(f"{note.place}: the topic ({note.topic}) is not one of {', '.join(topics)}")


def uncommented(line: str) -> str:
    return re.sub(r"^ *//[/!]? ?", "", line)
