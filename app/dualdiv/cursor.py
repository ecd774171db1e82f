"""A cursor carries the items and styles already served, so that any replica can give the best of the rest.

It names items by a hash of their ids, because items that one person's history brought in have neighbouring keys.
"""

import base64
import zlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualdiv.errors import InvalidInputError
from dualdiv.facts.arrays import NO_KEYS, Keys
from dualdiv.facts.compiling import kernel
from dualdiv.facts.facts import ID_HASH_BYTES, Facts

MAX_DEPTH = 500

_BYTES_PER_ITEM = ID_HASH_BYTES + 1
_CHECK_BYTES = 4
_SIEVE = 2**14


class Served(NamedTuple):
    items: Keys = NO_KEYS
    styles: NDArray[np.uint8] = np.empty(0, np.uint8)


NOTHING_SERVED = Served()


def encode_cursor(earlier: Served, page: Served, facts: Facts) -> str:
    body = _entries(earlier, facts) + _entries(page, facts) if len(earlier.items) else _entries(page, facts)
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
    count, spare = divmod(len(body), _BYTES_PER_ITEM)
    if raw[-_CHECK_BYTES:] != _check(body) or spare or not 0 < count < MAX_DEPTH:
        raise InvalidInputError("cursor: this is not the next_cursor of an earlier page.")
    entries = np.frombuffer(body, np.uint8).reshape(count, -1)
    hashes = np.pad(entries[:, :ID_HASH_BYTES], ((0, 0), (0, 8 - ID_HASH_BYTES))).view("<i8").ravel()
    items = _keys_of(hashes, facts.id_hashes[: facts.item_count])
    return Served(items[items >= 0], entries[items >= 0, ID_HASH_BYTES])


def _entries(served: Served, facts: Facts) -> bytes:
    entries = facts.id_hashes.take(served.items).view(np.uint8).reshape(-1, 8)
    entries[:, ID_HASH_BYTES] = served.styles
    return entries[:, :_BYTES_PER_ITEM].tobytes()


def _check(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(_CHECK_BYTES)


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
