"""Choose how fast a reader's earlier events fade, by how well what is near them foretells their next find."""

from dataclasses import replace
from functools import cache

import numpy as np

from dualdiv.facts.facts import Facts
from dualdiv.predicates.base import Hyperparameters, Learned, Query
from dualdiv.predicates.recent import recent
from dualdiv.sparse.arrays import NO_LIMIT
from dualdiv.sparse.vectors import Sparse, push, values_at
from dualdiv.training.holdout import Case
from dualdiv.training.tuning import climb

_MAX_CASES = 3000


def _memory(point: Hyperparameters, step: int) -> Hyperparameters:
    return point._replace(memory=round(point.memory * 1.6**step, 3))


def _pause(point: Hyperparameters, step: int) -> Hyperparameters:
    return point._replace(pause=min(1.0, point.pause * 2.0**step))


def tune_recency(facts: Facts, learned: Learned, cases: list[Case]) -> Hyperparameters:
    readers = [(case.profile(facts), case.hidden) for case in cases[:_MAX_CASES]]

    @cache
    def quality(point: Hyperparameters) -> float:
        """The discounted gain at any depth, which is steadier than that of the first ten."""
        trial, total = replace(learned, hyperparameters=point), 0.0
        for profile, hidden in readers:
            query = Query(facts, trial, profile)
            near = Sparse(*push(recent(query), trial.rows["near"], NO_LIMIT, False, query.scratch))
            if score := values_at(hidden, near, query.scratch).max():
                known = np.count_nonzero(values_at(profile.items, near, query.scratch) > score)
                total += 1 / np.log2(2 + np.count_nonzero(near.values > score) - known)
        return total

    point = learned.hyperparameters
    for move in (_memory, _pause, _memory):
        point = climb(point, move, quality)
    return point
