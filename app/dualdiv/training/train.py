"""From facts to a model: hide some likes, tune the hyperparameters, build the predicates, learn the weights."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from dualdiv.facts.dataset import Dataset
from dualdiv.facts.facts import Facts
from dualdiv.facts.profile import ReaderProfile
from dualdiv.facts.revisions import facts_of
from dualdiv.inference.candidates import NO_FILTERS, admitted
from dualdiv.inference.learning import Example, learn_weights
from dualdiv.inference.model import Model
from dualdiv.inference.plan import Plan
from dualdiv.inference.program import Program
from dualdiv.inference.ranking import Ranking, rank
from dualdiv.predicates import co_listening, latent_taste
from dualdiv.predicates.base import Build, Hyperparameters, Learned, Query, Signal
from dualdiv.sparse.arrays import Arrays, Keys
from dualdiv.sparse.blocks import BlockRunner, run_in_threads
from dualdiv.training.holdout import Holdout, hold_out
from dualdiv.training.ndcg import ndcg_of_list
from dualdiv.training.neighbours import item_neighbours
from dualdiv.training.tuning import tune

# The raw value at which a soft predicate becomes fully true is this quantile of its values on candidates.
_FULLY_TRUE = 0.9999
_USERS_FOR_SCALES = 1000
# A newcomer has many hidden likes, and their own rules to fit them with.
_NEWCOMER_IMPORTANCE = 0.3
# If less than this was hidden, the fit without it is as good as one with it, and a second fit is saved.
_NEGLIGIBLE_SHARE = 0.01


def train(
    dataset: Dataset,
    facts: Facts,
    program: Program,
    keep_weights: bool = False,
    hyperparameters: Hyperparameters | None = None,
    run: BlockRunner = run_in_threads,
    report: Callable[[str], None] = lambda step: None,
) -> Model:
    """`facts` are the data set's. Hyperparameters are tuned unless they are given."""
    plan = Plan(program)
    learns_weights = not (keep_weights or plan.obstacles)
    tunes = hyperparameters is None and uses_hyperparameters(program)
    holdout = hold_out(dataset) if learns_weights or tunes else None
    learned, validation = None, {}
    if holdout:
        visible = facts_of(dataset.keeping(holdout.visible))
        if tunes:
            report("Tuning the hyperparameters")
            hyperparameters = tune(visible, holdout.regulars)
        if learns_weights:
            report("Learning the weights")
            learned = _learn_predicates(visible, plan, hyperparameters or Hyperparameters(), run)
            learned.scales = _scales(visible, learned, plan, [*holdout.newcomers, *holdout.regulars])
            program = program.with_weights(learn_weights(plan, _examples(visible, learned, plan, holdout)))
            validation = _validate(visible, learned, Plan(program), holdout.regulars)
        del visible
    report("Building the predicates")
    if learned is None:
        learned = _learn_predicates(facts, plan, hyperparameters or Hyperparameters(), run)
        users = np.random.default_rng(0).permutation(np.flatnonzero(facts.like_counts))
        learned.scales = _scales(facts, learned, plan, users.tolist())
    elif holdout and 1 - holdout.visible.mean() > _NEGLIGIBLE_SHARE:
        learned = replace(_learn_predicates(facts, plan, learned.hyperparameters, run), scales=learned.scales)
    arrays = learned.arrays | item_neighbours(facts, run).to_arrays("item_neighbours")
    return Model(program, replace(learned, arrays=arrays), validation)


def uses_hyperparameters(program: Program) -> bool:
    return any(each.learn in (latent_taste.learn, co_listening.learn_regression) for each in program.predicates)


def _learn_predicates(facts: Facts, plan: Plan, hyperparameters: Hyperparameters, run: BlockRunner) -> Learned:
    build = Build(facts, hyperparameters, run)
    arrays: Arrays = {}
    for learn in dict.fromkeys(predicate.learn for predicate in plan.program.predicates):
        arrays |= learn(build) if learn else {}
    return Learned(arrays, hyperparameters, {}, facts.item_count)


def _rank(facts: Facts, learned: Learned, plan: Plan, user: int) -> Ranking:
    return rank(plan, Query(facts, learned, ReaderProfile.of_user(facts, user)), NO_FILTERS)


def _scales(facts: Facts, learned: Learned, plan: Plan, users: Iterable[int]) -> dict[str, float]:
    soft = [each for each in plan.program.predicates if isinstance(each, Signal) and each.soft]
    seen: dict[str, list[np.ndarray]] = {signal.name: [] for signal in soft}
    for user in list(users)[: _USERS_FOR_SCALES * bool(soft)]:
        ranking = _rank(facts, learned, plan, user)
        for signal in soft:
            seen[signal.name].append(ranking.query.values(signal, ranking.items))
    scales = {}
    for name, values in sorted(seen.items()):
        raw = np.concatenate([[0.0], *values])
        scales[name] = max(0.0, float(np.quantile(raw, _FULLY_TRUE))) or float(raw.max()) or 1.0
    return scales


def _examples(facts: Facts, learned: Learned, plan: Plan, holdout: Holdout) -> list[Example]:
    # Hidden likes are never added to the candidates: the learner would find that leak.
    examples = []
    for group, importance in ((holdout.regulars, 1.0), (holdout.newcomers, _NEWCOMER_IMPORTANCE)):
        for user, hidden in group.items():
            ranking = _rank(facts, learned, plan, user)
            amounts = (ranking.groundings.counts * ranking.groundings.truths)[:, ranking.columns]
            examples.append(Example(amounts, np.isin(ranking.items, hidden), importance))
    return examples


def _validate(facts: Facts, learned: Learned, plan: Plan, hidden: dict[int, Keys]) -> dict[str, float]:
    by_model = by_popularity = 0.0
    for user, likes in hidden.items():
        ranking = _rank(facts, learned, plan, user)
        popular = admitted(ranking.query, facts.by_listeners[: 10 + len(ranking.query.profile.items)], NO_FILTERS)
        by_model += ndcg_of_list(ranking.items, likes, 10)
        by_popularity += ndcg_of_list(popular, likes, 10)
    return {"model": round(by_model / len(hidden), 4), "popularity": round(by_popularity / len(hidden), 4)}
