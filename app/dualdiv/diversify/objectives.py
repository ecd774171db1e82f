"""Variety by the candidates' tags alone, whoever the reader is."""

import numpy as np
from numpy.typing import NDArray

from dualdiv.diversify.greedy import Objective
from dualdiv.diversify.overlap import TagSets, overlap, tag_sets_of
from dualdiv.facts.facts import TOP_TAGS
from dualdiv.sparse.arrays import NO_KEYS, Keys, Scores, Values
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.rows import Rows, bounds, fetch_ahead

_NO_STRENGTHS = np.zeros(0)
# MMR takes its scale from this many of the best candidates, which are in the pool on every page.
_LEADERS = 20
# Leaders that are all alike, or all unlike, say nothing of the scale.
_LEAST_SPREAD = 0.1
# So many spreads of similarity weigh as much as a leader's relevance, which centres the useful range of `diversity`.
_SPREADS = 15


def nothing(count: int) -> Objective:
    """No candidate adds any variety."""
    return Objective(np.zeros(count + 1, np.int64), NO_KEYS, _NO_STRENGTHS, np.zeros(0))


def dou(items: Keys, tags: Rows, scratch: Values) -> Objective:
    """Φ of Dou et al. (DualDiv, section 2.3), with w_t = 1 so that it has the scale of relevance."""
    starts, aspects, shares, weights, _ = tag_shares(items, tags, scratch)
    return Objective(starts, aspects, shares, weights, blanks_are_average=True)


def mmr(items: Keys, relevance: Scores, tags: Rows, scratch: Values) -> Objective:
    """Maximal marginal relevance, with the summed similarity to the picks, which is what ILD measures."""
    starts, tag_sets, cost = _compared(items, relevance, tags, scratch)
    return Objective(starts, NO_KEYS, _NO_STRENGTHS, np.zeros(len(items)), False, True, tag_sets, cost)


@kernel
def _compared(items: Keys, relevance: Scores, tags: Rows, scratch: Values) -> tuple[NDArray[np.int64], TagSets, float]:
    """Starts, tag sets, and the cost of a twin.

    Similarity varies far more among films with two genres than among artists with twenty tags, and relevance falls
    faster for some readers than for others. The cost allows for both, so that one diversity suits them all.
    """
    starts, aspects, _, _, pool_tags = tag_shares(items, tags, scratch)
    sets, leaders = tag_sets_of(starts, aspects, len(pool_tags)), min(_LEADERS, len(items))
    total, squares, pairs = 0.0, 0.0, max(1, leaders * (leaders - 1) // 2)
    for one in range(leaders):
        for other in range(one):
            similarity = overlap(sets, starts, one, other)
            total += similarity
            squares += similarity**2
    spread = np.sqrt(max(squares / pairs - (total / pairs) ** 2, _LEAST_SPREAD**2))
    level = relevance[:leaders].sum() / max(1, leaders)
    return starts, sets, (level if level > 0 else 1.0) / (_SPREADS * spread)


@kernel
def tag_shares(items: Keys, tags: Rows, scratch: Values) -> tuple[NDArray[np.int64], Keys, Scores, Scores, Keys]:
    """Starts, aspects and ntrel; then a 1 for each aspect, and the tag that it stands for."""
    room = fetch_ahead(tags, items, TOP_TAGS)
    starts, aspects, shares = np.zeros(len(items) + 1, np.int64), np.empty(room, np.int32), np.empty(room)
    met, count, used, numbers = np.empty(room + 1, np.int32), 0, 0, scratch.view(np.int32)
    for index in range(len(items)):
        start, end = bounds(tags, items[index], TOP_TAGS)
        total = 0.0
        for at in range(np.uint64(start), np.uint64(end)):
            total += tags.values[at]
        scale = 1 / total
        for at in range(np.uint64(start), np.uint64(end)):
            # Without a branch, because whether a tag is new cannot be predicted.
            tag = np.uint32(tags.keys[at])
            number = numbers[tag]
            met[np.uint32(count)] = tag
            count += number == 0
            numbers[tag] = number = number if number else np.int32(count)
            aspects[np.uint32(used)], shares[np.uint32(used)] = number - 1, tags.values[at] * scale
            used += 1
        starts[index + 1] = used
    for index in range(count):
        scratch[np.uint32(met[index])] = 0
    return starts, aspects[:used], shares[:used], np.ones(count), met[:count]
