"""Rule 5: tags that an item shares with the reader's likes."""

import numpy as np

from dualdiv.facts.facts import TOP_TAGS
from dualdiv.predicates.base import Link, Parts, Query, Signal, once
from dualdiv.predicates.preferences import liked_strengths, likes
from dualdiv.predicates.style import Style
from dualdiv.sparse.arrays import Keys, Values
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.rows import Rows, bounds
from dualdiv.sparse.vectors import Sparse, clear, pull, pulled_parts, push, scatter


def _tag_counts_parts(query: Query, items: Keys) -> Parts:
    tags = query.facts.quotable_tags
    counts = Sparse(*push(likes(query), tags, TOP_TAGS, True, query.scratch))
    return counts.keys, pulled_parts(items, counts, tags, TOP_TAGS, True, query.scratch)


def _tag_counts_effects(query: Query, items: Keys, _: Parts) -> Parts:
    return likes(query).keys, tag_terms(items, likes(query), query.facts.tag_vectors, query.scratch)


@once
def _tag_profile(query: Query) -> tuple[Sparse, float]:
    """At unit length, and the length that it had."""
    tags, totals = push(liked_strengths(query), query.facts.tag_vectors, TOP_TAGS, False, query.scratch)
    return Sparse(tags, totals), _to_unit_length(totals)


@kernel
def _to_unit_length(values: Values) -> float:
    size = 0.0
    for value in values:
        size += value * value
    for index in range(len(values)):
        values[index] /= np.sqrt(size)
    return np.sqrt(size)  # type: ignore[no-any-return]


def tag_match(query: Query, items: Keys) -> Values:
    """The cosine of each item's tags and the reader's."""
    return pull(items, _tag_profile(query)[0], query.facts.tag_vectors, TOP_TAGS, False, query.scratch)


def _tag_match_parts(query: Query, items: Keys) -> Parts:
    """Only of tags that may be quoted, both of the item and of a like."""
    tags = query.facts.quotable_tags
    profile = Sparse(*push(liked_strengths(query), tags, TOP_TAGS, False, query.scratch))
    return profile.keys, pulled_parts(items, profile, tags, TOP_TAGS, False, query.scratch)


def _tag_match_effects(query: Query, items: Keys, _: Parts) -> Parts:
    own = liked_strengths(query)
    return own.keys, _cosines_lost(items, own, *_tag_profile(query), query.facts.tag_vectors, query.scratch)


@kernel
def _cosines_lost(items: Keys, own: Sparse, profile: Sparse, size: float, vectors: Rows, scratch: Values) -> Values:
    """Without a like, the reader's tags lose its part of the product, but they are also shorter."""
    lost, along = tag_terms(items, own, vectors, scratch), pull(own.keys, profile, vectors, TOP_TAGS, False, scratch)
    for place, strength in enumerate(own.values):
        along[place] = np.sqrt(
            max(1e-12, size**2 - (2 * size * along[place] - strength) * strength * (along[place] > 0))
        )
    for index in range(len(items)):
        product = lost[index].sum()
        for place, shorter in enumerate(along):
            lost[index, place] = product / size - (product - lost[index, place]) / shorter
    return lost


@kernel
def tag_terms(items: Keys, sources: Sparse, vectors: Rows, scratch: Values) -> Values:
    terms = np.zeros((len(items), len(sources.keys)), np.float32)
    for index, item in enumerate(items):
        start, end = bounds(vectors, item, TOP_TAGS)
        scatter(Sparse(vectors.keys[start:end], vectors.values[start:end]), scratch)
        for place, source in enumerate(sources.keys):
            first, last = bounds(vectors, source, TOP_TAGS)
            total = np.float32(0)
            for at in range(np.uint64(first), np.uint64(last)):
                total += vectors.values[at] * scratch[np.uint32(vectors.keys[at])]
            terms[index, place] = sources.values[place] * total
        clear(vectors.keys[start:end], scratch)
    return terms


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
    because="alone",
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
        effects=_tag_counts_effects,
        in_paper=True,
        collaborative=False,
    ),
    Signal(
        name="TagProfile",
        sorts=("user", "item"),
        style=STYLE,
        values=tag_match,
        parts=_tag_match_parts,
        effects=_tag_match_effects,
        collaborative=False,
    ),
)
