"""What the dashboards have in common: tags, links, and rows of panels."""

from collections.abc import Mapping, Sequence
from itertools import count

from grafana_foundation_sdk.builders.dashboard import Dashboard, DashboardLink, Row, TextBoxVariable
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import dashboard as model

TAG = "fieldwarden"


def page(uid: str, title: str, description: str) -> Dashboard:
    siblings = DashboardLink("Fieldwarden").type(model.DashboardLinkType.DASHBOARDS).tags([TAG]).keep_time(True)
    web_page = DashboardLink("Web page").type(model.DashboardLinkType.LINK).url("${page:raw}/").target_blank(True)
    for link in (siblings, web_page):
        # The SDK's default would hide the links in a menu.
        link.build().placement = None  # type: ignore[assignment]
    return (
        Dashboard(f"Fieldwarden / {title}")
        .uid(uid)
        .description(description)
        .tags([TAG])
        .link(siblings)
        .link(web_page)
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
    )


def with_rows(dashboard: Dashboard, rows: Mapping[str, Sequence[Builder[model.Panel]]]) -> model.Dashboard:
    """Fills each row from left to right. Panels are numbered, as links to one panel need its id."""
    # The chart replaces this address.
    address = "http://127.0.0.1:7410"
    chosen = model.VariableOption(text=address, value=address)
    dashboard.with_variable(TextBoxVariable("page").label("Web page").default_value(address).current(chosen))
    for title, panels in rows.items():
        dashboard.with_row(Row(title))
        for panel in panels:
            dashboard.with_panel(panel)
    built = dashboard.build()
    for placed, number in zip(built.panels or [], count(1)):
        placed.id_val = number
    return built
