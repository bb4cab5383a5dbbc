"""Whether the agents see their clusters, and keep up with them, and what their gates answer."""

from grafana_foundation_sdk.models.dashboard import Dashboard

import layout
from panels import graph
from promql import job_variables, over_time, selected

JOB = selected("job")


def build() -> Dashboard:
    page = layout.page("fieldwarden-agents", "Agents", "Lag, backlog, writes, kinds and reviews of the agents.")
    # Every replica sees every write, but a review goes to only one.
    writes = f"max by (job, result) (rate(fieldwarden_agent_writes_total{{{JOB}}}[$__rate_interval]))"
    reviews = f"sum by (job, mode, result) (rate(fieldwarden_gate_reviews_total{{{JOB}}}[$__rate_interval]))"
    keeping_up = [
        graph(
            "Lag",
            "How long the oldest write that the broker has not been told of has been due.",
            over_time(f"max by (job) (fieldwarden_agent_lag_seconds{{{JOB}}})", "{{job}}"),
            unit="s",
        ),
        graph(
            "Backlog",
            "Writes that the broker has yet to be told of. They are lost if the agent is killed.",
            over_time(f"max by (job) (fieldwarden_agent_backlog{{{JOB}}})", "{{job}}"),
            unit="short",
        ).decimals(0),
    ]
    coverage = [
        graph(
            "Writes, by result",
            "A merged write is told together with another. One that is dropped or skipped is missing from the history.",
            over_time(writes, "{{job}} {{result}}"),
            unit="ops",
        ),
        graph(
            "Kinds, by state",
            "The agent's log says why a kind is failing or skipped.",
            over_time(f"max by (job, state) (fieldwarden_agent_kinds{{{JOB}}})", "{{job}} {{state}}"),
            unit="short",
        ).decimals(0),
    ]
    gate = graph(
        "Reviews, by result",
        "What the gate answered or, in the mode warn, would have. An unchecked write passed without the broker's say.",
        over_time(reviews, "{{job}} {{result}} ({{mode}})"),
        unit="ops",
    ).span(24)
    return layout.with_rows(
        page.variables(job_variables("fieldwarden_agent_kinds")).time("now-1h", "now").refresh("30s"),
        {"Keeping up": keeping_up, "What is recorded": coverage, "The gate": [gate]},
    )
