"""The Prometheus dashboards, against a Prometheus that has scraped two brokers and an agent."""

import re

import pytest

import agent
import grafana
import widgets
from grafana import View
from traffic import AWKWARD_NAMES, BACKTICK

DASHBOARDS = ("ownership", "service-health")
PANELS = [(name, title) for name in (*DASHBOARDS, "agents") for title in grafana.panels(name)]


@pytest.mark.parametrize(("dashboard", "title"), PANELS)
def test_the_panel_shows_something_and_has_the_labels_of_its_legend(sources, dashboard, title):
    rows = View(sources, dashboard).data(title)
    assert any(row["Value"] > 0 for row in rows)
    (target,) = grafana.panels(dashboard)[title]["targets"]
    legend = set(re.findall(r"\{\{(\w+)\}\}", target.get("legendFormat", "")))
    assert all(legend <= row.keys() for row in rows)


@pytest.mark.parametrize(("dashboard", "title"), PANELS)
def test_the_panel_leaves_out_other_jobs(sources, dashboard, title):
    assert View(sources, dashboard, {"job": ["another"]}).data(title) == []


@pytest.mark.parametrize("dashboard", DASHBOARDS)
def test_the_variables_offer_what_was_seen(sources, dashboard):
    view = View(sources, dashboard)
    options = {name: set(view.options(name)) for name in grafana.variables(dashboard)}
    assert options.keys() == {"job", "kind", "manager"}
    assert options["job"] == {"fieldwarden"}
    assert options["kind"] > {widgets.KIND, agent.KIND, *AWKWARD_NAMES}
    assert options["manager"] > {"owner", *agent.WRITERS, *AWKWARD_NAMES}


def test_a_name_that_cannot_be_quoted_is_not_offered(sources):
    assert (BACKTICK,) in sources.prometheus.values("fieldwarden_decisions_total", "manager")
    assert BACKTICK not in View(sources, "ownership").options("manager")


@pytest.mark.parametrize("chosen", [*([name] for name in AWKWARD_NAMES), AWKWARD_NAMES[:3]])
@pytest.mark.parametrize("variable", ["kind", "manager"])
def test_awkward_names_select_themselves_and_no_more(sources, variable, chosen):
    rows = View(sources, "ownership", {variable: chosen}).data("Who is blocked by whom")
    assert sorted((row["kind"], row["manager"], row["owner"]) for row in rows) == [
        (name, name, "owner") for name in sorted(chosen)
    ]


def test_the_conditions_are_those_of_the_chosen_kind(sources):
    view = View(sources, "ownership", {"kind": [widgets.KIND]})
    expected = {"Fighting": 2, "Blocked": 1, "Held": 1, "Overridden": 1, "In flight": 1}
    assert {title: view.data(title) for title in expected} == {
        title: [{"Value": count}] for title, count in expected.items()
    }


def test_a_write_that_was_sent_is_not_counted_as_prevented(sources):
    ownership = View(sources, "ownership")
    assert any(row["Value"] > 0 for row in ownership.data("Drift reverted"))
    reasons = {row["reason"] for row in ownership.data("Writes prevented, by reason")}
    assert reasons >= {"DRIFT_KEPT", "OWNED_BY_OTHER"}
    assert reasons.isdisjoint({"CREATED", "CHANGED", "DRIFT_REVERTED", "PENDING"})


def test_the_agents_dashboard_offers_only_the_jobs_of_agents(sources):
    assert View(sources, "agents").options("job") == ["agent"]


def test_the_gates_reviews_show_by_result(sources):
    rows = View(sources, "agents").data("Reviews, by result")
    assert {(row["mode"], row["result"]) for row in rows if row["Value"] > 0} == {
        ("warn", "passed"),
        ("warn", "unchecked"),
    }


def test_writers_that_never_call_the_broker_show_with_their_fight(sources):
    view = View(sources, "ownership", {"kind": [agent.KIND]})
    assert {row["manager"] for row in view.data("Who changes most from outside")} >= {*agent.WRITERS}
    assert {row["manager"] for row in view.data("Who is fighting")} == {*agent.WRITERS}
    assert view.data("Fighting") == [{"Value": 1}]
