"""Rule 1: people with similar likes. They are found for each request, from the reader's likes as they stand."""

import numpy as np
from numpy.typing import NDArray

from dualdiv.facts.privacy import may_name
from dualdiv.predicates.base import PAPER_NEIGHBOURS, Link, Parts, Query, once
from dualdiv.predicates.preferences import liked_strengths, likes
from dualdiv.predicates.spreading import spread
from dualdiv.predicates.style import COUNT, DETAIL, Style, name_source, next_source
from dualdiv.sparse.arrays import NO_LIMIT, Keys, Values
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.nearest import Space, nearest
from dualdiv.sparse.rows import Rows
from dualdiv.sparse.vectors import Sparse, pushed_parts

# How many listeners a search may visit. The soft rule can make do with a rougher search than the paper's.
_PAPER_BUDGET = 50_000
_SOFT_BUDGET = 2_000


def _search(query: Query, own: Sparse, budget: int) -> Sparse:
    facts = query.facts
    space = Space(facts.likes, facts.likers, facts.like_counts, True, budget, True)
    return Sparse(*nearest(own, query.profile.asker, PAPER_NEIGHBOURS, space, query.scratch))


@once
def _top_users(query: Query) -> Sparse:
    return _search(query, likes(query), _PAPER_BUDGET)


def _top_users_parts(query: Query, items: Keys) -> Parts:
    users = _top_users(query)
    return users.keys, pushed_parts(items, *query.through(users, query.facts.likes), NO_LIMIT, True, query.scratch)


@once
def _peers(query: Query) -> Sparse:
    return _search(query, liked_strengths(query), _SOFT_BUDGET)


@kernel
def _name_or_count(
    sources: Keys, parts: Values, named: Keys, reader: int, friends: Rows, public: NDArray[np.bool_], crowd: int
) -> None:
    """The detail counts them. Strangers add nothing unless they are a crowd."""
    for index in range(len(named)):
        people = 0
        for part in parts[index]:
            people += part > 0
        while True:
            place = next_source(parts[index])
            if place < 0:
                break
            if may_name(sources[place], reader, friends, public):
                name_source(named[index], sources, parts[index], place)
        named[index, DETAIL] = people if people >= crowd or named[index, COUNT] else 0


def _check(query: Query, items: Keys, sources: Keys, parts: Values, named: Keys) -> None:
    facts = query.facts
    _name_or_count(sources, parts, named, query.profile.asker, facts.friends, facts.public, facts.crowd)


STYLE = Style(
    name="similar_users",
    rank=7,
    evidence="user",
    sentences={
        "reader.one": "{names}, whose taste overlaps with yours, $enjoys {item}.",
        "reader.many": "{names}, whose tastes overlap with yours, $enjoy {item}.",
        "reader.counted_one": "Someone whose taste overlaps with yours $enjoys {item}.",
        "reader.counted": "{count} people whose tastes overlap with yours $enjoy {item}.",
    },
    label="Similar $people",
    icon="M3 12a9 9 0 1 0 18 0a9 9 0 1 0 -18 0M8.5 14.5q3.5 3.5 7 0M9 9v1M15 9v1",
    colours=("#9330a8", "#e5a0f5"),
    check=_check,
    because="alone",
)

PREDICATES = (
    Link(
        name="SimUsersCF",
        sorts=("user", "user"),
        style=STYLE,
        of_reader=lambda query: Sparse.ones(_top_users(query).keys),
        path=("SimUsersCF", "Prefers"),
        parts=_top_users_parts,
        in_paper=True,
    ),
    spread("PeersLike", STYLE, _peers, lambda query: query.facts.likes),
)
