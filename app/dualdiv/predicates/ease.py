"""Item-to-item regression weights: EASE (Steck 2019), and a stand-in for it that needs no dense inverse.

The weight from item i to item j is xᵢᵀK⁻¹xⱼ / (1 − xⱼᵀK⁻¹xⱼ), where K = XXᵀ + λI and X is shaped (users, items).
"""

from typing import Any, NamedTuple

import numpy as np

from dualdiv.sparse.arrays import NO_LIMIT, Keys, Values, dot
from dualdiv.sparse.blocks import BlockRunner, all_nearest, best_of_each, blocks_of, join_rows
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.nearest import Space
from dualdiv.sparse.rows import Rows, bounds
from dualdiv.sparse.vectors import Sparse

KEPT = 50

# The exact weights are worth their cost while it stays within these fixed limits.
_LARGEST_INVERSE = 4096
_MOST_ITEMS = 30_000
_PAIRS_CONSIDERED = 200
_RIDGE_OVER_WEAKEST_TASTE = 6
_ITEMS_PER_BLOCK = 512

_Block = tuple[Keys, Keys, Values]


class Weights(NamedTuple):
    """Each item's largest positive weights, and the magnitudes of its largest negative ones."""

    toward: Rows
    against: Rows


def can_be_exact(by_user: Any) -> bool:
    users, items = (np.count_nonzero(by_user.getnnz(axis)) for axis in (1, 0))
    return bool(0 < min(users, items) <= _LARGEST_INVERSE and items <= _MOST_ITEMS)


def exact_weights(by_user: Any, run: BlockRunner) -> Weights:
    """Inverts on the smaller side. λ is the mean eigenvalue there, which suits it to any catalogue."""
    by_user = by_user[by_user.getnnz(1) > 0]
    items = np.flatnonzero(by_user.getnnz(0)).astype(np.int32)
    live = by_user[:, items]
    is_wide = live.shape[0] < live.shape[1]
    gram = (live @ live.T if is_wide else live.T @ live).toarray()
    gram[np.diag_indices_from(gram)] += gram.diagonal().mean()
    inverse = np.linalg.inv(gram)
    if is_wide:
        solved = np.ascontiguousarray((live.T @ inverse).T)
        sources, targets = by_user.T.tocsr(), solved / (1 - np.asarray(live.multiply(solved).sum(0)))
    else:
        sources = _selection(items, by_user.shape[1])
        targets = -inverse / inverse.diagonal()
    return _joined(run(_exact_block, (sources, targets, items), blocks_of(by_user.shape[1], _ITEMS_PER_BLOCK)))


def _selection(items: Keys, count: int) -> Any:
    from scipy.sparse import eye

    return eye(count, dtype=np.float32, format="csr")[:, items]


def _exact_block(shared: tuple[Any, Values, Keys], block: range) -> tuple[_Block, _Block]:
    sources, targets, items = shared
    weights = np.ascontiguousarray(sources[block.start : block.stop] @ targets, np.float32)
    own = np.flatnonzero((items >= block.start) & (items < block.stop))
    weights[items[own] - block.start, own] = 0
    keys = items.copy()  # A cluster may hand over a read-only buffer, which numba would compile for again.
    return _both_signs([Sparse(keys, row) for row in weights])


def approximate_weights(by_user: Any, directions: Values, run: BlockRunner) -> Weights:
    """Keeps K exact within the span of `directions` (users × rank), and takes it to be flat outside.

    A weight is then the two items' co-occurrence, less the part that those main tastes already explain. It is worked
    out only for close pairs.
    """
    by_item = by_user.T.tocsr()
    lengths = np.sqrt(np.asarray(by_item.power(2).sum(1), np.float32)).ravel()
    explained, ridge = _main_tastes(by_item, directions)
    divisors = (ridge - lengths**2 + np.einsum("ij,ij->i", explained, explained)).clip(0.05 * ridge)
    space = Space(Rows.from_csr(by_item), Rows.from_csr(by_user), lengths, False, NO_LIMIT, False)
    pairs = all_nearest(space, len(lengths), _PAIRS_CONSIDERED, run)
    return _joined(run(_approximate_block, (pairs, lengths, explained, divisors), blocks_of(len(lengths))))


def _main_tastes(by_item: Any, directions: Values) -> tuple[Values, float]:
    """Item vectors whose products are the explained co-occurrence, and the value of K outside their span."""
    # One step of power iteration turns rough directions into nearly the leading singular vectors.
    projected = by_item @ _orthonormal(by_item.T @ (by_item @ _orthonormal(directions)))
    variances, axes = np.linalg.eigh((projected.T @ projected).astype(np.float64))
    ridge = _RIDGE_OVER_WEAKEST_TASTE * max(float(variances[0]) if len(variances) else 0, 1.0)
    shrinkage = np.sqrt(variances.clip(0) / (variances.clip(0) + ridge))
    return np.ascontiguousarray(projected @ (axes * shrinkage).astype(np.float32)), ridge


def _orthonormal(columns: Values) -> Values:
    spreads, axes = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    solid = spreads > 1e-7 * spreads.max(initial=0)
    return np.asarray(columns @ (axes[:, solid] / np.sqrt(spreads[solid])).astype(np.float32))


def _approximate_block(shared: tuple[Rows, Values, Values, Values], block: range) -> tuple[_Block, _Block]:
    return _both_signs([Sparse(*_residuals(item, *shared)) for item in block])


@kernel
def _residuals(item: int, cosines: Rows, lengths: Values, explained: Values, divisors: Values) -> tuple[Keys, Values]:
    start, end = bounds(cosines, item, NO_LIMIT)
    others, weights = np.empty(end - start, np.int32), np.empty(end - start, np.float32)
    for place, other in enumerate(cosines.keys[start:end]):
        together = cosines.values[start + place] * lengths[item] * lengths[other]
        others[place], weights[place] = other, (together - dot(explained[item], explained[other])) / divisors[other]
    return others, weights


def _both_signs(rows: list[Sparse]) -> tuple[_Block, _Block]:
    return best_of_each(rows, KEPT), best_of_each((Sparse(keys, -values) for keys, values in rows), KEPT)


def _joined(blocks: Any) -> Weights:
    return Weights(*map(join_rows, zip(*blocks, strict=True)))
