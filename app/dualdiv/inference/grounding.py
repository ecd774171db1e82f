"""Ground the native rules for one reader's candidates, counting groundings and never listing them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dualdiv.inference.plan import NativeRule, Path, Plan
from dualdiv.predicates.base import Link, Query, Signal
from dualdiv.sparse.arrays import Keys, Scores, Values
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.vectors import EMPTY, Sparse, pull, push, values_at


class Groundings(NamedTuple):
    """Shaped (rules, candidates). A rule has `counts` groundings for a candidate, whose bodies share one truth."""

    counts: Values
    truths: Values


def live_rules(plan: Plan, query: Query) -> list[tuple[int, NativeRule]]:
    """The rules that can fire for this reader, each with its row."""
    return [
        each
        for each in plan.in_scope(query.scopes)
        if not (each[1].traits or each[1].paths) or _can_fire(each[1], query)
    ]


def _can_fire(rule: NativeRule, query: Query) -> bool:
    for trait, negated in rule.traits:
        if trait.holds(query) == negated:
            return False
    return all(len(_start(path, query).keys) for path in rule.paths)


def ground(plan: Plan, rules: list[tuple[int, NativeRule]], query: Query, items: Keys) -> Groundings:
    scales, places, raw = query.learned.scales, dict[object, int](), list[Values]()
    atoms: list[float] = []
    for row, rule in rules:
        for signal, negated in rule.signals:
            if signal.values not in places:
                places[signal.values] = len(raw)
                raw.append(query.values(signal, items))
            atoms += row, places[signal.values], scales.get(signal.name, 1.0), signal.power, negated
    truths = _conjoin(len(plan.rules), len(items), np.concatenate(raw or [EMPTY.values]), np.array(atoms, np.float64))
    counts = np.zeros(truths.shape, np.float32)
    counts[[row for row, _ in rules]] = 1
    for row, rule in rules:
        for path in rule.paths:
            counts[row] *= _count_paths(path, query, items)
    return Groundings(counts, truths)


def truths_of(signal: Signal, query: Query, items: Keys) -> Values:
    atom = np.array([0, 0, query.learned.scales.get(signal.name, 1.0), signal.power, False])
    return _conjoin(1, len(items), query.values(signal, items), atom)[0]  # type: ignore[no-any-return]


def frontiers(path: Path, query: Query) -> Iterator[Sparse]:
    """After each forward step: where the path has got to, and in how many ways."""
    frontier = _start(path, query)
    yield frontier
    for link in path.links[1 : len(path.links) - path.ends_backwards]:
        frontier = step(link, frontier, query)
        yield frontier


def step(link: Link, frontier: Sparse, query: Query) -> Sparse:
    assert link.rows is not None
    sources = query.through(_screened(link, frontier, query), link.rows(query))
    return _screened(link, Sparse(*push(*sources, link.limit, True, query.scratch)), query)


def _screened(link: Link, items: Sparse, query: Query) -> Sparse:
    return Sparse(items.keys, query.screened(link, *items))


def _start(path: Path, query: Query) -> Sparse:
    first = path.links[0]
    assert first.of_reader is not None
    return first.of_reader(query.seen_by(first))


def _count_paths(path: Path, query: Query, items: Keys) -> Values:
    *_, frontier = frontiers(path, query)
    if not path.ends_backwards:
        return values_at(items, frontier, query.scratch)
    last = path.links[-1]
    assert last.rows is not None
    counts = pull(items, _screened(last, frontier, query), last.rows(query), last.limit, True, query.scratch)
    return query.screened(last, items, counts)


@kernel
def _conjoin(rules: int, items: int, raw: Values, atoms: Scores) -> Values:
    """Each rule's Łukasiewicz conjunction, max(0, a + b − 1). `raw` holds rows of raw values, end to end.

    An atom is five numbers: its rule, its row of `raw`, its scale, its power, and whether it is negated.
    """
    truths = np.ones((rules, items), np.float32)
    for at in range(0, len(atoms), 5):
        rule, start, scale, negated = int(atoms[at]), int(atoms[at + 1]) * items, atoms[at + 2], atoms[at + 4] > 0
        for index in range(items):
            truth = base = min(1.0, max(0.0, raw[start + index] / scale))
            for _ in range(1, int(atoms[at + 3])):
                truth *= base
            truths[rule, index] = max(0.0, (truths[rule, index] - 1.0) + (1 - truth if negated else truth))
    return truths
