"""Read the database into a `Dataset`: all of it, or the rows that changed."""

from collections.abc import Iterable, Iterator
from functools import cache
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
import orjson
from numpy.typing import NDArray
from sqlalchemy import ARRAY, BigInteger, Connection, Select, bindparam, func, literal_column, or_, select, tuple_

from dualdiv.core.config import NO_CONFIG, Config
from dualdiv.core.domains import GENERAL
from dualdiv.core.events import COUNTED, KIND_BITS, KINDS, MEANINGS, SKIP
from dualdiv.core.vocabulary import LEAST_CROWD, Kind
from dualdiv.facts.dataset import (
    BROWSED,
    BY_PLAYS,
    EVENT,
    FRIENDSHIP,
    PREFERENCE,
    UNRATED,
    Dataset,
    Item,
    Similarity,
    Tagging,
    Touched,
    User,
    pair_keys,
)
from dualdiv.facts.history import with_events
from dualdiv.sparse.arrays import Keys, extend
from dualdiv.store import tables
from dualdiv.store.attributes import read_types
from dualdiv.store.kinds import meanings_by_key
from dualdiv.store.mutes import split_mutes
from dualdiv.store.statements import Prepared

_USERS_PER_QUERY = 5000
_OPINIONS = 1 + len(Kind)

_p, _e, _f, _s = tables.preferences.c, tables.events.c, tables.friends.c, tables.similarities.c
_STATE = Prepared(select(tables.state))
_USERS = select(*(tables.users.c[field] for field in User._fields)).order_by(tables.users.c.key)
_ITEMS = select(*(tables.items.c[field] for field in Item._fields)).order_by(tables.items.c.key)
_PREFERENCES = select(
    *_p["user_key", "item_key", "kind", "ignored"],
    func.coalesce(_p.plays, 0),
    func.coalesce(_p.rating, UNRATED),
    func.coalesce(_p.time * 2**KIND_BITS + _p.last_kind, 0),
    _p.days,
    # Two columns in one, since a build reads every row and each column adds to that.
    _p.kinds * _OPINIONS + func.coalesce(_p.opinion, 0),
).order_by(_p.user_key, _p.item_key)
_STORED = np.dtype([*(field for field in PREFERENCE.descr if field[0] != "weight"), ("signs", "i8")])
_EVENTS = select(*_e["user_key", "item_key", "time", "kind", "count"]).where(_e.time > 0, _e.kind != SKIP)
_FRIENDS = select(tables.friends).order_by(_f.user_key, _f.friend_key)
_SIMILARITIES = select(tables.similarities).order_by(_s.item_key, _s.other_key)


def read_state(connection: Connection) -> Any:
    return SimpleNamespace(**dict(zip(tables.state.c.keys(), _STATE.run(connection)[0], strict=True)))


def load_dataset(connection: Connection, crowd: int = LEAST_CROWD, config: Config = NO_CONFIG) -> Dataset:
    state = read_state(connection)
    # In blocks, because psycopg holds a whole result in memory.
    starts = range(0, state.next_user_key + 1, _USERS_PER_QUERY)
    blocks = [(start, start + _USERS_PER_QUERY - 1) for start in starts]
    preferences = np.empty(0, PREFERENCE)
    for block in blocks:
        stored = _array(connection, _PREFERENCES.where(_p.user_key.between(*block)), _STORED)
        extend(preferences, _weighed(connection, stored))
    events = [_array(connection, _EVENTS.where(_e.user_key.between(*block)), EVENT) for block in blocks]
    dataset = Dataset(
        state.next_user_key,
        state.next_item_key,
        _with_mutes(_records(connection, _USERS, User)),
        _records(connection, _ITEMS, Item),
        preferences,
        _array(connection, _FRIENDS, FRIENDSHIP),
        _records(connection, select(tables.item_tags), Tagging),
        _records(connection, _SIMILARITIES, Similarity),
        state.domain or GENERAL,
        crowd,
        attribute_types=read_types(connection),
        config=config,
    )
    return with_events(dataset, np.concatenate(events))


