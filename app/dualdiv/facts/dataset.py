"""Rows of the database, in memory: all of them for a build, or the few that changed since."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualdiv.vocabulary import Domain

# Unknown plays are 0 and an unknown rating is -1.
PREFERENCE = np.dtype(
    [("user", "i4"), ("item", "i4"), ("kind", "i1"), ("ignored", "?"), ("plays", "i8"), ("rating", "f4")]
)
FRIENDSHIP = np.dtype([("user", "i4"), ("friend", "i4")])
UNRATED = -1


class User(NamedTuple):
    key: int
    id: str
    name: str | None = None
    public: bool = True
    muted: int = 0


class Item(NamedTuple):
    key: int
    id: str
    name: str
    hidden: bool = False
    provider: str | None = None
    listeners: int | None = None
    plays: int | None = None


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
    """Every key is below its count. `preferences` and `friends` are sorted by their first two fields."""

    user_count: int
    item_count: int
    users: list[User]
    items: list[Item]
    preferences: NDArray[Any]
    friends: NDArray[Any] = field(default_factory=lambda: np.empty(0, FRIENDSHIP))
    tags: list[Tagging] = field(default_factory=list)
    similarities: list[Similarity] = field(default_factory=list)
    domain: Domain = "music"

    def keeping(self, preferences: NDArray[np.bool_]) -> "Dataset":
        """The same users and catalogue, with only these rows of `preferences`."""
        return replace(self, preferences=self.preferences[preferences])
