"""A Terraform folder, in which commands run with and without the wrapper."""

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.processes import Result, attempt, binary, killed_after, spawned, succeeded
from harness.terraform import TOFU


def said(result: Result) -> str:
    """On one line, since Terraform wraps its messages."""
    return " ".join((result.stdout + result.stderr).split())


def refused(result: Result) -> str:
    assert result.returncode == 1, said(result)
    # Terraform says this of an answer that breaks its rules.
    assert "bug in the provider" not in said(result)
    return said(result)


@dataclass
class Project:
    folder: Path
    variables: dict[str, str]

    def write(self, text: str, name: str = "main.tf") -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def set(self, **values: object) -> None:
        """Input variables, which keep their values."""
        self.variables |= {f"TF_VAR_{name}": str(value) for name, value in values.items()}

    def run(self, *command: str | Path, stdin: str = "") -> Result:
        return attempt(*command, stdin=stdin, env=self.variables, cwd=self.folder)

    def plain(self, *arguments: str) -> str:
        return succeeded(self.run(TOFU, *arguments))

    def wrapped(self, *arguments: str, flags: Sequence[str] = (), stdin: str = "") -> Result:
        return self.run(binary(), "terraform", *flags, "--", TOFU, *arguments, stdin=stdin)

    def try_apply(self, *arguments: str, flags: Sequence[str] = ()) -> Result:
        return self.wrapped("apply", "-auto-approve", *arguments, flags=flags)

    def apply(self, *arguments: str, flags: Sequence[str] = ()) -> str:
        result = self.try_apply(*arguments, flags=flags)
        succeeded(result)
        return said(result)

    def plan(self, *arguments: str, flags: Sequence[str] = ()) -> str:
        result = self.wrapped("plan", *arguments, flags=flags)
        succeeded(result)
        return said(result)

    def has_changes(self) -> bool:
        result = self.wrapped("plan", "-detailed-exitcode")
        assert result.returncode in (0, 2), said(result)
        return result.returncode == 2

    def shown(self, *plan: str) -> Any:
        """A saved plan or the state, without what differs from one run to the next."""
        document = json.loads(self.plain("show", "-json", *plan))
        document.pop("timestamp", None)
        document.get("relevant_attributes", []).sort(key=json.dumps)
        return document

    @contextmanager
    def applying(self) -> Iterator[subprocess.Popen[str]]:
        command: list[str | Path] = [binary(), "terraform", "--", TOFU, "apply", "-auto-approve"]
        options = {"env": {"PATH": os.environ["PATH"], **self.variables}, "cwd": self.folder, "start_new_session": True}
        with (
            spawned(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options) as process,
            killed_after(90, process),
        ):
            yield process