def load_touched(connection: Connection, state: Any, touched: Touched) -> Dataset:
    """What the database now holds for these keys."""
    is_sqlite = connection.dialect.name == "sqlite"

    def read(name: str, keys: NDArray[Any], reader: Any, shape: Any) -> Any:
        if not len(keys):
            return np.empty(0, shape) if reader is _array else []
        listed = orjson.dumps(keys.tolist()).decode() if is_sqlite else keys.tolist()
        return reader(connection, _by_keys(is_sqlite)[name], shape, {"keys": listed})

    preferences = read("pairs", touched.pairs, _array, _STORED)
    if len(touched.profiles):
        others = preferences[~np.isin(preferences["user"], touched.profiles)]
        preferences = np.concatenate((others, read("profiles", touched.profiles, _array, _STORED)))
        preferences = preferences[np.argsort(preferences["user"], stable=True)]
    users, items = read("users", touched.users, _records, User), read("items", touched.items, _records, Item)
    return Dataset(
        state.next_user_key,
        state.next_item_key,
        _with_mutes(users),
        items,
        _weighed(connection, preferences),
        read("friends", touched.users, _array, FRIENDSHIP),
        read("tags", touched.items, _records, Tagging),
        read("similarities", touched.items, _records, Similarity),
        state.domain or GENERAL,
        attribute_types=read_types(connection) if any(each.attributes for each in (*users, *items)) else {},
    )


def long_profiles(connection: Connection, users: Keys, least: int) -> Iterator[tuple[int, NDArray[np.int64]]]:
    """Each of these users who has more than `least` preferences, with the sorted `pair_keys` of those."""
    counts = tables.preference_counts.c
    if len(users):
        long = connection.scalars(select(counts.user_key).where(counts.total > least, counts.user_key >= int(users[0])))
        for user in np.intersect1d(users, np.fromiter(long, np.int32)).tolist():
            query = select(_p.item_key).where(_p.user_key == user).order_by(_p.item_key)
            yield user, pair_keys(user, _array(connection, query, np.dtype([("item", "i4")]))["item"])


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


def _weighed(connection: Connection, stored: NDArray[Any]) -> NDArray[Any]:
    """Work out what each pair's opinion and kinds of event say, once for each combination of them."""
    rows = np.empty(len(stored), PREFERENCE)
    for name in stored.dtype.names[:-1]:  # type: ignore[index]
        rows[name] = stored[name]
    signs, places = np.unique(stored["signs"] * 2 + (stored["plays"] > 0), return_inverse=True)
    needs_meanings = (signs // 2 // _OPINIONS >> len(COUNTED)).any()
    meanings = (
        meanings_by_key(connection) if needs_meanings else {KINDS.index(name): MEANINGS[name] for name in COUNTED}
    )
    weights, is_open = np.zeros(len(signs), np.float32), np.zeros(len(signs), np.bool_)
    for place, sign in enumerate(signs.tolist()):
        (kinds, opinion), is_played = divmod(sign // 2, _OPINIONS), sign % 2
        happened = [meaning for key, meaning in meanings.items() if kinds >> key & 1]
        weight = max([BY_PLAYS * is_played, *(meaning.weight for meaning in happened)])
        weights[place] = opinion == Kind.LIKE if opinion else weight
        is_open[place] = not (opinion or is_played or any(meaning.consumes for meaning in happened))
    rows["weight"], rows["kind"][is_open[places]] = weights[places], BROWSED
    return rows


def _with_mutes(users: list[Any]) -> list[User]:
    return [user._replace(muted=split_mutes(user.muted)) if user.muted else user for user in users]


def _records(connection: Connection, query: Select[Any], record: Any, parameters: Any = None) -> list[Any]:
    return list(map(record._make, connection.execute(query, parameters)))


def _array(connection: Connection, query: Select[Any], dtype: np.dtype[Any], parameters: Any = None) -> NDArray[Any]:
    # The driver's own tuples go straight into NumPy, three times as fast as SQLAlchemy's rows would.
    with connection.execute(query, parameters) as result:
        return np.fromiter(cast(Iterable[Any], result.cursor), dtype)
