"""How well lists find the hidden likes.

`lists` is shaped (users, places), and -1 fills an empty place. Each metric has a value for each list, which is 0
for a user who has no hidden like.
"""

import numpy as np
from numpy.typing import NDArray

from dualdiv.facts.facts import TOP_TAGS
from dualdiv.sparse.arrays import NO_LIMIT, Keys, Scores, Values
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.rows import Rows, bounds, has_entry
from dualdiv.training.ndcg import ndcg

# α-nDCG's α: how much of a tag's worth each relevant item that carries it uses up.
REDUNDANCY = 0.5


@kernel
def find_hits(lists: Keys, users: Keys, relevant: Rows) -> NDArray[np.bool_]:
    hits = np.zeros(lists.shape, np.bool_)
    for row in range(len(users)):
        for place in range(lists.shape[1]):
            hits[row, place] = has_entry(relevant, users[row], lists[row, place])
    return hits


def accuracy(hits: NDArray[np.bool_], hidden_counts: NDArray[np.int64]) -> dict[str, Scores]:
    places, counts = hits.shape[1], hidden_counts.clip(min=1)
    return {
        "Recall": hits.sum(axis=1) / counts,
        "Precision": hits.sum(axis=1) / places,
        "nDCG": ndcg(hits, counts, places),
    }


@kernel
def novelty_gains(lists: Keys, hits: NDArray[np.bool_], tags: Rows, scratch: Values) -> Scores:
    """α-DCG (Clarke et al., 2008), with an item's top tags as its nuggets."""
    totals = np.zeros(len(lists))
    for row in range(len(lists)):
        for place in range(lists.shape[1]):
            if hits[row, place]:
                totals[row] += _novelty(lists[row, place], tags, scratch) / np.log2(place + 2)
                _count_tags(lists[row, place], 1, tags, scratch)
        for place in range(lists.shape[1]):
            if hits[row, place]:
                _count_tags(lists[row, place], -1, tags, scratch)
    return totals


@kernel
def ideal_lists(users: Keys, places: int, relevant: Rows, tags: Rows, scratch: Values) -> Keys:
    """The lists by which α-nDCG divides: greedy, over all of each user's hidden likes."""
    lists = np.full((len(users), places), -1, np.int32)
    for row in range(len(users)):
        start, end = bounds(relevant, users[row], NO_LIMIT)
        taken = np.zeros(end - start, np.bool_)
        for place in range(min(places, end - start)):
            winner, highest = 0, -1.0
            for index in range(end - start):
                gain = -1.0 if taken[index] else _novelty(relevant.keys[start + index], tags, scratch)
                if gain > highest:
                    winner, highest = index, gain
            taken[winner], lists[row, place] = True, relevant.keys[start + winner]
            _count_tags(lists[row, place], 1, tags, scratch)
        for place in range(min(places, end - start)):
            _count_tags(lists[row, place], -1, tags, scratch)
    return lists


@kernel
def _novelty(item: int, tags: Rows, times_seen: Values) -> float:
    start, end = bounds(tags, item, TOP_TAGS)
    gain = 0.0
    for at in range(start, end):
        gain += (1 - REDUNDANCY) ** int(times_seen[tags.keys[at]])
    return gain


@kernel
def _count_tags(item: int, step: int, tags: Rows, times_seen: Values) -> None:
    start, end = bounds(tags, item, TOP_TAGS)
    for at in range(start, end):
        times_seen[tags.keys[at]] += step
