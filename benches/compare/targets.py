"""The speed targets, and whether a run meets them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from cases import CASES
from figures import Figures, Results

Bound = Literal["at least", "at most", "under"]

TENFOLD = (
    ("leaves-500", "leaves-5000"),
    ("items-100", "items-1000"),
    ("managers-25", "managers-250"),
    ("status-25", "status-250"),
)


@dataclass(frozen=True)
class Verdict:
    target: str
    measured: float
    bound: Bound
    limit: float
    is_met: bool


def judge(results: Results) -> list[Verdict]:
    """Judges the targets whose cases were run."""
    return [
        *_against_nearest_peer(results),
        *_against_peer(results),
        *_scaling(results.broker),
        *_under_pressure(results.broker),
    ]


def _against_peer(results: Results) -> Iterator[Verdict]:
    for name, factor in (("no-change", 50), ("change", 10), ("one-worker", 15), ("large", 100)):
        if name not in results.broker or name not in results.peer:
            continue
        both = broker, peer = results.broker[name], results.peer[name]
        if name == "one-worker":
            ratio = _ratio(peer.p50_ms, broker.p50_ms)
            yield _verdict(f"{name}: the peer's median latency over the broker's", ratio, "at least", factor, *both)
        else:
            ratio = _ratio(broker.rate, peer.rate)
            yield _verdict(f"{name}: the broker's rate over the peer's", ratio, "at least", factor, *both)
        if name in ("no-change", "change"):
            ratio = _ratio(peer.server_and_store_cpu_ms_per_call, broker.server_and_store_cpu_ms_per_call)
            yield _verdict(f"{name}: the peer's CPU per call over the broker's", ratio, "at least", factor, *both)


def _against_nearest_peer(results: Results) -> Iterator[Verdict]:
    for name, peer_name, factor in (("status", "no-change", 50), ("batch", "change", 15)):
        if (broker := results.broker.get(name)) and (peer := results.peer.get(peer_name)):
            ratio = _ratio(peer.server_and_store_cpu_ms_per_call, broker.server_and_store_cpu_ms_per_call)
            yield _verdict(
                f"{name}: the peer's CPU per call over the broker's", ratio, "at least", factor, broker, peer
            )


def _scaling(broker: dict[str, Figures]) -> Iterator[Verdict]:
    for small_name, large_name in TENFOLD:
        if small_name not in broker or large_name not in broker:
            continue
        both = small, large = broker[small_name], broker[large_name]
        pair = f"{large_name} over {small_name}"
        yield _verdict(f"{pair}: median latency", _ratio(large.p50_ms, small.p50_ms), "at most", 12, *both)
        # What an idle broker takes would hide how the rest grows.
        ratio = _ratio(large.server_peak_mib - large.server_idle_mib, small.server_peak_mib - small.server_idle_mib)
        yield _verdict(f"{pair}: peak memory above idle", ratio, "at most", 12, *both)


def _under_pressure(broker: dict[str, Figures]) -> Iterator[Verdict]:
    if (many := broker.get("many-resources")) and (few := broker.get("no-change")):
        ratio = _ratio(many.rate, few.rate)
        yield _verdict("many-resources over no-change: rate", ratio, "at least", 1 / 3, many, few)
    for name, base_name, share in (
        ("secured", "no-change", 0.8),
        ("observed", "no-change", 0.9),
        ("overload", "change-uncached", 0.7),
    ):
        if (case := broker.get(name)) and (base := broker.get(base_name)):
            yield _verdict(
                f"{name} over {base_name}: rate", _ratio(case.rate, base.rate), "at least", share, case, base
            )
    if contend := broker.get("contend"):
        yield _verdict("contend: errors", contend.errors, "at most", 0, contend)
        share = contend.slowest_worker_share
        yield _verdict("contend: the slowest manager's rate over the mean", share, "at least", 0.5, contend)
    small_loads = [
        broker[case.name]
        for case in CASES
        if case.name in broker
        and (case.leaves, case.items, case.managers, case.replicas) == (50, 5, 1, 1)
        and case.load != "deployment"
        and not (case.is_embedded or case.overloads)
    ]
    if small_loads:
        peak = max(figures.server_peak_mib for figures in small_loads)
        yield _verdict("50-leaf loads: the broker's peak memory, MiB", peak, "under", 256, *small_loads)


def _verdict(target: str, measured: float, bound: Bound, limit: float, *sources: Figures) -> Verdict:
    """Figures from a load in which calls failed meet no target."""
    holds = {"at least": measured >= limit, "at most": measured <= limit, "under": measured < limit}[bound]
    return Verdict(target, measured, bound, limit, is_met=holds and not any(each.errors for each in sources))


def _ratio(numerator: float, denominator: float) -> float:
    """Not a number, and so within no bound, if the denominator was too small to measure."""
    return numerator / denominator if denominator > 0 else math.nan
