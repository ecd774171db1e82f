"""Infer Wants for one reader: choose the candidates, ground the rules, solve, and sort."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualdiv.inference.candidates import SHORTLIST, Filters, paper_candidates, repeat_candidates, shortlist
from dualdiv.inference.grounding import Groundings, ground, live_rules
from dualdiv.inference.plan import Plan
from dualdiv.inference.solver import solve
from dualdiv.predicates.base import Query
from dualdiv.sparse.arrays import NO_KEYS, Keys, Scores, distinct
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.nearest import best
from dualdiv.sparse.vectors import Sparse

# The contract that both engines meet: one reader's current facts in, the candidates' scores out.
Solver = Callable[[Plan, Query, Keys, Groundings], Scores]
_GAPS = 701, 132, 23, 1


class Ranking(NamedTuple):
    """One reader's candidates, best first. `columns` says where each lies in `groundings`.

    With boosts or fatigue, `scores` have been multiplied by `factors`.
    """

    query: Query
    items: Keys
    scores: Scores
    relevance: Scores
    columns: Keys
    groundings: Groundings
    factors: Scores | None = None

    def only(self, kept: NDArray[np.bool_]) -> Ranking:
        aligned = self.items[kept], self.scores[kept], self.relevance[kept], self.columns[kept]
        return Ranking(self.query, *aligned, self.groundings, None if self.factors is None else self.factors[kept])


def solve_natively(plan: Plan, query: Query, items: Keys, groundings: Groundings) -> Scores:
    return solve(*groundings, plan.signed_weights)


def rank(
    plan: Plan,
    query: Query,
    filters: Filters,
    include: Keys = NO_KEYS,
    size: int = SHORTLIST,
    solver: Solver = solve_natively,
) -> Ranking:
    """`include` are scored whether or not they are candidates. With `size` 0, they alone are."""
    rules = live_rules(plan, query)
    if not size:
        items = NO_KEYS
    elif query.profile.wants_repeats:
        items = repeat_candidates(query, filters, size)
    else:
        items = paper_candidates(query, filters) if plan.is_paper else shortlist(query, rules, filters, size)
    items = distinct(items, include) if len(include) else items
    groundings, ties = ground(rules, query, items), query.facts.tie_order
    scores = solver(plan, query, items, groundings)
    if not (filters.boosts or filters.fatigue):
        return Ranking(query, *_sort(items, scores, ties), groundings)
    factors = filters.fatigue.of(items) if filters.fatigue else np.ones(len(items))
    if not filters.boosts:
        ranked, scores, relevance, columns = _sort(items, scores * factors, ties)
        return Ranking(query, ranked, scores, relevance, columns, groundings, factors.take(columns))
    factors *= filters.factors(items)
    order = np.lexsort((ties[items], -scores * factors)).astype(np.int32)
    # A boosted score can pass 1, where it has no odds.
    scores = (scores * factors)[order]
    return Ranking(query, items[order], scores, scores / scores.max(initial=1e-300), order, groundings, factors[order])


@kernel
def _sort(items: Keys, scores: Scores, ties: NDArray[np.int64]) -> tuple[Keys, Scores, Scores, Keys]:
    """Relevance is a candidate's odds over the best one's."""
    odds, positions = np.empty(len(items), np.float32), np.empty(len(items), np.int32)
    for index, score in enumerate(scores):
        odds[index], positions[index] = 1e-30 + max(score, 0) / max(1 - score, 1e-12), index
    columns, _ = best(Sparse(positions, odds), len(items))
    # Odds were sorted in single precision. A Shell sort settles what only double precision tells apart, and the ties.
    for gap in _GAPS:
        for index in range(gap, len(columns)):
            column, at = columns[index], index
            while at >= gap:
                other = columns[at - gap]
                is_tie = scores[other] == scores[column]
                if ties[items[other]] < ties[items[column]] if is_tie else scores[other] > scores[column]:
                    break
                columns[at] = other
                at -= gap
            columns[at] = column
    ranked, ranked_scores, relevance = np.empty(len(items), np.int32), np.empty(len(items)), np.empty(len(items))
    top = 0.0
    for index, column in enumerate(columns):
        exact = max(scores[column], 0) / max(1 - scores[column], 1e-12)
        top = max(top, exact)
        ranked[index], ranked_scores[index], relevance[index] = items[column], scores[column], exact / max(top, 1e-300)
    return ranked, ranked_scores, relevance, columns
