"""The SQL dashboard, against Postgres as the read-only role."""

import re
from dataclasses import replace

import pytest

import agent
import grafana
import widgets
from grafana import View
from traffic import AWKWARD_NAMES

DASHBOARD = "resource-history"


def widget(sources, name, **chosen):
    return View(sources, DASHBOARD, {"kind": [widgets.KIND], "name": [name], "scope": ["(none)"], **chosen})


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


@pytest.mark.parametrize("title", grafana.panels(DASHBOARD))
def test_the_panel_has_rows_when_the_dashboard_is_first_opened(sources, title):
    assert View(sources, DASHBOARD).data(title)


def test_each_variable_narrows_the_next(sources):
    view = widget(sources, "fighting")
    options = {name: view.options(name) for name in grafana.variables(DASHBOARD)}
    assert options.keys() == {"kind", "name", "scope", "manager"}
    assert set(options["kind"]) > {widgets.KIND, *AWKWARD_NAMES}
    assert {"fighting", "forgotten"} <= set(options["name"])
    assert set(options["name"]).isdisjoint({"", *AWKWARD_NAMES})
    assert options["scope"] == ["(none)", "elsewhere"]
    assert options["manager"] == ["stubborn"]


def test_a_resource_with_no_recent_events_is_offered_and_has_owners(sources):
    later = widget(replace(sources, start=sources.end + 3600, end=sources.end + 7200), "blocked")
    assert "blocked" in later.options("name")
    assert later.data("Owners")
    assert [later.data(title) for title in ("Timeline", "Events", "Most contested fields")] == [[], [], []]


def test_owners_show_who_has_the_field_and_who_wants_it(sources):
    assert columns(
        widget(sources, "blocked").data("Owners"), "path", "owners", "manager", "wants", "unmet because"
    ) == [
        ("size", "owner", "rival", "2", "OWNED_BY_OTHER"),
        ("size", "owner", "owner", "1", ""),
    ]


@pytest.mark.parametrize("title", ["Owners", "Timeline"])
def test_choosing_a_manager_leaves_out_the_others(sources, title):
    assert {row["manager"] for row in widget(sources, "blocked").data(title)} >= {"owner", "rival"}
    assert {row["manager"] for row in widget(sources, "blocked", manager=["rival"]).data(title)} == {"rival"}


def test_the_timeline_has_one_scope_and_the_latest_event_first(sources):
    rows = widget(sources, "fighting").data("Timeline")
    changes = [row for row in rows if row["event"] == "OUTSIDE_CHANGE" or row["reason"] == "DRIFT_REVERTED"]
    assert columns(changes, "event", "before", "after") == [
        ("DECISION", "3", "1"),
        ("OUTSIDE_CHANGE", "1", "3"),
        ("DECISION", "2", "1"),
        ("OUTSIDE_CHANGE", "1", "2"),
    ]


def test_the_graph_counts_events_by_type(sources):
    rows = widget(sources, "fighting").data("Events")
    assert list(rows[0]) == ["time", "metric", "value"]
    assert sum(int(row["value"]) for row in rows if row["metric"] == "OUTSIDE_CHANGE") == 2


def test_the_most_contested_field_comes_first(sources):
    rows = [row for row in View(sources, DASHBOARD).data("Most contested fields") if row["kind"] == widgets.KIND]
    assert columns(rows, "name", "scope", "reverted", "blocked", "managers") == [
        ("fighting", "elsewhere", "3", "0", "distant"),
        ("fighting", "(none)", "2", "0", "stubborn"),
        ("blocked", "(none)", "0", "1", "rival"),
    ]


def test_the_link_of_each_contested_field_leads_to_its_timeline(sources):
    override = grafana.panels(DASHBOARD)["Most contested fields"]["fieldConfig"]["overrides"][0]
    url = override["properties"][0]["value"][0]["url"]
    assert url.startswith(f"/d/{grafana.load(DASHBOARD)['uid']}?")
    linked = re.findall(r"var-(\w+)=\$\{__data\.fields\.(\w+):percentencode\}", url)
    rows = View(sources, DASHBOARD).data("Most contested fields")
    assert any(row["kind"].startswith("demo.") for row in rows)
    for row in rows:
        view = View(sources, DASHBOARD, {variable: [row[column]] for variable, column in linked})
        assert (row["path"], row["latest"]) in columns(view.data("Timeline"), "path", "time")


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_awkward_names_select_themselves_and_no_more(sources, name):
    view = View(sources, DASHBOARD, dict.fromkeys(("kind", "name", "scope", "manager"), (name,)))
    assert view.options("name") == view.options("scope") == [name]
    assert set(view.options("manager")) == {name, "owner"}
    assert columns(view.data("Owners"), "manager", "unmet because") == [(name, "OWNED_BY_OTHER")]
    assert columns(view.data("Timeline"), "manager", "reason") == [(name, "OWNED_BY_OTHER")]
    assert columns(view.data("Events"), "metric", "value") == [("DECISION", "1")]


def test_a_field_is_contested_if_two_outside_writers_change_it_but_not_if_one_does(sources):
    (row,) = (row for row in View(sources, DASHBOARD).data("Most contested fields") if row["kind"] == agent.KIND)
    assert row["name"].endswith("/disputed")
    assert columns([row], "path", "outside changes", "managers") == [("data.size", "12", "argocd, helm")]
