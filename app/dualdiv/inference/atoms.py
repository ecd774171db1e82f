"""List the observed atoms that pslpython needs in order to ground a program for one reader."""

from collections import defaultdict

import numpy as np

from dualdiv.inference.grounding import truths_of
from dualdiv.inference.paths import frontiers
from dualdiv.inference.plan import Plan
from dualdiv.predicates.base import Link, Predicate, Query, Signal, Trait
from dualdiv.predicates.preferences import PREFERS
from dualdiv.predicates.registry import CANDIDATE, WANTS
from dualdiv.sparse.arrays import NO_KEYS, Keys
from dualdiv.sparse.vectors import Sparse

# Keys, and then a truth. Any atom that is not listed is false.
Atom = list[float]


def observed_atoms(plan: Plan, query: Query, items: Keys) -> dict[Predicate, list[Atom]]:
    """For other people, Wants is observed: it is what they like."""
    links = [predicate for predicate in plan.program.predicates if isinstance(predicate, Link)]
    people = [link.of_reader(query.seen_by(link)).keys for link in links if link.of_reader and link.sorts[1] == "user"]
    owners = _row_owners(plan, query, items, links, people)
    observed = dict.fromkeys(each for each in (*plan.program.predicates, CANDIDATE) if each is not WANTS)
    atoms = {predicate: _atoms(predicate, query, items, owners[predicate]) for predicate in observed}
    atoms[WANTS] = _listed(PREFERS, query, people) if plan.obstacles else []
    atoms[CANDIDATE] += atoms[WANTS]
    return atoms


def reader_key(query: Query) -> int:
    """An anonymous reader borrows a key that no user has."""
    return query.profile.user if query.profile.user >= 0 else len(query.facts.public)


def _row_owners(
    plan: Plan, query: Query, items: Keys, links: list[Link], people: list[Keys]
) -> dict[Predicate, list[Keys]]:
    """Whose atoms each predicate needs: the candidates', the reader's items' and people's, and along native paths."""
    owners: dict[Predicate, list[Keys]] = defaultdict(list)
    for link in links:
        owners[link] += people if link.sorts[0] == "user" else [items, query.profile.items]
    for path in (path for rule in plan.rules for path in rule.paths):
        for place, reached in enumerate(frontiers(path, query)):
            for predicate in (*path.forward[place + 1 : place + 2], *(signal for signal, _ in path.guards[place])):
                owners[predicate].append(reached.keys)
    return owners


def _atoms(predicate: Predicate, query: Query, items: Keys, owners: list[Keys]) -> list[Atom]:
    reader = reader_key(query)
    if isinstance(predicate, Trait):
        return [[reader, 1]] if predicate.holds(query) else []
    if isinstance(predicate, Signal):
        subject = [reader] if "user" in predicate.sorts else []
        if not predicate.soft:
            items = np.unique(np.concatenate([items, query.profile.items, *owners]))
        truths = truths_of(predicate, query, items)
        return [[*subject, item, truth] for item, truth in zip(items.tolist(), truths.tolist(), strict=True) if truth]
    if not isinstance(predicate, Link):
        return [[reader, item, 1] for item in items.tolist()]
    atoms: list[Atom] = []
    if predicate.of_reader:
        atoms += [[reader, key, 1] for key in predicate.of_reader(query.seen_by(predicate)).keys.tolist()]
    return atoms + _listed(predicate, query, owners) if predicate.rows else atoms


def _listed(link: Link, query: Query, owners: list[Keys]) -> list[Atom]:
    assert link.rows is not None
    everyone = Sparse.ones(np.unique(np.concatenate([NO_KEYS, *owners])))
    keys = everyone.keys[query.screened(link, *everyone) > 0]
    places, rows = query.through(Sparse.ones(keys), link.rows(query))
    atoms: list[Atom] = []
    for owner, place in zip(keys.tolist(), places.keys.tolist(), strict=True):
        at = rows.row(place, link.limit)
        atoms += [
            [owner, key, 1] for key in rows.keys[at][query.screened(link, rows.keys[at], rows.values[at]) > 0].tolist()
        ]
    return atoms
