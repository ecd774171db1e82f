"""Sparse rows that can be replaced one at a time while other threads read them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from dualdiv.facts.arrays import NO_LIMIT, Arrays, Keys, Values, kernel

_LENGTH_BITS = 28
_LENGTH_MASK = (1 << _LENGTH_BITS) - 1
_MIN_SPARE_ENTRIES = 65_536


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
        packed = self.spans[rows]
        lengths = packed & _LENGTH_MASK
        shifts = (packed >> _LENGTH_BITS) - (np.cumsum(lengths) - lengths)
        return np.asarray(np.repeat(shifts, lengths) + np.arange(lengths.sum()))

    def to_csr(self, shape: tuple[int, int]) -> Any:
        from scipy.sparse import csr_matrix

        at = self.entries(np.arange(shape[0], dtype=np.int32))
        starts = np.concatenate(([0], np.cumsum(self.lengths()[: shape[0]])))
        matrix = csr_matrix((self.values[at], self.keys[at], starts), shape)
        matrix.eliminate_zeros()
        return matrix

    @classmethod
    def from_csr(cls, matrix: Any) -> "Rows":
        keys, values = matrix.indices.astype(np.int32, copy=False), matrix.data.astype(np.float32, copy=False)
        return cls(spans_of(np.diff(matrix.indptr)), keys, values)

    def to_arrays(self, name: str) -> Arrays:
        return {f"{name}.{field}": array for field, array in self._asdict().items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str, column: str = "values") -> "Rows":
        return cls(arrays[f"{name}.spans"], arrays[f"{name}.keys"], arrays[f"{name}.{column}"])


def spans_of(lengths: NDArray[Any], first: int = 0) -> NDArray[np.int64]:
    """Spans for rows of these lengths, laid end to end."""
    lengths = lengths.astype(np.int64, copy=False)
    return np.asarray((first + lengths.cumsum() - lengths) << _LENGTH_BITS | lengths)


@kernel
def bounds(rows: Rows, row: int, limit: int) -> tuple[int, int]:
    """`Rows.row` for kernels. A row that was added after these rows were made is empty."""
    packed = rows.spans[row] if 0 <= row < len(rows.spans) else 0
    start = packed >> _LENGTH_BITS
    return start, start + min(packed & _LENGTH_MASK, limit)


@kernel
def has_entry(rows: Rows, row: int, key: int) -> bool:
    """Binary search, so only for rows that are sorted by key."""
    low, end = bounds(rows, row, NO_LIMIT)
    high = end
    while low < high:
        middle = (low + high) >> 1
        if rows.keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return bool(low < end and rows.keys[low] == key and rows.values[low] > 0)


class RowTable:
    """Rows with several columns of values. A new row is appended, never written over, so readers need no lock."""

    def __init__(self, spans: NDArray[np.int64], keys: Keys, columns: Arrays, used: int) -> None:
        self._used = used
        self._publish(spans, keys, columns)

    @classmethod
    def empty(cls, capacity: int, **dtypes: DTypeLike) -> "RowTable":
        columns = {name: np.zeros(0, dtype) for name, dtype in dtypes.items()}
        return cls(np.zeros(capacity, np.int64), np.zeros(0, np.int32), columns, 0)

    def replace(self, rows: Keys, owners: Keys, keys: Keys, **columns: NDArray[Any]) -> None:
        """Give each of `rows` the entries that it owns, which may be none. `rows` and `owners` are sorted."""
        if self._used + len(keys) > len(self._shape.keys):
            self._compact(len(keys))
        at = slice(self._used, self._used + len(keys))
        self._shape.keys[at] = keys
        for name, values in columns.items():
            self.columns[name].values[at] = values
        lengths = np.searchsorted(owners, rows, "right") - np.searchsorted(owners, rows, "left")
        self._shape.spans[rows] = spans_of(lengths, self._used)
        self._used = at.stop

    def to_arrays(self, name: str) -> Arrays:
        arrays: Arrays = {column: rows.values for column, rows in self.columns.items()}
        arrays |= {"spans": self._shape.spans, "keys": self._shape.keys, "used": np.array([self._used])}
        return {f"{name}.{part}": array for part, array in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str) -> "RowTable":
        own = {key.removeprefix(f"{name}."): array for key, array in arrays.items() if key.startswith(f"{name}.")}
        spans, keys, used = own.pop("spans"), own.pop("keys"), own.pop("used")
        return cls(spans, keys, own, int(used[0]))

    def _compact(self, incoming: int) -> None:
        """Move the live rows into new arrays, leaving the old ones whole for whoever is reading them."""
        live = self._shape.entries(np.arange(len(self._shape.spans), dtype=np.int32))
        needed = len(live) + incoming

        def moved(array: NDArray[Any]) -> NDArray[Any]:
            roomy = np.zeros(needed + max(needed // 8, _MIN_SPARE_ENTRIES), array.dtype)
            roomy[: len(live)] = array[live]
            return roomy

        columns = {name: moved(rows.values) for name, rows in self.columns.items()}
        self._publish(spans_of(self._shape.lengths()), moved(self._shape.keys), columns)
        self._used = len(live)

    def _publish(self, spans: NDArray[np.int64], keys: Keys, columns: Arrays) -> None:
        self.columns = {name: Rows(spans, keys, values) for name, values in columns.items()}
        self._shape = next(iter(self.columns.values()))
