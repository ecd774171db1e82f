"""Rule 7: what many people like. And its opposite, an item too new for anyone to have liked."""

import numpy as np
from numpy.typing import NDArray

from dualdiv.facts.arrays import Keys, Values, kernel
from dualdiv.facts.sparse import Sparse, values_at
from dualdiv.predicates.base import Parts, Query, Signal


def _is_popular(query: Query, items: Keys) -> Values:
    return values_at(items, Sparse.ones(query.facts.chart), query.scratch)


def _fame(query: Query, items: Keys) -> Values:
    facts = query.facts
    return _root_of_audience(items, facts.listeners, facts.provider_listeners, facts.largest_audience)


@kernel
def _root_of_audience(items: Keys, listeners: NDArray[np.int64], provided: NDArray[np.int64], largest: int) -> Values:
    """Never 0, so that any item has a score; and relative to today's largest, so that growth cannot flatten it."""
    roots = np.empty(len(items), np.float32)
    for index, item in enumerate(items):
        roots[index] = np.sqrt(((provided[item] if provided[item] > 0 else listeners[item]) + 0.5) / (largest + 0.5))
    return roots


def _itself(query: Query, items: Keys) -> Parts:
    """A popular item is its own evidence."""
    return items, np.eye(len(items), dtype=np.float32)


PREDICATES = (
    Signal(
        name="PopularArtist",
        sorts=("item",),
        style="popularity",
        values=_is_popular,
        soft=False,
        parts=_itself,
        in_paper=True,
    ),
    Signal(name="Popularity", sorts=("item",), style="popularity", values=_fame, parts=_itself),
    Signal(
        name="NewArtist",
        sorts=("item",),
        values=lambda query, items: (items >= query.learned.item_count).astype(np.float32),
        soft=False,
    ),
)
