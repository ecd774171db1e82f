"""Arrays that one writer revises while requests go on reading earlier versions of them.

A revision costs about as much as it changes. It never writes to memory that a version in use can see, and it takes back
the memory of versions that no one holds any more.
"""

from collections import defaultdict, deque
from typing import Any, ClassVar
from weakref import WeakSet

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dualdiv.sparse.arrays import NO_KEYS, Arrays, Keys
from dualdiv.sparse.rows import entries_of, spans_of, starts_and_lengths

_LONG_ROW = 4096


class Version:
    """The arrays of this version stay as they are for as long as someone holds this object."""

    held: ClassVar[WeakSet[Version]] = WeakSet()

    def __init__(self, number: int) -> None:
        self.number = number
        self.held.add(self)


class Ledger:
    """`arrays` holds the newest version's.

    A column has one value for each key. A table has a column `TABLE.spans` that says where each row lies in the table's
    other arrays.
    """

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = dict(arrays)
        self.version = Version(0)
        self._in_use = WeakSet([self.version])
        self._oldest = 0
        self._spares: dict[str, _Spare] = {}
        self._spaces: dict[str, _Space] = {}

    def begin(self) -> None:
        """Start the next version."""
        self._oldest = min(version.number for version in self._in_use)
        self.version = Version(self.version.number + 1)
        self._in_use.add(self.version)

    def put(self, column: str, keys: Keys, values: ArrayLike) -> None:
        if len(keys):
            self._writable(column, len(self.arrays[column]), keys)[keys] = values

    def add(self, column: str, keys: Keys, amounts: NDArray[Any]) -> None:
        """`keys` are distinct."""
        self.put(column, keys, self.arrays[column][keys] + amounts)

    def extend(self, column: str, count: int) -> None:
        """Make room for the keys below `count`. New ones hold 0."""
        if count > len(self.arrays[column]):
            self._writable(column, count + count // 4 if len(self.arrays[column]) else count, NO_KEYS)

    def replace(self, table: str, rows: Keys, lengths: NDArray[Any], **entries: NDArray[Any]) -> None:
        """Give each of `rows` the next `lengths` of the entries. An empty table keeps these very arrays."""
        if not len(rows):
            return
        old, room = self.arrays[f"{table}.spans"], len(self.arrays[f"{table}.{next(iter(entries))}"])
        if room == 0:
            spans = spans_of(lengths)
            for name, values in entries.items():
                self.arrays[f"{table}.{name}"] = np.ascontiguousarray(values, self.arrays[f"{table}.{name}"].dtype)
        else:
            if table not in self._spaces:
                self._spaces[table] = _Space(old)
            space = self._spaces[table]
            spans = space.exchange(old[rows], lengths, self.version.number, self._oldest)
            at = entries_of(spans)
            for name, values in entries.items():
                if space.end > room:
                    self.arrays[f"{table}.{name}"] = _enlarged(self.arrays[f"{table}.{name}"], 2 * space.end)
                self.arrays[f"{table}.{name}"][at] = values
        self.put(f"{table}.spans", rows, spans)

    def _writable(self, column: str, size: int, keys: Keys) -> NDArray[Any]:
        """Each column alternates between two arrays. The idle one catches up on the keys that it missed."""
        newest, spare = self.arrays[column], self._spares.get(column)
        if spare is None or spare.idle_from < self.version.number:
            if spare and spare.idle_from <= self._oldest and len(spare.array) >= size:
                missed = np.concatenate(spare.missed)
                spare.array[missed] = newest[missed]
                self.arrays[column] = spare.array
            else:
                self.arrays[column] = _enlarged(newest, size)
            spare = self._spares[column] = _Spare(newest, self.version.number)
        elif len(newest) < size:
            self.arrays[column] = _enlarged(newest, size)
        spare.missed.append(keys)
        return self.arrays[column]


class _Spare:
    def __init__(self, array: NDArray[Any], idle_from: int) -> None:
        self.array, self.idle_from = array, idle_from
        self.missed: list[Keys] = []


class _Space:
    """Finds places for a table's new rows. Those of its first rows are not used again, since processes share them."""

    def __init__(self, spans: NDArray[np.int64]) -> None:
        self._shared = self.end = int(np.add(*starts_and_lengths(spans)).max(initial=0))
        self._vacated: defaultdict[int, deque[tuple[int, int]]] = defaultdict(deque)

    def exchange(self, old: NDArray[np.int64], lengths: NDArray[Any], version: int, oldest: int) -> NDArray[np.int64]:
        starts = np.zeros(len(lengths), np.int64)
        for index, size in enumerate(map(_rounded_up, lengths.tolist())):
            vacated = self._vacated[size]
            if vacated and vacated[0][0] <= oldest:
                starts[index] = vacated.popleft()[1]
            elif size:
                starts[index], self.end = self.end, self.end + size
        for start, length in zip(*(part.tolist() for part in starts_and_lengths(old)), strict=True):
            if length and start >= self._shared:
                self._vacated[_rounded_up(length)].append((version, start))
        return spans_of(lengths, starts)


def _rounded_up(length: int) -> int:
    """So that a row which has grown a little fits the place that it once had.

    That is by an eighth at most. A long row doubles, or one that came in parts would leave a place of every size.
    """
    step = 1 << max(0, length.bit_length() - (1 if length > _LONG_ROW else 4))
    return -(-length // step) * step


def _enlarged(array: NDArray[Any], size: int) -> NDArray[Any]:
    larger = np.zeros(size, array.dtype)
    larger[: len(array)] = array
    return larger
