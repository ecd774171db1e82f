"""Whether a sentence may say that people like an item: one of them is public, or they are a crowd."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualdiv.facts.facts import Facts
from dualdiv.sparse.arrays import NO_LIMIT
from dualdiv.sparse.compiling import helper
from dualdiv.sparse.rows import Rows, bounds, has_entry

_FANS_SEARCHED = 2000


class Fans(NamedTuple):
    """`by_item` dates from the build, and says whom to look for in `likes`, which is current."""

    by_item: Rows
    likes: Rows
    public: NDArray[np.bool_]
    asker: int
    crowd: int


def fans_of(facts: Facts, asker: int) -> Fans:
    return Fans(facts.likers, facts.likes, facts.public, asker, facts.crowd)


@helper
def is_open_pair(first: int, second: int, fans: Fans, public_counts_as: int) -> bool:
    """Whether a crowd has both. The asker does not count."""
    start, end = bounds(fans.by_item, first, NO_LIMIT)
    other_start, other_end = bounds(fans.by_item, second, NO_LIMIT)
    if other_end - other_start < end - start:
        start, end, first, second = other_start, other_end, second, first
    support = 0
    for at in range(start, min(end, start + _FANS_SEARCHED)):
        person = fans.by_item.keys[at]
        if person != fans.asker and has_entry(fans.likes, person, second) and has_entry(fans.likes, person, first):
            support += public_counts_as if fans.public[person] else 1
            if support >= fans.crowd:
                return True
    return False
