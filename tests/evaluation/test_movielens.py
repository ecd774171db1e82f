"""A quick part of the CAD paper's figures, on the real data. `dualdiv evaluate --protocol cad` gives them all."""

import numpy as np
import pytest

from dualdiv.diversify.methods import subprofiles_of
from dualdiv.diversify.subprofiles import Neighbourhoods
from dualdiv.evaluation.loading import read_files
from dualdiv.evaluation.splits import hold_out
from dualdiv.evaluation.trial import Trial
from dualdiv.facts.profile import ReaderProfile
from dualdiv.facts.revisions import facts_of
from dualdiv.training.neighbours import item_neighbours


@pytest.fixture(scope="module")
def movielens(research_data):
    return read_files([research_data / "ml-1m"])


def test_spad_finds_the_subprofiles_of_table_2(movielens):
    facts = facts_of(movielens)
    neighbours, users = item_neighbours(facts), np.flatnonzero(facts.like_counts).tolist()
    sizes = [subprofiles_of("spad", facts, neighbours, ReaderProfile.of_user(facts, user)).sizes() for user in users]
    assert (np.mean(list(map(len, sizes))), np.concatenate(sizes).mean()) == pytest.approx((51.09, 7.78), abs=0.01)


def test_plsa_and_its_rerankers_give_table_4(movielens):
    trial = Trial(hold_out(movielens, 0.2, 0, movielens.user_count, everyone=True), 0)
    pools = trial.baseline_pools("pLSA")
    for lists, precision, alpha_ndcg in (
        (trial.leading(pools, 10), 0.2639, 0.2842),
        (*trial.sweep(pools, "xquad", [0.7], 10), 0.2456, 0.3428),
        (*trial.sweep(pools, "spad", [1.0], 10, Neighbourhoods(spad_reach=50)), 0.2803, 0.3171),
    ):
        measures = trial.measure(lists)
        assert measures["Precision"].mean() == pytest.approx(precision, rel=0.03)
        assert measures["α-nDCG"].mean() == pytest.approx(alpha_ndcg, rel=0.07)
