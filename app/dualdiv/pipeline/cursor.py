"""A cursor carries the items and styles already served, so that any replica can give the best of the rest.

It names items by a hash of their ids, because items that one person's history brought in have neighbouring keys.
"""

import base64
import zlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.vocabulary import MAX_STYLES
from dualdiv.explain.selection import Masks
from dualdiv.facts.facts import ID_HASH_BYTES, Facts
from dualdiv.sparse.arrays import NO_KEYS, Keys
from dualdiv.sparse.compiling import kernel

MAX_DEPTH = 500

_HASH_BITS = 8 * ID_HASH_BYTES
_CHECK_BYTES = 4
_SIEVE = 2**14


class Served(NamedTuple):
    items: Keys = NO_KEYS
    styles: Masks = np.empty(0, np.int64)


NOTHING_SERVED = Served()


def encode_cursor(earlier: Served, page: Served, facts: Facts) -> str:
    body = _packed(*earlier, *page, facts.id_hashes).tobytes()
    return base64.urlsafe_b64encode(body + _check(body)).rstrip(b"=").decode()


def decode_cursor(cursor: str | None, facts: Facts) -> Served:
    """Items that the database no longer knows are left out."""
    if not cursor:
        return NOTHING_SERVED
    try:
        raw = base64.urlsafe_b64decode(cursor + "==")
    except ValueError:
        raw = b""
    body = raw[:-_CHECK_BYTES]
    size = ID_HASH_BYTES + int.from_bytes(body[:1])
    count, spare = divmod(len(body) - 1, size)
    if raw[-_CHECK_BYTES:] != _check(body) or spare or not 0 < count < MAX_DEPTH:
        raise InvalidInputError("cursor: this is not the next_cursor of an earlier page.")
    entries = [int.from_bytes(body[start : start + size]) for start in range(1, len(body), size)]
    hashes = np.array([entry % 2**_HASH_BITS for entry in entries], np.int64)
    styles = np.array([(entry >> _HASH_BITS) % 2**MAX_STYLES for entry in entries], np.int64)
    items = _keys_of(hashes, facts.id_hashes[: facts.item_count])
    return Served(items[items >= 0], styles[items >= 0])


def _check(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(_CHECK_BYTES)


@kernel
def _packed(earlier: Keys, shown: Masks, items: Keys, masks: Masks, hashes: NDArray[np.int64]) -> NDArray[np.uint8]:
    """One byte gives the width of a mask of styles. Then each item has its mask and its hash, highest byte first."""
    width = 0
    for group in (shown, masks):
        for mask in group:
            while width < 8 and mask >> 8 * width:
                width += 1
    body, used = np.empty(1 + (len(earlier) + len(items)) * (width + ID_HASH_BYTES), np.uint8), 1
    body[0] = width
    for index in range(len(earlier) + len(items)):
        later = index - len(earlier)
        mask, item = (shown[index], earlier[index]) if later < 0 else (masks[later], items[later])
        for value, size in ((mask, width), (hashes[item], np.int64(ID_HASH_BYTES))):
            for place in range(size):
                body[used] = value >> 8 * (size - 1 - place) & 255
                used += 1
    return body


@kernel
def _keys_of(wanted: NDArray[np.int64], hashes: NDArray[np.int64]) -> Keys:
    """-1 for a hash that is unknown or repeated. An id that was deleted and added again has its later key."""
    keys, may_be_wanted = np.empty(len(wanted), np.int32), np.zeros(_SIEVE, np.bool_)
    for place, each in enumerate(wanted):
        keys[place], may_be_wanted[each & (_SIEVE - 1)] = -1, True
    for key, each in enumerate(hashes):
        if may_be_wanted[each & (_SIEVE - 1)]:
            for place in range(len(wanted)):
                if wanted[place] == each:
                    keys[place] = key
                    break
    return keys
