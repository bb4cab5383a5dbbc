"""The gauges of the whole database, summed over replicas as a dashboard might."""

import time
from contextlib import ExitStack

from harness.processes import eventually

import broker
import prometheus
import widgets
from widgets import KIND, Widget

RESOURCES = "sum by (kind, condition) (fieldwarden_resources)"


def await_truth(metrics, **conditions):
    def check():
        expected = {(KIND, condition): count for condition, count in conditions.items()}
        assert metrics.values(RESOURCES, "kind", "condition") == expected
        assert metrics.values("sum(fieldwarden_pauses)") == {(): 1}

    eventually(check)


def test_sums_equal_the_truth_also_when_the_reporter_is_killed_and_restarted(database):
    with ExitStack() as stack:
        first, second = (stack.enter_context(broker.running(database)) for _ in range(2))
        replicas = {replica.metrics_address: replica for replica in (first, second)}
        start = time.time()
        widgets.apply_policy(first)
        widgets.one_in_each_condition(first)
        accepted_by = time.time()
        Widget(second, "also blocked").block()
        Widget(second, "also held").hold()
        metrics = stack.enter_context(prometheus.scraping({"fieldwarden": list(replicas)}))
        await_truth(metrics, blocked=2, fighting=1, held=2, overridden=1, in_flight=1)

        ((address,),) = metrics.values("fieldwarden_pauses", "instance")
        replicas.pop(address).kill()
        (survivor,) = replicas.values()
        Widget(survivor, "held").call("lift", "--as", "on-call")
        Widget(survivor, "fighting").call("forget")
        restarted = stack.enter_context(broker.running(database, metrics_address=address))
        await_truth(metrics, blocked=2, held=1, overridden=1, in_flight=1)

        # Another refresh gives a second reporter, if there were one, the time to show.
        Widget(restarted, "blocked").call("forget")
        await_truth(metrics, blocked=1, held=1, overridden=1, in_flight=1)
        metrics.await_scrape(2)
        assert metrics.values("max(max_over_time(count(fieldwarden_pauses)[5m:1s]))") == {(): 1}

        # The age is the write's, not that of a process. It can be one refresh and one scrape behind.
        age = metrics.values("sum by (kind) (fieldwarden_in_flight_age_seconds)", "kind")[(KIND,)]
        assert time.time() - accepted_by - 8 < age < time.time() - start
