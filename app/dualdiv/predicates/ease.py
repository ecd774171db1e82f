"""Item-to-item weights: EASE (Steck 2019), solved among each item's nearest, as in Steck's sparse Markov random field.

Each item is a ridge regression on the others of its neighbourhood. The ridge grows with an item's count, which is what
dropout comes to (Steck 2020).
"""

from typing import Any, NamedTuple

import numpy as np
lazy from scipy.linalg.lapack import sposv

from dualdiv.sparse.arrays import NO_KEYS, Keys, Values
from dualdiv.sparse.blocks import BlockRunner, best_of_rows, blocks_of, join_rows, one_blas_thread
from dualdiv.sparse.neighbourhoods import Neighbourhood, Products, neighbourhoods
from dualdiv.sparse.rows import Rows

KEPT_TOWARD, KEPT_AGAINST = 50, 25
# An item's ridge is the tuned one, plus this many times its own count.
DROPOUT = 0.5
# A user weighs their number of items to minus this power.
BUSY_USERS = 0.3
# A like of something well known says less. Its weights are multiplied by its count to minus this power.
FAMOUS_SOURCES = 0.2

_KEPT_BY_TARGET = 100
_NEIGHBOURHOODS_PER_BLOCK = 128


class Weights(NamedTuple):
    """Each item's largest positive weights, and the magnitudes of its largest negative ones."""

    toward: Rows
    against: Rows


class Regressions:
    """Over a matrix shaped (users, items). What does not depend on the ridge is worked out once."""

    def __init__(self, by_user: Any, run: BlockRunner) -> None:
        sizes = np.diff(by_user.indptr)
        weights = np.maximum(sizes, 1.0) ** -BUSY_USERS
        weighed = by_user.astype(np.float32)
        weighed.data *= np.repeat(np.sqrt(weights * by_user.nnz / max(weights @ sizes, 1)).astype(np.float32), sizes)
        self._products, self._run = Products.of(weighed), run
        self._neighbourhoods = neighbourhoods(self._products, run)
        self._counts = self._products.squares() + 1

    def solve(self, ridge: float) -> Any:
        """A SciPy matrix, shaped (sources, targets)."""
        found, count = self._neighbourhoods, len(self._counts)
        blocks = [found[each.start : each.stop] for each in blocks_of(len(found), _NEIGHBOURHOODS_PER_BLOCK)]
        targets = np.concatenate([NO_KEYS, *(members[:centres] for members, centres in found)])
        with one_blas_thread():
            solved = self._run(_solve_block, (self._products, ridge), blocks)
            inverse = join_rows(solved).placed(targets, count).to_csr((count, count))
        # Each of a pair has its own estimate, and one that the other's neighbourhood lacks counts for half.
        weights = inverse + inverse.T
        diagonal = inverse.diagonal()
        del inverse
        weights.data /= (-2 * diagonal)[weights.indices]
        weights.data[weights.indices == np.repeat(np.arange(count, dtype=np.int32), np.diff(weights.indptr))] = 0
        return weights

    def strongest(self, solved: Any, fame: float, contrast: float) -> Weights:
        """Each weight is multiplied by its target's count to the power `fame`, and raised to the power `contrast`."""
        rows = Rows.from_csr(solved)._replace(values=(self._counts ** np.float32(fame))[solved.indices])
        np.multiply(rows.values, solved.data, out=rows.values)
        toward = best_of_rows(rows, KEPT_TOWARD)
        np.negative(rows.values, out=rows.values)
        both = toward, best_of_rows(rows, KEPT_AGAINST)
        return Weights(*(self._as_served(each, contrast) for each in both))

    def _as_served(self, rows: Rows, contrast: float) -> Rows:
        by_source = np.repeat(self._counts ** np.float32(-FAMOUS_SOURCES), rows.lengths())
        return rows._replace(values=rows.values ** np.float32(contrast) * by_source)


def _solve_block(shared: tuple[Products, float], block: list[Neighbourhood]) -> tuple[Keys, Keys, Values]:
    """Each centre's largest entries in the inverse of its neighbourhood's Gram matrix. Its own is among them."""
    (products, ridge), lengths, keys, values = shared, list[int](), [np.zeros(0, "i4")], [np.zeros(0, "f4")]
    for members, centres in block:
        gram = products.gram(members)
        np.fill_diagonal(gram, gram.diagonal() * (1 + DROPOUT) + ridge)
        inverse = sposv(gram.T, np.eye(len(members), centres, dtype=np.float32), overwrite_a=True)[1].T
        count = min(_KEPT_BY_TARGET, len(members))
        largest = np.argpartition(-np.abs(inverse), count - 1)[:, :count]
        lengths += [count] * centres
        keys.append(members[largest].ravel())
        values.append(np.take_along_axis(inverse, largest, 1).ravel())
    return np.array(lengths, np.int32), np.concatenate(keys), np.concatenate(values)
