"""Bring a database to this version's schema, through the migrations."""

from importlib.resources import files

from sqlalchemy import Connection, Engine, inspect, text

from dualdiv.errors import DatabaseUnavailableError
from dualdiv.store.tables import SCHEMA_VERSION

_MIGRATION_LOCK = 0x6475616C  # Any number will do, so long as every replica uses the same one.


def ensure_schema(engine: Engine) -> None:
    with engine.connect() as connection:
        found = _stored_version(connection)
    if found == SCHEMA_VERSION:
        return
    if found is not None and found > SCHEMA_VERSION:
        raise DatabaseUnavailableError(
            f"This database was written by a newer dualdiv (schema {found}; this one knows {SCHEMA_VERSION}). "
            "Upgrade dualdiv to open it."
        )
    _migrate(engine)


def _stored_version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    version: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return version


def _migrate(engine: Engine) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(files("dualdiv.migrations")).replace("%", "%%"))
    with engine.begin() as connection:
        # Workers may start together; the second waits here and then finds nothing left to do.
        is_sqlite = engine.dialect.name == "sqlite"
        connection.exec_driver_sql(
            "BEGIN IMMEDIATE" if is_sqlite else f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"
        )
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
