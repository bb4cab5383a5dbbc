"""What deploy/grafana/reader.sql lets the dashboards' role do."""

import pytest
from harness.processes import CommandError

from postgres import READER


def test_its_only_privilege_on_any_relation_is_to_select_from_the_views(sources):
    privileges = sources.postgres.rows(f"""
        SELECT relname, privilege
        FROM pg_class, unnest('{{SELECT,INSERT,UPDATE,DELETE,TRUNCATE,REFERENCES,TRIGGER}}'::text[]) privilege
        WHERE relnamespace = 'fieldwarden'::regnamespace AND has_table_privilege('{READER}', oid, privilege)
        ORDER BY relname""")
    assert privileges == [{"relname": view, "privilege": "SELECT"} for view in ("history", "ownership")]


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT digest_key FROM fieldwarden.settings",
        "SELECT state FROM fieldwarden.resources",
        "SELECT events FROM fieldwarden.commits",
        "SELECT fieldwarden.locked_revision()",
        "DELETE FROM fieldwarden.commits",
        "UPDATE fieldwarden.settings SET horizon = now()",
        "CREATE TABLE fieldwarden.mine ()",
        "CREATE SCHEMA mine",
    ],
)
def test_it_cannot_read_tables_or_write(sources, statement):
    with pytest.raises(CommandError, match="permission denied"):
        sources.postgres.rows(statement, READER)
