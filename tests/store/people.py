"""The smallest write and read, for tests of the connection itself."""

from pathlib import Path

from sqlalchemy import select

from dualdiv.store import tables
from dualdiv.store.users import put_users

FIRST_SCHEMA = (Path(__file__).parent / "saved" / "0001.sql").read_text(encoding="utf-8")


def add(database, user_id, wait=2.0):
    with database.write(wait) as transaction:
        put_users(transaction, [{"id": user_id}])


def stored(database):
    with database.read() as connection:
        return set(connection.scalars(select(tables.users.c.id)))
