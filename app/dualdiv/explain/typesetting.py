"""Put JSON together from pieces that are escaped already. In Python, this would be a third of a list's time.

A piece is the span of some bytes on a desk, and each new one is written after the last. JSON text has no control
characters, so in a template the bytes 1 to 4 stand for blanks.
"""

from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from dualdiv.sparse.compiling import helper
from dualdiv.sparse.memory import move_bytes

Bytes = NDArray[np.uint8]
Pieces = NDArray[np.int64]

NOTHING = 0
# Copying just so many bytes takes no call. Whatever comes next overwrites the excess.
_SHORT = 64
BLANKS = b"\1", b"\2", b"\3", b"\4"
_NEWLINE, _QUOTE, _BACKSLASH, _COMMA, _STOP, _EXCLAMATION, _QUESTION = b'\n"\\,.!?'
_OPENING, _CLOSING = tuple(b"[{"), tuple(b"]}")


class Desk(NamedTuple):
    """`used` holds one number. Once it has passed the end of `text`, nothing more is written.

    The templates come first in `text`. For each place in those, `breaks` has that of the next blank or line end.
    """

    text: Bytes
    used: NDArray[np.int64]
    breaks: NDArray[np.uint32]


def escaped(text: object) -> bytes:
    return orjson.dumps(str(text))[1:-1]


@helper
def piece(start: int, end: int) -> int:
    return start << 32 | end


@helper
def ends(text: int) -> tuple[int, int]:
    return text >> 32, text & 0xFFFFFFFF


@helper
def since(desk: Desk, start: int) -> int:
    """All that has been written from there on."""
    return piece(start, desk.used[0]) if desk.used[0] <= len(desk.text) else NOTHING


@helper
def copy(desk: Desk, source: Bytes, text: int) -> int:
    """A piece of `source`, which may be the desk's own text."""
    (start, end), used = ends(text), desk.used[0]
    desk.used[0] += end - start
    if (end - start <= _SHORT) & (start + _SHORT <= len(source)) & (used + _SHORT <= len(desk.text)):
        move_bytes(desk.text, used, source, start, _SHORT)
    elif desk.used[0] <= len(desk.text):
        move_bytes(desk.text, used, source, start, end - start)
    return since(desk, used)


@helper
def _next_break(desk: Desk, start: int) -> int:
    return np.int64(desk.breaks[np.uint64(start)])  # type: ignore[return-value]


@helper
def fill(desk: Desk, template: int, blanks: tuple[int, int, int, int]) -> int:
    (start, end), used = ends(template), desk.used[0]
    at = _next_break(desk, start)
    while at < end:
        copy(desk, desk.text, piece(start, at))
        copy(desk, desk.text, blanks[desk.text[np.uint64(at)] - 1])
        start, at = at + 1, _next_break(desk, at + 1)
    copy(desk, desk.text, piece(start, end))
    return since(desk, used)


@helper
def join(desk: Desk, texts: Pieces, between: int, before_last: int) -> int:
    used = desk.used[0]
    for place in range(len(texts)):
        if place:
            copy(desk, desk.text, before_last if place == len(texts) - 1 else between)
        copy(desk, desk.text, texts[place])
    return since(desk, used)


@helper
def one_stop(desk: Desk, sentence: int) -> int:
    """For one that ends with a name such as R.E.M."""
    start, end = ends(sentence)
    if end - start < 2 or desk.text[end - 1] != _STOP:
        return sentence
    before = desk.text[end - 2]
    return piece(start, end - ((before == _STOP) | (before == _EXCLAMATION) | (before == _QUESTION)))


@helper
def take_in(desk: Desk, given: Bytes, lines: Pieces) -> None:
    """Put the lines of templates on an empty desk. The last one is an array of numbers, each of which counts as one."""
    copy(desk, given, piece(0, len(given)))
    start = count = 0
    desk.breaks[len(given)] = following = len(given)
    for at in range(len(given) - 1, -1, -1):
        following = at if given[np.uint64(at)] <= _NEWLINE else following
        desk.breaks[np.uint64(at)] = following
    at = _next_break(desk, 0)
    while at < len(given):
        if given[at] == _NEWLINE:
            lines[count], start, count = piece(start, at), at + 1, count + 1
        at = _next_break(desk, at + 1)
    start += 1
    for place in range(start, len(given)):
        if given[np.uint64(place)] == _COMMA or place == len(given) - 1:
            lines[count], start, count = piece(start, place), place + 1, count + 1


@helper
def next_value(text: Bytes, start: int, end: int) -> tuple[int, int]:
    """In a JSON array that ends at `end`: the text of the value at `start`, if any, and where the next starts."""
    at, depth, is_quoted = start, 0, False
    while at < end - 1 and (is_quoted or depth or text[at] != _COMMA):
        letter = text[at]
        if is_quoted:
            at += letter == _BACKSLASH
            is_quoted = letter != _QUOTE
        else:
            is_quoted = letter == _QUOTE
            depth += ((letter == _OPENING[0]) | (letter == _OPENING[1])) * 1
            depth -= ((letter == _CLOSING[0]) | (letter == _CLOSING[1])) * 1
        at += 1
    return piece(start + 1, at - 1) if at > start + 2 and text[start] == _QUOTE else NOTHING, at + 1
