"""The exact MAP value of Wants for each candidate, and each rule's part in it.

With Wants only in heads, candidates are independent. For one of them the minimum of
Σ w·max(0, b − y)² + w₀·y² is where w₀·y = Σ w·max(0, b − y). Rules against Wants add their weight to w₀.
"""

from typing import Any

import numpy as np

from dualdiv.sparse.arrays import Keys, Scores, Values
from dualdiv.sparse.compiling import helper, kernel


@kernel
def solve(counts: Values, truths: Values, live: Keys, signed_weights: Scores) -> Scores:
    """Water-filling, by Newton's method from 0: each round drops the groundings that y has passed, until none is."""
    size = counts.shape[1]
    scores, tops, bottoms = np.zeros(size), np.empty(size), np.empty(size)
    for _ in range(len(signed_weights) + 1):
        tops[:], bottoms[:] = 0, 0
        for place in range(len(live)):
            rule, weight = np.uint32(live[place]), signed_weights[live[place]]
            for item in range(size):
                mass, truth = weight * counts[rule, item], truths[rule, item]
                pulling = mass if weight > 0 and truth > scores[item] else 0.0
                tops[item] += pulling * truth
                bottoms[item] += pulling if weight > 0 else -mass * truth
        rising = 0
        for item in range(size):
            score = max(scores[item], tops[item] / bottoms[item])
            rising += score > scores[item]
            scores[item] = score
        if not rising:
            break
    return scores


@helper
def pull_of(mass: Any, truth: Any, score: Any) -> Any:
    """A rule's term in the balance above, from its weight times its count. That of one against Wants is negative."""
    return mass * ((mass > 0) * (truth > score) * (truth - score) + (mass < 0) * truth * score)


def pulls(counts: Values, truths: Values, signed_weights: Scores, columns: Keys, scores: Scores) -> Scores:
    """Shaped (rules, columns)."""
    terms: Scores = pull_of(signed_weights[:, None] * counts[:, columns], truths[:, columns], scores)
    return terms
