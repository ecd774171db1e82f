"""The latest shown lists, unpacked into arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from dualdiv.core.config import Config
from dualdiv.impressions.list_ids import read_served, style_code
from dualdiv.impressions.trials import is_positive
from dualdiv.sparse.arrays import Keys, Scores

Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Sample:
    """Users are numbered from 0. Bit i of a mask is the style `style_sets[list_styles[list]][i]`."""

    # For each list.
    list_users: Integers
    scenarios: list[str]
    is_random: Flags
    list_styles: Integers
    style_sets: list[tuple[int, ...]]
    # For each impression, list by list and in order of position.
    lists: Integers
    users: Integers
    positions: Integers
    items: Keys
    shown: Integers
    offered: Integers
    responded: Flags

    def bit_of(self, style: str) -> Integers:
        """For each impression, the mask of that style alone, or 0 if its list's model had no such style."""
        code = style_code(style)
        bits = np.array([1 << codes.index(code) if code in codes else 0 for codes in self.style_sets], np.int64)
        return bits[self.list_styles[self.lists]]

    def list_responded(self) -> Flags:
        return np.bincount(self.lists[self.responded], minlength=len(self.list_users)) > 0


def sample_of(rows: Iterable[Sequence[Any]], config: Config) -> Sample:
    """From at least one row of `user_id`, `served` and `seen`."""
    numbers: dict[str, int] = {}
    style_sets: dict[tuple[int, ...], int] = {}
    indices: list[int] = []
    users, served, sizes, responded, counts = [], [], [], [], cache(lambda kind: is_positive(kind, config))
    for user_id, body, seen in rows:
        users.append(numbers.setdefault(user_id, len(numbers)))
        served.append(read_served(bytes(body)))
        kinds_by_index = orjson.loads(seen)
        sizes.append(len(kinds_by_index))
        indices += map(int, kinds_by_index)
        responded += [bool(kinds) and any(map(counts, kinds)) for kinds in kinds_by_index.values()]
    lists, list_users = np.repeat(np.arange(len(served)), sizes), np.array(users, np.int64)
    order = np.lexsort((np.array(indices), lists))
    places, lengths = np.array(indices, np.int64)[order], np.array([len(each.items) for each in served])
    taken = (lengths.cumsum() - lengths)[lists] + places
    list_styles = np.array([style_sets.setdefault(each.styles, len(style_sets)) for each in served])
    return Sample(
        list_users=list_users,
        scenarios=[each.scenario for each in served],
        is_random=np.array([each.is_random for each in served], np.bool_),
        list_styles=list_styles,
        style_sets=list(style_sets),
        lists=lists,
        users=list_users[lists],
        positions=np.array([each.offset for each in served])[lists] + places + 1,
        items=np.concatenate([each.items for each in served])[taken],
        shown=np.concatenate([each.shown for each in served])[taken],
        offered=np.concatenate([each.offered for each in served])[taken],
        responded=np.array(responded, np.bool_)[order],
    )


def count_people(users: Integers) -> int:
    return int(np.count_nonzero(np.bincount(users)))


def by_user(users: Integers, responded: Flags, weights: Scores | Flags) -> tuple[Scores, Scores]:
    """The weight that each user was shown, and how much of it got a response. A weight of 0 leaves a row out."""
    shown, successes = np.bincount(users, weights), np.bincount(users, weights * responded)
    return shown.astype(np.float64), successes.astype(np.float64)
