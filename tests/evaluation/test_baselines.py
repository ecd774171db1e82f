import numpy as np
import pytest

from dualdiv.evaluation.baselines import BASELINES, RIDGE, mf, plsa
from tests.diversify.worlds import World, random_world


def dense(world):
    return np.array([[rated.get(item, 0) for item in range(len(world.tags))] for rated in world.ratings])


def test_mf_reaches_the_weighted_least_squares_solution():
    world = random_world(0)
    users, items = mf(world.facts, seed=0, size=3)
    for factors, ratings in zip(users, dense(world), strict=True):
        weighted = items.T * (1 + ratings)
        exact = np.linalg.solve(weighted @ items + RIDGE * np.eye(items.shape[1]), weighted @ ratings)
        assert factors == pytest.approx(exact, abs=1e-3)
    assert np.count_nonzero(users.any(axis=0)) == 3


def test_plsa_reaches_a_fixed_point_of_rating_weighted_em(scenes_world):
    users, items = plsa(scenes_world.facts, seed=0, size=4)
    ratios = dense(scenes_world) / (users @ items.T)
    of_users, of_items = users * (ratios @ items), items * (ratios.T @ users)
    assert users == pytest.approx(of_users / of_users.sum(axis=1, keepdims=True), abs=1e-3)
    assert items == pytest.approx(of_items / of_items.sum(axis=0), abs=1e-4)


def test_popularity_counts_likes_and_skips_what_the_reader_has_met():
    world = World([{}] * 5, [{0: 1}, {0: 5, 1: 5, 2: 5, 3: 1}, {0: 5, 2: 5, 3: 1}])
    items, relevance = BASELINES["popularity"](world.facts, 0).pool(world.facts, world.profile(0), 10)
    assert (items.tolist(), relevance.tolist()) == ([2, 1], [1, 0.5])


@pytest.mark.parametrize("name", BASELINES)
def test_users_and_items_with_no_rating_leave_the_factors_finite(name):
    factors = BASELINES[name](World([{}] * 4, [{0: 5}, {}, {0: 4, 1: 3}]).facts, 0)
    assert all(np.isfinite(each).all() for each in factors)
