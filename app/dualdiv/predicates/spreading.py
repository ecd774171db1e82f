"""The commonest kind of signal: a sum of rows, one for each of the reader's likes, events or neighbours."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dualdiv.predicates.base import Parts, Query, Signal, once
from dualdiv.predicates.style import Style
from dualdiv.sparse.arrays import NO_LIMIT, Keys, Values
from dualdiv.sparse.rows import Rows
from dualdiv.sparse.vectors import Sparse, push, pushed_parts, values_at


def spread(
    name: str,
    style: Style,
    sources: Callable[[Query], Sparse],
    rows: Callable[[Query], Rows],
    *,
    nameable: Callable[[Query], Sparse] | None = None,
    adjust: Callable[[Query, Keys, Values], None] | None = None,
    subtract: Callable[[Query, Keys, Values], None] | None = None,
    limit: int = NO_LIMIT,
    **more: Any,
) -> Signal:
    """A signal that sums its sources' rows. `nameable` narrows the evidence.

    `adjust` multiplies each item's total, and so each part of it. `subtract` takes from the total alone.
    """

    @once
    def summed(query: Query) -> tuple[Sparse, tuple[Sparse, Rows]]:
        """The totals, and what was multiplied to give them."""
        totals = sources(query)
        factors = query.through(totals, rows(query))
        if len(totals.keys):
            totals = Sparse(*push(*factors, limit, False, query.scratch))
            for change in filter(None, (adjust, subtract)):
                change(query, *totals)
        return totals, factors

    def values(query: Query, items: Keys) -> Values:
        return values_at(items, summed(query)[0], query.scratch)

    def parts(query: Query, items: Keys) -> Parts:
        found = (nameable or sources)(query)
        factors = query.through(found, rows(query)) if nameable else summed(query)[1]
        amounts = pushed_parts(items, *factors, limit, False, query.scratch)
        if adjust:
            adjust(query, items, scales := np.ones(len(items), np.float32))
            amounts *= scales[:, None]
        return found.keys, amounts

    def effects(query: Query, items: Keys, named: Parts) -> Parts:
        every = sources(query).keys
        if len(every) == len(named[0]):
            return named
        return every, pushed_parts(items, *summed(query)[1], limit, False, query.scratch)

    more.setdefault("effects", effects if nameable else None)
    return Signal(
        name=name,
        sorts=("user", "item"),
        style=style,
        values=values,
        reach=lambda query: summed(query)[0],
        parts=parts,
        **more,
    )
