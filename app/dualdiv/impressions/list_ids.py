"""A list's id holds what was served, sealed. So serving stores nothing, and any replica can read it back.

It is enciphered as well as signed, because items that one person's history brought in have neighbouring keys. As in
SIV mode, the signature of the body also seeds the stream that hides it.
"""

import base64
import hashlib
import hmac
import os
import random
import struct
import zlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualdiv.core.events import DAY, clock
from dualdiv.core.options import LIST_ID_DAYS
from dualdiv.facts.profile import ANONYMOUS
from dualdiv.pipeline.recommender import Page
from dualdiv.predicates.style import Style
from dualdiv.sparse.arrays import Keys

# Bodies are stored, so another layout needs another version.
_VERSION = 1
# The version, the first six fields of `Served`, and the lengths of its scenario, its styles and its items.
_HEAD = struct.Struct("<BqqqB?HBBB")
_SIGNATURE = 16
# A nonce only tells two like lists apart, so it need not cost a system call.
_nonces = random.Random()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_nonces.seed)


class Served(NamedTuple):
    """`trial` is 0 outside an experiment, and `offset` counts the items of earlier pages.

    Bit `i` of a mask stands for the style whose code is `styles[i]`. `offered` differs from `shown` only if the styles
    were drawn at random.
    """

    nonce: int
    time: int
    trial: int
    arm: int
    is_random: bool
    offset: int
    scenario: str
    styles: tuple[int, ...]
    items: Keys
    shown: NDArray[np.int64]
    offered: NDArray[np.int64]


def style_code(name: str) -> int:
    """Unlike a style's bit, it stays the same from one model to the next."""
    return zlib.crc32(name.encode())


def issue(secret: str, page: Page, trial: int = 0, arm: int = 0) -> str:
    scenario, codes = (page.options.scenario or "").encode(), _codes(page.style_order)
    is_random, mask = page.options.styles == "random", _mask_type(len(page.style_order))
    lengths = len(scenario), len(page.style_order), len(page.items)
    head = _HEAD.pack(_VERSION, _nonces.getrandbits(63), clock(), trial, arm, is_random, page.offset, *lengths)
    offered = page.offered.astype(mask).tobytes() if is_random else b""
    items, shown = page.items.astype("<i4", copy=False).tobytes(), page.styles.astype(mask).tobytes()
    body = b"".join((head, scenario, codes, items, shown, offered))
    signature = _sign(secret, page.asker, body)
    return _encoded(_masked(secret, signature, body) + signature)


def verified(secret: str, user: int, list_id: str) -> bytes | None:
    """The id's body, unless it is forged, expired or another user's. A list that was made for no one is anyone's."""
    try:
        signed = base64.urlsafe_b64decode(list_id + "==")
    except ValueError:
        return None
    signature = signed[-_SIGNATURE:]
    body = _masked(secret, signature, signed[:-_SIGNATURE])
    is_ours = any(hmac.compare_digest(signature, _sign(secret, owner, body)) for owner in (user, ANONYMOUS))
    # Decoding overlooks stray characters, and the spare bits of the last one.
    if not (is_ours and _encoded(signed) == list_id):
        return None
    return body if clock() - _HEAD.unpack_from(body)[2] <= LIST_ID_DAYS * DAY else None


def read_served(body: bytes) -> Served:
    _, nonce, time, trial, arm, is_random, offset, letters, styles, count = _HEAD.unpack_from(body)
    start = _HEAD.size + letters
    scenario, codes = body[_HEAD.size : start].decode(), struct.unpack_from(f"<{styles}I", body, start)
    items = np.frombuffer(body, "<i4", count, start + 4 * styles)
    masks = np.frombuffer(body[start + 4 * (styles + count) :], _mask_type(styles)).astype(np.int64)
    offered = masks[count:] if is_random else masks
    return Served(nonce, time, trial, arm, is_random, offset, scenario, codes, items, masks[:count], offered)


@lru_cache(maxsize=16)
def _codes(styles: tuple[Style, ...]) -> bytes:
    return struct.pack(f"<{len(styles)}I", *(style_code(style.name) for style in styles))


def _mask_type(styles: int) -> str:
    return "<u2" if styles <= 16 else "<u4" if styles <= 32 else "<i8"


def _sign(secret: str, user: int, body: bytes) -> bytes:
    owner = user.to_bytes(8, signed=True)
    return hashlib.blake2b(owner + body, digest_size=_SIGNATURE, key=secret.encode(), person=b"list_id").digest()


def _masked(secret: str, signature: bytes, body: bytes) -> bytes:
    """Twice gives the body back."""
    stream = hashlib.shake_256(secret.encode() + signature).digest(len(body))
    return (int.from_bytes(body) ^ int.from_bytes(stream)).to_bytes(len(body))


def _encoded(signed: bytes) -> str:
    return base64.urlsafe_b64encode(signed).rstrip(b"=").decode()
