import numpy as np
import polars as pl
import pytest

from dualdiv import DualDiv
from dualdiv.facts.profile import ReaderProfile
from dualdiv.facts.revisions import facts_of
from dualdiv.inference.learning import Example, learn_weights
from dualdiv.inference.plan import Plan
from dualdiv.inference.program import load_program
from dualdiv.predicates import latent_taste
from dualdiv.predicates.base import Build, Hyperparameters, Learned, Query
from dualdiv.predicates.preferences import strengths
from dualdiv.training import tuning
from dualdiv.training.holdout import hold_out
from dualdiv.training.train import train
from tests.facts.datasets import random_dataset


def test_the_weights_that_made_the_data_are_recovered():
    random, true = np.random.default_rng(0), np.array([4, 2, 1, 0, 1, 1, 1, 0.0])
    examples = []
    for _ in range(3000):
        amounts = random.poisson(0.3, (8, 30)).astype(np.float32)
        amounts[3], amounts[7] = 0, 1
        odds = (true @ amounts) ** 2
        examples.append(Example(amounts, np.arange(30) == random.choice(30, p=odds / odds.sum()), 1))
    learned = learn_weights(Plan(load_program("paper")), examples)
    assert np.array(learned)[[0, 1, 2, 4, 5]] / learned[6] == pytest.approx([4, 2, 1, 1, 1], rel=0.25)
    assert (learned[3], learned[7]) == (1.0, 10.0), "a rule that never fires, and the prior, keep their weights"


def test_training_is_repeatable_and_small_data_keeps_the_files_weights():
    program = load_program("hybrid")

    def trained(users, **options):
        dataset = random_dataset(1, users)
        return train(dataset, lambda: facts_of(dataset), program, **options)

    first, second = trained(150), trained(150)
    assert first.to_notes() == second.to_notes()
    assert all(np.array_equal(array, second.learned.arrays[name]) for name, array in first.learned.arrays.items())
    assert first.program != program
    assert first.validation.keys() == {"model", "popularity"}
    assert trained(20).program == trained(150, keep_weights=True, hyperparameters=Hyperparameters(8)).program == program


def test_no_hidden_like_stays_visible():
    dataset = random_dataset(2, 200)
    holdout = hold_out(dataset)
    visible = set(holdout.visible.preferences[["user", "item"]].tolist())
    hidden = {(user, item) for user, items, *_ in holdout.regulars + holdout.newcomers for item in items}
    assert len(hidden) > 100
    assert not hidden & visible


def test_folding_in_solves_the_least_squares_problem_of_the_fit():
    facts, hyperparameters = facts_of(random_dataset(3, 80)), Hyperparameters(12, 1.0)
    build = Build(facts, hyperparameters)
    learned = Learned(latent_taste.learn(build), hyperparameters, {}, facts.item_count)
    query = Query(facts, learned, ReaderProfile.of_user(facts, int(facts.like_counts.argmax())))
    factors, confidence = learned.arrays["factors"], learned.arrays["confidence"]
    keys, values = strengths(query)
    extra, own = values * confidence[keys] * (len(keys) + 1) ** -hyperparameters.damping, factors[keys]
    taste = np.linalg.solve(np.eye(12) + own.T * extra @ own, (1 + extra) @ own)
    found = latent_taste.PREDICATES[0].values(query, np.arange(facts.item_count, dtype=np.int32))
    assert found == pytest.approx(factors @ taste, abs=5e-3)


def test_tuning_climbs_to_the_best_step_in_either_direction_and_ignores_noise():
    for best_ridge in (20 * 1.5**3, 20 / 1.5**2):
        found = tuning.climb(
            Hyperparameters(ridge=20), tuning._ridge, lambda s, b=best_ridge: 10 - abs(np.log(s.ridge / b))
        )
        assert found.ridge == pytest.approx(best_ridge)
    assert (
        tuning.climb(Hyperparameters(), tuning._ridge, lambda hyperparameters: 1 + 1e-6 * hyperparameters.ridge)
        == Hyperparameters()
    )


@pytest.mark.parametrize("public", [False, True])
def test_people_with_nothing_in_common_can_be_learned_from(public):
    pairs = pl.DataFrame({"user_id": np.arange(180) // 3, "item_id": np.arange(180)})
    with DualDiv.from_data(pairs, public=public) as engine:
        assert len(engine.recommend(0)["items"]) == 10
