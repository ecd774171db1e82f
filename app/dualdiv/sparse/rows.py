"""Sparse rows, each of which can lie anywhere in its arrays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse import csr_matrix

from dualdiv.sparse.arrays import NO_KEYS, NO_LIMIT, Arrays, Keys, Values, first_at_least
from dualdiv.sparse.compiling import helper, kernel
from dualdiv.sparse.memory import FLOATS_PER_LINE, prefetch

_LENGTH_BITS = 28
_LENGTH_MASK = (1 << _LENGTH_BITS) - 1
_FETCHED = 4 * FLOATS_PER_LINE


class Rows(NamedTuple):
    """Like CSR, but a row's start and length share one integer, so that moving the row is a single store.

    An entry whose value is 0 counts as absent, which lets several columns of values share their keys.
    """

    spans: NDArray[np.int64]
    keys: Keys
    values: Values

    def row(self, row: int, limit: int = NO_LIMIT) -> slice:
        """Where the row lies in `keys` and `values`."""
        packed = self.spans.item(row) if 0 <= row < len(self.spans) else 0
        start = packed >> _LENGTH_BITS
        return slice(start, start + min(packed & _LENGTH_MASK, limit))

    def lengths(self) -> NDArray[np.int64]:
        return self.spans & _LENGTH_MASK

    def entries(self, rows: Keys) -> NDArray[np.int64]:
        """The positions of all the entries of these rows, row after row."""
        return entries_of(self.spans[rows])

    def transposed(self, rows: Keys) -> Rows:
        """For each key, those of `rows` that hold it, in the order given."""
        at = self.entries(rows)
        order = grouped(self.keys[at])
        owners = np.repeat(rows, self.lengths()[rows])
        return Rows(spans_of(np.bincount(self.keys[at])), owners[order], self.values[at[order]])

    def picked(self, rows: Keys, limit: int = NO_LIMIT) -> Rows:
        """These rows, each cut at `limit`, numbered from 0."""
        return Rows(_picked(self, rows, limit), self.keys, self.values)

    def placed(self, places: Keys, count: int) -> Rows:
        """As `count` rows, with each of these at its place."""
        spans = np.zeros(count, np.int64)
        spans[places] = self.spans
        return self._replace(spans=spans)

    def listed(self, rows: Keys) -> tuple[NDArray[np.int64], Keys]:
        """The key of each entry of these rows, and the position among them of its row."""
        lengths, keys, _ = _packed(self, rows)
        return np.arange(len(rows)).repeat(lengths), keys

    def to_csr(self, shape: tuple[int, int]) -> Any:
        lengths, keys, values = _packed(self, np.arange(shape[0], dtype=np.int32))
        return csr_matrix((values, keys, np.cumulative_sum(lengths, include_initial=True)), shape)

    @classmethod
    def from_csr(cls, matrix: Any) -> Rows:
        keys, values = matrix.indices.astype(np.int32, copy=False), matrix.data.astype(np.float32, copy=False)
        return cls(spans_of(np.diff(matrix.indptr)), keys, values)

    def to_arrays(self, name: str) -> Arrays:
        return {f"{name}.{field}": array for field, array in self._asdict().items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str, column: str = "values") -> Rows:
        return cls(arrays[f"{name}.spans"], arrays[f"{name}.keys"], arrays[f"{name}.{column}"])


NO_ROWS = Rows(np.zeros(0, np.int64), NO_KEYS, np.zeros(0, np.float32))


def spans_of(lengths: NDArray[Any], starts: NDArray[np.int64] | None = None) -> NDArray[np.int64]:
    """Spans for rows of these lengths. Without `starts`, they lie end to end."""
    lengths = lengths.astype(np.int64, copy=False)
    return np.asarray((lengths.cumsum() - lengths if starts is None else starts) << _LENGTH_BITS | lengths)


def row_sums(values: NDArray[Any], lengths: NDArray[Any]) -> Values:
    """Of rows that lie end to end."""
    sums, ends = np.zeros(len(lengths), np.float32), lengths.cumsum()
    sums[lengths > 0] = np.add.reduceat(values[: lengths.sum()], (ends - lengths)[lengths > 0], dtype=np.float32)
    return sums


def grouped(keys: Keys) -> NDArray[np.int64]:
    """A stable argsort. Sorting each key with its position is several times as fast as NumPy's own."""
    order = keys.astype(np.int64)
    order <<= 32
    order |= np.arange(len(keys), dtype=np.uint32)
    order.sort()
    order &= 2**32 - 1
    return order


def starts_and_lengths(spans: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    return spans >> _LENGTH_BITS, spans & _LENGTH_MASK


def entries_of(spans: NDArray[np.int64]) -> NDArray[np.int64]:
    starts, lengths = starts_and_lengths(spans)
    return np.asarray(np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum()))


@helper
def span(start: int, length: int) -> int:
    return start << _LENGTH_BITS | length


@helper
def bounds(rows: Rows, row: int, limit: int) -> tuple[int, int]:
    """`Rows.row` for kernels. A row that was added after these rows were made is empty."""
    return bounds_of(rows.spans, row, limit)


@helper
def bounds_of(spans: NDArray[np.int64], row: int, limit: int) -> tuple[int, int]:
    packed = spans[row] if 0 <= row < len(spans) else 0
    start = packed >> _LENGTH_BITS
    return start, start + min(packed & _LENGTH_MASK, limit)


@helper
def fetch_ahead(rows: Rows, chosen: Keys, limit: int) -> int:
    """Ask memory for all these rows at once, where a loop over them would wait for each. Counts their entries."""
    count = 0
    for row in chosen:
        start, end = bounds(rows, row, limit)
        count += end - start
        for at in range(start, start + _FETCHED, FLOATS_PER_LINE):
            prefetch(rows.keys, min(at, end))
            prefetch(rows.values, min(at, end))
    return count


@kernel
def _picked(rows: Rows, chosen: Keys, limit: int) -> NDArray[np.int64]:
    spans = np.empty(len(chosen), np.int64)
    for index, row in enumerate(chosen):
        start, end = bounds(rows, row, limit)
        spans[index] = span(start, end - start)
    return spans


@kernel
def _packed(rows: Rows, chosen: Keys) -> tuple[NDArray[np.int64], Keys, Values]:
    """How many entries each of these rows has, and those entries end to end."""
    room, count = fetch_ahead(rows, chosen, NO_LIMIT), 0
    lengths, keys, values = np.empty(len(chosen), np.int64), np.empty(room, np.int32), np.empty(room, np.float32)
    for position, row in enumerate(chosen):
        (start, end), before = bounds(rows, row, NO_LIMIT), count
        for at in range(start, end):
            keys[count], values[count] = rows.keys[at], rows.values[at]
            count += rows.values[at] != 0
        lengths[position] = count - before
    return lengths, keys[:count], values[:count]


@helper
def has_entry(rows: Rows, row: int, key: int) -> bool:
    """Binary search, so only for rows that are sorted by key."""
    start, end = bounds(rows, row, NO_LIMIT)
    at = first_at_least(rows.keys, start, end, key)
    return bool(at < end and rows.keys[at] == key and rows.values[at] > 0)
