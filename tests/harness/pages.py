"""Runs the commands of a page of the manual, and compares what they print with what the page shows.

In a `console` block, each command follows `$ `, and below it is what a terminal shows. There `...` stands for any
text, and `echo $?` gives the exit status of the command before it. An `sh` block only has to succeed.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.processes import REPOSITORY, attempt, binary, eventually, free_port, spawned, wait_until

# Blocks in these languages are files or parts of files. Any other language is a mistake.
NOT_COMMANDS = ("yaml", "yml", "access")
# These keep running, each in a terminal of its own.
SERVERS = ("fieldwarden serve", "moto_server")
# These only read, and their answers change as the agent catches up with the cluster.
QUESTIONS = ("fieldwarden fights", "fieldwarden history", "fieldwarden blame")
# What differs from one run to the next: times and ports.
VARYING = re.compile(r"\d{4}-\d\d-\d\dT[\d:]{8}Z|(?<=127\.0\.0\.1:)\d+")
COLOURS = re.compile(r"\x1b\[[\d;]*m")


@dataclass
class Step:
    command: str
    shown: str | None = None
    status: int = 0

    def agrees_with(self, printed: str) -> bool:
        if self.shown is None:
            return True
        # A line that is only `...` also stands for no line at all.
        parts = re.split(r"^\.\.\.\n|\.\.\.", VARYING.sub("*", self.shown), flags=re.MULTILINE)
        plain = VARYING.sub("*", COLOURS.sub("", printed))
        return bool(re.fullmatch(".*".join(map(re.escape, parts)), plain, re.DOTALL))


def read_page(name: str) -> str:
    return (REPOSITORY / "docs" / name).read_text()


def read_steps(page: str) -> list[Step]:
    steps = []
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```$", page, re.DOTALL | re.MULTILINE):
        if language in NOT_COMMANDS:
            continue
        if language == "sh":
            steps.append(Step(block))
            continue
        assert language == "console" and block.startswith("$ "), f"this block would not be run:\n{block}"
        for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, shown = entry.split("\n", 1)
            if command == "echo $?":
                steps[-1].status = int(shown)
            else:
                steps.append(Step(command, shown))
    assert steps, "the page has no commands"
    return steps


@dataclass
class Terminal:
    """Each command gets a new shell. Pytest shows the transcript if a test fails."""

    folder: Path
    env: dict[str, str]
    page_port: int
    servers: ExitStack

    def follow(self, step: Step) -> None:
        if step.command.startswith(SERVERS):
            self.servers.enter_context(self._serving(step))
        elif step.command.startswith(QUESTIONS):
            eventually(lambda: self._run(step))
        else:
            self._run(step)

    def _run(self, step: Step) -> None:
        script = f"exec 2>&1\n{step.command}"
        result = attempt("bash", "-e", "-o", "pipefail", "-c", script, env=self.env, cwd=self.folder)
        print(f"$ {step.command}\n{result.stdout}[{result.returncode}]")
        assert result.returncode == step.status, f"`{step.command}` exited with {result.returncode}"
        assert step.agrees_with(result.stdout), f"for `{step.command}` the page shows:\n{step.shown}"

    @contextmanager
    def _serving(self, step: Step) -> Iterator[None]:
        """Waits, as a reader does, until the server has printed what the page shows."""
        assert step.shown, f"the page does not show when `{step.command}` is ready"
        command = ["bash", "-c", f"exec {step.command}"]
        with (
            tempfile.NamedTemporaryFile() as log,
            spawned(command, env=self.env, cwd=self.folder, stdout=log, stderr=subprocess.STDOUT) as server,
        ):
            printed = Path(log.name).read_text
            try:
                wait_until(f"`{step.command}` was ready", lambda: step.agrees_with(printed()), server)
                yield
            finally:
                print(f"$ {step.command}\n{printed()}")


@contextmanager
def open_terminal(folder: Path, env: Mapping[str, str], programs: Mapping[str, str | Path]) -> Iterator[Terminal]:
    """Puts `fieldwarden` and these programs on PATH, and moves the broker to free ports. Servers end on the way out."""
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as tools, ExitStack() as servers:
        for name, program in {"fieldwarden": binary(), **programs}.items():
            Path(tools, name).symlink_to(program)
        address, page_port = f"127.0.0.1:{free_port()}", free_port()
        variables = {
            **env,
            "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}",
            "FIELDWARDEN_LISTEN": address,
            "FIELDWARDEN_SERVER": f"http://{address}",
            "FIELDWARDEN_UI_LISTEN": f"127.0.0.1:{page_port}",
        }
        yield Terminal(folder, variables, page_port, servers)
