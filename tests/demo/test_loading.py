import psycopg
import pytest
from sqlalchemy import delete, func, insert, select

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.settings import Settings
from dualdiv.sources.demo import load_demo
from dualdiv.sources.demo.loading import refuse_foreign_tables
from dualdiv.store import tables


def count(database, table, *where):
    with database.read() as connection:
        return connection.scalar(select(func.count()).select_from(table).where(*where))


def test_loads_once_and_keeps_later_changes(settings, database, listeners, monkeypatch):
    monkeypatch.setattr("dualdiv.sources.demo.batch.simulate", lambda artists: listeners)
    assert load_demo(database)
    assert count(database, tables.users, tables.users.c.public) == 2000
    assert count(database, tables.items, tables.items.c.listeners.is_not(None)) == 0
    with database.write() as transaction:
        transaction.connection.execute(delete(tables.friends))
    refuse_foreign_tables(settings)
    assert not load_demo(database)
    assert count(database, tables.friends) == 0


def test_refuses_a_database_with_other_users(database):
    with database.write() as transaction:
        transaction.connection.execute(insert(tables.users).values(key=0, id="me", public=False))
    with pytest.raises(InvalidInputError, match="holds other data"):
        load_demo(database)
    assert (count(database, tables.users), count(database, tables.items)) == (1, 0)


@pytest.mark.parametrize("table", ["users", "orders"])
def test_refuses_another_programs_database(postgres_url, tmp_path, table):
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute(f"CREATE TABLE {table} (id int)")
        with pytest.raises(InvalidInputError, match="holds other data"):
            refuse_foreign_tables(Settings(data_dir=tmp_path, database_url=postgres_url))
        assert connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall() == [
            (table,)
        ]
