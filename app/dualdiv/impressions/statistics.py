"""Rates and their differences, with the user as the unit. scipy is imported late, to spare the server's start.

A rate is a ratio of two sums over users, so its variance comes from the delta method (Deng et al., 2018). Experiments
use the mixture sequential probability ratio test (Johari et al., 2017), which holds however often it is looked at.
"""

from collections.abc import Sequence
from functools import cache
from math import ceil, comb, log, log1p, sqrt
from typing import NamedTuple, Self

import numpy as np
lazy from scipy.optimize import brentq
lazy from scipy.special import chdtrc, ndtri, stdtrit

from dualdiv.core.findings import Estimate
from dualdiv.sparse.arrays import Scores

ALPHA = 0.05
POWER = 0.9

# A year of daily looks at a fair split raises a false alarm less than once in a hundred experiments.
_UNEVEN = 1e-4
# The normal approximation is trusted from this many equally active users in an arm, and this many expected outcomes.
_FEWEST_USERS, _FEWEST_OUTCOMES = 25, 10
# The mixture behind a single rate's interval weighs as much as this many independent lists.
_MIXTURE_LISTS = 50
# Before there are results, a plan supposes one success in this many lists.
_SUPPOSED_LISTS = 10


class Sums(NamedTuple):
    """Over users: of what each was shown (lists, in an experiment), of their successes, and of the products."""

    users: int = 0
    shown: float = 0.0
    successes: float = 0.0
    shown_squared: float = 0.0
    successes_squared: float = 0.0
    products: float = 0.0

    @classmethod
    def of(cls, shown: Scores, successes: Scores) -> Self:
        """Each array has a value for each user."""
        sums = shown.sum(), successes.sum(), shown @ shown, successes @ successes, shown @ successes
        return cls(int(np.count_nonzero(shown)), *map(float, sums))

    @property
    def rate(self) -> float:
        return min(1.0, self.successes / self.shown)

    @property
    def even_users(self) -> float:
        """Kish's count of equally active users who would tell as much. One very active user makes it small."""
        return self.shown**2 / self.shown_squared

    @property
    def effective_size(self) -> float:
        """How many independent trials would give the rate the variance that it has. Never more than were made."""
        rate = self.rate
        if self.users < 2 or not 0 < rate < 1:
            # Nothing shows how alike one user's outcomes are, so suppose the worst: that they are all the same.
            return self.even_users
        residuals = self.successes_squared - 2 * rate * self.products + rate**2 * self.shown_squared
        variance = residuals * self.users / (self.users - 1) / self.shown**2
        return rate * (1 - rate) / max(variance, rate * (1 - rate) / self.shown)

    @property
    def variance(self) -> float:
        rate = self.rate
        return rate * (1 - rate) / self.effective_size


def rate_at_one_look(sums: Sums) -> Estimate:
    """Student's t widens it where few users tell the variance."""
    return _wilson(sums, _student(sums.users))


def rate_at_any_look(sums: Sums) -> Estimate:
    return _wilson(sums, max(_student(sums.users), _boundary(sums.effective_size / _MIXTURE_LISTS, ALPHA)))


def difference(one: tuple[Scores, Scores], other: tuple[Scores, Scores]) -> Estimate:
    """Of two rates among the same users, each given as `Sums.of` takes it. Newcombe's (1998) interval for pairs."""
    first, second = rate_at_one_look(Sums.of(*one)), rate_at_one_look(Sums.of(*other))
    left, right = one[1] - first["value"] * one[0], other[1] - second["value"] * other[0]
    scale = sqrt((left @ left) * (right @ right))
    correlation = float(left @ right) / scale if scale else 0.0

    def joined(a: float, b: float) -> float:
        return sqrt(max(0.0, a * a + b * b - 2 * correlation * a * b))

    value = first["value"] - second["value"]
    below = joined(first["value"] - first["low"], second["high"] - second["value"])
    above = joined(first["high"] - first["value"], second["value"] - second["low"])
    return {"value": value, "low": max(-1.0, value - below), "high": min(1.0, value + above)}


def gain_over(base: Sums, arm: Sums, planned_gain: float, arm_count: int) -> Estimate | None:
    """Fieller's interval, which leaves out 0 just when the test tells the two apart. None while it has no bounds."""
    if not _is_near_normal(base, arm):
        return None
    squared = _critical_value(base, arm, planned_gain, arm_count) ** 2
    leading, middle = base.rate**2 - squared * base.variance, base.rate * arm.rate
    if leading <= 0:
        return None
    spread = sqrt(max(0.0, middle**2 - leading * (arm.rate**2 - squared * arm.variance)))
    low, high = max(0.0, middle - spread) / leading, (middle + spread) / leading
    if not arm.successes:
        high = min(1.0, rate_at_any_look(arm)["high"] / base.rate)
    return {"value": arm.rate / base.rate - 1, "low": low - 1, "high": high - 1}


