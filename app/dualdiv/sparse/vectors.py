"""Products of one sparse vector with sparse rows: all the arithmetic that grounding needs.

Each kernel takes the thread's `scratch` array and leaves it all zeros. `limit` cuts each row short, and
`binary` counts each of a row's entries as 1. No value is negative.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from dualdiv.sparse.arrays import NO_KEYS, Keys, Values
from dualdiv.sparse.compiling import helper, kernel, routine
from dualdiv.sparse.rows import Rows, bounds, fetch_ahead


class Sparse(NamedTuple):
    """A vector: distinct keys, each with a value."""

    keys: Keys
    values: Values

    @classmethod
    def ones(cls, keys: Keys) -> Sparse:
        return cls(keys, np.ones(len(keys), np.float32))


EMPTY = Sparse.ones(NO_KEYS)


def vectors_of(rows: Rows) -> Iterator[Sparse]:
    return (Sparse(rows.keys[at], rows.values[at]) for at in map(rows.row, range(len(rows.spans))))


@kernel
def push(sources: Sparse, rows: Rows, limit: int, binary: bool, scratch: Values) -> tuple[Keys, Values]:
    """Σ over sources of value × that source's row, as keys and totals."""
    reached = np.empty(min(fetch_ahead(rows, sources.keys, limit), len(scratch)) + 1, np.int32)
    count = 0
    for index, weight in enumerate(sources.values):
        start, end = bounds(rows, sources.keys[index], limit)
        row = Sparse(rows.keys[start:end], rows.values[start:end])
        count = accumulate(row, weight, binary, reached, count, scratch)
    return reached[:count], drained(reached[:count], scratch)


@helper
def accumulate(vector: Sparse, weight: Any, binary: bool, reached: Keys, count: int, scratch: Values) -> int:
    """Add to the totals in `scratch`. Keys that had none follow the first `count` of `reached`; returns their count."""
    # Each step waits for the last one's test of a total, which is quicker on its bits.
    bits = scratch.view(np.int32)
    for at in range(np.uint64(len(vector.keys))):
        key = np.uint32(vector.keys[at])
        amount = weight * (np.float32(vector.values[at] > 0) if binary else vector.values[at])
        # Whether a key is new cannot be predicted, so it is always stored and only sometimes kept.
        reached[np.uint32(count)] = key
        count += (bits[key] == 0) & (amount > 0)
        scratch[key] += amount
    return count


@routine
def drained(keys: Keys, scratch: Values) -> Values:
    """The totals at these keys, which are left at 0."""
    totals = np.empty(len(keys), np.float32)
    for index in range(len(keys)):
        key = np.uint32(keys[index])
        totals[index], scratch[key] = scratch[key], 0
    return totals


@kernel
def pull(targets: Keys, sources: Sparse, rows: Rows, limit: int, binary: bool, scratch: Values) -> Values:
    """Each target's row · sources."""
    fetch_ahead(rows, targets, limit)
    scatter(sources, scratch)
    totals = np.empty(len(targets), np.float32)
    for index, target in enumerate(targets):
        start, end = bounds(rows, target, limit)
        total = np.float32(0)
        for at in range(np.uint64(start), np.uint64(end)):
            value = np.float32(rows.values[at] > 0) if binary else rows.values[at]
            total += scratch[np.uint32(rows.keys[at])] * value
        totals[index] = total
    clear(sources.keys, scratch)
    return totals


@kernel
def values_at(targets: Keys, vector: Sparse, scratch: Values) -> Values:
    """The vector's value at each target, or 0."""
    scatter(vector, scratch)
    found = np.empty(len(targets), np.float32)
    for index, target in enumerate(targets):
        found[index] = scratch[target]
    clear(vector.keys, scratch)
    return found


@kernel
def pushed_parts(targets: Keys, sources: Sparse, rows: Rows, limit: int, binary: bool, scratch: Values) -> Values:
    """The terms of `push`, shaped (targets, sources)."""
    return _parts(sources.keys, targets, sources.values, True, rows, limit, binary, scratch)


@kernel
def pulled_parts(targets: Keys, sources: Sparse, rows: Rows, limit: int, binary: bool, scratch: Values) -> Values:
    """The terms of `pull`, shaped (targets, sources)."""
    return _parts(targets, sources.keys, sources.values, False, rows, limit, binary, scratch)


@routine
def _parts(
    owners: Keys, wanted: Keys, weights: Values, pushed: bool, rows: Rows, limit: int, binary: bool, scratch: Values
) -> Values:
    places = scratch.view(np.int32)
    for index, key in enumerate(wanted):
        places[key] = index + 1
    parts = np.zeros((len(wanted) if pushed else len(owners), len(weights)), np.float32)
    for index, owner in enumerate(owners):
        start, end = bounds(rows, owner, limit)
        for at in range(np.uint64(start), np.uint64(end)):
            place = places[np.uint32(rows.keys[at])]
            if place > 0 and rows.values[at] > 0:
                target, source = (place - 1, index) if pushed else (index, place - 1)
                parts[target, source] = weights[source] * (1 if binary else rows.values[at])
    clear(wanted, scratch)
    return parts


@helper
def scatter(vector: Sparse, scratch: Values) -> None:
    for index, key in enumerate(vector.keys):
        scratch[np.uint32(key)] = vector.values[index]


@helper
def clear(keys: Keys, scratch: Values) -> None:
    for key in keys:
        scratch[np.uint32(key)] = 0
