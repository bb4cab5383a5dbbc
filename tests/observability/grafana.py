"""Runs a dashboard's queries as Grafana would, which is not available to the tests.

It knows only the variable formats and macros that the dashboards use, and refuses any other.
"""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from harness.processes import REPOSITORY

from postgres import READER, Postgres
from prometheus import SCRAPE_SECONDS, Prometheus

FOLDER = REPOSITORY / "deploy/grafana/dashboards"
NAMES = ("agents", "ownership", "resource-history", "service-health")

Json = dict[str, Any]


def load(name: str) -> Json:
    return dict(json.loads((FOLDER / f"{name}.json").read_text()))


def panels(name: str) -> dict[str, Json]:
    found = [panel for panel in load(name)["panels"] if panel["type"] != "row"]
    by_title = {panel["title"]: panel for panel in found}
    assert len(by_title) == len(found), "two panels have one title"
    return by_title


def variables(name: str) -> dict[str, Json]:
    return {each["name"]: each for each in load(name)["templating"]["list"] if each["type"] == "query"}


def rate_interval(target: Json) -> int:
    """The least that Grafana chooses: four times the query's minimum step, or else the data source's 15 seconds."""
    step = target.get("interval", "15s")
    return 4 * int(step[:-1]) * {"s": 1, "m": 60}[step[-1]]


@dataclass(frozen=True)
class Sources:
    prometheus: Prometheus
    postgres: Postgres
    start: float
    end: float


@dataclass(frozen=True)
class View:
    """A dashboard in a browser. A variable that is not chosen has "All", or else its first option."""

    sources: Sources
    name: str
    chosen: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def options(self, name: str) -> list[str]:
        variable = variables(self.name)[name]
        query = self._interpolate(variable["query"])
        if variable["datasource"]["type"] != "prometheus":
            return [next(iter(row.values())) for row in self._sql(query)]
        call = re.fullmatch(r"label_values\((.+), (\w+)\)", query)
        assert call, query
        window = {"match[]": call[1], "start": self.sources.start, "end": self.sources.end}
        values = self.sources.prometheus.api(f"label/{call[2]}/values", window)
        return [value for value in values if re.search(variable["regex"].strip("/"), value)]

    def data(self, title: str) -> list[Json]:
        """A panel's rows. A Prometheus sample is a row of its labels and its `Value`."""
        (target,) = panels(self.name)[title]["targets"]
        if "rawSql" in target:
            return list(self._sql(self._interpolate(target["rawSql"])))
        query = self._interpolate(target["expr"]).replace("$__rate_interval", f"{rate_interval(target)}s")
        return self._promql(query, is_instant=target["instant"])

    def _interpolate(self, query: str) -> str:
        # `$1` belongs to label_replace, and Grafana leaves it alone.
        unknown = re.findall(r"\$(?!\{\w+:(?:regex|sqlstring)\}|__|\d)\S*", query)
        assert not unknown, f"{unknown} would not be quoted"
        return re.sub(r"\$\{(\w+):(\w+)\}", lambda found: self._format(found[1], found[2]), query)

    def _format(self, name: str, style: str) -> str:
        variable = variables(self.name)[name]
        if name in self.chosen:
            values = self.chosen[name]
        elif "allValue" in variable:
            return str(variable["allValue"])
        else:
            values = self.options(name) if variable["includeAll"] else self.options(name)[:1]

        if style == "sqlstring":
            return ",".join("'" + value.replace("'", "''").replace('"', '\\"') + "'" for value in values)
        escaped = [re.sub(r"[\\^$*+?.()|\[\]{}/]", r"\\\g<0>", value) for value in values]
        return escaped[0] if len(escaped) == 1 else f"({'|'.join(escaped)})"

    def _sql(self, query: str) -> list[dict[str, str]]:
        start, end = (datetime.fromtimestamp(at, UTC).isoformat() for at in (self.sources.start, self.sources.end))
        query = re.sub(r"\$__timeFilter\((\w+)\)", rf"\1 BETWEEN '{start}' AND '{end}'", query)
        query = re.sub(
            r"\$__timeGroupAlias\((\w+), \$__interval\)", r'floor(extract(epoch from \1)/5)*5 AS "time"', query
        )
        return self.sources.postgres.rows(query, READER)

    def _promql(self, query: str, is_instant: bool) -> list[Json]:
        # Rounded outwards, so that a step follows the last scrape.
        start, end = math.floor(self.sources.start), math.ceil(self.sources.end)
        query = query.replace("$__range", f"{end - start}s")
        if is_instant:
            answer = self.sources.prometheus.api("query", {"query": query, "time": end})
        else:
            window = {"query": query, "start": start, "end": end, "step": SCRAPE_SECONDS}
            answer = self.sources.prometheus.api("query_range", window)
        return [
            {**series["metric"], "Value": float(value)}
            for series in answer["result"]
            for _, value in series.get("values") or [series["value"]]
            if math.isfinite(float(value))
        ]