def split_p_value(arms: Sequence[Sums]) -> float:
    """Pearson's chi-square test that users are dealt evenly."""
    even = sum(arm.users for arm in arms) / len(arms)
    return float(chdtrc(len(arms) - 1, sum((arm.users - even) ** 2 for arm in arms) / even)) if even else 1.0


def is_split_as_planned(arms: Sequence[Sums]) -> bool:
    return split_p_value(arms) >= _UNEVEN


def winner_of(arms: Sequence[Sums], planned_gain: float) -> int | None:
    """The index of the arm that beats every other, if the evidence allows one."""
    if not all(arm.users for arm in arms):
        return None
    index = max(range(len(arms)), key=lambda each: arms[each].rate)
    best, others = arms[index], [*arms[:index], *arms[index + 1 :]]

    def beats(other: Sums) -> bool:
        margin = _critical_value(best, other, planned_gain, len(arms)) * sqrt(best.variance + other.variance)
        return best.rate - other.rate > margin

    is_clear = all(_is_near_normal(best, other) and beats(other) for other in others)
    return index if is_clear and is_split_as_planned(arms) else None


def users_needed(arms: Sequence[Sums], planned_gain: float) -> int:
    """How many more, in all, would find the planned gain with `POWER`, if they were as active as those so far."""
    pooled = Sums(*map(sum, zip(*arms, strict=True)))
    rate = (pooled.successes + 1) / (pooled.shown + _SUPPOSED_LISTS)
    trials_each = pooled.effective_size / pooled.users if pooled.users else 1.0
    evenness = pooled.even_users / pooled.users if pooled.users else 1.0
    # If the gain is there, the pooled rate already holds half of it.
    gap = planned_gain * rate / (1 + planned_gain / 2)
    trials = 2 * rate * (1 - rate) * _information_needed(_alpha_for(len(arms))) / gap**2
    trials = max(trials, _FEWEST_OUTCOMES / min(rate, 1 - rate))
    in_each_arm = ceil(max(trials / trials_each, _FEWEST_USERS / evenness))
    return max(0, len(arms) * in_each_arm - pooled.users)


def _boundary(information: float, alpha: float) -> float:
    """The z where the likelihood ratio is 1 / alpha. `information` is the mixture's variance over the data's."""
    return sqrt((1 + 1 / information) * (log1p(information) - 2 * log(alpha)))


def _critical_value(one: Sums, other: Sums, planned_gain: float, arm_count: int) -> float:
    """The mixture is as wide as the planned gain, which makes the test quickest for gains of about that size."""
    rate = _pooled_rate(one, other)
    variance = rate * (1 - rate) * (1 / one.effective_size + 1 / other.effective_size)
    return _boundary((planned_gain * rate) ** 2 / variance, _alpha_for(arm_count))


def _alpha_for(arm_count: int) -> float:
    """Bonferroni's correction, over the pairs of arms."""
    return ALPHA / max(1, comb(arm_count, 2))


def _pooled_rate(one: Sums, other: Sums) -> float:
    return (one.successes + other.successes) / (one.shown + other.shown)


def _is_near_normal(one: Sums, other: Sums) -> bool:
    """It counts the outcomes expected of like arms, so that an arm that never succeeds can still lose."""
    rate = _pooled_rate(one, other)
    return all(
        arm.even_users >= _FEWEST_USERS and arm.effective_size * min(rate, 1 - rate) >= _FEWEST_OUTCOMES
        for arm in (one, other)
    )


@cache
def _information_needed(alpha: float) -> float:
    """The squared z that a true gain must be expected to have, for it to be past the boundary with `POWER`."""
    return float(brentq(lambda each: sqrt(each) - _boundary(each, alpha) - ndtri(POWER), 1, 1e4))


def _student(users: int) -> float:
    return float(stdtrit(max(1, users - 1), 1 - ALPHA / 2))


def _wilson(sums: Sums, z: float) -> Estimate:
    rate, weight = sums.rate, z * z / sums.effective_size
    centre, spread = rate + weight / 2, sqrt(weight * rate * (1 - rate) + weight**2 / 4)
    low, high = (centre - spread) / (1 + weight), (centre + spread) / (1 + weight)
    return {"value": rate, "low": min(rate, max(0.0, low)), "high": max(rate, min(1.0, high))}
