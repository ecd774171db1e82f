"""Alembic's entry point, for dualdiv itself and for the `alembic` command."""

from alembic import context
from sqlalchemy import Connection

from dualdiv.settings import Settings
from dualdiv.store.database import Database
from dualdiv.store.tables import metadata


def migrate(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=metadata, render_as_batch=True)
    with context.begin_transaction():
        context.run_migrations()


if "connection" in context.config.attributes:
    migrate(context.config.attributes["connection"])
else:
    with Database(Settings(), migrate=False).engine.begin() as own_connection:
        migrate(own_connection)
