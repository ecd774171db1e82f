"""Which of an item's true explanation styles to show (DualDiv, section 2.4).

A set of styles is a mask with one bit for each of `STYLES`, so the lower bit is the more persuasive.
"""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from dualdiv.diversify.overlap import overlaps
from dualdiv.facts.arrays import Keys, Scores
from dualdiv.facts.compiling import kernel
from dualdiv.facts.facts import Facts
from dualdiv.options import ListOptions
from dualdiv.vocabulary import STYLES

Masks = NDArray[np.uint8]

_COUNT = len(STYLES)
_SIZES = np.bitwise_count(np.arange(1 << _COUNT))
# Every set of each size, the most persuasive first.
_SETS = [
    np.array([sum(1 << style for style in styles) for styles in combinations(range(_COUNT), size)], np.uint8)
    for size in range(_COUNT + 1)
]
# Sums that differ by less than this differ only by rounding, and are a tie.
_TIE = 1e-9


def choose_styles(
    facts: Facts, items: Keys, offered: Masks, earlier_items: Keys, earlier_styles: Masks, options: ListOptions
) -> Masks:
    """Up to `options.explanations` of each item's offered styles, given what earlier pages showed."""
    first, limit = len(earlier_items), options.explanations
    if options.styles == "persuasive":
        return _leading(offered, np.tile(np.arange(_COUNT), (len(items), 1)), limit)
    if options.styles == "random":
        random = np.random.default_rng([options.seed, first, *items.tolist()])
        return _leading(offered, random.random((len(items), _COUNT)).argsort(), limit)
    if first:
        items, offered = np.concatenate((earlier_items, items)), np.concatenate((earlier_styles, offered))
    similarity = overlaps(items, first, facts.tags, facts.scratch())
    if options.styles == "dualdiv":
        return one_by_one(offered, first, similarity, options.beta, limit)
    return whole_sets(offered, first, similarity, options.beta, _SETS[limit])


def _leading(offered: Masks, orders: NDArray[np.intp], limit: int) -> Masks:
    bits = offered[:, None] & (1 << orders)
    masks: Masks = (bits * ((bits > 0).cumsum(axis=1) <= limit)).sum(axis=1, dtype=np.uint8)
    return masks


@kernel
def one_by_one(offered: Masks, first: int, similarity: Scores, beta: float, limit: int) -> Masks:
    """Eq. 2, for the items from `first` on. Before that, `offered` holds what was shown."""
    shown = offered.copy()
    for item in range(first, len(shown)):
        novelty = np.zeros(_COUNT)
        for earlier in range(item):
            for style in range(_COUNT):
                if not shown[earlier] >> style & 1:
                    novelty[style] += beta * similarity[item, earlier] + 1 - beta
        shown[item] = 0
        for _ in range(min(limit, _SIZES[offered[item]])):
            winner, highest = 0, -1.0
            for style in range(_COUNT):
                if (offered[item] ^ shown[item]) >> style & 1 and novelty[style] > highest + _TIE:
                    winner, highest = style, novelty[style]
            shown[item] |= 1 << winner
    return shown[first:]


@kernel
def whole_sets(offered: Masks, first: int, similarity: Scores, beta: float, sets: Masks) -> Masks:
    """Like `one_by_one`, but takes the one of `sets` that is farthest, by Jaccard distance, from those shown."""
    shown = offered.copy()
    for item in range(first, len(shown)):
        # An item with too few styles to hold any of the sets shows them all.
        highest = -1.0
        for styles in sets:
            if styles & offered[item] == styles:
                novelty = 0.0
                for earlier in range(item):
                    distance = _SIZES[styles ^ shown[earlier]] / max(1, _SIZES[styles | shown[earlier]])
                    novelty += (beta * similarity[item, earlier] + 1 - beta) * distance
                if novelty > highest + _TIE:
                    shown[item], highest = styles, novelty
    return shown[first:]
