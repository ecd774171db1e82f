"""How varied lists are: ILD, and DualDiv's AILD, EILD and WEILD (its section 3.1).

`lists` is shaped (users, places), and -1 fills a place that a short list leaves empty. Each metric has a value for
each list, which is NaN where the list has no pair to compare.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualdiv.diversify.overlap import overlaps
from dualdiv.sparse.arrays import Keys, Scores, Values
from dualdiv.sparse.rows import Rows


def variety(lists: Keys, styles: NDArray[np.int64] | None, tags: Rows, scratch: Values) -> dict[str, Scores]:
    """An untagged item is at distance 1 from everything, which flatters a list; so AILD leaves it out, and ILD not."""
    later, earlier = np.tril_indices(lists.shape[1], -1)
    similarity = np.array([overlaps(items, 0, tags, scratch)[later, earlier] for items in lists])
    filled = lists[:, later] >= 0
    tagged = (lists >= 0) & (tags.lengths()[lists] > 0)
    found = {"ILD": _mean(1 - similarity, filled), "AILD": _mean(1 - similarity, tagged[:, later] & tagged[:, earlier])}
    if styles is not None:
        one, other = styles[:, later], styles[:, earlier]
        distance = np.bitwise_count(one ^ other) / np.bitwise_count(one | other).clip(min=1)
        found |= {"EILD": _mean(distance, filled), "WEILD": _mean(similarity * distance, filled)}
    return found


def _mean(values: NDArray[Any], counted: NDArray[np.bool_]) -> Scores:
    with np.errstate(invalid="ignore"):
        means: Scores = (values * counted).sum(axis=1) / counted.sum(axis=1)
    return means
