"""A cursor carries the items and styles already served, so that any replica can give the best of the rest."""

import base64
import zlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualdiv.errors import InvalidInputError
from dualdiv.facts.arrays import NO_KEYS, Keys

MAX_DEPTH = 500

_BYTES_PER_ITEM = 5
_CHECK_BYTES = 4


class Served(NamedTuple):
    items: Keys = NO_KEYS
    styles: NDArray[np.uint8] = np.empty(0, np.uint8)


NOTHING_SERVED = Served()


def encode_cursor(earlier: Served, page: Served) -> str:
    body = b"".join(array.tobytes() for array in (earlier.items, page.items, earlier.styles, page.styles))
    return base64.urlsafe_b64encode(body + _check(body)).rstrip(b"=").decode()


def decode_cursor(cursor: str | None, item_count: int) -> Served:
    if not cursor:
        return NOTHING_SERVED
    try:
        raw = base64.urlsafe_b64decode(cursor + "==")
    except ValueError:
        raw = b""
    body = raw[:-_CHECK_BYTES]
    count, spare = divmod(len(body), _BYTES_PER_ITEM)
    if raw[-_CHECK_BYTES:] == _check(body) and not spare and 0 < count < MAX_DEPTH:
        items = np.frombuffer(body, np.int32, count).copy()
        # The check only catches accidents. Anyone can forge a cursor, so its keys are not trusted as indices.
        if items.min() >= 0 and items.max() < item_count and len(set(items.tolist())) == count:
            return Served(items, np.frombuffer(body, np.uint8, offset=4 * count).copy())
    raise InvalidInputError("cursor: this is not the next_cursor of an earlier page.")


def _check(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(_CHECK_BYTES)
