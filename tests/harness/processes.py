"""Child processes that do not outlive their caller, and waiting for what they do."""

import os
import signal
import socket
import subprocess
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

REPOSITORY = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 90

Result = subprocess.CompletedProcess[str]
T = TypeVar("T")


class CommandError(Exception):
    """A failure that its message explains, such as what a command printed."""


def binary() -> Path:
    if not os.environ.get("FIELDWARDEN_BINARY"):
        raise RuntimeError("set FIELDWARDEN_BINARY: these tests need a real broker")
    return Path(os.environ["FIELDWARDEN_BINARY"]).resolve()


def run(command: Sequence[str | Path], exit_code: int = 0, **options: Any) -> str:
    result = subprocess.run(command, capture_output=True, text=True, **{"timeout": PATIENCE_SECONDS, **options})
    if result.returncode != exit_code:
        raise CommandError(f"{command} exited with {result.returncode}:\n{result.stdout}{result.stderr}")
    return str(result.stdout)


def output_of(*command: str | Path) -> str:
    """However long it takes."""
    return run(command, timeout=None).strip()


def attempt(*command: str | Path, stdin: str = "", env: Mapping[str, str] = {}, cwd: Path | None = None) -> Result:
    """Only PATH is inherited, so that no command finds the cluster, broker or proxy of whoever runs the tests."""
    variables = {"PATH": os.environ["PATH"], **env}
    return subprocess.run(
        command, input=stdin, env=variables, cwd=cwd, capture_output=True, text=True, timeout=PATIENCE_SECONDS
    )


def succeeded(result: Result) -> str:
    assert result.returncode == 0, f"{result.args}\n{result.stdout}{result.stderr}"
    return result.stdout


def failed(result: Result) -> str:
    assert result.returncode != 0, f"{result.args} succeeded\n{result.stdout}"
    return result.stderr


@contextmanager
def spawned(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[str]]:
    """It is killed on the way out."""
    with subprocess.Popen(command, text=True, **{"stdin": subprocess.DEVNULL, **options}) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def supervised(process: subprocess.Popen[str]) -> Iterator[subprocess.Popen[str]]:
    """It is asked to stop on the way out, and waited for."""
    with process:
        try:
            yield process
        finally:
            # On SIGTERM, Postgres would wait for its clients to leave.
            process.send_signal(signal.SIGINT)
            with killed_after(30, process):
                process.wait()


@contextmanager
def killed_after(seconds: float, process: subprocess.Popen[str]) -> Iterator[None]:
    """Bounds a block that waits on the process."""
    timer = threading.Timer(seconds, process.kill)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def eventually(check: Callable[[], T], seconds: float = 40) -> T:
    """Repeats a check while an assertion in it fails or its server is away. The last failure is the one raised."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return check()
        except (AssertionError, OSError):
            if time.monotonic() > deadline:
                raise
        time.sleep(0.1)


def wait_until(what: str, is_done: Callable[[], object], process: subprocess.Popen[str]) -> None:
    def check() -> None:
        if not is_done():
            if process.poll() is not None:
                raise CommandError(f"{process.args!r} exited before {what}")
            raise AssertionError(f"timed out before {what}")

    eventually(check)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def fetch(port: int, path: str) -> str | None:
    """The body of a successful answer from loopback."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(f"http://127.0.0.1:{port}{path}", timeout=5) as answer:
            return str(answer.read().decode())
    except OSError:
        return None
