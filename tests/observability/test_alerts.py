"""The alert rules."""

import re

import pytest
import yaml
from harness.processes import REPOSITORY, run

from prometheus import ALERTS

CASES = ALERTS.with_name("alerts.test.yaml")
RULES = {rule["alert"]: rule for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]}


def test_promtool_passes_cases_in_which_every_alert_fires():
    assert "SUCCESS" in run(["promtool", "test", "rules", CASES])
    cases = [case for test in yaml.safe_load(CASES.read_text())["tests"] for case in test["alert_rule_test"]]
    assert {case["alertname"] for case in cases if case["exp_alerts"]} == RULES.keys()


@pytest.mark.parametrize("alert", RULES)
def test_it_points_to_a_section_of_the_runbook_that_lists_it(alert):
    page, anchor = RULES[alert]["annotations"]["runbook"].split("#")
    assert RULES[alert]["annotations"]["runbook_url"].endswith(f"/{page}#{anchor}")
    text = (REPOSITORY / page).read_text()
    headings = re.findall(r"^#+ (.+)$", text, re.MULTILINE)
    assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    assert f"[`{alert}`](#{anchor})" in text


@pytest.mark.parametrize("alert", RULES)
def test_it_selects_series_that_a_real_broker_has(sources, alert):
    """promtool's cases make up their series, so they would pass with a name that the broker does not use."""
    selectors = re.findall(r"\b(?:fieldwarden|rpc_server)_\w+(?:\{.*?\})?", RULES[alert]["expr"])
    assert selectors
    for selector in selectors:
        assert sources.prometheus.api("series", {"match[]": selector}), selector


def test_a_real_agent_that_is_held_up_passes_a_lower_threshold_and_recovers(sources):
    """The alert itself would take six minutes."""
    expression, replaced = re.subn(r"> 60$", "> 1", RULES["FieldwardenAgentBehind"]["expr"])
    assert replaced
    window = {"query": expression, "start": sources.start, "end": sources.end, "step": 0.5}
    (series,) = sources.prometheus.api("query_range", window)["result"]
    assert series["metric"]["job"] == "agent"
    assert sources.prometheus.values(expression) == {}
    assert sources.prometheus.values(RULES["FieldwardenAgentNotWatching"]["expr"]) == {}


def test_a_real_gate_that_cannot_check_a_write_meets_the_alerts_condition(sources):
    query = {"query": RULES["FieldwardenGateUnchecked"]["expr"], "time": sources.end}
    (series,) = sources.prometheus.api("query", query)["result"]
    assert series["metric"] == {"job": "agent"}
