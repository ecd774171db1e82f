"""Evidence that runs through something shared, such as an author: from a like, to that value, to the item."""

from typing import NamedTuple

import numpy as np

from dualdiv.predicates.style import COUNT, DETAIL, name_source, next_source
from dualdiv.sparse.arrays import NO_LIMIT, Keys, Values
from dualdiv.sparse.compiling import helper, kernel
from dualdiv.sparse.rows import Rows, bounds
from dualdiv.sparse.vectors import Sparse, clear, scatter


class Trails(NamedTuple):
    """`reached` has a row for each source, and `ends` one for each item. They meet at the keys of `worth`."""

    sources: Sparse
    reached: Rows
    ends: Rows
    worth: Sparse


@kernel
def meetings(trails: Trails, scratch: Values) -> Values:
    """Each source's weight, times the worth of all that it shares with each item. Shaped (items, sources)."""
    reached, ends = trails.reached, trails.ends
    parts = np.zeros((len(ends.spans), len(reached.spans)), np.float32)
    scatter(trails.worth, scratch)
    for index in range(len(parts)):
        _negate(ends, index, scratch)
        for place, weight in enumerate(trails.sources.values):
            start, end = bounds(reached, place, NO_LIMIT)
            for at in range(start, end):
                parts[index, place] += weight * max(0, -scratch[reached.keys[at]]) * (reached.values[at] > 0)
        _negate(ends, index, scratch)
    clear(trails.worth.keys, scratch)
    return parts


@helper
def _negate(rows: Rows, row: int, scratch: Values) -> None:
    start, end = bounds(rows, row, NO_LIMIT)
    for at in range(start, end):
        scratch[rows.keys[at]] = -scratch[rows.keys[at]]


@helper
def _reaches(reached: Rows, place: int, key: int) -> bool:
    start, end = bounds(reached, place, NO_LIMIT)
    for at in range(start, end):  # noqa: SIM110 (numba has no `any`)
        if reached.keys[at] == key and reached.values[at] > 0:
            return True
    return False


@kernel
def name_by_value(trails: Trails, parts: Values, named: Keys, scratch: Values) -> None:
    """Name sources that all share one value with the item. The detail is its place in the item's row, from 1."""
    scatter(trails.worth, scratch)
    for index in range(len(named)):
        start, end = bounds(trails.ends, index, NO_LIMIT)
        value, most = -1, np.float32(0)
        while True:
            place = next_source(parts[index])
            if place < 0:
                break
            for at in range(start, start if named[index, COUNT] else end):
                key = trails.ends.keys[at]
                if scratch[key] > most and _reaches(trails.reached, place, key):
                    value, most, named[index, DETAIL] = key, scratch[key], at - start + 1
            if _reaches(trails.reached, place, value):
                name_source(named[index], trails.sources.keys, parts[index], place)
    clear(trails.worth.keys, scratch)
