"""Seeded splits. Everything that is learned or counted comes from `train`, which has none of the hidden rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualdiv.core.errors import InvalidInputError
from dualdiv.facts.dataset import Dataset, rows_of
from dualdiv.facts.history import before
from dualdiv.facts.levels import LIKE
from dualdiv.sparse.arrays import Keys
from dualdiv.sparse.rows import Rows, spans_of


@dataclass(frozen=True)
class Split:
    """`relevant` holds each user's hidden likes, and `users` are those to measure, sorted."""

    train: Dataset
    relevant: Rows
    users: Keys

    @classmethod
    def of(cls, train: Dataset, hidden: NDArray[Any], users: Keys) -> Split:
        likes = hidden[hidden["kind"] == LIKE]
        spans = spans_of(np.bincount(likes["user"], minlength=train.user_count))
        return cls(train, Rows(spans, likes["item"].copy(), np.ones(len(likes), np.float32)), users)

    def hidden_likes(self, user: int) -> Keys:
        return self.relevant.keys[self.relevant.row(user)]


def hold_out(dataset: Dataset, share: float, seed: int, most_users: int, everyone: bool = False) -> Split:
    """Hide a random share of each user's preferences, but never their only one.

    The users to measure are a sample of those with a hidden like, or if `everyone`, with any hidden preference.
    """
    random = np.random.default_rng(seed)
    owners = dataset.preferences["user"]
    totals = np.bincount(owners)[owners]
    is_hidden = places(owners, random.random(len(owners))) < np.minimum(np.round(share * totals), totals - 1)
    hidden = dataset.preferences[is_hidden]
    if not (hidden["kind"] == LIKE).any():
        raise InvalidInputError(f"Too little data to evaluate: hiding {share:.0%} of each user's rows hides no like.")
    users = np.unique(hidden["user"][everyone | (hidden["kind"] == LIKE)])
    return Split.of(dataset.keeping(~is_hidden), hidden, np.sort(random.permutation(users)[:most_users]))


def has_times(dataset: Dataset) -> bool:
    """Whether most users have a time."""
    owners = dataset.preferences["user"]
    return 2 * len(np.unique(owners[dataset.preferences["moment"] > 0])) > len(np.unique(owners))


def time_of_split(dataset: Dataset, share: float) -> int:
    if not len(dataset.events):
        raise InvalidInputError("This data has no times to split by. Use --split random.")
    return int(np.quantile(dataset.events["time"], 1 - share, method="higher"))


def hold_out_by_time(dataset: Dataset, share: float, seed: int, most_users: int) -> Split:
    """Hide the latest share of all events, so that nothing is learned from anyone's future.

    The users to measure are a sample of those who had something before then, and found a new like after.
    """
    train = before(dataset, np.full(dataset.user_count, time_of_split(dataset, share)))
    hidden = dataset.preferences[rows_of(dataset.preferences, train.preferences) < 0]
    users = np.intersect1d(hidden["user"][hidden["kind"] == LIKE], train.preferences["user"])
    if not len(users):
        raise InvalidInputError(
            f"No one has both an earlier preference and a like in the latest {share:.0%} of events. Use --split random."
        )
    return Split.of(train, hidden, np.sort(np.random.default_rng(seed).permutation(users)[:most_users]))


def places(owners: Keys, order: NDArray[Any]) -> NDArray[np.int64]:
    """Each row's place, from 0, among its owner's rows when they are sorted by `order`. `owners` is sorted."""
    found = np.empty(len(owners), np.int64)
    found[np.lexsort((order, owners))] = np.arange(len(owners)) - np.searchsorted(owners, owners)
    return found
