"""Move a few users' preferences and events between the database and `store.tally`."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Table, select

from dualdiv.core.edits import MAX_PREFERENCES
from dualdiv.facts.dataset import owners_of, pair_keys
from dualdiv.store.counts import count_added
from dualdiv.store.rows import among_pairs, insert_into
from dualdiv.store.tables import events, preference_counts, preferences
from dualdiv.store.tally import EVENT, PREFERENCE, Columns, Merged, only
from dualdiv.store.transaction import Transaction

NO_EVENTS: Columns = dict.fromkeys(EVENT, np.empty(0, np.int64))


def read_preferences(connection: Connection, pairs: NDArray[np.int64]) -> Columns:
    return _read(connection, preferences, PREFERENCE, float, among_pairs(preferences, pairs))


def read_events(connection: Connection, pairs: NDArray[np.int64], start: int = 0, end: int = 2**62) -> Columns:
    """Sorted by pair and time."""
    if not len(pairs):
        return NO_EVENTS
    return _read(
        connection, events, EVENT[1:], np.int64, among_pairs(events, pairs) & events.c.time.between(start, end)
    )


def write(transaction: Transaction, merged: Merged, also: NDArray[np.bool_] | bool = False) -> None:
    """`also` marks rows to store although no worker need hear of them."""
    connection = transaction.connection
    added = owners_of(merged.preferences["pair"][merged.is_new])
    count_added(connection, preference_counts, added.tolist(), MAX_PREFERENCES)
    _put(connection, preferences, only(merged.preferences, merged.differs | also), PREFERENCE)
    _put(connection, events, merged.events, EVENT[1:])
    transaction.tallied(*(merged.preferences[name][merged.differs] for name in ("pair", "time")))


def as_columns(rows: Sequence[Sequence[Any]], names: Sequence[str], dtype: type) -> Columns:
    """Each row is a user's key, an item's key, and then a value for each name."""
    table: NDArray[Any] = np.array(rows, dtype)
    users, items, *columns = table.reshape(len(rows), 2 + len(names)).T
    return {"pair": pair_keys(users, items), **dict(zip(names, columns, strict=True))}


def _read(
    connection: Connection, table: Table, names: Sequence[str], dtype: type, where: ColumnElement[bool]
) -> Columns:
    query = select(*table.c["user_key", "item_key", *names]).where(where).order_by(*table.primary_key)
    return as_columns(list(map(tuple, connection.execute(query))), names, dtype)


def _put(connection: Connection, table: Table, rows: Columns, names: Sequence[str]) -> None:
    if not len(rows["pair"]):
        return
    columns = {"user_key": rows["pair"] >> 32, "item_key": rows["pair"] & 2**32 - 1} | {n: rows[n] for n in names}
    values = [
        [None if value != value else convert(value) for value in column.tolist()]
        for convert, column in ((table.c[name].type.python_type, column) for name, column in columns.items())
    ]
    statement = _replacing(table, connection.dialect.name)
    connection.execute(statement, [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)])


@cache
def _replacing(table: Table, dialect: str) -> Any:
    statement = insert_into(dialect, table)
    rest = {column.name: statement.excluded[column.name] for column in table.c if not column.primary_key}
    return statement.on_conflict_do_update(index_elements=table.primary_key, set_=rest)
