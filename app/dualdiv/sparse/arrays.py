"""Array types, and each thread's work array."""

import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualdiv.sparse.compiling import helper

Keys = NDArray[np.int32]
Values = NDArray[np.float32]
Scores = NDArray[np.float64]
Arrays = dict[str, NDArray[Any]]

NO_KEYS: Keys = np.empty(0, np.int32)
NO_LIMIT = 2**31 - 1


class _Scratch(threading.local):
    zeros: Values = np.zeros(0, np.float32)


_scratch = _Scratch()


def scratch(size: int) -> Values:
    """This thread's dense work array. It is all zeros between kernels: each clears only what it wrote."""
    if len(_scratch.zeros) < size:
        # With room to spare, since every new user or item raises the size by one.
        _scratch.zeros = np.zeros(size + size // 4, np.float32)
    return _scratch.zeros


def distinct(*groups: Keys) -> Keys:
    """Sorted. `np.unique` hashes, which for keys is ten times as slow."""
    keys = np.concatenate(groups, dtype=np.int32)
    keys.sort()
    is_first = np.ones(len(keys), np.bool_)
    is_first[1:] = keys[1:] != keys[:-1]
    return keys[is_first]


def extend(array: NDArray[Any], more: NDArray[Any]) -> None:
    """In place, where joining blocks at the end would take twice the memory. No one else may hold a view of it."""
    array.resize(len(array) + len(more), refcheck=False)
    array[len(array) - len(more) :] = more


@helper
def count_bits(mask: int) -> int:
    """Of a 64-bit word. The compiler makes one instruction of this."""
    word = np.uint64(mask)
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56))  # type: ignore[return-value]


@helper
def first_at_least(keys: Keys, low: int, high: int, key: int) -> int:
    """Binary search, between those places."""
    while low < high:
        middle = (low + high) >> 1
        is_below = keys[np.uint64(middle)] < key
        low, high = middle + 1 if is_below else low, high if is_below else middle
    return low


@helper
def next_largest(values: Values, after: int) -> int:
    """The place of the positive value that follows the one at `after`, or the first if that is -1; or else -1.

    The order is largest first, and ties by place. Positive floats sort as their bits do, so this needs no branch.
    """
    bits, top = values.view(np.int32), np.int64(NO_LIMIT)
    ceiling = np.int64(bits[after]) << 32 | (NO_LIMIT - after) if after >= 0 else 2**63 - 1
    for place in range(len(bits)):
        entry = np.int64(bits[place]) << 32 | (NO_LIMIT - place)
        top = max(top, entry * (entry < ceiling))
    return NO_LIMIT - (top & NO_LIMIT) if top > NO_LIMIT else -1  # type: ignore[return-value]


@helper
def dot(left: Values, right: Values) -> float:
    """numba's own needs SciPy's BLAS, which is slow to import and to call for vectors this short."""
    total = np.float32(0)
    for index in range(len(left)):
        total += left[index] * right[index]
    return total  # type: ignore[return-value]


@helper
def add_scaled(total: Values, weight: Any, vector: Values) -> None:
    for index in range(len(total)):
        total[index] += np.float32(weight) * vector[index]
