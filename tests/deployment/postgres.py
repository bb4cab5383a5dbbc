"""A Postgres of the tests' own, which asks for passwords."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from harness.postgres import Server, program, serving
from harness.processes import run


class Postgres(Server):
    def new_database(self) -> str:
        name = f"test_{uuid.uuid4().hex}"
        run([program("psql"), self.superuser_url(), "-Xc", f"CREATE DATABASE {name}"])
        return self.superuser_url(name)


@contextmanager
def start_postgres() -> Iterator[Postgres]:
    with serving("fsync=off", authentication="scram-sha-256") as server:
        yield Postgres(server.port, server.pid)
