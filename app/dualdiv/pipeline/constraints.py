"""A request's filters, boosts and caps, as they apply to one version of the facts and one reader."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualdiv.core.terms import Terms
from dualdiv.diversify.greedy import NO_CAPS, Caps
from dualdiv.facts.facts import Facts
from dualdiv.facts.filtering import Selection, holds_any, select
from dualdiv.facts.profile import ReaderProfile
from dualdiv.inference.candidates import NO_FILTERS, Filters
from dualdiv.sparse.arrays import Keys


def filters_for(terms: Terms, facts: Facts, profile: ReaderProfile, excluded: Keys) -> Filters:
    if not (terms.filter or terms.boosts or len(excluded) or profile.fatigue):
        return NO_FILTERS
    user = profile.asker
    boosts = tuple((factor, select(condition, facts, user)) for factor, condition in terms.boosts)
    return Filters(excluded, select(terms.filter, facts, user) if terms.filter else None, boosts, profile.fatigue)


def caps_for(terms: Terms, facts: Facts, items: Keys) -> Caps:
    caps = NO_CAPS
    for name, limit in terms.caps:
        holders, values = _values(facts, name, items)
        distinct = np.unique(values)
        more = holders, len(caps.room) + distinct.searchsorted(values), np.full(len(distinct), limit)
        caps = Caps(*map(np.concatenate, zip(caps, more, strict=True)))
    return caps


def holds_caps(terms: Terms, facts: Facts, items: Keys) -> bool:
    caps = caps_for(terms, facts, items)
    return bool((np.bincount(caps.groups) <= caps.room).all())


def is_capped(facts: Facts, cap: tuple[str, int], listed: Keys, items: Keys) -> NDArray[np.bool_]:
    """Whether each item has a value of which `listed` already holds as many as the cap allows."""
    name, limit = cap
    values, counts = np.unique(_values(facts, name, listed)[1], return_counts=True)
    if facts.attributes.is_text(name):
        return holds_any(facts, name, items, values[counts >= limit])
    return np.isin(facts.attributes.numbers(name, items), values[counts >= limit])


def without_the_capped(filters: Filters, terms: Terms, facts: Facts, listed: Keys) -> Filters:
    everything = np.arange(facts.item_count, dtype=np.int32)
    meets = filters.allowed.meets if filters.allowed else np.ones(facts.item_count, np.bool_)
    for cap in terms.caps:
        meets = meets & ~is_capped(facts, cap, listed, everything)
    return filters._replace(allowed=Selection.of(meets, facts))


def _values(facts: Facts, name: str, items: Keys) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Each value that these items have, and the position of the item that has it."""
    if not facts.attributes.is_text(name):
        numbers = facts.attributes.numbers(name, items)
        holders = np.flatnonzero(~np.isnan(numbers))
        return holders, numbers[holders]
    return facts.rows_of(name).listed(items)
