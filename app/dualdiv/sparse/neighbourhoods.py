"""Small overlapping sets of alike columns, and the exact Gram matrix of each, at a cost that is linear in the data."""

from typing import Any, NamedTuple

import numpy as np

from dualdiv.sparse.arrays import NO_LIMIT, Keys, Values, scratch
from dualdiv.sparse.blocks import BlockRunner, all_nearest
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.nearest import Space, best
from dualdiv.sparse.rows import Rows, bounds, fetch_ahead, row_sums
from dualdiv.sparse.vectors import Sparse, clear, push

_MOST_CENTRES = 16
_MOST_MEMBERS = 256
_LEAST_MEMBERS, _MEMBERS_PER_CENTRE = 96, 16
_NEAREST = 100
# The longest columns are in many neighbourhoods, so their products with each other are worked out once.
_LONGEST = 2048
_AHEAD = 4


class Neighbourhood(NamedTuple):
    """The first `centres` of the `members` are alike, and the others are those nearest to them."""

    members: Keys
    centres: int


class Products(NamedTuple):
    """A matrix from both sides. `known` is the Gram matrix of some columns, and `places` is -1 for any other."""

    rows: Rows
    columns: Rows
    places: Keys
    known: Values

    @classmethod
    def of(cls, matrix: Any) -> Products:
        places, nothing = np.full(matrix.shape[1], -1, np.int32), np.zeros((0, 0), np.float32)
        products = cls(Rows.from_csr(matrix), Rows.from_csr(matrix.T.tocsr()), places, nothing)
        longest = np.argsort(-products.columns.lengths(), stable=True)[:_LONGEST].astype(np.int32)
        known = products.gram(longest)
        places[longest] = np.arange(len(longest))
        return products._replace(known=known)

    def squares(self) -> Values:
        """The diagonal of the whole Gram matrix."""
        return row_sums(self.columns.values**2, self.columns.lengths())

    def gram(self, members: Keys) -> Values:
        gram = np.zeros((len(members), len(members)), np.float32)
        _fill_gram(self, members, gram, scratch(max(len(self.rows.spans), len(self.columns.spans))))
        return gram


def neighbourhoods(products: Products, run: BlockRunner) -> list[Neighbourhood]:
    """Each column that has an entry is a centre of exactly one."""
    columns, count = products.columns, len(products.places)
    lengths = np.sqrt(products.squares())
    nearest = all_nearest(Space(columns, products.rows, lengths, False, NO_LIMIT, False), count, _NEAREST, run)
    # By rank, so that a rare column's nearest count for as much as a common one's.
    by_rank = np.broadcast_to((1 / np.arange(5, 5 + _NEAREST)).astype(np.float32), (count, _NEAREST))
    nearest = nearest._replace(values=by_rank[np.arange(_NEAREST) < nearest.lengths()[:, None]])
    is_free, found, work = lengths > 0, [], scratch(count)
    for first in np.argsort(-lengths, stable=True).tolist():
        if is_free[first]:
            is_free[first] = False
            near = nearest.keys[nearest.row(first)]
            centres = np.append(np.int32(first), near[is_free[near]][: _MOST_CENTRES - 1])
            is_free[centres] = False
            keys, votes = push(Sparse.ones(centres), nearest, NO_LIMIT, False, work)
            size = min(_MOST_MEMBERS, _LEAST_MEMBERS + _MEMBERS_PER_CENTRE * len(centres))
            others = best(Sparse(keys, votes), size)[0]
            members = np.array(list(dict.fromkeys([*centres.tolist(), *others.tolist()])), np.int32)
            found.append(Neighbourhood(members, len(centres)))
    return found


@kernel
def _fill_gram(products: Products, members: Keys, gram: Values, scratch: Values) -> None:
    rows, columns, places, known = products
    unknown = np.zeros(len(members), np.float32)
    for slot, member in enumerate(members):
        unknown[slot] = places[member] < 0
    holders, _ = push(Sparse(members, unknown), columns, NO_LIMIT, False, scratch)
    for slot, member in enumerate(members):
        scratch[member] = slot + 1
    slots, values = np.zeros(len(members) + 1, np.int32), np.zeros(len(members) + 1, np.float32)
    for place, holder in enumerate(holders):
        fetch_ahead(rows, holders[place + _AHEAD : place + _AHEAD + 1], NO_LIMIT)
        start, end = bounds(rows, holder, NO_LIMIT)
        held = 0
        for at in range(np.uint64(start), np.uint64(end)):
            mark = scratch[np.uint32(rows.keys[at])]
            slots[np.uint32(held)], values[np.uint32(held)] = mark - 1, rows.values[at]
            held += mark > 0
        for one in range(held):
            for other in range(held if unknown[slots[one]] else 0):
                gram[np.uint32(slots[one]), np.uint32(slots[other])] += values[one] * values[other]
    clear(members, scratch)
    for slot, member in enumerate(members):
        for other in range(0 if unknown[slot] else len(members)):
            gram[slot, other] = gram[other, slot] if unknown[other] else known[places[member], places[members[other]]]
