"""CPU time and memory, read from /proc."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import psutil

from figures import Figures, Load
from harness.processes import CommandError

MIB = 1 << 20


class Meter:
    """Measures one case. Make it before the load, and call `start` and `stop` at the edges of the timed window."""

    def __init__(self, servers: Sequence[int], stores: Sequence[int]) -> None:
        self._servers = servers
        self._stores = stores
        for pid in servers:
            # Resets the peak, which would otherwise be that of start-up or of an earlier case.
            Path(f"/proc/{pid}/clear_refs").write_text("5")
        self._idle_mib = self._server_peak_mib()

    def start(self, generator: int) -> None:
        self._generator = psutil.Process(generator)
        self._at_start = self._cpu_seconds()

    def stop(self) -> None:
        self._at_stop = self._cpu_seconds()

    def figures(self, load: Load) -> Figures:
        if load.calls == 0:
            raise CommandError(f"no call succeeded, and {load.errors} failed")
        serving, generating = (stop - start for start, stop in zip(self._at_start, self._at_stop, strict=True))
        return Figures(
            **asdict(load),
            server_and_store_cpu_ms_per_call=1000 * serving / load.calls,
            generator_cpu_ms_per_call=1000 * generating / load.calls,
            server_idle_mib=self._idle_mib,
            server_peak_mib=self._server_peak_mib(),
            # Proportional, since resident sizes would count Postgres's shared buffers once for each process.
            store_mib=_sum_over_trees(self._stores, lambda process: process.memory_full_info().pss / MIB),
        )

    def _cpu_seconds(self) -> tuple[float, float]:
        generator = self._generator.cpu_times()
        return _sum_over_trees([*self._servers, *self._stores], _cpu_with_reaped), generator.user + generator.system

    def _server_peak_mib(self) -> float:
        return sum(map(peak_resident_mib, self._servers))


def _cpu_with_reaped(process: psutil.Process) -> float:
    """Includes children that have exited, such as autovacuum workers."""
    times = process.cpu_times()
    return times.user + times.system + times.children_user + times.children_system


def peak_resident_mib(pid: int) -> float:
    for line in Path(f"/proc/{pid}/status").read_text().splitlines():
        if line.startswith("VmHWM:"):
            return int(line.split()[1]) / 1024
    raise CommandError(f"the server with process id {pid} has exited")


def _sum_over_trees(roots: Sequence[int], read: Callable[[psutil.Process], float]) -> float:
    total = 0.0
    for root in map(psutil.Process, roots):
        for child in root.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                total += read(child)
        total += read(root)
    return total
