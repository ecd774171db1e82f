"""Which tables, columns and indexes a database has, and which it should have at each version."""

from collections import defaultdict
from functools import cache
from importlib.resources import files
from typing import Any

from sqlalchemy import Connection, PrimaryKeyConstraint, UniqueConstraint, create_engine
lazy from alembic import command
lazy from alembic.config import Config

from dualdiv.store import tables

# The parts of each table: its columns by name, and "index on X" for each key or index that starts with column X.
Layout = dict[str, set[str]]

# SQLAlchemy's reflection takes several statements, between which a restore may drop what they ask about.
_PARTS = {
    "postgresql": """
        SELECT relname, part FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid, LATERAL (
            SELECT attname::text
            UNION SELECT 'index on ' || attname FROM pg_index WHERE indrelid = attrelid AND indkey[0] = attnum
        ) AS parts (part)
        WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND attnum > 0 AND NOT attisdropped
          AND relnamespace <> 'pg_catalog'::regnamespace AND pg_table_is_visible(pg_class.oid)
    """,
    "sqlite": """
        WITH owner AS (SELECT lower(name) AS name FROM sqlite_master WHERE type IN ('table', 'view'))
        SELECT owner.name, part.name FROM owner, pragma_table_info(owner.name) AS part
        UNION SELECT owner.name, 'index on ' || part.name FROM owner, pragma_table_info(owner.name) AS part WHERE pk = 1
        UNION SELECT owner.name, 'index on ' || part.name
        FROM owner, pragma_index_list(owner.name) AS list, pragma_index_info(list.name) AS part WHERE seqno = 0
    """,
}


def read_layout(connection: Connection) -> Layout:
    layout: Layout = defaultdict(set)
    for table, part in connection.exec_driver_sql(_PARTS[connection.dialect.name]):
        layout[table].add(part)
    return dict(layout)


@cache
def layout_at(version: str) -> Layout:
    """An earlier version's is whatever its migrations make."""
    if version == tables.SCHEMA_VERSION:
        return {name: _parts(table) for name, table in tables.metadata.tables.items()}
    engine = create_engine("sqlite://")
    with engine.begin() as scratch:
        run_migrations(scratch, version)
        layout = read_layout(scratch)
    engine.dispose()
    return layout


def missing_parts(found: Layout, version: str) -> list[str]:
    missing = []
    for table, parts in sorted(layout_at(version).items()):
        missing += [f"{table} ({part})" for part in sorted(parts - found[table])] if table in found else [table]
    return missing


def run_migrations(connection: Connection, up_to: str) -> None:
    config = Config()
    config.set_main_option("script_location", str(files("dualdiv.migrations")).replace("%", "%%"))
    config.attributes["connection"] = connection
    command.upgrade(config, up_to)


def _parts(table: Any) -> set[str]:
    keys = [each for each in table.constraints if isinstance(each, PrimaryKeyConstraint | UniqueConstraint)]
    indexed = {f"index on {each.columns[0].name}" for each in (*keys, *table.indexes) if each.columns}
    return {*table.columns.keys(), *indexed}
