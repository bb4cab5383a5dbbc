"""A broker with a database of its own."""

import json
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.postgres import Server, program
from harness.processes import attempt, binary, fetch, free_port, run, spawned, succeeded, wait_until


@dataclass(frozen=True)
class Broker:
    process: subprocess.Popen[str]
    database: str
    url: str
    page_port: int
    log: Path

    def call(self, *arguments: str | Path, stdin: str = "") -> str:
        variables = {"FIELDWARDEN_SERVER": self.url, "COLUMNS": "400"}
        return succeeded(attempt(binary(), *arguments, stdin=stdin, env=variables))

    def json(self, *arguments: str) -> Any:
        return json.loads(self.call(*arguments, "-o", "json"))

    def hold(self, kind: str, name: str, *flags: str) -> str:
        return self.call("hold", f"terraform.{kind}", name, "--as=alice", "--for=1h", "--because=the outage", *flags)

    def page(self, path: str) -> str:
        text = fetch(self.page_port, path)
        assert text is not None, path
        return text.replace("<wbr>", "")

    def dump(self) -> str:
        """All that it has stored."""
        return run([program("pg_dump"), "--data-only", self.database])

    def sql(self, statement: str) -> None:
        run([program("psql"), self.database, "-c", statement])

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


@contextmanager
def running(postgres: Server, folder: Path, *flags: str | Path) -> Iterator[Broker]:
    name = f"test_{uuid.uuid4().hex}"
    run([program("psql"), postgres.superuser_url(), "-c", f"CREATE DATABASE {name}"])
    database, port, page_port, log = postgres.superuser_url(name), free_port(), free_port(), folder / f"{name}.log"
    addresses = [f"--database-url={database}", f"--listen=127.0.0.1:{port}", f"--ui-listen=127.0.0.1:{page_port}"]
    command = [binary(), "serve", *addresses, "--metrics-listen=127.0.0.1:0", "--log-level=debug", *flags]
    with log.open("w") as output, spawned(command, env={}, stdout=output, stderr=output) as process:
        wait_until("the broker listened", lambda: "is listening on" in log.read_text(), process)
        yield Broker(process, database, f"http://127.0.0.1:{port}", page_port, log)
