"""The exact MAP value of Wants for each candidate, and each rule's part in it.

With Wants only in heads, candidates are independent. For one of them the minimum of
Σ w·max(0, b − y)² + w₀·y² is where w₀·y = Σ w·max(0, b − y). Rules against Wants add their weight to w₀.
"""

import numpy as np

from dualdiv.sparse.arrays import Keys, Scores, Values
from dualdiv.sparse.compiling import kernel


@kernel
def solve(counts: Values, truths: Values, signed_weights: Scores) -> Scores:
    """Water-filling, by Newton's method from 0: each round drops the groundings that y has passed, until none is."""
    size = counts.shape[1]
    scores, tops, bottoms = np.zeros(size), np.empty(size), np.empty(size)
    for _ in range(len(signed_weights) + 1):
        tops[:], bottoms[:] = 0, 0
        for rule, weight in enumerate(signed_weights):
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


@kernel
def pulls(counts: Values, truths: Values, signed_weights: Scores, columns: Keys, scores: Scores) -> Scores:
    """Each rule's term in the balance above, shaped (rules, columns). Those against Wants are negative."""
    terms = np.empty((len(signed_weights), len(columns)))
    for rule, weight in enumerate(signed_weights):
        for index, column in enumerate(columns):
            truth, score = truths[rule, column], scores[index]
            terms[rule, index] = (
                weight * counts[rule, column] * (max(0.0, truth - score) if weight > 0 else truth * score)
            )
    return terms
