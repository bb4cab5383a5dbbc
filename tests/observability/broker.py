"""A broker process, and the command line pointed at it."""

import os
import select
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

from harness.processes import PATIENCE_SECONDS, free_port, run, spawned

from postgres import Postgres

GREETING = "fieldwarden is listening on "


def binary() -> Path:
    if not os.environ.get("FIELDWARDEN_BINARY"):
        raise RuntimeError("set FIELDWARDEN_BINARY: these tests need a real broker")
    return Path(os.environ["FIELDWARDEN_BINARY"]).resolve()


@dataclass(frozen=True)
class Broker:
    process: subprocess.Popen[str]
    url: str
    metrics_address: str

    def command(self, *arguments: str) -> list[str | Path]:
        return [binary(), *arguments, "--server", self.url]

    def call(self, *arguments: str, exit_code: int = 0, stdin: str = "") -> str:
        return run(self.command(*arguments), exit_code, input=stdin, env={})

    def metrics(self) -> str:
        with urlopen(f"http://{self.metrics_address}/metrics", timeout=PATIENCE_SECONDS) as response:
            return str(response.read().decode())

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


@contextmanager
def running(
    postgres: Postgres, *flags: str, metrics_address: str = "", variables: Mapping[str, str] | None = None
) -> Iterator[Broker]:
    """The broker inherits no variables, so that a developer's own OTEL_* settings send nothing anywhere."""
    metrics_address = metrics_address or f"127.0.0.1:{free_port()}"
    addresses = ["--database-url", postgres.url(), "--listen", "127.0.0.1:0", "--metrics-listen", metrics_address]
    with spawned([binary(), "serve", *addresses, *flags], env=variables or {}, stdout=subprocess.PIPE) as process:
        assert process.stdout
        assert select.select([process.stdout], [], [], PATIENCE_SECONDS)[0], "the broker did not start in time"
        line = process.stdout.readline()
        assert line.startswith(GREETING), "the broker did not start"
        yield Broker(process, line.removeprefix(GREETING).strip(), metrics_address)
