"""Bring a database to this version's schema, unless it is another application's or a restore is still filling it."""

import re
from collections.abc import Collection

from sqlalchemy import Connection

from dualdiv.core.errors import DatabaseUnavailableError
from dualdiv.store.layout import Layout, layout_at, missing_parts, read_layout, run_migrations
from dualdiv.store.tables import SCHEMA_VERSION, metadata

_VERSIONS = "alembic_version"
# These columns of `state` are in every version, and tell our tables from others with the same names.
_SIGNATURE = {"database_id", "log_start", "next_user_key", "next_item_key"}
# SQL_ASCII stores the bytes that it is given, and we give it only UTF-8.
_ENCODINGS = ("UTF8", "SQL_ASCII")
_MOST_NAMED = 5


def is_current(connection: Connection) -> bool:
    """False if `upgrade` has work to do. It raises if the tables are not ours, or not whole."""
    return _whole_version(connection, read_layout(connection)) == SCHEMA_VERSION


def upgrade(connection: Connection, may_create: bool) -> None:
    found = read_layout(connection)
    version = _whole_version(connection, found)
    if version is not None:
        _drop_later_tables(connection, found, version)
    elif may_create:
        _require_unicode(connection)
    else:
        # Tables that a running server made now would be in the way of those that a restore is about to make.
        raise DatabaseUnavailableError("dualdiv's tables are gone. Restore a backup, or run `dualdiv import`.")
    run_migrations(connection, "head")


def stored_version(connection: Connection, found: Layout) -> str | None:
    """None if there are no tables with our names yet."""
    with_our_names = found.keys() & {_VERSIONS, *metadata.tables}
    if not with_our_names:
        return None
    if not found.get("state", set()) >= _SIGNATURE:
        raise _foreign(with_our_names)
    versions = connection.exec_driver_sql(f"SELECT version_num FROM {_VERSIONS}").all() if _VERSIONS in found else []
    if not versions:
        raise _incomplete([f"the row of {_VERSIONS}"])
    version: str = versions[0][0]
    if len(versions) > 1 or not re.fullmatch("(?!0000)[0-9]{4}", version):
        raise _foreign([_VERSIONS])
    if version > SCHEMA_VERSION:
        raise DatabaseUnavailableError(
            f"This database was written by a newer dualdiv (schema {version}; this one knows {SCHEMA_VERSION}). "
            "Upgrade dualdiv to open it."
        )
    return version


def _whole_version(connection: Connection, found: Layout) -> str | None:
    version = stored_version(connection, found)
    if version is None:
        return None
    # pg_restore adds each table's keys after its rows, so once they are all there, so is the data.
    if missing := missing_parts(found, version):
        raise _incomplete(missing)
    if connection.exec_driver_sql("SELECT 1 FROM state").first() is None:
        raise _incomplete(["the row of state"])
    return version


def _drop_later_tables(connection: Connection, found: Layout, version: str) -> None:
    """`pg_restore --clean` drops only what its backup has, so an older one leaves the tables that were added since."""
    current = layout_at(SCHEMA_VERSION)
    later = found.keys() & current.keys() - layout_at(version).keys()
    if others := [name for name in later if found[name] != current[name]]:
        raise _foreign(others)
    for name in later:
        metadata.tables[name].drop(connection)


def _require_unicode(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding not in _ENCODINGS:
            raise DatabaseUnavailableError(
                f"This database's encoding is {encoding}, which cannot hold every name. "
                "Make one with `createdb --encoding UTF8 --template template0 NAME`."
            )


def _foreign(names: Collection[str]) -> DatabaseUnavailableError:
    return DatabaseUnavailableError(
        f"This database has tables that dualdiv needs but does not recognise as its own: {_listed(names)}. Nothing was "
        "changed. If they are another application's, give dualdiv a database of its own. If a backup is being "
        "restored, let it finish."
    )


def _incomplete(missing: Collection[str]) -> DatabaseUnavailableError:
    return DatabaseUnavailableError(
        f"The database lacks {_listed(missing)}. If a backup is being restored, let it finish; if not, restore one."
    )


def _listed(names: Collection[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(sorted(names)[:_MOST_NAMED]) + more
