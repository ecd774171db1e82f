"""Run both engines on the same readers, and measure how far apart they are."""

import time
from typing import NamedTuple

import numpy as np

from dualdiv.inference.candidates import NO_FILTERS
from dualdiv.inference.plan import Plan
from dualdiv.inference.psl_engine import PslEngine
from dualdiv.inference.ranking import rank
from dualdiv.predicates.base import Query

TOLERANCE = 1e-4


class Agreement(NamedTuple):
    """`lowest` and `highest` are native scores: a difference means little unless they are far apart."""

    scores: int
    lowest: float
    highest: float
    largest_difference: float
    native_seconds: float
    psl_seconds: float


def compare_engines(cases: list[tuple[Plan, Query]]) -> Agreement:
    engine = PslEngine()
    started = time.perf_counter()
    rankings = [rank(plan, query, NO_FILTERS) for plan, query in cases]
    halfway = time.perf_counter()
    reference = engine.solve_all(
        [(plan, each.query, each.items) for (plan, _), each in zip(cases, rankings, strict=True)]
    )
    seconds = halfway - started, time.perf_counter() - halfway
    native = np.concatenate([[], *(ranking.scores for ranking in rankings)])
    if not len(native):
        return Agreement(0, 0, 0, 0, *seconds)
    difference = np.abs(native - np.concatenate(reference)).max()
    return Agreement(len(native), float(native.min()), float(native.max()), float(difference), *seconds)
