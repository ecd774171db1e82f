"""Each dense vector's largest inner products with the others, at a cost that does not grow with items²."""

import numpy as np

from dualdiv.sparse.arrays import Keys, Values
from dualdiv.sparse.blocks import BlockRunner, best_of_each, join_rows, one_blas_thread
from dualdiv.sparse.rows import Rows
from dualdiv.sparse.vectors import Sparse

# Up to about 20,000 vectors every pair is tried. Past that, a group of like vectors tries those nearest its centre.
_PAIRS = 400_000_000
_LEAST_TRIED = 3000
_GROUP_SIZE = 1024
_MAX_GROUPS = 512


def largest_products(vectors: Values, k: int, run: BlockRunner) -> Rows:
    live = np.flatnonzero(vectors.any(1)).astype(np.int32)
    tried = min(len(live), max(_LEAST_TRIED, _PAIRS // max(1, len(live))))
    groups = _groups(vectors, live, must_be_alike=tried < len(live))
    with one_blas_thread():
        found = join_rows(run(_products_block, (vectors, live, tried, k), groups))
    return found.placed(np.concatenate(groups), len(vectors))


def _groups(vectors: Values, live: Keys, must_be_alike: bool) -> list[Keys]:
    clusters = [live]
    if must_be_alike:
        count = min(_MAX_GROUPS, len(live) // _GROUP_SIZE * 2)
        lengths = np.linalg.norm(vectors, axis=1)[live].astype(np.float64)
        pivots = vectors[np.random.default_rng(0).choice(live, count, replace=False, p=lengths / lengths.sum())]
        pivots /= np.linalg.norm(pivots, axis=1, keepdims=True)
        nearest = np.concatenate([(vectors[part] @ pivots.T).argmax(1) for part in _split(live)])
        clusters = [live[nearest == pivot] for pivot in np.unique(nearest)]
    return [group for cluster in clusters for group in _split(cluster)]


def _split(keys: Keys) -> list[Keys]:
    return np.array_split(keys, len(keys) // _GROUP_SIZE + 1)


def _products_block(shared: tuple[Values, Keys, int, int], group: Keys) -> tuple[Keys, Keys, Values]:
    vectors, others, tried, k = shared
    own = vectors[group]
    if tried < len(others):
        centre = (own / np.linalg.norm(own, axis=1, keepdims=True)).sum(0)
        others = np.union1d(group, np.argpartition(-(vectors @ centre), tried)[:tried])
    others = others.astype(np.int32)
    products = own @ vectors[others].T
    products[np.arange(len(group)), np.searchsorted(others, group)] = 0
    return best_of_each((Sparse(others, row) for row in products), k)
