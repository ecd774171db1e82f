"""Learn rule weights: minimise the softmax loss of hidden likes on γ·log(odds), by L-BFGS.

A candidate's odds are Σ w·groundings / (w₀ + Σ w·groundings against). That is exact for binary atoms, and close for
soft ones while scores are small.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.optimize import minimize

from dualdiv.inference.plan import Plan
from dualdiv.sparse.arrays import Scores, Values
from dualdiv.sparse.blocks import one_blas_thread

# Every rule that fires keeps this much of the standardised weight, so that it can still give its reason.
_LEAST_SHARE = 0.01
# And each grounding against an item still lowers its odds, by between these parts of the prior.
_AGAINST_BOUNDS = (0.02, 10.0)
_SMOOTHING = 1e-3


class Example(NamedTuple):
    """One user's candidates: each rule's groundings × truth, shaped (rules, candidates), and which were hidden."""

    amounts: Values
    is_hidden: NDArray[np.bool_]
    importance: float


def learn_weights(plan: Plan, examples: list[Example]) -> list[float | None]:
    """A weight for each rule of the program. The prior, and any rule that never fires, keep theirs."""
    weights = [rule.weight for rule in plan.program.rules]
    examples = [example for example in examples if example.is_hidden.any()]
    if not examples:
        return weights
    amounts = np.concatenate([example.amounts for example in examples], axis=1)
    fires = amounts.max(1) > 0
    toward = [row for row, rule in enumerate(plan.rules) if fires[row] and not rule.against]
    against = [row for row, rule in enumerate(plan.rules) if fires[row] and rule.against and not rule.is_prior]
    if not toward:
        return weights

    sizes = np.array([len(example.is_hidden) for example in examples])
    starts = np.cumsum(sizes) - sizes
    # Spread is measured over the users for whom a rule fires, so that a rule for few users is not inflated.
    audience = np.maximum.reduceat(amounts[toward], starts, axis=1) > 0
    spread = np.sqrt((amounts[toward].astype(np.float64) ** 2).sum(1) / (audience @ sizes))
    support, opposition = amounts[toward] / spread[:, None], amounts[against].astype(np.float64)
    wanted = np.concatenate([each.is_hidden * each.importance / each.is_hidden.sum() for each in examples])
    wanted /= wanted.sum()
    wanted_by_user = np.add.reduceat(wanted, starts)
    free = 1 - min(0.5, _LEAST_SHARE * len(toward))

    def unpack(point: Scores) -> tuple[Scores, Scores, Scores, float]:
        split = np.exp(point[: len(toward)])
        split /= split.sum()
        return split, free * split + (1 - free) / len(toward), np.exp(point[len(toward) : -1]), point[-1]

    def loss(point: Scores) -> tuple[float, Scores]:
        split, shares, penalties, gamma = unpack(point)
        top, bottom = shares @ support + _SMOOTHING, 1 + penalties @ opposition
        log_odds = np.log(top / bottom)
        odds = np.exp(gamma * log_odds)
        totals = np.add.reduceat(odds, starts)
        error = odds * np.repeat(wanted_by_user / totals, sizes) - wanted
        by_share = gamma * free * (support @ (error / top))
        by_penalty = -gamma * penalties * (opposition @ (error / bottom))
        gradient = np.concatenate((split * (by_share - split @ by_share), by_penalty, [error @ log_odds]))
        return wanted_by_user @ np.log(totals) - gamma * (wanted @ log_odds), gradient

    start = np.concatenate((np.zeros(len(toward)), np.full(len(against), -2.0), [1.5]))
    limits = [(-8, 8)] * len(toward) + [tuple(np.log(_AGAINST_BOUNDS))] * len(against) + [(0.1, 10)]
    with one_blas_thread():
        found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=limits, options={"maxiter": 80, "ftol": 1e-7})
    _, shares, penalties, _ = unpack(found.x)

    # Ranking fixes the weights only up to scale. We keep the mean odds that the file's own weights give.
    learned, means = shares / spread, amounts[toward].mean(1, dtype=np.float64)
    learned *= (plan.signed_weights[toward] @ means or 1) / (learned @ means)
    prior = sum(rule.weight for rule in plan.rules if rule.is_prior)
    for row, weight in zip(toward + against, [*learned, *(prior * penalties)], strict=True):
        weights[plan.rules[row].index] = float(f"{weight:.4g}")
    return weights
