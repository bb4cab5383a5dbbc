"""Makes the things go wrong that a healthy broker never counts."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness.processes import eventually, spawned

from agent import Agent
from broker import Broker
from postgres import Postgres
from prometheus import Prometheus
from widgets import Widget


def fail_a_statement(postgres: Postgres, broker: Broker) -> None:
    """The database refuses the write, so the call fails through no fault of the caller's."""
    postgres.rows("ALTER TABLE fieldwarden.resources ADD CONSTRAINT refuse CHECK (name <> 'refused') NOT VALID")
    Widget(broker, "refused").propose("owner", 1, live=1, exit_code=1)
    postgres.rows("ALTER TABLE fieldwarden.resources DROP CONSTRAINT refuse")


def lose_a_race(postgres: Postgres, first: Broker, second: Broker, widget: str = "raced") -> None:
    """A lock keeps both replicas from writing a new widget until both have read."""

    def await_locks(count: int) -> None:
        locks = "SELECT FROM pg_locks WHERE relation = 'fieldwarden.resources'::regclass AND mode LIKE '%ExclusiveLock'"

        def check() -> None:
            assert int(postgres.rows(f"SELECT count(*) FROM ({locks}) locks")[0]["count"]) >= count

        eventually(check)

    with ThreadPoolExecutor() as pool, spawned(postgres.psql(), stdin=subprocess.PIPE) as locker:
        print("BEGIN; LOCK fieldwarden.resources IN EXCLUSIVE MODE;", file=locker.stdin, flush=True)
        await_locks(1)
        calls = [pool.submit(Widget(each, widget).propose, name, 1, 1) for each, name in ((first, "a"), (second, "b"))]
        await_locks(3)
        locker.communicate("COMMIT;")
        for call in calls:
            call.result()


def overflow_streams(broker: Broker) -> None:
    """Opens two watches on a broker that has `--max-streams 1`."""

    def check() -> None:
        assert re.search(r"^fieldwarden_shed_total\{.*\} [1-9]", broker.metrics(), re.MULTILINE)

    watch = broker.command("watch")
    with spawned(watch, env={}, stdout=subprocess.DEVNULL), spawned(watch, env={}, stdout=subprocess.DEVNULL):
        eventually(check)


def hold_up_an_agent(postgres: Postgres, agent: Agent, metrics: Prometheus) -> None:
    """A lock keeps the broker from storing one writer's changes until Prometheus has seen the agent lag."""

    def is_locked() -> None:
        assert postgres.rows(
            "SELECT pid FROM pg_locks WHERE relation = 'fieldwarden.resources'::regclass AND mode = 'ExclusiveLock'"
        )

    def lags() -> None:
        assert metrics.values("fieldwarden_agent_lag_seconds > 1")

    with spawned(postgres.psql(), stdin=subprocess.PIPE) as locker:
        print("BEGIN; LOCK fieldwarden.resources IN EXCLUSIVE MODE;", file=locker.stdin, flush=True)
        eventually(is_locked)
        for value in ("1", "2"):
            agent.write("busy", "operator", value)
        eventually(lags)
        locker.communicate("COMMIT;")
