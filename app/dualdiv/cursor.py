"""A cursor carries the items and styles already served, so that any replica can give the best of the rest.

It is sealed, because items that one person's history brought in have neighbouring keys.
"""

import base64
import hashlib
import hmac
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualdiv.errors import InvalidInputError
from dualdiv.facts.arrays import NO_KEYS, Keys

MAX_DEPTH = 500

_BYTES_PER_ITEM = 5
_TAG_BYTES = 8


class Served(NamedTuple):
    items: Keys = NO_KEYS
    styles: NDArray[np.uint8] = np.empty(0, np.uint8)


NOTHING_SERVED = Served()


def encode_cursor(earlier: Served, page: Served, secret: bytes) -> str:
    body = b"".join(array.tobytes() for array in (earlier.items, page.items, earlier.styles, page.styles))
    tag = _tag(body, secret)
    return base64.urlsafe_b64encode(tag + _masked(body, secret + tag)).rstrip(b"=").decode()


def decode_cursor(cursor: str | None, item_count: int, secret: bytes) -> Served:
    if not cursor:
        return NOTHING_SERVED
    try:
        raw = base64.urlsafe_b64decode(cursor + "==")
    except ValueError:
        raw = b""
    tag = raw[:_TAG_BYTES]
    body = _masked(raw[_TAG_BYTES:], secret + tag)
    if hmac.compare_digest(tag, _tag(body, secret)):
        items = np.frombuffer(body, np.int32, len(body) // _BYTES_PER_ITEM).copy()
        # A restored backup may lack some of them.
        if items.max(initial=0) < item_count:
            return Served(items, np.frombuffer(body, np.uint8, offset=items.nbytes).copy())
    raise InvalidInputError("cursor: this is not the next_cursor of an earlier page.")


def _tag(body: bytes, secret: bytes) -> bytes:
    return hashlib.blake2b(body, digest_size=_TAG_BYTES, key=secret).digest()


def _masked(body: bytes, seed: bytes) -> bytes:
    mask = hashlib.shake_128(seed).digest(len(body))
    return (int.from_bytes(body) ^ int.from_bytes(mask)).to_bytes(len(body))
