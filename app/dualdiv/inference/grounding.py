"""Ground the native rules for one reader's candidates, counting groundings and never listing them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dualdiv.inference.paths import count_paths, start
from dualdiv.inference.plan import NativeRule, Plan
from dualdiv.predicates.base import Query, Scope, Signal
from dualdiv.sparse.arrays import Keys, Scores, Values
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.vectors import EMPTY


class Groundings(NamedTuple):
    """Shaped (rules, candidates). A rule has `counts` groundings for a candidate, whose bodies share one truth.

    Both are 0 for a rule that is not among the `live` ones.
    """

    counts: Values
    truths: Values
    live: Keys


class LiveRules:
    """The rules that can fire for a reader, laid out for grounding. Most readers share one of a few of these."""

    def __init__(self, plan: Plan, rules: list[tuple[int, NativeRule]]) -> None:
        self.rule_count, self.live = len(plan.rules), np.array([row for row, _ in rules], np.int32)
        self.paths = [(row, path) for row, rule in rules for path in rule.paths]
        leading = ([path for path in rule.paths if not path.dangles][:1] for _, rule in rules if not rule.against)
        self.suggesting_paths = [path for paths in leading for path in paths]
        literals = [(row, signal, negated) for row, rule in rules for signal, negated in rule.signals]
        self._names = [signal.name for _, signal, _ in literals]
        # Signals that work out their values, or their reach, in the same way are asked only once.
        self.signals = list({signal.values: signal for _, signal, _ in literals}.values())
        toward = [signal for row, signal, negated in literals if not (negated or plan.rules[row].against)]
        self.reaches = {signal.reach: signal for signal in toward if signal.reach}
        weights = [signal.reach_weight for signal in self.reaches.values()] + [1] * len(self.suggesting_paths)
        self.reach_weights = np.array(weights, np.float32)
        self.knowing_new_items = [signal for signal in dict.fromkeys(toward) if signal.knows_new_items]
        places = {signal.values: place for place, signal in enumerate(self.signals)}
        atoms = [(row, places[signal.values], signal.power, negated) for row, signal, negated in literals]
        self.atoms = np.array(atoms, np.int32).reshape(-1, 4)
        self._scales: tuple[object, Scores] = None, np.zeros(0)

    def scales_from(self, scales: dict[str, float]) -> Scores:
        """One for each atom."""
        if (known := self._scales)[0] is not scales:
            known = self._scales = scales, np.array([scales.get(name, 1.0) for name in self._names], np.float64)
        return known[1]


def live_rules(plan: Plan, query: Query) -> LiveRules:
    holding = tuple([trait.holds(query) for trait in plan.traits])
    return _live_rules(plan, query.scopes, holding, tuple([len(start(link, query).keys) > 0 for link in plan.starts]))


@lru_cache(maxsize=256)
def _live_rules(
    plan: Plan, scopes: frozenset[Scope], holding: tuple[bool, ...], starting: tuple[bool, ...]
) -> LiveRules:
    """A list of repeats uses only the rules that are about them."""
    holds, starts = dict(zip(plan.traits, holding, strict=True)), dict(zip(plan.starts, starting, strict=True))
    rules = [
        (row, rule)
        for row, rule in enumerate(plan.rules)
        if rule.scopes <= scopes
        and (rule.is_prior or "repeats" in rule.scopes or "repeats" not in scopes)
        and all(holds[trait] != negated for trait, negated in rule.traits)
        and all(starts[path.links[0]] for path in rule.paths)
    ]
    return LiveRules(plan, rules)


def ground(rules: LiveRules, query: Query, items: Keys) -> Groundings:
    raw = np.concatenate([EMPTY.values, *[query.values(signal, items) for signal in rules.signals]])
    scales = rules.scales_from(query.learned.scales)
    # NumPy's zeros cost nothing until they are used, and most rows never are.
    counts, truths = np.zeros((2, rules.rule_count, len(items)), np.float32)
    _conjoin(groundings := Groundings(counts, truths, rules.live), raw, rules.atoms, scales)
    for row, path in rules.paths:
        counts[row] *= count_paths(path, query, items)
    return groundings


def truths_of(signal: Signal, query: Query, items: Keys) -> Values:
    atom, scale = np.array([[0, 0, signal.power, False]], np.int32), query.learned.scales.get(signal.name, 1.0)
    counts, truths = np.zeros((2, 1, len(items)), np.float32)
    _conjoin(Groundings(counts, truths, np.zeros(1, np.int32)), query.values(signal, items), atom, np.array([scale]))
    return truths[0]  # type: ignore[no-any-return]


@kernel
def _conjoin(groundings: Groundings, raw: Values, atoms: Keys, scales: Scores) -> None:
    """One grounding of each live rule, with its Łukasiewicz conjunction, max(0, a + b − 1).

    `raw` holds rows of raw values, end to end. An atom has its rule, its row of `raw`, its power and its negation.
    """
    (counts, truths, live), items = groundings, groundings.counts.shape[1]
    for rule in live:
        for index in range(items):
            counts[np.uint32(rule), index] = truths[np.uint32(rule), index] = 1
    for at, scale in enumerate(scales):
        row, values, power = truths[atoms[at, 0]], raw[atoms[at, 1] * items :], atoms[at, 2]
        offset, sign = (1.0, -1.0) if atoms[at, 3] else (0.0, 1.0)
        for index in range(items):
            truth = min(1.0, max(0.0, values[index] / scale))
            if power != 1:
                truth *= truth
            row[index] = max(0.0, (row[index] - 1.0) + (offset + sign * truth))
