"""Choose the hyperparameters on hidden likes, by a short search that moves one point from the defaults."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from dualdiv.facts.facts import Facts
from dualdiv.predicates.base import Hyperparameters
from dualdiv.predicates.latent_taste import factorise, tag_matrix
from dualdiv.sparse.arrays import Keys
from dualdiv.sparse.nearest import best
from dualdiv.sparse.vectors import Sparse
from dualdiv.training.ndcg import ndcg_of_list

MAX_FACTORS = 256

_SAMPLE_USERS = 8000
_SAMPLE_PREFERENCES = 1_000_000
_SEARCH_ITERATIONS = 5
_MAX_STEPS = 6
# Deeper than a page, because nDCG@10 on a few thousand users is too noisy to choose by.
_DEPTH = 20
_REAL_GAIN = 1.003
_USERS_PER_BLOCK = 256

Move = Callable[[Hyperparameters, int], Hyperparameters]


def _ridge(point: Hyperparameters, step: int) -> Hyperparameters:
    return point._replace(ridge=point.ridge * 1.4**step)


def _ridge_finely(point: Hyperparameters, step: int) -> Hyperparameters:
    return point._replace(ridge=point.ridge * 1.18**step)


def _confidence(point: Hyperparameters, step: int) -> Hyperparameters:
    """The best ridge grows with confidence, so the two move together."""
    confidence = point.confidence * 2.5**step
    return point._replace(confidence=confidence, ridge=point.ridge * ((2 + confidence) / (2 + point.confidence)) ** 0.8)


def _sharpness(point: Hyperparameters, step: int) -> Hyperparameters:
    return point._replace(sharpness=min(4.0, max(0.5, point.sharpness * 2.0**step)))


def _damping(point: Hyperparameters, step: int) -> Hyperparameters:
    return point._replace(damping=max(0.0, point.damping + 0.2 * step))


def _factors(point: Hyperparameters, step: int) -> Hyperparameters:
    """More factors need more ridge to hold them in check."""
    factors = int(min(MAX_FACTORS, max(16, point.factors * 2**step)))
    return point if factors == point.factors else point._replace(factors=factors, ridge=point.ridge * 1.25**step)


def tune(facts: Facts, hidden: dict[int, Keys]) -> Hyperparameters:
    levels = facts.level_matrix()
    users = _sample(levels, list(hidden))
    sample = levels[users]
    items = np.flatnonzero(sample.getnnz(0))
    sample, tags = sample[:, items], tag_matrix(facts)[:, items]
    judged = [(row, user) for row, user in enumerate(users.tolist()) if user in hidden]

    @cache
    def quality(point: Hyperparameters) -> float:
        fit = factorise(sample, tags, point, _SEARCH_ITERATIONS)
        total = 0.0
        for start in range(0, len(judged), _USERS_PER_BLOCK):
            block = judged[start : start + _USERS_PER_BLOCK]
            scores = fit.user_factors[[row for row, _ in block]] @ fit.item_factors.T
            for (_, user), row in zip(block, scores, strict=True):
                known = facts.likes.keys[facts.likes.row(user)]
                ranked, _ = best(Sparse(keys, row), _DEPTH + len(known))
                total += ndcg_of_list(ranked[~np.isin(ranked, known, kind="sort")], hidden[user], _DEPTH)
        return total

    keys = items.astype(np.int32)
    point = Hyperparameters()
    for move in (_ridge, _confidence, _sharpness, _damping, _factors, _ridge_finely, _confidence):
        point = climb(point, move, quality)
    return _scaled_up(point, levels.nnz / sample.nnz)


def _sample(levels: Any, judged: list[int]) -> Keys:
    """The judged users, and as many others as the limits allow."""
    lengths = np.diff(levels.indptr)
    others = np.random.default_rng(0).permutation(np.setdiff1d(np.flatnonzero(lengths), judged))
    users = np.concatenate((judged, others))[:_SAMPLE_USERS].astype(np.int32)
    return np.sort(users[: np.searchsorted(np.cumsum(lengths[users]), _SAMPLE_PREFERENCES) + 1])


def climb(point: Hyperparameters, move: Move, quality: Callable[[Hyperparameters], float]) -> Hyperparameters:
    for step in (1, -1):
        start = point
        for _ in range(_MAX_STEPS):
            if quality(move(point, step)) <= quality(point) * _REAL_GAIN:
                break
            point = move(point, step)
        if point != start:
            break
    return point


def _scaled_up(point: Hyperparameters, growth: float) -> Hyperparameters:
    """From a sample to all the data, which supports more factors and whose noise needs a little more ridge."""
    factors = min(MAX_FACTORS, point.factors * (2 if growth >= 4 else 1))
    return Hyperparameters(factors, *(round(size, 3) for size in point._replace(ridge=point.ridge * growth**0.25)[1:]))
