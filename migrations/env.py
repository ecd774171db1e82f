"""Alembic's entry point, for dualdiv itself and for the `alembic` command."""

from contextlib import closing

from alembic import context
from sqlalchemy import Connection

from dualdiv.core.settings import Settings
from dualdiv.store.database import Database
from dualdiv.store.layout import read_layout
from dualdiv.store.schema import stored_version
from dualdiv.store.tables import metadata


def migrate(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=metadata, render_as_batch=True)
    with context.begin_transaction():
        context.run_migrations()


if "connection" in context.config.attributes:
    migrate(context.config.attributes["connection"])
else:
    with closing(Database(Settings(), migrate=False)) as database, database.migrating() as own_connection:
        stored_version(own_connection, read_layout(own_connection))  # It refuses another application's tables.
        migrate(own_connection)
