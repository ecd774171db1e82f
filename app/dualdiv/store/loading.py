"""Read the database into a `Dataset`: all of it, or the users and items that changed."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Select, func, or_, select

from dualdiv.facts.arrays import Keys
from dualdiv.facts.dataset import FRIENDSHIP, PREFERENCE, UNRATED, Dataset, Item, Similarity, Tagging, User
from dualdiv.store import tables
from dualdiv.store.changes import Position, Subject, changes_since

_USERS_PER_QUERY = 5000

_p, _f, _s = tables.preferences.c, tables.friends.c, tables.similarities.c
_USERS = select(*(tables.users.c[field] for field in User._fields)).order_by(tables.users.c.key)
_ITEMS = select(*(tables.items.c[field] for field in Item._fields)).order_by(tables.items.c.key)
_PREFERENCES = select(
    _p.user_key, _p.item_key, _p.kind, _p.ignored, func.coalesce(_p.plays, 0), func.coalesce(_p.rating, UNRATED)
).order_by(_p.user_key, _p.item_key)
_FRIENDS = select(tables.friends).order_by(_f.user_key, _f.friend_key)
_SIMILARITIES = select(tables.similarities).order_by(_s.item_key, _s.other_key)


class Changes(NamedTuple):
    """The sorted keys that were touched, and what the database now holds for them."""

    rows: Dataset
    users: Keys
    items: Keys


def read_state(connection: Connection) -> Any:
    return connection.execute(select(tables.state)).one()


def load_dataset(connection: Connection) -> Dataset:
    state = read_state(connection)
    # In blocks, because psycopg holds a whole result in memory.
    starts = range(0, state.next_user_key + 1, _USERS_PER_QUERY)
    blocks = [_p.user_key.between(start, start + _USERS_PER_QUERY - 1) for start in starts]
    return Dataset(
        state.next_user_key,
        state.next_item_key,
        _records(connection, _USERS, User),
        _records(connection, _ITEMS, Item),
        np.concatenate([_array(connection, _PREFERENCES.where(block), PREFERENCE) for block in blocks]),
        _array(connection, _FRIENDS, FRIENDSHIP),
        _records(connection, select(tables.item_tags), Tagging),
        _records(connection, _SIMILARITIES, Similarity),
        state.domain or "music",
    )


def load_changes(connection: Connection, state: Any, since: Position) -> Changes | None:
    """None if the log no longer reaches back that far, or if reading everything would be quicker."""
    changes = changes_since(connection, state, since)
    if changes is None or sum(len(change.keys) for change in changes) > 5000:
        return None
    shifts = {Subject.USERS: 0, Subject.PREFERENCES: 32}
    users = sorted(
        {key >> shifts[each.subject] for each in changes if each.subject in shifts for key in each.keys.tolist()}
    )
    items = sorted({key for each in changes if each.subject is Subject.ITEMS for key in each.keys.tolist()})

    def records(keys: Sequence[int], query: Select[Any], where: ColumnElement[bool], record: Any) -> list[Any]:
        return _records(connection, query.where(where), record) if keys else []

    def array(query: Select[Any], column: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
        return _array(connection, query.where(column.in_(users)), dtype) if users else np.empty(0, dtype)

    rows = Dataset(
        state.next_user_key,
        state.next_item_key,
        records(users, _USERS, tables.users.c.key.in_(users), User),
        records(items, _ITEMS, tables.items.c.key.in_(items), Item),
        array(_PREFERENCES, _p.user_key, PREFERENCE),
        array(_FRIENDS, _f.user_key, FRIENDSHIP),
        records(items, select(tables.item_tags), tables.item_tags.c.item_key.in_(items), Tagging),
        records(items, _SIMILARITIES, or_(_s.item_key.in_(items), _s.other_key.in_(items)), Similarity),
        state.domain or "music",
    )
    return Changes(rows, np.array(users, np.int32), np.array(items, np.int32))


def _records(connection: Connection, query: Select[Any], record: Any) -> list[Any]:
    return list(map(record._make, connection.execute(query)))


def _array(connection: Connection, query: Select[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    # The driver's own tuples go straight into NumPy, three times as fast as SQLAlchemy's rows would.
    with connection.execute(query) as result:
        return np.fromiter(cast(Iterable[Any], result.cursor), dtype)
