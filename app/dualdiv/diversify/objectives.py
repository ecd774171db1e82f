"""What each method means by variety."""

import numpy as np
from numpy.typing import NDArray

from dualdiv.diversify.greedy import Objective
from dualdiv.diversify.overlap import overlaps
from dualdiv.facts.facts import TOP_TAGS
from dualdiv.sparse.arrays import NO_KEYS, Keys, Scores, Values
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.rows import Rows, bounds
from dualdiv.sparse.vectors import Sparse, push, values_at


def nothing(count: int) -> Objective:
    """No candidate adds any variety."""
    return Objective(np.zeros(count + 1, np.int64), NO_KEYS, np.zeros(0), np.zeros(0), False, False, False)


def dou(items: Keys, tags: Rows, scratch: Values) -> Objective:
    """Φ of Dou et al. (DualDiv, section 2.3), with w_t = 1 so that it has the scale of relevance."""
    starts, aspects, shares, weights, _ = _tag_shares(items, tags, scratch)
    return Objective(starts, aspects, shares, weights, False, True, False)


def xquad(items: Keys, relevance: Scores, rated: Keys, tags: Rows, scratch: Values) -> Objective:
    """Aspects are tags, each as likely as it is frequent among the items that the user has rated."""
    starts, aspects, _, _, pool_tags = _tag_shares(items, tags, scratch)
    counts = values_at(pool_tags, Sparse(*push(Sparse.ones(rated), tags, TOP_TAGS, True, scratch)), scratch)
    return _intent_aware(relevance, starts, aspects, counts.astype(np.float64))


def subprofile_aware(relevance: Scores, covered: NDArray[np.bool_], sizes: NDArray[np.int64]) -> Objective:
    """SPAD and CAD. `covered` is Eq. 5, shaped (candidates, subprofiles)."""
    return _intent_aware(relevance, *_entries(covered), sizes.astype(np.float64))


def mmr(items: Keys, tags: Rows, scratch: Values) -> Objective:
    """Summed distance to the picks so far, which has the z-score of the mean distance."""
    similarity = overlaps(items, 0, tags, scratch)
    tagged = np.diff(_tag_shares(items, tags, scratch)[0]) > 0
    pairs = np.outer(tagged, tagged)
    distances = 1 - (similarity + similarity.T + np.eye(len(items)))[pairs]
    return Objective(*_entries(pairs), distances, np.zeros(len(items)), True, True, True)


def _intent_aware(relevance: Scores, starts: NDArray[np.int64], aspects: Keys, counts: Scores) -> Objective:
    """Eq. 2 to 4 of Kaya and Bridge."""
    scores = np.repeat(relevance, np.diff(starts))
    totals = np.bincount(aspects, scores, len(counts))[aspects]
    chances = np.divide(scores, totals, out=np.zeros_like(scores), where=totals > 0)
    return Objective(starts, aspects, chances, counts / max(counts.sum(), 1), True, False, False)


def _entries(matrix: NDArray[np.bool_]) -> tuple[NDArray[np.int64], Keys]:
    rows, columns = matrix.shape
    places = np.flatnonzero(matrix)
    return np.searchsorted(places, np.arange(rows + 1) * columns), (places % max(columns, 1)).astype(np.int32)


@kernel
def _tag_shares(items: Keys, tags: Rows, scratch: Values) -> tuple[NDArray[np.int64], Keys, Scores, Scores, Keys]:
    """Starts, aspects and ntrel; then a 1 for each aspect, and the tag that it stands for."""
    room = len(items) * TOP_TAGS
    starts, aspects, shares = np.zeros(len(items) + 1, np.int64), np.empty(room, np.int32), np.empty(room)
    met, count, used = np.empty(room + 1, np.int32), 0, 0
    for index in range(len(items)):
        start, end = bounds(tags, items[index], TOP_TAGS)
        total = 0.0
        for at in range(np.uint64(start), np.uint64(end)):
            total += tags.values[at]
        scale = 1 / total
        for at in range(np.uint64(start), np.uint64(end)):
            # Without a branch, because whether a tag is new cannot be predicted.
            tag = np.uint32(tags.keys[at])
            is_new = scratch[tag] == 0
            met[np.uint32(count)] = tag
            count += is_new
            scratch[tag] += np.float32(is_new * count)
            aspects[np.uint32(used)], shares[np.uint32(used)] = scratch[tag] - 1, tags.values[at] * scale
            used += 1
        starts[index + 1] = used
    for index in range(count):
        scratch[np.uint32(met[index])] = 0
    return starts, aspects[:used], shares[:used], np.ones(count), met[:count]
