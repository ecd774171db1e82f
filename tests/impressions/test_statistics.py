"""The statistics keep their promises on simulated users, who differ in how often they come and click."""

import numpy as np
import pytest
from scipy.stats import binomtest, chisquare

from dualdiv.impressions import statistics
from dualdiv.impressions.statistics import Sums

GAIN = 0.2


def daily_sums(random, users, days, gains):
    """For each day, the sums of each arm so far. Users arrive evenly, and come back on later days."""
    arms = random.integers(len(gains), size=users)
    rates = (random.beta(1.5, 8.5, users) * (1 + np.array(gains))[arms]).clip(max=1)
    arrivals = np.arange(users) * days // users
    owners = np.repeat(np.arange(users), 1 + random.lognormal(0.5, 1.1, users).astype(int))
    is_first = np.diff(owners, prepend=-1) > 0
    day = np.where(is_first, arrivals[owners], random.integers(arrivals[owners], days))
    day = np.sort(owners * days + day) % days
    won = random.random(len(owners)) < rates[owners]
    # What each list adds to the sums follows from its user's lists and successes before it.
    starts, won_before = np.flatnonzero(is_first)[owners], won.cumsum() - won
    lists, successes = np.arange(len(owners)) - starts, won_before - won_before[starts]
    added = is_first, None, won, 2 * lists + 1, won * (2 * successes + 1), successes + won * (lists + 1)
    cells = day * len(gains) + arms[owners]
    terms = np.array([np.bincount(cells, each, days * len(gains)) for each in added])
    sums = terms.T.reshape(days, len(gains), -1).cumsum(axis=0).tolist()
    return [[Sums(int(arm[0]), *arm[1:]) for arm in each] for each in sums]


def alike(users, successes):
    """Users who were each shown one list."""
    return Sums.of(np.ones(users), (np.arange(users) < successes).astype(float))


def test_identical_arms_seldom_have_a_winner_though_looked_at_daily():
    random, winners, naive_winners = np.random.default_rng(0), 0, 0
    for _ in range(1000):
        days = daily_sums(random, 1500, 30, (0, 0))
        winners += any(statistics.winner_of(arms, GAIN) is not None for arms in days)
        naive_winners += any((a.rate - b.rate) ** 2 > 1.96**2 * (a.variance + b.variance) for a, b in days)
    print(f"{winners} winners, and {naive_winners} by a z test")
    assert winners <= 50 < naive_winners


def test_a_planted_gain_is_found_at_the_size_that_was_asked_for():
    random, found = np.random.default_rng(1), 0
    for _ in range(400):
        (pilot,) = daily_sums(random, 400, 1, (0, GAIN))
        (more,) = daily_sums(random, statistics.users_needed(pilot, GAIN), 1, (0, GAIN))
        arms = [Sums(*map(sum, zip(*pair, strict=True))) for pair in zip(pilot, more, strict=True)]
        found += statistics.winner_of(arms, GAIN) == 1
    print(f"{found} of 400 found")
    # Finding it every time would mean that far too many users were asked for.
    assert 0.8 <= found / 400 <= 0.985


def test_intervals_cover_the_true_rate_and_difference_when_users_differ():
    random, covered = np.random.default_rng(2), np.zeros(2)
    for _ in range(500):
        rates, shown = random.beta(0.6, 3.4, 300), 1 + random.geometric(0.1, (2, 300))
        one, other = ((each.astype(float), random.binomial(each, rates).astype(float)) for each in shown)
        rate, gap = statistics.rate_at_one_look(Sums.of(*one)), statistics.difference(one, other)
        covered += rate["low"] < 0.15 < rate["high"], gap["low"] < 0 < gap["high"]
    assert covered / 500 == pytest.approx(0.95, abs=0.03)


def test_with_one_list_each_the_figures_are_the_textbook_ones():
    rate, expected = statistics.rate_at_one_look(alike(5000, 400)), binomtest(400, 5000).proportion_ci(method="wilson")
    assert (rate["low"], rate["high"]) == pytest.approx(expected, rel=1e-3)
    arms = [alike(users, 0) for users in (90, 100, 130)]
    assert statistics.split_p_value(arms) == pytest.approx(chisquare([90, 100, 130]).pvalue)


@pytest.mark.parametrize(("users", "successes"), [(1, 0), (3, 0), (3, 1), (3, 3), (1000, 0), (1000, 1000)])
def test_an_interval_is_never_a_point(users, successes):
    for estimate in (statistics.rate_at_one_look, statistics.rate_at_any_look):
        rate = estimate(alike(users, successes))
        assert 0 <= rate["low"] <= rate["value"] <= rate["high"] <= 1
        assert rate["high"] - rate["low"] > 1 / users / 2


@pytest.mark.parametrize(
    ("arms", "winner"),
    [
        ([(1000, 100), (1000, 300)], 1),
        ([(1000, 100), (1000, 0)], 0),
        ([(1000, 100), (1000, 300), (1000, 290)], None),
        ([(1000, 100), (1000, 300), (1000, 110)], 1),
        ([(1000, 100), (700, 300)], None),
        ([(10, 0), (10, 10)], None),
        ([(1000, 0), (1000, 0)], None),
        ([(1000, 1000), (1000, 1000)], None),
    ],
)
def test_a_winner_beats_every_arm_on_a_fair_split_of_enough_users(arms, winner):
    assert statistics.winner_of([alike(*arm) for arm in arms], GAIN) == winner


def test_one_very_active_user_does_not_make_a_winner():
    shown, successes = np.append(np.ones(499), 5000), np.append(np.arange(499) < 50, 5000.0)
    assert statistics.winner_of([alike(500, 50), Sums.of(shown, successes)], GAIN) is None


def test_the_gain_leaves_out_zero_just_when_there_is_a_winner():
    base, outcomes = alike(2000, 200), set()
    for successes in range(200, 320, 4):
        arm = alike(2000, successes)
        outcomes.add((statistics.gain_over(base, arm, GAIN, 2)["low"] > 0, statistics.winner_of([base, arm], GAIN)))
    assert outcomes == {(False, None), (True, 1)}
