"""Rows of the database, in memory: all of them for a build, or the few that changed since."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dualdiv.core.attributes import Schema, Type
from dualdiv.core.config import NO_CONFIG, Config
from dualdiv.core.domains import GENERAL
from dualdiv.core.vocabulary import LEAST_CROWD

# Unknown plays are 0 and an unknown rating is -1. `moment` is that of the latest sign of interest (see `core.events`),
# and `days` counts those with plays. `weight` is the least that the row says for the item, and 0 if it says nothing.
PREFERENCE = np.dtype(
    [
        *[("user", "i4"), ("item", "i4"), ("kind", "i1"), ("ignored", "?"), ("plays", "i8"), ("rating", "f4")],
        *[("moment", "i8"), ("days", "i4"), ("weight", "f4")],
    ]
)
EVENT = np.dtype([("user", "i4"), ("item", "i4"), ("time", "i8"), ("kind", "i1"), ("count", "i4")])
FRIENDSHIP = np.dtype([("user", "i4"), ("friend", "i4")])
UNRATED = -1
# The weight of a row whose plays alone say how strong it is.
BY_PLAYS = 1e-6
# The kind of a row whose events do not take the item out of the user's lists.
BROWSED = 4


class User(NamedTuple):
    key: int
    id: str
    name: str | None = None
    public: bool = True
    muted: Sequence[str] = ()
    attributes: str | None = None


class Item(NamedTuple):
    key: int
    id: str
    name: str
    hidden: bool = False
    provider: str | None = None
    listeners: int | None = None
    plays: int | None = None
    attributes: str | None = None


class Tagging(NamedTuple):
    item: int
    tag: str
    weight: float


class Similarity(NamedTuple):
    item: int
    other: int
    provider: str
    score: float


@dataclass(frozen=True)
class Dataset:
    """Every key is below its count. `preferences` and `friends` are sorted by their first two fields.

    `crowd` is how many private people must share a like before anyone else's scores may rest on it.

    `events` has every timed sign of interest, sorted by user and time, and only a build reads it. `placeholder` is a
    time that most rows had, and that therefore counts as none. Users and items hold their `attributes` as JSON.
    """

    user_count: int
    item_count: int
    users: list[User]
    items: list[Item]
    preferences: NDArray[Any]
    friends: NDArray[Any] = field(default_factory=lambda: np.empty(0, FRIENDSHIP))
    tags: list[Tagging] = field(default_factory=list)
    similarities: list[Similarity] = field(default_factory=list)
    domain: str = GENERAL
    crowd: int = LEAST_CROWD
    events: NDArray[Any] = field(default_factory=lambda: np.empty(0, EVENT))
    placeholder: int = 0
    attribute_types: dict[str, Type] = field(default_factory=dict)
    config: Config = NO_CONFIG

    @property
    def schema(self) -> Schema:
        return self.config.schema_of(self.attribute_types)

    def keeping(self, preferences: NDArray[np.bool_]) -> Dataset:
        """The same users and catalogue, with only these rows of `preferences`."""
        kept = self.preferences[preferences]
        return replace(self, preferences=kept, events=self.events[rows_of(self.events, kept) >= 0])


class Touched(NamedTuple):
    """The sorted keys of rows that have changed.

    `users` stands for those users' own rows and the friends that they list, and `items` for those items' rows, tags and
    similarities. Preferences are named one by one in `pairs`, or all of a user's at once in `profiles`.
    """

    users: NDArray[np.int32] = np.empty(0, np.int32)
    items: NDArray[np.int32] = np.empty(0, np.int32)
    pairs: NDArray[np.int64] = np.empty(0, np.int64)
    profiles: NDArray[np.int32] = np.empty(0, np.int32)

    @property
    def is_empty(self) -> bool:
        return not (len(self.users) or len(self.items) or len(self.pairs) or len(self.profiles))

    @classmethod
    def union(cls, parts: Iterable[Touched]) -> Touched:
        fields = [[keys for keys in field if len(keys)] or field[:1] for field in zip(cls(), *parts, strict=True)]
        return cls._make(np.unique(np.concatenate(field)) if len(field) > 1 else field[0] for field in fields)


def pair_keys(users: ArrayLike, items: ArrayLike) -> NDArray[np.int64]:
    """One number for each (user, item), which sorts as the pair does."""
    return np.asarray(np.asarray(users, np.int64) << 32 | np.asarray(items, np.int64))


def rows_of(events: NDArray[Any], preferences: NDArray[Any]) -> NDArray[np.intp]:
    """The position of each event's preference, or -1."""
    if not len(events):
        return np.empty(0, np.intp)
    return positions_in(*(pair_keys(rows["user"], rows["item"]) for rows in (preferences, events)))


def positions_in(sorted_pairs: NDArray[np.int64], wanted: NDArray[np.int64]) -> NDArray[np.intp]:
    """-1 for a pair that is not there."""
    places = np.searchsorted(sorted_pairs, wanted)
    return np.where(np.append(sorted_pairs, -1)[places] == wanted, places, -1)


def owners_of(pairs: NDArray[np.int64]) -> NDArray[np.int32]:
    return (pairs >> 32).astype(np.int32)
