"""The traffic that the dashboards are tried on."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.processes import PATIENCE_SECONDS, eventually, spawned

import agent
import broker
import mishaps
import postgres
import prometheus
import widgets
from grafana import Sources
from widgets import Widget

# Each would end a string, or match more than itself, if a query did not quote it.
AWKWARD_NAMES = ("o'brien", "x') OR ('1' = '1", 'say "when"', "ends in \\", 'a\\"b', "a.*|(b")
# No PromQL raw string can hold this one.
BACKTICK = "back`tick"


@contextmanager
def recorded(kubeconfig: Path) -> Iterator[Sources]:
    with (
        postgres.running() as database,
        broker.running(database, "--max-streams", "1") as first,
        broker.running(database) as second,
        agent.running(kubeconfig, second) as watcher,
        prometheus.scraping(
            {"fieldwarden": [first.metrics_address, second.metrics_address], "agent": [watcher.metrics_address]}
        ) as metrics,
    ):
        start = time.time()
        database.grant_reader()
        with spawned(
            first.command("demo", "--traffic", "--duration", "15s"), env={}, stdout=subprocess.DEVNULL
        ) as demo:
            _known_resources(second)
            assert demo.wait(PATIENCE_SECONDS) == 0

        mishaps.lose_a_race(database, first, second)
        mishaps.overflow_streams(first)
        mishaps.hold_up_an_agent(database, watcher, metrics)
        # A rate needs a series to rise between two scrapes.
        for _ in range(2):
            mishaps.fail_a_statement(database, first)
            for name in AWKWARD_NAMES:
                Widget(second, name, kind=name, scope=name).block(manager=name)
            watcher.fight(rounds=3)
            for version in ("v1", "v2"):
                watcher.review(version)
            metrics.await_scrape(3)

        def have_gauges() -> None:
            assert len(metrics.values(f'fieldwarden_resources{{kind="{widgets.KIND}"}}', "condition")) == 5
            assert metrics.values(f'fieldwarden_resources{{kind="{agent.KIND}", condition="fighting"}}')

        eventually(have_gauges)
        yield Sources(metrics, database, start, time.time())


def _known_resources(replica: broker.Broker) -> None:
    for kind in (widgets.KIND, *AWKWARD_NAMES):
        widgets.apply_policy(replica, kind)
    widgets.one_in_each_condition(replica)
    Widget(replica, "fighting", scope="elsewhere").fight(manager="distant", reverts=3)
    Widget(replica, "ticked").propose(BACKTICK, 1, live=1)
    Widget(replica, "forgotten").propose("owner", 1, live=1)
    Widget(replica, "forgotten").call("forget")
