"""Measures the broker, under the load of `fieldwarden bench`."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE
from tempfile import TemporaryDirectory

import extras
from cases import Case
from figures import Figures, Load
from harness.processes import CommandError, killed_after, supervised
from meter import Meter
from postgres import Postgres

GREETING = "fieldwarden is listening on "
LONGEST_START_SECONDS = 60
LONGEST_SET_UP_SECONDS = 600


@dataclass(frozen=True)
class Replica:
    url: str
    pid: int


def measure(binary: Path, database: Postgres, case: Case, seconds: int, rate: int | None) -> Figures:
    """Starts new brokers, so that their caches and their peak memory are this case's alone."""
    with ExitStack() as stack:
        variables = extras.Variables(environment(), environment())
        if case.is_secured:
            stack.enter_context(extras.security(variables))
        if case.is_observed:
            stack.enter_context(extras.telemetry(variables))
        starting = (serving(binary, database, case, variables.server) for _ in range(case.replicas))
        replicas = list(map(stack.enter_context, starting))
        meter = Meter(servers=[replica.pid for replica in replicas], stores=[] if case.is_embedded else [database.pid])
        command = [
            *(str(binary), "bench", "--server", ",".join(replica.url for replica in replicas)),
            *("--case", case.load, "--resources", str(case.resources), "--workers", str(case.workers)),
            *("--leaves", str(case.leaves), "--items", str(case.items), "--managers", str(case.managers)),
            *("--duration", f"{seconds}s", "-o", "json"),
            *(("--rate", str(rate)) if rate else ()),
        ]
        return meter.figures(_generate_load(command, variables.client, meter, LONGEST_SET_UP_SECONDS + seconds))


@contextmanager
def serving(binary: Path, database: Postgres, case: Case, env: dict[str, str]) -> Iterator[Replica]:
    with TemporaryDirectory(prefix="fieldwarden-broker-") as folder:
        command = [str(binary), "serve", "--listen", "127.0.0.1:0"]
        command += ["--data-dir", f"{folder}/data"] if case.is_embedded else ["--database-url", database.url]
        if case.cache_mib is not None:
            command += ["--cache-mib", str(case.cache_mib)]
        log = Path(folder, "log")
        with log.open("w") as stderr:
            process = subprocess.Popen(command, stdout=PIPE, stderr=stderr, text=True, env=env)
        with supervised(process):
            assert process.stdout
            with killed_after(LONGEST_START_SECONDS, process):
                greeting = process.stdout.readline()
            if not greeting.startswith(GREETING):
                raise CommandError(f"the broker did not start:\n{greeting}{log.read_text()}")
            yield Replica(greeting.removeprefix(GREETING).strip(), process.pid)


def _generate_load(command: list[str], env: dict[str, str], meter: Meter, timeout: float) -> Load:
    process = subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True, env=env)
    with supervised(process), killed_after(timeout, process):
        assert process.stdout and process.stderr
        lines = []
        for line in map(str.strip, process.stderr):
            lines.append(line)
            if line == "measuring":
                meter.start(generator=process.pid)
            elif line == "measured":
                meter.stop()
        output, status = process.stdout.read(), process.wait()
    # The exit status does not decide: a run in which some calls failed still has figures.
    if not (output and "measuring" in lines and "measured" in lines):
        raise CommandError("\n".join([f"`fieldwarden bench` gave no figures, and exited with {status}:", *lines]))
    report = json.loads(output)
    return Load(
        calls=report["calls"],
        rate=report["rate"],
        p50_ms=report["p50Ms"],
        p99_ms=report["p99Ms"],
        errors=report["errors"],
        slowest_worker_share=report["slowestWorkerShare"],
        shed_rate=report["shed"] / report["seconds"],
    )


def environment() -> dict[str, str]:
    """Without the user's own settings, which could change the figures or name a real database."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("FIELDWARDEN_", "OTEL_"))}
