"""The most contested fields, and one resource's owners and timeline, from the SQL views."""

from grafana_foundation_sdk.builders import common
from grafana_foundation_sdk.builders.dashboard import DashboardLink
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.common import GraphDrawStyle, StackingMode

import layout
import sql
from panels import graph, rows

UID = "fieldwarden-resource-history"

# Grafana takes an empty value to mean that nothing is chosen.
SCOPE = "coalesce(nullif(scope, ''), '(none)')"
IS_KIND = sql.is_selected("kind", "kind")
IS_NAME = sql.is_selected("name", "name")
IS_RESOURCE = f"{IS_KIND} AND {IS_NAME} AND {sql.is_selected(SCOPE, 'scope')}"
IS_MANAGER = sql.is_selected_or_all("manager", "manager")


def build() -> model.Dashboard:
    description = "The most contested fields, and one resource's owners and timeline."
    page = layout.page(UID, "Resource history", description)
    # It does not refresh by itself, as its queries load the database that decisions wait for.
    return layout.with_rows(
        page.variables(_variables()).time("now-6h", "now"),
        {"All resources": [_contested()], "The chosen resource": [_owners(), _activity(), _timeline()]},
    )


def _variables() -> list[Builder[model.VariableModel]]:
    def values(column: str, condition: str) -> str:
        """A quiet resource is only in one view, and a forgotten one only in the other."""
        return f"""
            SELECT {column} FROM fieldwarden.ownership WHERE {condition}
            UNION SELECT {column} FROM fieldwarden.history WHERE $__timeFilter(time) AND {condition}
            ORDER BY 1"""

    return [
        sql.source_variable(),
        sql.one_of("kind", values("kind", "name <> ''")),
        sql.one_of("name", values("name", f"name <> '' AND {IS_KIND}")),
        sql.one_of("scope", values(SCOPE, f"{IS_KIND} AND {IS_NAME}")),
        sql.any_of("manager", values("manager", f"manager <> '' AND {IS_RESOURCE}")),
    ]


def _contested() -> Builder[model.Panel]:
    disputed = "reason IN ('DRIFT_REVERTED', 'TAKEN', 'OWNED_BY_OTHER', 'BACKING_OFF')"
    # A field that only one outside writer changes is busy, but not contested.
    statement = f"""
        SELECT kind, name, {SCOPE} AS scope, path,
            count(*) FILTER (WHERE reason = 'DRIFT_REVERTED') AS reverted,
            count(*) FILTER (WHERE reason = 'TAKEN') AS taken,
            count(*) FILTER (WHERE reason IN ('OWNED_BY_OTHER', 'BACKING_OFF')) AS blocked,
            count(*) FILTER (WHERE type = 'OUTSIDE_CHANGE') AS "outside changes",
            string_agg(DISTINCT nullif(manager, ''), ', ') AS managers,
            max(time) AS latest, scope AS exact_scope
        FROM fieldwarden.history
        WHERE $__timeFilter(time) AND ({disputed} OR type = 'OUTSIDE_CHANGE' AND path IS NOT NULL)
        GROUP BY 1, 2, 3, 4, history.scope
        HAVING bool_or({disputed}) OR count(DISTINCT nullif(manager, '')) > 1
        ORDER BY count(*) DESC, latest DESC
        LIMIT 50"""
    resource = "&".join(
        f"var-{column}=${{__data.fields.{column}:percentencode}}" for column in ("kind", "name", "scope")
    )
    url = f"/d/{UID}?${{database:queryparam}}&${{__url_time_range}}&{resource}"
    link = DashboardLink("Show this resource").url(url).build()
    description = (
        "Fields that were reverted, taken or blocked, or that several outside writers changed, of every kind and "
        "manager. Click a name to choose that resource, or a path to open the web page. "
        "A repeated answer counts once."
    )
    columns = {"kind": "kind", "name": "name", "scope": "exact_scope", "path": "path"}
    field = "&".join(f"{name}=${{__data.fields.{column}:percentencode}}" for name, column in columns.items())
    to_page = DashboardLink("Open the web page").url(f"${{page:raw}}/field?{field}").target_blank(True).build()
    return (
        rows("Most contested fields", description, sql.table(statement))
        .override_by_name("name", [model.DynamicConfigValue(id_val="links", value=[link])])
        .override_by_name("path", [model.DynamicConfigValue(id_val="links", value=[to_page])])
        .override_by_name("exact_scope", [model.DynamicConfigValue(id_val="custom.hidden", value=True)])
    )


def _owners() -> Builder[model.Panel]:
    statement = f"""
        SELECT path, value::text, array_to_string(owners, ', ') AS owners, owner_basis AS basis, owned_since AS since,
            writer AS "last writer", manager, wanted::text AS wants, unmet_reason AS "unmet because", rule
        FROM fieldwarden.ownership
        WHERE {IS_RESOURCE} AND {IS_MANAGER}
        ORDER BY unmet_reason IS NULL, path, manager"""
    description = "The present state, whatever the time range: a row for each field and manager, unmet wishes first."
    return rows("Owners", description, sql.table(statement))


def _activity() -> Builder[model.Panel]:
    statement = f"""
        SELECT $__timeGroupAlias(time, $__interval), type AS metric, count(DISTINCT event_id) AS value
        FROM fieldwarden.history
        WHERE $__timeFilter(time) AND {IS_RESOURCE} AND {IS_MANAGER}
        GROUP BY 1, 2
        ORDER BY 1"""
    return (
        graph("Events", "Drag over a burst to narrow the timeline to it.", sql.over_time(statement), unit="short")
        .draw_style(GraphDrawStyle.BARS)
        .stacking(common.StackingConfig().mode(StackingMode.NORMAL))
        .fill_opacity(80)
        .max_data_points(120)
        .decimals(0)
        .span(24)
        .height(6)
    )


def _timeline() -> Builder[model.Panel]:
    # Events that were stored together have one time, and their ids end in their place among them.
    statement = f"""
        SELECT time, type AS event, manager, user_name AS "user", path, before::text, after::text, reason, rule,
            coalesce(nullif(message, ''), summary) AS explanation, trace_id AS trace
        FROM fieldwarden.history
        WHERE $__timeFilter(time) AND {IS_RESOURCE} AND {IS_MANAGER}
        ORDER BY time DESC, string_to_array(event_id, '.')::bigint[] DESC, path
        LIMIT 500"""
    description = "The latest 500 changes. For a field that was not sent, `after` is what was wanted."
    return rows("Timeline", description, sql.table(statement)).height(14)
