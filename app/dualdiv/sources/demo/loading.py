"""Put the demo into a database, but never into one that holds someone's own data."""

from contextlib import closing

from sqlalchemy import exists, inspect, select

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.events import clock
from dualdiv.core.settings import Settings
from dualdiv.sources.demo.catalogue import PROVIDER
from dualdiv.store import tables
from dualdiv.store.database import Database
lazy from dualdiv.sources.demo.batch import demo_batch
lazy from dualdiv.sources.writing import write_batches

_OTHER_DATA = "The demo's database holds other data, which was left as it is. Give the demo an empty database."


def load_demo(database: Database) -> bool:
    """Return whether it had to be loaded. A demo that is already there keeps what people have changed in it."""
    with database.read() as connection:
        if connection.scalar(select(exists().where(tables.similarities.c.provider == PROVIDER))):
            return False
        if any(connection.scalar(select(exists(table.select()))) for table in (tables.users, tables.items)):
            raise InvalidInputError(_OTHER_DATA)

    write_batches(database, [demo_batch(clock())])
    return True


def refuse_foreign_tables(settings: Settings) -> None:
    """Opening a database creates our tables in it, so look first whether it is another program's."""
    with closing(Database(settings, migrate=False)) as database, database.read() as connection:
        found = set(inspect(connection).get_table_names())
    if found and not {"alembic_version", tables.changes.name} <= found <= {"alembic_version", *tables.metadata.tables}:
        raise InvalidInputError(_OTHER_DATA)
