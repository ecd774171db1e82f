"""Normalised discounted cumulative gain, with every hidden like worth the same."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dualdiv.sparse.arrays import Keys, Scores


def ndcg(hits: NDArray[np.bool_], hidden_counts: ArrayLike, k: int) -> Scores:
    """The last axis of `hits` runs over a list's first k places, or fewer. A list with no hidden like scores 0."""
    discounts = 1 / np.log2(np.arange(k) + 2)
    return np.asarray(hits @ discounts[: hits.shape[-1]] / discounts.cumsum()[np.clip(hidden_counts, 1, k) - 1])


def ndcg_of_list(ranked: Keys, hidden: Keys, k: int) -> float:
    return float(ndcg((ranked[:k, None] == hidden).any(1), len(hidden), k))
