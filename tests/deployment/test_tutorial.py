"""Runs the commands of docs/tutorial.md against a real API server, and compares what they print with the page."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.processes import REPOSITORY, attempt, binary, fetch, free_port, spawned, wait_until

from cluster import start_cluster

TUTORIAL = (REPOSITORY / "docs/tutorial.md").read_text()
# These only read, and their answers change as the agent catches up with the cluster.
QUESTIONS = ("fieldwarden fights", "fieldwarden history", "fieldwarden blame")
# What differs from one run to the next: times and ports.
VARYING = re.compile(r"\d{4}-\d\d-\d\dT[\d:]{8}Z|(?<=127\.0\.0\.1:)\d+")


@dataclass
class Step:
    command: str
    shown: str | None = None
    """What the page shows it printing, where `...` stands for any text. An `sh` block shows nothing."""
    status: int = 0

    def agrees_with(self, printed: str) -> bool:
        if self.shown is None:
            return True
        parts = VARYING.sub("*", self.shown).split("...")
        return bool(re.fullmatch(".*".join(map(re.escape, parts)), VARYING.sub("*", printed), re.DOTALL))


def read_steps(page: str) -> list[Step]:
    steps = []
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```$", page, re.DOTALL | re.MULTILINE):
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
    return steps


@dataclass
class Terminal:
    folder: Path
    env: dict[str, str]

    @contextmanager
    def serve(self, step: Step) -> Iterator[subprocess.Popen[str]]:
        """Starts the broker, and waits for the log line that the page has its reader wait for."""
        printed, log = self.folder / "serve.out", self.folder / "serve.log"
        log.touch()
        command = f"exec {step.command} >{shlex.quote(str(printed))} 2>{shlex.quote(str(log))}"
        with spawned(["bash", "-c", command], env=self.env, cwd=self.folder) as broker:
            try:
                wait_until("it watched the cluster", lambda: " watching " in log.read_text(), broker)
                assert step.agrees_with(printed.read_text()), printed.read_text()
                yield broker
            finally:
                print(log.read_text())

    def follow(self, step: Step) -> bool:
        """Whether the command does what the page says. Pytest shows the transcript if the test fails."""
        result = attempt("bash", "-e", "-o", "pipefail", "-c", step.command, env=self.env, cwd=self.folder)
        print(f"$ {step.command}\n{result.stdout}{result.stderr}[{result.returncode}]")
        return result.returncode == step.status and step.agrees_with(result.stdout)


def test_every_command_prints_what_the_page_shows(tmp_path: Path) -> None:
    serve, *steps = read_steps(TUTORIAL)
    tools, folder = tmp_path / "bin", tmp_path / "tutorial"
    tools.mkdir()
    folder.mkdir()
    (tools / "fieldwarden").symlink_to(binary())

    # Not the shared cluster: `fights` would show what other tests have done there.
    with start_cluster(tmp_path / "cluster") as cluster:
        address, page_port = f"127.0.0.1:{free_port()}", free_port()
        env = {
            **cluster.env,
            "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}",
            "FIELDWARDEN_LISTEN": address,
            "FIELDWARDEN_SERVER": f"http://{address}",
            "FIELDWARDEN_UI_LISTEN": f"127.0.0.1:{page_port}",
        }
        terminal = Terminal(folder, env)
        with terminal.serve(serve) as broker:
            for step in steps:
                if step.command.startswith(QUESTIONS):
                    wait_until(f"`{step.command}` agreed", lambda step=step: terminal.follow(step), broker)
                else:
                    assert terminal.follow(step), step
                if step.command == "fieldwarden fights":
                    assert "spec.replicas" in (fetch(page_port, "/") or ""), "the web page does not show the fight"
