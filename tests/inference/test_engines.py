"""The native engine against the objective itself, and against pslpython."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

from dualdiv.core.errors import NotReadyError
from dualdiv.facts.profile import ReaderProfile
from dualdiv.facts.revisions import facts_of
from dualdiv.inference import psl_engine
from dualdiv.inference.agreement import TOLERANCE, compare_engines
from dualdiv.inference.candidates import NO_FILTERS
from dualdiv.inference.plan import Plan
from dualdiv.inference.program import parse_program
from dualdiv.inference.ranking import rank
from dualdiv.inference.solver import pulls, solve
from dualdiv.predicates.base import Hyperparameters, Query
from dualdiv.training.train import train
from tests.facts.datasets import random_dataset

PATHS = [
    "SimUsersCF(U, V#) & Prefers(V#, A)",
    "SimFriends(U, V#) & Prefers(V#, A)",
    "SimArtistsCF(A, B#) & Prefers(U, B#)",
    "SimArtistsCF(B#, A) & Prefers(U, B#)",
    "SimArtistsContent(A, B#) & Dislikes(U, B#)",
    "SimArtistsLastfm(A, B#) & Prefers(U, B#)",
    "Tag(A, T#) & Tag(B#, T#) & Prefers(U, B#)",
    "SimFriends(U, V#) & Prefers(V#, B#) & SimArtistsLastfm(B#, C#) & SimArtistsLastfm(A, C#)",
    "Author(A, X#) & Author(B#, X#) & Prefers(U, B#)",
    "Author(A, X#) & Author(B#, X#) & Prefers(U, B#) & !Recent(B#)",
    "SimFriends(U, V#) & Prefers(V#, B#) & Local(U, B#) & Author(B#, X#) & Author(A, X#)",
    "UserCountry(U, X#) & Country(A, X#)",
    "Prefers(U, B#) & Author(B#, 'Pen 1') & Candidate(U, A)",
]
BINARY = ["PopularArtist(A)", "!PopularArtist(A)", "Newcomer(U)", "!Newcomer(U)", "!NewArtist(A)"]
BINARY += ["Recent(A)", "!Local(U, A)", "Placed(U)", "Author(A, 'Pen 2')", "!Tag(A, 't3')", "!UserCountry(U, 'Land 1')"]
BINARY += ["Prefers(U, 'i0')", "SimItemsCF(A, 'i1')"]
SOFT = [f"{name}(U, A)" for name in ("PeersLike", "CoListened", "SimilarTags", "ProviderSimilar", "TagProfile")]
SOFT += [f"{name}(U, A)" for name in ("FriendsLike", "FriendsVote", "FriendsTaste", "LatentTaste", "StrongLatentTaste")]
SOFT += ["Popularity(A)", "!Popularity(A)", "SameAuthor(U, A)", "SameCountry(U, A)"]


def random_program(chance, schema):
    lines = [f"{chance.uniform(2, 20):.2f}: !Listens(U, A) ^2"]
    for _ in range(chance.randint(2, 6)):
        against = chance.random() < 0.2
        paths = [path.replace("#", str(n)) for n, path in enumerate(chance.sample(PATHS, chance.choice([0, 1, 1, 2])))]
        soft = [] if against else chance.sample(SOFT, chance.choice([0, 1, 1, 2]))
        body = [*paths, *soft, *chance.sample(BINARY, chance.choice([0, 1, 1]))]
        # A path binds both variables, so such a rule may leave Candidate out.
        body += ["Candidate(U, A)"] * (not paths or chance.random() < 0.7)
        chance.shuffle(body)
        lines.append(f"{chance.uniform(0.05, 4):.3f}: {' & '.join(body)} -> {'!' * against}Listens(U, A) ^2")
    return parse_program("\n".join(lines), "random.psl", schema=schema)


@given(st.integers(0, 2**32 - 1))
def test_the_solution_minimises_the_hinge_losses_and_its_pulls_balance(seed):
    chance = np.random.default_rng(seed)
    weights = np.append(chance.uniform(0.01, 5, 6), -chance.uniform(0.1, 5, 2))
    counts, truths = chance.integers(0, 4, (8, 5)).astype("f4"), chance.random((8, 5), "f4")
    counts[7], truths[6:] = 1, 1
    scores = solve(counts, truths, np.arange(len(weights), dtype="i4"), weights)
    for count, truth, score in zip(counts.T, truths.T.astype(float), scores, strict=True):

        def cost(y, count=count, truth=truth):
            return np.abs(weights) * count @ np.where(weights > 0, np.maximum(0, truth - y), y) ** 2

        assert score == pytest.approx(minimize_scalar(cost, bounds=(0, 1), options={"xatol": 1e-9}).x, abs=1e-6)
    assert pulls(counts, truths, weights, np.arange(5, dtype="i4"), scores).sum(0) == pytest.approx(0, abs=1e-9)


def cases_for(seed):
    dataset = random_dataset(seed)
    facts = facts_of(dataset)
    model = train(
        dataset,
        lambda: facts,
        random_program(random.Random(seed), facts.schema),
        keep_weights=True,
        hyperparameters=Hyperparameters(8, 1.0),
    )
    assert not model.plan.obstacles
    profiles = [ReaderProfile.of_user(facts, int(facts.like_counts.argmax())), ReaderProfile.of_user(facts, seed % 30)]
    return [
        (model.plan, Query(facts, model.learned, profile))
        for profile in [*profiles, ReaderProfile.anonymous(facts.chart[:2])]
    ]


def test_the_engines_agree_on_random_programs_and_data(java):
    found = compare_engines([case for seed in range(20) for case in cases_for(seed)])
    assert found.scores > 1000
    assert found.lowest < 0.01
    assert found.highest > 0.75
    assert found.largest_difference < TOLERANCE


def test_a_hung_pslpython_is_stopped(java, monkeypatch):
    monkeypatch.setattr(psl_engine, "SECONDS_PER_READER", 0.01)
    with pytest.raises(NotReadyError, match="did not finish"):
        compare_engines(cases_for(0))


def test_a_program_without_a_prior_is_not_native():
    assert "prior" in Plan(parse_program("1: Candidate(U, A) -> Listens(U, A) ^2", "mine.psl")).obstacles[0]


def test_a_friends_listens_is_observed_as_their_likes(java):
    rule = "2: Candidate(U, A) & SimFriends(U, V) & {}(V, A) -> Listens(U, A) ^2\n3: !Listens(U, A) ^2"
    native, collective = (Plan(parse_program(rule.format(name), "mine.psl")) for name in ("Prefers", "Listens"))
    expected = rank(native, cases_for(1)[0][1], NO_FILTERS)
    assert expected.scores.max() > 0.3
    (found,) = psl_engine.PslEngine().solve_all([(collective, expected.query, expected.items)])
    assert found == pytest.approx(expected.scores, abs=TOLERANCE)
