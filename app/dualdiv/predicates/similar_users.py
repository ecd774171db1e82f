"""Rule 1: people with similar likes. They are found for each request, from the reader's likes as they stand."""

from dualdiv.facts.arrays import NO_LIMIT, Keys
from dualdiv.facts.nearest import Space, nearest
from dualdiv.facts.sparse import Sparse, pushed_parts
from dualdiv.predicates.base import PAPER_NEIGHBOURS, Link, Parts, Query, once, spread
from dualdiv.predicates.preferences import liked_strengths, likes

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


PREDICATES = (
    Link(
        name="SimUsersCF",
        sorts=("user", "user"),
        style="similar_users",
        of_reader=lambda query: Sparse.ones(_top_users(query).keys),
        path=("SimUsersCF", "Prefers"),
        parts=_top_users_parts,
        in_paper=True,
    ),
    spread("PeersLike", "similar_users", _peers, lambda query: query.facts.likes),
)
