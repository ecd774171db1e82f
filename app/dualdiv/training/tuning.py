"""Choose the hyperparameters on hidden likes, by a short search that moves one point."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from dualdiv.facts.facts import Facts
from dualdiv.predicates.base import Hyperparameters
from dualdiv.predicates.ease import Regressions
from dualdiv.predicates.latent_taste import problem_of
from dualdiv.sparse.arrays import Keys
from dualdiv.sparse.blocks import one_blas_thread, run_in_threads
from dualdiv.sparse.factorisation import factorise, fold_in
from dualdiv.sparse.rows import Rows
from dualdiv.sparse.vectors import Sparse, vectors_of
from dualdiv.training.sample import Sample

MAX_FACTORS = 256

_SEARCH_ITERATIONS = 4
_MAX_STEPS = 6
# Likes hidden at random are only a rough guide to those that come later, so a step must gain more than noise could.
_REAL_GAIN = 1.005
# Every request pays for the factors, so each 128 of them must gain this much besides.
_GAIN_OF_MORE_FACTORS = 1.008
_BLANKS_PER_CONFIDENCE = 25
# A catalogue in which so many items have so many fans starts with twice the factors.
_MANY_ITEMS, _SEVERAL_FANS = 15_000, 5

Move = Callable[[Hyperparameters, int], Hyperparameters]


def _ridge(point: Hyperparameters, step: int) -> Hyperparameters:
    return point._replace(ridge=point.ridge * 1.5**step)


def _confidence(point: Hyperparameters, step: int) -> Hyperparameters:
    return _with_confidence(point, point.confidence * 2.5**step)


def _with_confidence(point: Hyperparameters, confidence: float) -> Hyperparameters:
    """The best ridge grows with confidence, so the two move together."""
    return point._replace(confidence=confidence, ridge=point.ridge * ((2 + confidence) / (2 + point.confidence)) ** 0.7)


def _sharpness(point: Hyperparameters, step: int) -> Hyperparameters:
    return point._replace(sharpness=min(4.0, max(0.5, point.sharpness * 2.0**step)))


def _damping(point: Hyperparameters, step: int) -> Hyperparameters:
    return point._replace(damping=max(0.0, round(point.damping + 0.15 * step, 2)))


def _factors(point: Hyperparameters, step: int) -> Hyperparameters:
    """More factors need more ridge to hold them in check."""
    factors = int(min(MAX_FACTORS, max(16, point.factors * 2**step)))
    return point if factors == point.factors else point._replace(factors=factors, ridge=point.ridge * 1.25**step)


def _item_ridge(point: Hyperparameters, step: int) -> Hyperparameters:
    return point._replace(item_ridge=point.item_ridge * 2.5**step)


def _fame(point: Hyperparameters, step: int) -> Hyperparameters:
    return point._replace(fame=round(point.fame + 0.1 * step, 2))


def _contrast(point: Hyperparameters, step: int) -> Hyperparameters:
    return point._replace(contrast=max(0.75, point.contrast + 0.25 * step))


_MOVES = _ridge, _fame, _item_ridge, _contrast, _confidence, _sharpness, _damping, _factors, _ridge, _fame


@one_blas_thread()
def tune(facts: Facts, hidden: dict[int, Keys]) -> Hyperparameters:
    """The factors and the regressions are judged together, since what one should learn is what the other misses."""
    sample = Sample(facts, hidden)
    if not sample.levels.nnz:
        return Hyperparameters()

    @lru_cache(maxsize=3)
    def by_factors(point: Hyperparameters) -> Any:
        extra, _ = problem_of(sample.levels, sample.tags, point)
        factors = factorise(extra, point.factors, point.ridge, _SEARCH_ITERATIONS, run_in_threads)
        tastes = fold_in(extra[sample.judged], factors, run_in_threads)
        return sample.leaders(lambda users: (Sparse(sample.columns, row) for row in tastes[users] @ factors.T))

    @lru_cache(maxsize=2)
    def regressions(sharpness: float) -> Regressions:
        return Regressions(sample.levels.power(sharpness), run_in_threads)

    solved = lru_cache(maxsize=2)(lambda sharpness, ridge: regressions(sharpness).solve(ridge))

    @lru_cache(maxsize=3)
    def by_regressions(sharpness: float, ridge: float, fame: float, contrast: float) -> Any:
        weights = regressions(sharpness).strongest(solved(sharpness, ridge), fame, contrast)
        toward, against = (each.to_csr((len(sample.columns),) * 2) for each in weights)
        scores = sample.levels[sample.judged].power(sharpness) @ (toward - against)
        return sample.leaders(lambda users: vectors_of(Rows.from_csr(scores[users])))

    @cache
    def quality(point: Hyperparameters) -> float:
        latent = by_factors(point._replace(item_ridge=0, fame=0, contrast=0))
        return sample.quality(latent, by_regressions(point.sharpness, point.item_ridge, point.fame, point.contrast))

    def affordable(point: Hyperparameters) -> float:
        return float(quality(point) / _GAIN_OF_MORE_FACTORS ** (point.factors / 128))

    point, has_levels = _start(sample), bool((sample.levels.data < 1).any())
    for move in _MOVES:
        if has_levels or move is not _sharpness:
            point = climb(point, move, affordable if move is _factors else quality)
    return _scaled_up(point, sample.growth)


def _start(sample: Sample) -> Hyperparameters:
    """A step is often worth less than the search can tell from noise, so it starts where such data tends to end.

    The sparser the data, the more a preference must weigh against all the blanks.
    """
    users, items = sample.levels.shape
    point = _with_confidence(Hyperparameters(), users * items / sample.levels.nnz / _BLANKS_PER_CONFIDENCE)
    return _factors(point, int(np.count_nonzero(sample.levels.getnnz(0) >= _SEVERAL_FANS) >= _MANY_ITEMS))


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
    point = point._replace(ridge=point.ridge * growth**0.25, item_ridge=point.item_ridge * growth**0.25)
    return Hyperparameters(factors, *(round(size, 3) for size in point[1:]))
