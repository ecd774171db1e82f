"""Items' attributes as arrays: a table of value keys for each text attribute, and a column for each other one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from dualdiv.core.attributes import OF_USER, TEXTUAL, Type, as_number, as_texts
from dualdiv.sparse.arrays import Arrays, Keys, Scores
from dualdiv.sparse.ledger import Ledger
from dualdiv.sparse.rows import NO_ROWS, Rows

# A column starts as zeros. Its numbers are stored with these bits flipped, so that zeros read as NaN: no value.
_NAN_BITS = np.float64("nan").view(np.int64)


class ValueKeys:
    """A key for each text, whichever attribute has it. Only hashes are kept, since every item may have its own text."""

    def __init__(self, first: NDArray[np.uint64]) -> None:
        self._first, self._later = first, dict[int, int]()

    def __len__(self) -> int:
        return len(self._first) + len(self._later)

    def find(self, text: str) -> int | None:
        digest = xxhash.xxh3_64_intdigest(text.encode(errors="replace"))
        place = int(self._first.searchsorted(np.uint64(digest)))
        return place if place < len(self._first) and self._first.item(place) == digest else self._later.get(digest)

    def add(self, texts: Sequence[str]) -> Keys:
        hashes = _hashes(texts)
        keys = self._first.searchsorted(hashes).astype(np.int32)
        is_new = self._first.take(keys, mode="clip") != hashes if len(self._first) else np.ones(len(keys), np.bool_)
        keys[is_new] = [self._later.setdefault(each, len(self)) for each in hashes[is_new].tolist()]
        return keys


class Attributes:
    """One version's. `places` gives the array of each attribute, under `place_of` its name and type."""

    def __init__(
        self, arrays: Arrays, types: Mapping[str, Type], places: list[str], keys: ValueKeys, count: int
    ) -> None:
        self._arrays, self._types, self._places, self._keys, self._count = arrays, types, places, keys, count

    def is_text(self, name: str) -> bool:
        return self._types.get(name, "text") in TEXTUAL

    def rows(self, name: str) -> Rows:
        """Each item's value keys, in the order of its list."""
        table = self._array(place_of(name, "text"))
        return Rows.from_arrays(self._arrays, table) if table else NO_ROWS

    def numbers(self, name: str, items: Keys) -> Scores:
        column = self._array(place_of(name, "number"))
        bits = self._arrays[column].take(items) if column else np.zeros(len(items), np.int64)
        bits ^= _NAN_BITS
        return bits.view(np.float64)

    def keys_of(self, texts: Sequence[str]) -> Keys:
        keys = (self._keys.find(text) for text in texts)
        return np.array([key for key in keys if key is not None and key < self._count], np.int32)

    def _array(self, place: str) -> str | None:
        return _array_name(self._places.index(place)) if place in self._places else None


def place_of(name: str, kind: Type) -> str:
    return f"{'text' if kind in TEXTUAL else 'number'}:{name}"


def first_hashes(described: Sequence[Mapping[str, Any]]) -> NDArray[np.uint64]:
    return np.unique(_hashes(list({text for each in described for value in each.values() for text in as_texts(value)})))


def make_room(ledger: Ledger, places: list[str], types: Mapping[str, Type], item_count: int) -> list[str]:
    """`places` and any that these types add, each with arrays that reach every item."""
    wanted = (place_of(name, kind) for name, kind in types.items() if not name.startswith(OF_USER))
    places = list(dict.fromkeys([*places, *wanted]))
    for index, place in enumerate(places):
        column = _array_name(index)
        if place.startswith("text:"):
            ledger.arrays |= {name: ledger.arrays.get(name, blank) for name, blank in NO_ROWS.to_arrays(column).items()}
            column += ".spans"
        ledger.arrays.setdefault(column, np.zeros(0, np.int64))
        ledger.extend(column, item_count)
    return places


def put_attributes(
    ledger: Ledger, places: list[str], items: Keys, described: Sequence[Mapping[str, Any]], keys: ValueKeys
) -> None:
    for index, place in enumerate(places):
        kind, name = place.split(":")
        values = [each.get(name) for each in described]
        if kind == "number":
            ledger.put(_array_name(index), items, np.array(list(map(as_number, values))).view(np.int64) ^ _NAN_BITS)
        else:
            texts = list(map(as_texts, values))
            entries = keys.add([text for each in texts for text in each])
            lengths = np.fromiter(map(len, texts), np.int64)
            ledger.replace(_array_name(index), items, lengths, keys=entries, values=np.ones(len(entries)))


def _array_name(index: int) -> str:
    return f"attribute_{index}"


def _hashes(texts: Sequence[str]) -> NDArray[np.uint64]:
    return np.fromiter((xxhash.xxh3_64_intdigest(text.encode()) for text in texts), np.uint64, len(texts))
