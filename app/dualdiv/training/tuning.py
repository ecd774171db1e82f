"""Choose the factorisation's sizes on hidden likes, by a short search from the defaults."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from dualdiv.facts.arrays import Keys
from dualdiv.facts.facts import Facts
from dualdiv.facts.nearest import best
from dualdiv.facts.sparse import Sparse
from dualdiv.predicates.base import Sizes
from dualdiv.predicates.latent_taste import factorise, tag_matrix
from dualdiv.training.holdout import ndcg

MAX_FACTORS = 256

_SAMPLE_USERS = 8000
_SAMPLE_PREFERENCES = 1_000_000
_SEARCH_ITERATIONS = 5
_MAX_STEPS = 6
# Deeper than a page, because nDCG@10 on a few thousand users is too noisy to choose by.
_DEPTH = 20
_REAL_GAIN = 1.003
_USERS_PER_BLOCK = 256

Move = Callable[[Sizes, int], Sizes]


def _ridge(sizes: Sizes, step: int) -> Sizes:
    return sizes._replace(ridge=sizes.ridge * 1.4**step)


def _ridge_finely(sizes: Sizes, step: int) -> Sizes:
    return sizes._replace(ridge=sizes.ridge * 1.18**step)


def _confidence(sizes: Sizes, step: int) -> Sizes:
    """The best ridge grows with confidence, so the two move together."""
    confidence = sizes.confidence * 2.5**step
    return sizes._replace(confidence=confidence, ridge=sizes.ridge * ((2 + confidence) / (2 + sizes.confidence)) ** 0.8)


def _sharpness(sizes: Sizes, step: int) -> Sizes:
    return sizes._replace(sharpness=min(4.0, max(0.5, sizes.sharpness * 2.0**step)))


def _damping(sizes: Sizes, step: int) -> Sizes:
    return sizes._replace(damping=max(0.0, sizes.damping + 0.2 * step))


def _factors(sizes: Sizes, step: int) -> Sizes:
    """More factors need more ridge to hold them in check."""
    factors = int(min(MAX_FACTORS, max(16, sizes.factors * 2**step)))
    return sizes if factors == sizes.factors else sizes._replace(factors=factors, ridge=sizes.ridge * 1.25**step)


def tune(facts: Facts, hidden: dict[int, Keys]) -> Sizes:
    levels = facts.level_matrix()
    users = _sample(levels, list(hidden))
    sample = levels[users]
    items = np.flatnonzero(sample.getnnz(0))
    sample, tags = sample[:, items], tag_matrix(facts)[:, items]
    judged = [(row, user) for row, user in enumerate(users.tolist()) if user in hidden]

    @cache
    def quality(sizes: Sizes) -> float:
        fit = factorise(sample, tags, sizes, _SEARCH_ITERATIONS)
        total = 0.0
        for start in range(0, len(judged), _USERS_PER_BLOCK):
            block = judged[start : start + _USERS_PER_BLOCK]
            scores = fit.user_factors[[row for row, _ in block]] @ fit.item_factors.T
            for (_, user), row in zip(block, scores, strict=True):
                known = facts.likes.keys[facts.likes.row(user)]
                ranked, _ = best(Sparse(keys, row), _DEPTH + len(known))
                total += ndcg(ranked[~np.isin(ranked, known, kind="sort")], hidden[user], _DEPTH)
        return total

    keys = items.astype(np.int32)
    sizes = Sizes()
    for move in (_ridge, _confidence, _sharpness, _damping, _factors, _ridge_finely, _confidence):
        sizes = _climb(sizes, move, quality)
    return _scaled_up(sizes, levels.nnz / sample.nnz)


def _sample(levels: Any, judged: list[int]) -> Keys:
    """The judged users, and as many others as the limits allow."""
    lengths = np.diff(levels.indptr)
    others = np.random.default_rng(0).permutation(np.setdiff1d(np.flatnonzero(lengths), judged))
    users = np.concatenate((judged, others))[:_SAMPLE_USERS].astype(np.int32)
    return np.sort(users[: np.searchsorted(np.cumsum(lengths[users]), _SAMPLE_PREFERENCES) + 1])


def _climb(sizes: Sizes, move: Move, quality: Callable[[Sizes], float]) -> Sizes:
    for step in (1, -1):
        start = sizes
        for _ in range(_MAX_STEPS):
            if quality(move(sizes, step)) <= quality(sizes) * _REAL_GAIN:
                break
            sizes = move(sizes, step)
        if sizes != start:
            break
    return sizes


def _scaled_up(sizes: Sizes, growth: float) -> Sizes:
    """From a sample to all the data, which supports more factors and whose noise needs a little more ridge."""
    factors = min(MAX_FACTORS, sizes.factors * (2 if growth >= 4 else 1))
    return Sizes(factors, *(round(size, 3) for size in sizes._replace(ridge=sizes.ridge * growth**0.25)[1:]))
