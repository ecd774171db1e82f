"""From facts to a model: hide some likes, tune the hyperparameters, build the predicates, learn the weights."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualdiv.core.machine import release_free_memory
from dualdiv.facts.dataset import Dataset
from dualdiv.facts.facts import Facts
from dualdiv.facts.profile import ReaderProfile
from dualdiv.facts.revisions import facts_of
from dualdiv.facts.trends import with_fans_before
from dualdiv.inference.candidates import NO_FILTERS, admitted
from dualdiv.inference.learning import Example, learn_weights
from dualdiv.inference.model import Model
from dualdiv.inference.plan import Plan
from dualdiv.inference.program import Program
from dualdiv.inference.ranking import Ranking, rank
from dualdiv.predicates import co_listening, latent_taste
from dualdiv.predicates.base import Build, Hyperparameters, Learned, Query, Signal
from dualdiv.sparse.arrays import Arrays
from dualdiv.sparse.blocks import BlockRunner, run_in_threads
from dualdiv.training.holdout import Case, Holdout, hold_out
from dualdiv.training.ndcg import ndcg_of_list
from dualdiv.training.neighbours import item_neighbours
from dualdiv.training.recency import tune_recency
from dualdiv.training.tuning import tune

# The raw value at which a soft predicate becomes fully true is this quantile of its values on candidates.
_FULLY_TRUE = 0.9999
_USERS_FOR_SCALES = 1000
# A newcomer has many hidden likes, and their own rules to fit them with.
_NEWCOMER_IMPORTANCE = 0.3
# A fit to this much of the data is as good as one to all of it, which saves a second fit. The latest events are needed.
_NEARLY_ALL = 0.99
_LEAST_REPEATS = 50
_MAX_VALIDATED = 3000


def train(
    dataset: Dataset,
    get_facts: Callable[[], Facts],
    program: Program,
    keep_weights: bool = False,
    hyperparameters: Hyperparameters | None = None,
    run: BlockRunner = run_in_threads,
    report: Callable[[str], None] = lambda step: None,
) -> Model:
    """Hyperparameters are tuned unless they are given.

    The data set's facts are asked for only once those without the hidden likes are gone, since each is large.
    """
    plan = Plan(program)
    learns_weights = not (keep_weights or plan.obstacles)
    tunes = hyperparameters is None and uses_hyperparameters(program)
    holdout = hold_out(dataset) if learns_weights or tunes else None
    learned, validation = None, dict[str, float]()
    if holdout:
        visible, events = facts_of(holdout.visible), holdout.visible.events
        is_nearly_all = not holdout.steps and len(holdout.visible.preferences) >= _NEARLY_ALL * len(dataset.preferences)
        del holdout.visible
        if tunes:
            report("Tuning the hyperparameters")
            hyperparameters = tune(visible, holdout.hidden)
        if learns_weights:
            report("Learning the weights")
            learned = _learn_predicates(events, visible, plan, hyperparameters or Hyperparameters(), run)
            program, validation = _learn_weights(visible, learned, program, holdout, dataset.events)
        del visible
    report("Building the predicates")
    release_free_memory()
    facts = get_facts()
    if learned is None:
        learned = _learn_predicates(dataset.events, facts, plan, hyperparameters or Hyperparameters(), run)
        users = np.random.default_rng(0).permutation(np.flatnonzero(facts.like_counts))[:_USERS_FOR_SCALES]
        learned.scales = _scales(facts, learned, plan, (ReaderProfile.of_user(facts, user) for user in users.tolist()))
    elif not is_nearly_all:
        learned.arrays.clear()
        learned.rows.clear()
        again = _learn_predicates(dataset.events, facts, plan, learned.hyperparameters, run)
        learned = replace(again, scales=learned.scales)
    arrays = learned.arrays | item_neighbours(facts, run).to_arrays("item_neighbours")
    return Model(program, replace(learned, arrays=arrays), validation)


def uses_hyperparameters(program: Program) -> bool:
    return any(each.learn in (latent_taste.learn, co_listening.learn_regression) for each in program.predicates)


def _learn_predicates(
    events: NDArray[Any], facts: Facts, plan: Plan, hyperparameters: Hyperparameters, run: BlockRunner
) -> Learned:
    build = Build(facts, hyperparameters, run, events)
    arrays: Arrays = {}
    for learn in dict.fromkeys(predicate.learn for predicate in plan.program.predicates):
        release_free_memory()
        arrays |= learn(build) if learn else {}
    return Learned(arrays, hyperparameters, {}, facts.item_count)


def _learn_weights(
    facts: Facts, learned: Learned, program: Program, holdout: Holdout, events: NDArray[Any]
) -> tuple[Program, dict[str, float]]:
    """Also sets the scales of `learned`, and tunes how fast events fade."""
    if holdout.steps and "near" in learned.rows:
        learned.hyperparameters = tune_recency(facts, learned, holdout.steps)
    plan = Plan(program)
    sample = [*holdout.newcomers, *holdout.regulars][:_USERS_FOR_SCALES] + holdout.steps[:_USERS_FOR_SCALES]
    learned.scales = _scales(facts, learned, plan, (case.profile(facts) for case in sample))
    groups = (holdout.regulars, 1.0), (holdout.newcomers + holdout.timeless, _NEWCOMER_IMPORTANCE), (holdout.steps, 1.0)
    examples = [_example(facts, learned, plan, case, importance) for cases, importance in groups for case in cases]
    # Likes that were hidden at random say nothing of what time is worth.
    fixed = [row for row, rule in enumerate(plan.rules) if "trends" in rule.scopes and not holdout.steps]
    for example in examples:
        example.amounts[fixed] = 0
    program = program.with_weights(learn_weights(plan, examples))
    if sum(map(len, holdout.repeats.values())) >= _LEAST_REPEATS:
        plan, days = (
            Plan(program),
            zip(with_fans_before(facts, events, holdout.repeats), holdout.repeats.values(), strict=True),
        )
        examples = [_example(then, learned, plan, case, 1.0) for then, cases in days for case in cases]
        program = program.with_weights(learn_weights(plan, examples))
    judged = max(holdout.regulars, holdout.steps, key=len)[:_MAX_VALIDATED]
    return program, _validate(facts, learned, Plan(program), judged)


def _rank(facts: Facts, learned: Learned, plan: Plan, profile: ReaderProfile) -> Ranking:
    return rank(plan, Query(facts, learned, profile), NO_FILTERS)


def _scales(facts: Facts, learned: Learned, plan: Plan, readers: Iterable[ReaderProfile]) -> dict[str, float]:
    soft = [each for each in plan.program.predicates if isinstance(each, Signal) and each.soft]
    seen: dict[str, list[np.ndarray]] = {signal.name: [] for signal in soft}
    for profile in readers if soft else ():
        ranking = _rank(facts, learned, plan, profile)
        for signal in soft:
            if signal.scope is None or signal.scope in ranking.query.scopes:
                seen[signal.name].append(ranking.query.values(signal, ranking.items))
    scales = {}
    for name, values in sorted(seen.items()):
        raw = np.concatenate([[0.0], *values])
        scales[name] = max(0.0, float(np.quantile(raw, _FULLY_TRUE))) or float(raw.max()) or 1.0
    return scales


def _example(facts: Facts, learned: Learned, plan: Plan, case: Case, importance: float) -> Example:
    # Hidden likes are never added to the candidates: the learner would find that leak.
    ranking = _rank(facts, learned, plan, case.profile(facts))
    amounts = (ranking.groundings.counts * ranking.groundings.truths)[:, ranking.columns]
    return Example(amounts, np.isin(ranking.items, case.hidden), importance)


def _validate(facts: Facts, learned: Learned, plan: Plan, cases: list[Case]) -> dict[str, float]:
    by_model = by_popularity = 0.0
    for case in cases:
        ranking = _rank(facts, learned, plan, case.profile(facts))
        popular = admitted(ranking.query, facts.by_listeners[: 10 + len(ranking.query.profile.items)], NO_FILTERS)
        by_model += ndcg_of_list(ranking.items, case.hidden, 10)
        by_popularity += ndcg_of_list(popular, case.hidden, 10)
    return {"model": round(by_model / len(cases), 4), "popularity": round(by_popularity / len(cases), 4)}
