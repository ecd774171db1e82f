"""Find items by name."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from rapidfuzz.distance import OSA
from sqlalchemy import ColumnElement, Connection, Text, and_, case, func, or_

from dualdiv.core.names import CONJUNCTIONS, search_name
from dualdiv.core.records import ItemPage
from dualdiv.store.catalogue import item_keys, listed_items
from dualdiv.store.database import Database
from dualdiv.store.tables import items

# A shorter word is one letter away from too many others.
_SHORTEST_MISTYPED = 4
_SHORTEST_UNFINISHED = 6
# Each word is a test on every row, and each of these is several.
_MOST_MISTYPED_WORDS = 8

_NAME = items.c.search_name
_RUN_TOGETHER = func.replace(_NAME, " ", "", type_=Text)


class _Match(NamedTuple):
    closeness: int
    key: int
    published_listeners: int
    id: str


def search_items(
    database: Database,
    text: str,
    start: int,
    limit: int,
    include_hidden: bool,
    listener_counts: Callable[[list[int]], list[int]],
) -> ItemPage:
    """Items whose name holds every word of `text`: exact names, then prefixes, then the rest, best known first.

    If there are none, each word may have one typo.
    """
    words = search_name(text).split()
    if not words:
        return {"items": [], "next_cursor": None}
    end = start + limit
    with database.read() as connection:
        matches = _as_typed(connection, words, include_hidden, end) or list(
            _with_typos(connection, _telling(words), include_hidden)
        )
    # This may need a connection too, and waiting for one while holding one can exhaust the pool.
    counts = listener_counts([match.key for match in matches])
    ranks = (
        (tier, -own, -published, id_, key) for (tier, key, published, id_), own in zip(matches, counts, strict=True)
    )
    keys = [key for *_, key in heapq.nsmallest(end, ranks)[start:]]
    with database.read() as connection:
        return {"items": listed_items(connection, keys), "next_cursor": str(end) if len(matches) > end else None}


def _telling(words: list[str]) -> list[str]:
    """Without those that people add, drop and spell as they please, unless there are no others."""
    return [word for word in words if word != "the" and word not in CONJUNCTIONS] or words


def _as_typed(connection: Connection, words: list[str], include_hidden: bool, needed: int) -> list[_Match]:
    wanted = set(_telling(words))
    if any(map(str.isalnum, "".join(words))):
        holds_all = and_(*map(_holds_across_spaces, wanted))
    else:
        # The stored form has lost its punctuation, which is all that was typed.
        holds_all = and_(*(items.c.name.contains(word, autoescape=True) for word in wanted))
    closeness = _closeness(words).label("closeness")
    query = item_keys(include_hidden).add_columns(closeness, func.coalesce(items.c.listeners, 0), items.c.id)
    matches: list[_Match] = []
    with connection.execute(query.where(holds_all).order_by(closeness)) as rows:
        # One letter is in half of all names, but those that start with it already fill the page.
        for tier, equally_close in groupby(rows, itemgetter(1)):
            if len(matches) > needed:
                break
            matches += (_Match(tier, key, published, id_) for key, _, published, id_ in equally_close)
    return matches


def _holds_across_spaces(word: str) -> ColumnElement[bool]:
    """So that "acdc" finds "ac dc". The first test is quick, and spares most rows the second."""
    letters_in_order = _NAME.like("%".join(["", *filter(str.isalnum, word), ""]))
    return and_(letters_in_order, _RUN_TOGETHER.contains(word, autoescape=True))


def _closeness(words: list[str]) -> ColumnElement[int]:
    typed = "".join(words)
    rest = words[1:] if words[0] == "the" and words[1:] else words
    spellings = {"".join(rest)} | {
        "".join(conjunction if word in CONJUNCTIONS else word for word in rest) for conjunction in (*CONJUNCTIONS, "")
    }
    # People type "beatles" for The Beatles, and "the eagles" for Eagles.
    bare = case((_NAME.startswith("the "), func.substr(_RUN_TOGETHER, 4, type_=Text)), else_=_RUN_TOGETHER)
    is_exact = or_(_RUN_TOGETHER.in_([typed]), bare.in_(sorted(spellings)))
    is_prefix = or_(*(name.startswith(typed, autoescape=True) for name in (_RUN_TOGETHER, bare)))
    if rest != words:
        # Some catalogues write "Rock, The (1996)".
        is_prefix |= _NAME.startswith(" ".join([*rest, "the"]), autoescape=True)
    return case((is_exact, 0), (is_prefix, 1), (_holds_each(_telling(words)), 2), else_=3)


def _holds_each(words: Iterable[str]) -> ColumnElement[bool]:
    return and_(*(_NAME.contains(word, autoescape=True) for word in words))


def _with_typos(connection: Connection, words: list[str], include_hidden: bool) -> Iterator[_Match]:
    """Names with no word to spare come first."""
    doubtful = {word for word in words if len(word) >= _SHORTEST_MISTYPED and word.isalpha()}
    if not 0 < len(doubtful) <= _MOST_MISTYPED_WORDS:
        return
    query = (
        item_keys(include_hidden)
        .add_columns(_NAME, func.coalesce(items.c.listeners, 0), items.c.id)
        .where(*(_may_hold(word) if word in doubtful else _holds_each([word]) for word in set(words)))
    )
    for key, name, published, id_ in connection.execute(query).all():
        parts = name.split()
        if all(word in name or any(_is_typo_of(word, part) for part in parts) for word in doubtful):
            yield _Match(int(len(_telling(parts)) > len(words)), key, published, id_)


def _may_hold(word: str) -> ColumnElement[bool]:
    """One typo leaves one half of a word whole, unless it swaps the two letters in the middle."""
    middle = len(word) // 2
    head, tail = word[:middle], word[middle:]
    swapped = head[:-1] + tail[0] + head[-1] + tail[1:]
    return or_(_NAME.startswith(head), *(_NAME.contains(piece) for piece in (f" {head}", tail, swapped)))


def _is_typo_of(word: str, part: str) -> bool:
    """One letter is wrong, missing, extra or swapped with the next. A long word may also be unfinished."""
    if OSA.distance(word, part, score_cutoff=1) <= 1:
        return True
    return len(word) >= _SHORTEST_UNFINISHED and any(
        OSA.distance(word, part[: len(word) + more], score_cutoff=1) <= 1 for more in (-1, 0, 1)
    )
