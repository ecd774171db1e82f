"""Which texts may hold a piece: a bit-sliced signature file.

Each run of one to three letters sets the text's bit in one of a few hundred rows. The rows of a piece, taken together,
leave all the texts that hold it and a few others. Unlike a list of postings, a row can be changed in place.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Eight keys to a byte, as from `np.packbits`, and a multiple of 64 in all.
Bits = NDArray[np.uint8]

# A single letter is in so many texts that those have rows of their own.
_LETTER_ROWS, _OTHER_ROWS = 64, 384
# A piece of this length has enough runs of three letters to do without those of two.
_LONG_PIECE = 6


class Signatures:
    def __init__(self) -> None:
        self._rows = np.zeros((_LETTER_ROWS + _OTHER_ROWS, 0), np.uint8)

    def grow(self, keys: int) -> None:
        self._rows = np.pad(self._rows, ((0, 0), (0, keys // 8 - self._rows.shape[1])))

    def put(self, keys: NDArray[np.int64], texts: Sequence[str]) -> None:
        """In place of what those keys had."""
        touched, places = np.unique(keys >> 3, return_inverse=True)
        flags, columns = np.unpackbits(self._rows.take(touched, axis=1), axis=1), 8 * places + (keys & 7)
        is_kept = np.ones(flags.shape[1], np.uint8)
        is_kept[columns] = 0
        flags *= is_kept
        # A run that goes on into the next text only sets a needless bit.
        letters = np.frombuffer("".join([*texts, "  "]).encode("utf-32-le"), "<u4")
        owners = np.repeat(columns, list(map(len, texts)))
        runs = letters[:-2], letters[1:-1], letters[2:]
        for length in (1, 2, 3):
            flags.ravel()[_row(*runs[:length]).astype(np.intp) * flags.shape[1] + owners] = 1
        self._rows[:, touched] = np.packbits(flags, axis=1)

    def that_may_hold(self, among: Bits, *pieces: str) -> Bits:
        rows: set[int] = set()
        for piece in pieces:
            letters = list(map(ord, piece))
            for length in (1, 3) if len(piece) >= _LONG_PIECE else (1, 2, 3):
                rows.update(map(_row, *(letters[start:] for start in range(length)), strict=False))
        found = among.copy()
        for row in rows:
            found &= self._rows[row]
        return found


def _row(first: Any, second: Any = None, third: Any = 0) -> Any:
    """Of one run, or of arrays of them."""
    if second is None:
        return first % _LETTER_ROWS
    mixed = (first * 0x9E3779B1 + second * 0x85EBCA6B + third * 0xC2B2AE35) & 0xFFFFFFFF
    return _LETTER_ROWS + ((mixed >> 16) * _OTHER_ROWS >> 16)


def keys_in(bits: Bits) -> NDArray[np.intp]:
    """Quickest when they are few."""
    words = np.flatnonzero(bits.view(np.uint64) != 0)
    places = np.flatnonzero(np.unpackbits(bits.view(np.uint64)[words].view(np.uint8)).view(np.bool_))
    return np.asarray(words[places >> 6] * 64 + (places & 63))


def count_keys(bits: Bits) -> int:
    return int(np.bitwise_count(bits.view(np.uint64)).sum())
