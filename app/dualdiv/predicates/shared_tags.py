"""Rule 5: tags that an item shares with the reader's likes."""

import numpy as np

from dualdiv.facts.facts import TOP_TAGS
from dualdiv.predicates.base import Link, Parts, Query, Signal, once
from dualdiv.predicates.preferences import liked_strengths, likes
from dualdiv.predicates.style import Style
from dualdiv.sparse.arrays import Keys, Values
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.vectors import Sparse, pull, pulled_parts, push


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


STYLE = Style(
    name="shared_tags",
    rank=5,
    evidence="tag",
    sentences={
        "reader.one": "{item} is tagged {names}, a tag found in $collection you $like.",
        "reader.many": "{item} is tagged {names}, tags found in $collection you $like.",
        "similar.one": "Both are tagged {names}.",
        "similar.many": "Both are tagged {names}.",
    },
    label="Your tags",
    icon="M10 4L8 20M16 4l-2 16M5 9h15M4 15h15",
    colours=("#2f711c", "#93d67a"),
)

PREDICATES = (
    Link(
        name="Tag",
        sorts=("item", "tag"),
        style=STYLE,
        rows=lambda query: query.facts.tags,
        postings=lambda query: query.facts.tagged,
        about="tag",
        limit=TOP_TAGS,
        path=("Prefers", "Tag", "<Tag"),
        parts=_tag_counts_parts,
        in_paper=True,
        collaborative=False,
    ),
    Signal(
        name="TagProfile",
        sorts=("user", "item"),
        style=STYLE,
        values=tag_match,
        parts=_tag_match_parts,
        collaborative=False,
    ),
)
