"""The committed dashboards and the files that provision them."""

import json
import sys

import pytest
import yaml
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.cog.plugins import register_default_plugins
from grafana_foundation_sdk.models.dashboard import Dashboard
from harness.processes import REPOSITORY, run

import grafana
from postgres import READER

PROVISIONING = REPOSITORY / "deploy/grafana/provisioning"


def contents(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


def test_the_committed_dashboards_are_what_the_sdk_builds(tmp_path):
    run([sys.executable, REPOSITORY / "deploy/grafana/generator", tmp_path])
    assert sorted(contents(tmp_path)) == [f"{name}.json" for name in grafana.NAMES]
    assert contents(grafana.FOLDER) == contents(tmp_path), "run `python deploy/grafana/generator`"


@pytest.mark.parametrize("name", grafana.NAMES)
def test_every_query_goes_to_the_chosen_data_source_and_one_is_provisioned(name):
    (choice,) = (each for each in grafana.load(name)["templating"]["list"] if each["type"] == "datasource")
    for user in (*grafana.panels(name).values(), *grafana.variables(name).values()):
        assert user["datasource"] == {"type": choice["query"], "uid": f"${{{choice['name']}}}"}

    provisioned = yaml.safe_load((PROVISIONING / "datasources/fieldwarden.yaml").read_text())["datasources"]
    (source,) = (each for each in provisioned if each["type"] == choice["query"])
    assert source["type"] == "prometheus" or source["user"] == READER


@pytest.mark.parametrize("name", grafana.NAMES)
def test_grafanas_sdk_reads_each_dashboard_and_finds_nothing_that_it_does_not_know(name):
    register_default_plugins()
    read = Dashboard.from_json(grafana.load(name))
    for link in read.links:
        # The SDK gives a link without a placement the only one that it knows.
        link.placement = None
    assert json.loads(JSONEncoder().encode(read)) == grafana.load(name)


@pytest.mark.parametrize("name", grafana.NAMES)
def test_each_rate_spans_several_samples_at_otlps_interval(name):
    targets = [target for panel in grafana.panels(name).values() for target in panel["targets"]]
    assert all(grafana.rate_interval(each) >= 4 * 60 for each in targets if "$__rate_interval" in each.get("expr", ""))


@pytest.mark.parametrize("name", grafana.NAMES)
def test_panels_tile_the_grid_without_gaps_or_overlaps(name):
    places = [panel["gridPos"] for panel in grafana.load(name)["panels"]]
    cells = [(at["y"] + y, at["x"] + x) for at in places for y in range(at["h"]) for x in range(at["w"])]
    height = max(at["y"] + at["h"] for at in places)
    assert sorted(cells) == [(y, x) for y in range(height) for x in range(24)]
