"""A throwaway Postgres with durable commits."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from harness.postgres import serving


@dataclass(frozen=True)
class Postgres:
    url: str
    pid: int


@contextmanager
def running() -> Iterator[Postgres]:
    with serving("fsync=on", "synchronous_commit=on", "shared_buffers=512MB", "max_wal_size=4GB") as server:
        yield Postgres(f"{server.superuser_url()}?sslmode=disable", server.pid)
