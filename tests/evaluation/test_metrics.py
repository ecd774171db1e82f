from math import log2, nan

import numpy as np
import pytest

from dualdiv.diversify.subprofiles import Subprofiles
from dualdiv.evaluation.results import Results, Setting
from dualdiv.evaluation.splits import Split
from dualdiv.evaluation.subprofiles import describe_subprofiles, mean_overlap
from dualdiv.evaluation.trial import Lists, Trial
from tests.diversify.worlds import World, keys

TAGS = [dict.fromkeys(tags, 1) for tags in ("ab", "a", "c", "bc", "", "d")]


def measure(lists, hidden, styles=None):
    rows = World(TAGS, [dict.fromkeys(likes, 5) for likes in hidden]).dataset.preferences
    split = Split.of(World(TAGS, [{}] * len(hidden)).dataset, rows, keys(range(len(hidden))))
    return Trial(split, 0).measure(Lists(keys(lists), styles and np.array(styles, np.uint8)))


def test_accuracy():
    found = measure([[0, 5, 1], [3, -1, -1], [0, 1, 2]], hidden=[[0, 1, 2, 3], [3], []])
    assert found["Recall"] == pytest.approx([2 / 4, 1, 0])
    assert found["Precision"] == pytest.approx([2 / 3, 1 / 3, 0])
    assert found["nDCG"] == pytest.approx([(1 + 1 / 2) / (1 + 1 / log2(3) + 1 / 2), 1, 0])


def test_alpha_ndcg_halves_a_tag_each_time_that_a_hit_repeats_it():
    # The ideal list is "ab" (2), then "bc" (½ + 1), then "a" or "c" (½). A miss uses up no tag.
    ideal = 2 + 1.5 / log2(3) + 0.5 / 2
    found = measure([[0, 5, 1], [0, 3, 2], [0, 1, 2], [0, 1, 2]], hidden=[[0, 1, 2, 3], [0, 1, 2, 3], [1], []])
    assert found["α-nDCG"] == pytest.approx([(2 + 0.5 / 2) / ideal, 1, 1 / log2(3), 0])


def test_aild_leaves_out_the_untagged_items_that_ild_counts():
    found = measure([[0, 1, 3], [0, 1, 4], [0, 4, -1], [0, -1, -1]], hidden=[[]] * 4)
    spread = (1 / 2 + 2 / 3 + 1) / 3
    assert found["ILD"] == pytest.approx([spread, (1 / 2 + 1 + 1) / 3, 1, nan], nan_ok=True)
    assert found["AILD"] == pytest.approx([spread, 1 / 2, nan, nan], nan_ok=True)
    assert found["Coverage"] == 4 / 6


def test_weild_weighs_each_distance_between_styles_by_the_items_similarity():
    found = measure([[0, 1, 3], [0, 1, -1]], hidden=[[], []], styles=[[0b0011, 0b0110, 0b1100], [0, 0, 0]])
    assert found["EILD"] == pytest.approx([(2 / 3 + 1 + 2 / 3) / 3, 0])
    assert found["WEILD"] == pytest.approx([(1 / 2 * 2 / 3 + 1 / 3 * 1 + 0) / 3, 0])


def test_equation_11():
    found = Subprofiles(keys(range(5)), np.array([0, 3, 6, 7]), keys([0, 1, 2, 1, 2, 3, 4]))
    assert mean_overlap(found) == pytest.approx((2 / 4 + 0 + 0) / 3)


def test_subprofile_statistics():
    # CAD finds {0, 1} and {2} for the first user, {0, 1} for the second, and {2} for the third.
    world = World([{}] * 3, [dict.fromkeys(likes, 5) for likes in ([0, 1, 2], [0, 1], [2])])
    assert describe_subprofiles(world.dataset, 3)["cad"] == pytest.approx(
        {"Count": 4 / 3, "Count σ": 2**0.5 / 3, "Length": 1.5, "Length σ": 0.5, "Similarity": 0}
    )


def test_results_average_over_users_and_then_runs():
    results, setting = Results(), Setting("model")
    results.add(setting, keys([0, 1, 2]), {"some": np.array([1, 0, nan]), "none": np.full(3, nan), "whole": 0.2})
    results.add(setting, keys([1]), {"some": np.array([1.0]), "none": np.full(1, nan), "whole": 0.4})
    assert results.means(setting) == {"some": 0.75, "none": None, "whole": pytest.approx(0.3)}


@pytest.mark.parametrize("runs", [1, 3])
def test_wilcoxon_counts_each_user_once(runs):
    results, better, worse, same = Results(), Setting("better"), Setting("worse"), Setting("same")
    for _ in range(runs):
        for setting, values in ((better, [1, 2, 3, 4, 5, 0, nan]), (worse, [0] * 7), (same, [0] * 7)):
            results.add(setting, keys(range(7)), {"metric": np.array(values, float)})
    # Five users differ, all one way: 2 of the 32 patterns of signs are as extreme.
    assert results.p_value(better, worse, "metric") == pytest.approx(2 / 32)
    assert results.p_value(same, worse, "metric") == 1
