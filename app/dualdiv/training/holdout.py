"""The likes that a build hides from itself, to learn from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dualdiv.facts.dataset import Dataset
from dualdiv.facts.levels import LIKE
from dualdiv.predicates.preferences import NEWCOMER_LIKES
from dualdiv.sparse.arrays import Keys

_HIDDEN_SHARE = 0.12
_MAX_REGULARS = 3000
# Some users keep only a few likes, so that the weights also suit people who have just arrived.
_NEWCOMER_SHARE = 0.15
_MAX_NEWCOMERS = 600
_NEWCOMER_SIZES = (0, 0, 1, 1, 2, 3, 5, NEWCOMER_LIKES)
_LEAST_USERS = 50


@dataclass(frozen=True)
class Holdout:
    """`visible` is a mask over the data set's preferences. The dictionaries give each chosen user's hidden likes."""

    visible: NDArray[np.bool_]
    regulars: dict[int, Keys]
    newcomers: dict[int, Keys]


def is_enough_to_learn_from(dataset: Dataset) -> bool:
    return len(_eligible(dataset)[1]) >= _LEAST_USERS


def _eligible(dataset: Dataset) -> tuple[NDArray[np.bool_], NDArray[np.intp]]:
    """Which rows are likes, and which users have one to hide and one to keep."""
    is_like = (dataset.preferences["kind"] == LIKE) & ~dataset.preferences["ignored"]
    return is_like, np.flatnonzero(np.bincount(dataset.preferences["user"][is_like]) >= 2)


def hold_out(dataset: Dataset) -> Holdout | None:
    """None if there is too little to learn from. The same rows, in the same order, always give the same split."""
    rows, random = dataset.preferences, np.random.default_rng(0)
    is_like, users = _eligible(dataset)
    users = random.permutation(users)
    if len(users) < _LEAST_USERS:
        return None
    newcomer_count = min(_MAX_NEWCOMERS, int(_NEWCOMER_SHARE * len(users)))
    users = users[: newcomer_count + _MAX_REGULARS].astype(np.int32)
    holdout = Holdout(np.ones(len(rows), np.bool_), {}, {})
    owners = np.ascontiguousarray(rows["user"])
    starts, ends = np.searchsorted(owners, users), np.searchsorted(owners, users, "right")
    for index, (user, start, end) in enumerate(zip(users.tolist(), starts, ends, strict=True)):
        likes = random.permutation(start + np.flatnonzero(is_like[start:end]))
        if index < newcomer_count:
            kept = min(len(likes) - 1, _NEWCOMER_SIZES[index % len(_NEWCOMER_SIZES)])
            holdout.visible[start:end] = False
            holdout.visible[likes[:kept]] = True
            holdout.newcomers[user] = rows["item"][likes[kept:]]
        else:
            # Other kinds are hidden as often as likes are, since the future holds those too.
            holdout.visible[start:end] = is_like[start:end] | (random.random(end - start) >= _HIDDEN_SHARE)
            hidden = likes[: max(1, round(_HIDDEN_SHARE * len(likes)))]
            holdout.visible[hidden] = False
            holdout.regulars[user] = rows["item"][hidden]
    return holdout
