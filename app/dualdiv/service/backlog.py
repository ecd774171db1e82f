"""The part of a large write that a worker has heard of but not yet read, and what a request must read first."""

from copy import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dualdiv.facts.dataset import Touched, owners_of
from dualdiv.facts.facts import Facts
from dualdiv.facts.labels import Labels
from dualdiv.sparse.arrays import NO_KEYS, Keys, distinct

# More changes than this to one profile are read in parts of this size.
PART = 2000

_UNREAD = np.iinfo(np.int64).max


class Backlog:
    """For each user and item, the number of the first version of the facts in which it is current.

    One thread changes it, while requests that hold any version may ask what is `stale` there.
    """

    def __init__(self) -> None:
        self._users, self._items = np.zeros((2, 0), np.int64)
        self._is_whole = np.zeros(0, np.bool_)
        self._pairs: list[NDArray[np.int64]] = []
        self._parts: dict[int, list[NDArray[np.int64]]] = {}

    def add(self, touched: Touched, user_count: int, item_count: int) -> None:
        self._users, self._is_whole = _padded(self._users, user_count), _padded(self._is_whole, user_count)
        self._items = _padded(self._items, item_count)
        for users in (touched.users, touched.profiles, owners_of(touched.pairs)):
            self._users[users] = _UNREAD
        self._is_whole[touched.profiles] = True
        self._items[touched.items] = _UNREAD
        owners, starts, counts = np.unique(owners_of(touched.pairs), return_index=True, return_counts=True)
        for owner, start, count in zip(
            *(each[counts > PART].tolist() for each in (owners, starts, counts)), strict=True
        ):
            self._add_parts(owner, touched.pairs[start : start + count])
        if len(few := touched.pairs[np.repeat(counts <= PART, counts)]):
            self._pairs.append(few)

    def whole_profiles(self) -> Keys:
        return np.flatnonzero(self._is_whole).astype(np.int32)

    def spell_out(self, user: int, pairs: NDArray[np.int64]) -> None:
        """These pairs stand for the user's whole profile, if that is still to be read."""
        if self._is_whole[user]:
            self._is_whole[user] = False
            self._add_parts(user, pairs)

    def stale(self, version: int, users: ArrayLike, items: ArrayLike, read: Touched) -> Touched:
        """Those that a request has had `read` are new enough for it, even if they have changed again since."""
        users, items = _later(self._users, version, users), _later(self._items, version, items)
        return Touched(np.setdiff1d(users, read.users), np.setdiff1d(items, read.items))

    def take(self, version: int, wanted: Touched, more: int) -> Touched:
        """All that is unread of the wanted users and items, and about `more` other keys, to be read into `version`."""
        users, items = _later(self._users, version, wanted.users), _later(self._items, version, wanted.items)
        pairs = [Touched().pairs, *(part for user in users.tolist() for part in self._parts.pop(user, ()))]
        begun = NO_KEYS
        if more:
            items = distinct(items, _unread(self._items)[:more])
            first = self._first_users(more - len(items))
            if len(begun := first[np.isin(first, list(self._parts))][:1]):
                pairs.append(self._next_part(begun.item()))
            users = distinct(users, first[~np.isin(first, list(self._parts))])
        profiles = users[self._is_whole[users]]
        self._users[users], self._is_whole[users], self._items[items] = version, False, version
        for chunk in self._pairs:
            starts, ends = _ranges(chunk, users)
            pairs += [chunk[start:end] for start, end in zip(starts[ends > starts], ends[ends > starts], strict=True)]
        return Touched(distinct(users, begun), items, np.unique(np.concatenate(pairs)), profiles)

    def is_empty(self) -> bool:
        return _UNREAD not in self._users and _UNREAD not in self._items

    def _add_parts(self, user: int, pairs: NDArray[np.int64]) -> None:
        self._parts.setdefault(user, []).extend(np.array_split(pairs, len(pairs) // PART + 1))

    def _next_part(self, user: int) -> NDArray[np.int64]:
        part = self._parts[user].pop()
        if not self._parts[user]:
            del self._parts[user]
        return part

    def _first_users(self, budget: int) -> Keys:
        """A changed preference costs about a tenth of what a user does, and a whole profile five times as much."""
        users = _unread(self._users)[: max(0, budget)]
        costs = 1 + 5.0 * self._is_whole[users]
        for chunk in self._pairs:
            costs -= 0.1 * np.subtract(*_ranges(chunk, users))
        return users.compress(costs.cumsum() - costs < budget)


class Watch:
    """`facts` are the same facts, but note each user and item that a reply is about to name."""

    def __init__(self, facts: Facts) -> None:
        self.facts = copy(facts)
        self.users = self.facts.user_labels = _NotedLabels(facts.user_labels, ("", None, None))
        self.items = self.facts.item_labels = _NotedLabels(facts.item_labels, ("", "", None))


class _NotedLabels(Labels):
    is_watched = True

    def __init__(self, labels: Labels, unread: tuple[Any, ...]) -> None:
        self._labels, self._unread = labels, unread

    def __missing__(self, key: int) -> Any:
        return self.setdefault(key, self._labels[key] or self._unread)


def _later(versions: NDArray[np.int64], version: int, keys: ArrayLike) -> Keys:
    known = np.asarray(keys, np.int32)
    known = known[known < len(versions)]
    return np.unique(known[versions[known] > version]) if len(known) else NO_KEYS


def _unread(versions: NDArray[np.int64]) -> Keys:
    return np.flatnonzero(versions == _UNREAD).astype(np.int32)


def _ranges(pairs: NDArray[np.int64], users: Keys) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    first = users.astype(np.int64) << 32
    return np.searchsorted(pairs, first), np.searchsorted(pairs, first + 2**32)


def _padded(array: NDArray[Any], size: int) -> NDArray[Any]:
    return array if len(array) >= size else np.pad(array, (0, size - len(array)))
