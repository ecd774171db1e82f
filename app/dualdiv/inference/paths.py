"""Chains of links that start at the reader, and how to walk them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dualdiv.predicates.base import Link, Query, Signal
from dualdiv.sparse.arrays import Keys, Values
from dualdiv.sparse.vectors import Sparse, pull, push, values_at

# Binary predicates that an item on the way must meet, each with whether it is negated.
Guards = tuple[tuple[Signal, bool], ...]


class Path(NamedTuple):
    """Only the last link may be followed backwards, from the candidate's own row. `guards` has those after each link.

    A path that `dangles` never comes to the candidate, and so has as many groundings for one as for any other.
    """

    links: tuple[Link, ...]
    ends_backwards: bool
    guards: tuple[Guards, ...]
    dangles: bool

    @property
    def names(self) -> tuple[str, ...]:
        *first, last = (link.name for link in self.links)
        return (*first, "<" * self.ends_backwards + last)

    @property
    def forward(self) -> tuple[Link, ...]:
        return self.links[: len(self.links) - self.ends_backwards]


def start(first: Link, query: Query) -> Sparse:
    assert first.of_reader is not None
    return first.of_reader(query.seen_by(first))


def frontiers(path: Path, query: Query) -> Iterator[Sparse]:
    """After each forward step: where the path has got to, and in how many ways."""
    frontier = start(path.links[0], query)
    for place, link in enumerate(path.forward):
        frontier = guarded(step(link, frontier, query) if place else frontier, path.guards[place], query)
        yield frontier


def step(link: Link, frontier: Sparse, query: Query) -> Sparse:
    assert link.rows is not None
    sources = query.through(screened(link, frontier, query), link.rows(query))
    return screened(link, Sparse(*push(*sources, link.limit, True, query.scratch)), query)


def count_paths(path: Path, query: Query, items: Keys) -> Values:
    *_, frontier = frontiers(path, query)
    if path.dangles:
        return np.full(len(items), frontier.values.sum(), np.float32)
    if not path.ends_backwards:
        return values_at(items, frontier, query.scratch)
    last = path.links[-1]
    assert last.rows is not None
    counts = pull(items, screened(last, frontier, query), last.rows(query), last.limit, True, query.scratch)
    return query.screened(last, items, counts)


def guarded(items: Sparse, guards: Guards, query: Query) -> Sparse:
    for signal, negated in guards:
        items = Sparse(items.keys, items.values * ((query.values(signal, items.keys) > 0) != negated))
    return items


def screened(link: Link, items: Sparse, query: Query) -> Sparse:
    return Sparse(items.keys, query.screened(link, *items))
