"""What the reader has told us: `Prefers`, `Dislikes` and `Newcomer`."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from dualdiv.facts.levels import DISLIKE, LIKE
from dualdiv.predicates.base import PAPER_NEIGHBOURS, Build, Link, Parts, Query, Trait, once
from dualdiv.predicates.style import Style
from dualdiv.sparse.arrays import Arrays, Keys, Values
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.nearest import best
from dualdiv.sparse.rows import Rows
from dualdiv.sparse.vectors import Sparse, pulled_parts, values_at

NEWCOMER_LIKES = 8
# Soft predicates read only this many of a profile's strongest items, which bounds the cost of a request.
MAX_STRENGTHS = 1000


@once
def _by_kind(query: Query) -> tuple[Sparse, Sparse]:
    likes, dislikes, ones = _split(query.profile.items, query.profile.kinds)
    return Sparse(likes, ones[: len(likes)]), Sparse(dislikes, ones[: len(dislikes)])


def likes(query: Query) -> Sparse:
    return _by_kind(query)[0]


@once
def strengths(query: Query) -> Sparse:
    """Everything that speaks for the reader's taste: likes, and items rated neither high nor low."""
    found = Sparse(*_sharpen(query.profile.items, query.profile.levels, query.learned.hyperparameters.sharpness))
    return found if len(found.keys) <= MAX_STRENGTHS else Sparse(*best(found, MAX_STRENGTHS))


@once
def liked_strengths(query: Query) -> Sparse:
    """The part of `strengths` that a sentence may name."""
    return only_likes(query, strengths(query))


@once
def presence(query: Query) -> Values:
    """How far each of the reader's items counts as one of theirs: fully, or by its level if the evidence is weak."""
    profile = query.profile
    return _presence(profile.kinds, profile.ratings, profile.levels)


@kernel
def _presence(kinds: NDArray[np.int8], ratings: Values, levels: Values) -> Values:
    amounts = np.empty(len(kinds), np.float32)
    for index, level in enumerate(levels):
        amounts[index] = 1 if level > 0 and (kinds[index] == LIKE or ratings[index] >= 0) else level
    return amounts


def only_likes(query: Query, vector: Sparse) -> Sparse:
    if len(likes(query).keys) == len(query.profile.items):
        return vector
    is_liked = values_at(vector.keys, likes(query), query.scratch) > 0
    return Sparse(vector.keys[is_liked], vector.values[is_liked])


def neighbour_link(
    name: str,
    alias: str,
    style: Style,
    rows: Callable[[Query], Rows],
    learn: Callable[[Build], Arrays] | None = None,
    collaborative: bool = True,
) -> Link:
    """One of the paper's similarities between items: B is among the first entries of A's row."""

    def parts(query: Query, items: Keys) -> Parts:
        # Every like in the row adds the same, so the closest are the ones to name.
        return likes(query).keys, pulled_parts(items, likes(query), rows(query), PAPER_NEIGHBOURS, False, query.scratch)

    path = ("Prefers", f"<{name}")
    return Link(
        name=name,
        alias=alias,
        sorts=("item", "item"),
        style=style,
        rows=rows,
        limit=PAPER_NEIGHBOURS,
        path=path,
        parts=parts,
        learn=learn,
        in_paper=True,
        collaborative=collaborative,
    )


@kernel
def _split(items: Keys, kinds: NDArray[np.int8]) -> tuple[Keys, Keys, Values]:
    liked, disliked = np.empty(len(items), np.int32), np.empty(len(items), np.int32)
    ones = np.empty(len(items), np.float32)
    like_count = dislike_count = 0
    for index, item in enumerate(items):
        liked[like_count], disliked[dislike_count], ones[index] = item, item, 1
        like_count += kinds[index] == LIKE
        dislike_count += kinds[index] == DISLIKE
    return liked[:like_count], disliked[:dislike_count], ones


@kernel
def _sharpen(items: Keys, levels: Values, sharpness: float) -> tuple[Keys, Values]:
    keys, values, count = np.empty(len(items), np.int32), np.empty(len(items), np.float32), 0
    for index, level in enumerate(levels):
        if level > 0:
            keys[count], values[count] = items[index], level ** np.float32(sharpness)
            count += 1
    return keys[:count], values[:count]


PREFERS = Link(
    name="Prefers",
    sorts=("user", "item"),
    of_reader=likes,
    rows=lambda query: query.facts.likes,
    in_paper=True,
    collaborative=False,
)
PREDICATES = (
    PREFERS,
    Link(name="Dislikes", sorts=("user", "item"), of_reader=lambda query: _by_kind(query)[1], collaborative=False),
    Trait(name="Newcomer", holds=lambda query: len(likes(query).keys) <= NEWCOMER_LIKES),
)
