"""A throwaway Postgres on loopback, with the database and roles that the provisioning files name."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.postgres import program, serving
from harness.processes import REPOSITORY, run

OWNER, READER = "fieldwarden", "fieldwarden_reader"


@dataclass(frozen=True)
class Postgres:
    port: int

    def url(self, role: str = OWNER, database: str = "fieldwarden") -> str:
        return f"postgres://{role}@127.0.0.1:{self.port}/{database}?sslmode=disable"

    def psql(self, role: str = OWNER, database: str = "fieldwarden") -> list[str | Path]:
        return [program("psql"), self.url(role, database), "--no-psqlrc", "--quiet", "--csv", "--set=ON_ERROR_STOP=1"]

    def rows(self, statement: str, role: str = OWNER) -> list[dict[str, str]]:
        # With --command the text goes to the server as it is, as Grafana's does.
        return list(csv.DictReader(io.StringIO(run([*self.psql(role), "--command", statement]))))

    def grant_reader(self) -> None:
        run([*self.psql(), "--file", REPOSITORY / "deploy/grafana/reader.sql"])


@contextmanager
def running() -> Iterator[Postgres]:
    with serving("fsync=off") as server:
        postgres = Postgres(server.port)
        roles = f"CREATE ROLE {OWNER} LOGIN; CREATE ROLE {READER} LOGIN; CREATE DATABASE fieldwarden OWNER {OWNER};"
        run(postgres.psql("postgres", "postgres"), input=roles)
        yield postgres
