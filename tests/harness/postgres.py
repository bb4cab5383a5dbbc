"""A throwaway Postgres on loopback."""

import os
import pwd
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from harness.processes import CommandError, free_port, run, supervised, wait_until

PASSWORD = "superuser"


@dataclass(frozen=True)
class Server:
    port: int
    pid: int

    def superuser_url(self, database: str = "postgres") -> str:
        return f"postgres://postgres:{PASSWORD}@127.0.0.1:{self.port}/{database}"


def program(name: str) -> Path:
    """Debian keeps the server's programs off PATH."""
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    initdb = max(debian, key=lambda path: float(path.parts[-3]), default=None) or shutil.which("initdb")
    if initdb is None:
        raise CommandError("Postgres is not installed; run .ci/install")
    return Path(initdb).resolve().with_name(name)


@contextmanager
def serving(*settings: str, authentication: str = "trust") -> Iterator[Server]:
    with TemporaryDirectory(prefix="fieldwarden-postgres-") as folder:
        options = {"cwd": folder, **_hand_to_unprivileged_user(folder)}
        Path(folder, "password").write_text(PASSWORD)
        initdb = ["-Ddata", "-Upostgres", f"-A{authentication}", "--pwfile=password", "-EUTF8", "--no-locale"]
        run([program("initdb"), *initdb, "--no-sync"], **options)

        port = free_port()
        flags = [f"--{each}" for each in (f"port={port}", "listen_addresses=127.0.0.1", "unix_socket_directories=")]
        command = [str(program("postgres")), "-Ddata", *flags, *(f"--{each}" for each in settings)]
        is_ready = [str(program("pg_isready")), "--quiet", "--host=127.0.0.1", f"--port={port}"]
        with (
            Path(folder, "log").open("w") as log,
            supervised(subprocess.Popen(command, stderr=log, text=True, **options)) as process,
        ):
            wait_until("Postgres was ready", lambda: subprocess.run(is_ready).returncode == 0, process)
            yield Server(port, process.pid)


def _hand_to_unprivileged_user(folder: str) -> dict[str, Any]:
    """Postgres refuses root. Returns the options that run a process as the folder's owner."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
