"""Queries and variables of the Prometheus data source."""

from grafana_foundation_sdk.builders import prometheus
from grafana_foundation_sdk.builders.dashboard import DatasourceVariable, QueryVariable
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.common import DataSourceRef
from grafana_foundation_sdk.models.prometheus import PromQueryFormat, QueryEditorMode

from panels import Query

SOURCE = DataSourceRef(type_val="prometheus", uid="${datasource}")


def selected(*labels: str) -> str:
    """Matches each label against the variable of its name.

    Callers choose these values, and Grafana does not escape a double quote in them. A raw string ends only at a
    backtick, and `_label_variable` offers no value with one.
    """
    return ", ".join(f"{label}=~`${{{label}:regex}}`" for label in labels)


def job_variables(metric: str) -> list[Builder[model.VariableModel]]:
    """The data source, and the jobs that have this metric."""
    return [
        DatasourceVariable("datasource").label("Data source").type("prometheus"),
        # No wildcard here: other services have RPC and database metrics of the same names.
        _label_variable("job", metric),
    ]


def variables() -> list[Builder[model.VariableModel]]:
    # A writer that only an agent has seen has no decisions.
    activity = '{__name__=~"fieldwarden_decisions_total|fieldwarden_outside_changes_total"}'
    return [
        *job_variables("fieldwarden_database_up"),
        _label_variable("kind", activity).all_value(".*"),
        _label_variable("manager", activity).all_value(".*"),
    ]


def over_time(expression: str, legend: str) -> Query:
    """OTLP sends a sample a minute. A rate needs two, and Grafana makes its rate interval four times this step."""
    return Query(SOURCE, _target(expression).range().legend_format(legend).interval("1m"))


def now(expression: str) -> Query:
    return Query(SOURCE, _target(expression).instant())


def top(expression: str) -> Query:
    return Query(SOURCE, _target(f"topk(20, {expression} > 0)").instant().format(PromQueryFormat.TABLE))


def _target(expression: str) -> prometheus.Dataquery:
    return prometheus.Dataquery().ref_id("A").editor_mode(QueryEditorMode.CODE).expr(expression)


def _label_variable(label: str, metric: str) -> QueryVariable:
    return (
        QueryVariable(label)
        .label(label.capitalize())
        .datasource(SOURCE)
        .query(f"label_values({metric}, {label})")
        .regex("/^[^`]+$/")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
        .multi(True)
        .include_all(True)
        .current(model.VariableOption(text="All", value="$__all"))
    )
