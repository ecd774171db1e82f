"""Rule 5: tags that an item shares with the reader's likes."""

import numpy as np

from dualdiv.facts.arrays import Keys, Values
from dualdiv.facts.compiling import kernel
from dualdiv.facts.facts import TOP_TAGS
from dualdiv.facts.sparse import Sparse, pull, pulled_parts, push
from dualdiv.predicates.base import Link, Parts, Query, Signal, once
from dualdiv.predicates.preferences import liked_strengths, likes


def _tag_counts_parts(query: Query, items: Keys) -> Parts:
    counts = Sparse(*push(likes(query), query.facts.tags, TOP_TAGS, True, query.scratch))
    return counts.keys, pulled_parts(items, counts, query.facts.tags, TOP_TAGS, True, query.scratch)


@once
def _tag_profile(query: Query) -> Sparse:
    tags, totals = push(liked_strengths(query), query.facts.tag_vectors, TOP_TAGS, False, query.scratch)
    _to_unit_length(totals)
    return Sparse(tags, totals)


@kernel
def _to_unit_length(values: Values) -> None:
    size = 0.0
    for value in values:
        size += value * value
    for index in range(len(values)):
        values[index] /= np.sqrt(size)


def tag_match(query: Query, items: Keys) -> Values:
    """The cosine of each item's tags and the reader's."""
    return pull(items, _tag_profile(query), query.facts.tag_vectors, TOP_TAGS, False, query.scratch)


def _tag_match_parts(query: Query, items: Keys) -> Parts:
    profile = _tag_profile(query)
    return profile.keys, pulled_parts(items, profile, query.facts.tag_vectors, TOP_TAGS, False, query.scratch)


PREDICATES = (
    Link(
        name="Tag",
        sorts=("item", "tag"),
        style="shared_tags",
        rows=lambda query: query.facts.tags,
        limit=TOP_TAGS,
        path=("Prefers", "Tag", "<Tag"),
        parts=_tag_counts_parts,
        in_paper=True,
        collaborative=False,
    ),
    Signal(
        name="TagProfile",
        sorts=("user", "item"),
        style="shared_tags",
        values=tag_match,
        parts=_tag_match_parts,
        collaborative=False,
    ),
)
