"""Read the database into a `Dataset`: all of it, or the rows that changed."""

from collections.abc import Iterable
from functools import cache
from typing import Any, cast

import numpy as np
import orjson
from numpy.typing import NDArray
from sqlalchemy import ARRAY, BigInteger, Connection, Select, bindparam, func, literal_column, or_, select, tuple_

from dualdiv.core.domains import GENERAL
from dualdiv.core.vocabulary import LEAST_CROWD
from dualdiv.facts.dataset import FRIENDSHIP, PREFERENCE, UNRATED, Dataset, Item, Similarity, Tagging, Touched, User
from dualdiv.store import tables
from dualdiv.store.mutes import split_mutes

_USERS_PER_QUERY = 5000

_p, _f, _s = tables.preferences.c, tables.friends.c, tables.similarities.c
_STATE = select(tables.state)
_USERS = select(*(tables.users.c[field] for field in User._fields)).order_by(tables.users.c.key)
_ITEMS = select(*(tables.items.c[field] for field in Item._fields)).order_by(tables.items.c.key)
_PREFERENCES = select(
    _p.user_key, _p.item_key, _p.kind, _p.ignored, func.coalesce(_p.plays, 0), func.coalesce(_p.rating, UNRATED)
).order_by(_p.user_key, _p.item_key)
_FRIENDS = select(tables.friends).order_by(_f.user_key, _f.friend_key)
_SIMILARITIES = select(tables.similarities).order_by(_s.item_key, _s.other_key)


def read_state(connection: Connection) -> Any:
    return connection.execute(_STATE).one()


def load_dataset(connection: Connection, crowd: int = LEAST_CROWD) -> Dataset:
    state = read_state(connection)
    # In blocks, because psycopg holds a whole result in memory.
    starts = range(0, state.next_user_key + 1, _USERS_PER_QUERY)
    blocks = [_p.user_key.between(start, start + _USERS_PER_QUERY - 1) for start in starts]
    return Dataset(
        state.next_user_key,
        state.next_item_key,
        _with_mutes(_records(connection, _USERS, User)),
        _records(connection, _ITEMS, Item),
        np.concatenate([_array(connection, _PREFERENCES.where(block), PREFERENCE) for block in blocks]),
        _array(connection, _FRIENDS, FRIENDSHIP),
        _records(connection, select(tables.item_tags), Tagging),
        _records(connection, _SIMILARITIES, Similarity),
        state.domain or GENERAL,
        crowd,
    )


def load_touched(connection: Connection, state: Any, touched: Touched) -> Dataset:
    """What the database now holds for these keys."""
    is_sqlite = connection.dialect.name == "sqlite"

    def read(name: str, keys: NDArray[Any], reader: Any, shape: Any) -> Any:
        if not len(keys):
            return np.empty(0, shape) if reader is _array else []
        listed = orjson.dumps(keys.tolist()).decode() if is_sqlite else keys.tolist()
        return reader(connection, _by_keys(is_sqlite)[name], shape, {"keys": listed})

    preferences = read("pairs", touched.pairs, _array, PREFERENCE)
    if len(touched.profiles):
        others = preferences[~np.isin(preferences["user"], touched.profiles)]
        preferences = np.concatenate((others, read("profiles", touched.profiles, _array, PREFERENCE)))
        preferences = preferences[np.argsort(preferences["user"], stable=True)]
    return Dataset(
        state.next_user_key,
        state.next_item_key,
        _with_mutes(read("users", touched.users, _records, User)),
        read("items", touched.items, _records, Item),
        preferences,
        read("friends", touched.users, _array, FRIENDSHIP),
        read("tags", touched.items, _records, Tagging),
        read("similarities", touched.items, _records, Similarity),
        state.domain or GENERAL,
    )


@cache
def _by_keys(is_sqlite: bool) -> dict[str, Select[Any]]:
    """Queries for any number of keys, which come in one parameter so that each is compiled only once."""
    if is_sqlite:
        key = func.json_each(bindparam("keys")).table_valued("value").c.value
    else:
        key = func.unnest(bindparam("keys", type_=ARRAY(BigInteger))).table_valued("value").render_derived().c.value
    keys = select(key)
    pairs = select(key.op(">>")(literal_column("32")), key.op("&")(literal_column(str(2**32 - 1))))
    return {
        "users": _USERS.where(tables.users.c.key.in_(keys)),
        "friends": _FRIENDS.where(_f.user_key.in_(keys)),
        "profiles": _PREFERENCES.where(_p.user_key.in_(keys)),
        "pairs": _PREFERENCES.where(tuple_(_p.user_key, _p.item_key).in_(pairs)),
        "items": _ITEMS.where(tables.items.c.key.in_(keys)),
        "tags": select(tables.item_tags).where(tables.item_tags.c.item_key.in_(keys)),
        "similarities": _SIMILARITIES.where(or_(_s.item_key.in_(keys), _s.other_key.in_(keys))),
    }


def _with_mutes(users: list[Any]) -> list[User]:
    return [user._replace(muted=split_mutes(user.muted)) if user.muted else user for user in users]


def _records(connection: Connection, query: Select[Any], record: Any, parameters: Any = None) -> list[Any]:
    return list(map(record._make, connection.execute(query, parameters)))


def _array(connection: Connection, query: Select[Any], dtype: np.dtype[Any], parameters: Any = None) -> NDArray[Any]:
    # The driver's own tuples go straight into NumPy, three times as fast as SQLAlchemy's rows would.
    with connection.execute(query, parameters) as result:
        return np.fromiter(cast(Iterable[Any], result.cursor), dtype)
