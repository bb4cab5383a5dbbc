"""A throwaway Postgres with durable commits, on loopback TCP."""

import os
import pwd
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from processes import BenchmarkError, supervised

SETTINGS = (
    "fsync=on",
    "synchronous_commit=on",
    "shared_buffers=512MB",
    "max_wal_size=4GB",
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
)


@dataclass(frozen=True)
class Postgres:
    url: str
    pid: int


def program(name: str) -> Path:
    """Finds one of Postgres's programs, which Debian keeps off PATH."""
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    initdb = max(debian, key=lambda path: float(path.parts[-3]), default=None) or shutil.which("initdb")
    if initdb is None:
        raise BenchmarkError("Postgres is not installed; run .ci/install")
    return Path(initdb).resolve().with_name(name)


@contextmanager
def running() -> Iterator[Postgres]:
    with TemporaryDirectory(prefix="fieldwarden-postgres-") as folder:
        options = {"cwd": folder, "text": True, **_hand_to_unprivileged_user(folder)}
        initdb = [str(program("initdb")), "--pgdata=data", "--username=bench", "--auth=trust", "--encoding=UTF8"]
        subprocess.run([*initdb, "--no-locale"], check=True, capture_output=True, **options)

        port, log = free_port(), Path(folder, "log")
        command = [str(program("postgres")), "-D", "data", "-p", str(port), *(f"--{each}" for each in SETTINGS)]
        with log.open("w") as stderr, supervised(subprocess.Popen(command, stderr=stderr, **options)) as process:
            url = f"postgres://bench@127.0.0.1:{port}/postgres?sslmode=disable"
            deadline = time.monotonic() + 30
            while subprocess.run([program("pg_isready"), "--quiet", "--dbname", url]).returncode != 0:
                if process.poll() is not None or time.monotonic() > deadline:
                    raise BenchmarkError(f"Postgres did not start:\n{log.read_text()}")
                time.sleep(0.1)
            yield Postgres(url, process.pid)


def _hand_to_unprivileged_user(folder: str) -> dict[str, Any]:
    """Postgres refuses to run as root. Returns the options that spawn a process as the folder's owner."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
