"""How alike items are by their tags: DualDiv's sim, which is also MMR's distance and the base of AILD."""

import numpy as np

from dualdiv.facts.facts import TOP_TAGS
from dualdiv.sparse.arrays import Keys, Scores, Values
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.rows import Rows, bounds


@kernel
def overlaps(items: Keys, first: int, tags: Rows, scratch: Values) -> Scores:
    """Jaccard similarity of top tags, shaped (items, items). Only [i, j] with j < i and i ≥ `first` is filled in."""
    found = np.zeros((len(items), len(items)))
    for index in range(first, len(items)):
        start, end = bounds(tags, items[index], TOP_TAGS)
        for at in range(start, end):
            scratch[tags.keys[at]] = 1
        for earlier in range(index):
            other_start, other_end = bounds(tags, items[earlier], TOP_TAGS)
            shared = np.float32(0)
            for at in range(np.uint64(other_start), np.uint64(other_end)):
                shared += scratch[np.uint32(tags.keys[at])]
            found[index, earlier] = shared / max(1.0, end - start + other_end - other_start - float(shared))
        for at in range(start, end):
            scratch[tags.keys[at]] = 0
    return found
