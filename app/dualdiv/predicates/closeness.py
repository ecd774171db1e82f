"""Whether two items are so alike that a sentence may give one as the reason for the other."""

from typing import NamedTuple

import numpy as np

from dualdiv.facts.facts import TOP_TAGS
from dualdiv.facts.fans import Fans, fans_of, is_open_pair
from dualdiv.predicates.base import Query, once
from dualdiv.sparse.arrays import NO_LIMIT, Values, dot
from dualdiv.sparse.compiling import helper
from dualdiv.sparse.rows import NO_ROWS, Rows, bounds

# Cosines. Either is enough alone, and each that falls short still counts for its part.
_CLOSE_IN_TAGS, _CLOSE_IN_TASTE = 0.2, 0.25
# Two items that share no tag must be closer in taste, by this part.
_NOTHING_SHARED = 0.4
_NO_FACTORS = np.zeros((0, 1), np.float32)


class Likeness(NamedTuple):
    tags: Rows
    factors: Values
    follows: Rows
    fans: Fans


@once
def likeness(query: Query) -> Likeness:
    facts = query.facts
    fans = Fans(facts.interested, facts.preferences["weight"], *fans_of(facts, query.profile.asker)[2:])
    follows = query.learned.rows.get("follows", NO_ROWS) if "recent" in query.scopes else NO_ROWS
    return Likeness(facts.tag_vectors, query.learned.arrays.get("factors", _NO_FACTORS), follows, fans)


@helper
def tag_cosine(first: int, second: int, tags: Rows) -> float:
    """It stops once it has shown the two to be close, which their heaviest tags mostly do."""
    start, end = bounds(tags, first, TOP_TAGS)
    other_start, other_end = bounds(tags, second, TOP_TAGS)
    total = np.float32(0)
    for at in range(np.uint64(start), np.uint64(end)):
        for other in range(np.uint64(other_start), np.uint64(other_end)):
            total += tags.values[at] * tags.values[other] * (tags.keys[at] == tags.keys[other])
        if total >= _CLOSE_IN_TAGS:
            break
    return float(total)


@helper
def look_close(first: int, second: int, by_tags: float, factors: Values) -> bool:
    closeness = by_tags / _CLOSE_IN_TAGS
    if closeness < 1 and max(first, second) < len(factors):
        one, other = factors[first], factors[second]
        closeness += dot(one, other) / np.sqrt(dot(one, one) * dot(other, other) + 1e-30) / _CLOSE_IN_TASTE
    return closeness >= 1


@helper
def are_close(first: int, second: int, likeness: Likeness) -> bool:
    """One person is enough to put two rare items' factors together. So unless tags bear it out, it takes several."""
    by_tags = tag_cosine(first, second, likeness.tags)
    return look_close(first, second, by_tags or -_CLOSE_IN_TAGS * _NOTHING_SHARED, likeness.factors) and (
        2 * by_tags >= _CLOSE_IN_TAGS or is_open_pair(first, second, likeness.fans, likeness.fans.crowd - 1)
    )


@helper
def goes_on_to(source: int, item: int, likeness: Likeness) -> bool:
    """The build found that people often do, and a crowd still has both."""
    start, end = bounds(likeness.follows, source, NO_LIMIT)
    for at in range(start, end):
        if likeness.follows.keys[at] == item:
            return is_open_pair(source, item, likeness.fans, 1)
    return False
