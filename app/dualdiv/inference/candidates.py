"""Which items to score: the atoms of `Candidate`. Filters apply here, before any cut."""

from typing import Any, NamedTuple

import numpy as np

from dualdiv.facts.dataset import BROWSED
from dualdiv.facts.fatigue import Fatigue
from dualdiv.facts.filtering import LEADERS, Flags, Selection
from dualdiv.inference.grounding import LiveRules
from dualdiv.inference.paths import Path, count_paths, frontiers, step
from dualdiv.predicates.base import Query
from dualdiv.predicates.friends import friends
from dualdiv.predicates.repeats import repeatable
from dualdiv.predicates.same_value import CARRIERS
from dualdiv.predicates.shared_tags import tag_match
from dualdiv.sparse.arrays import NO_KEYS, NO_LIMIT, Keys, Scores, Values
from dualdiv.sparse.compiling import helper, kernel
from dualdiv.sparse.nearest import best
from dualdiv.sparse.vectors import EMPTY, Sparse, accumulate, clear, drained, push

SHORTLIST = 128
_POPULAR_PLACES = 10
_NEW_PLACES = 20
_NEWEST_ITEMS = 2000
_REPEAT_ROOM = 8
# When a filter or a boost takes in no more items than this many shortlists hold, all of them are scored.
_ALL_OF = 2
# A kernel is compiled for one length of tuple, so it is always given this many vectors.
_AT_ONCE = 8
_PADDING = (EMPTY,) * _AT_ONCE


class Filters(NamedTuple):
    """Each of the `boosts` is a factor, and the items whose scores it multiplies."""

    excluded: Keys = NO_KEYS
    allowed: Selection | None = None
    boosts: tuple[tuple[float, Selection], ...] = ()
    fatigue: Fatigue | None = None

    def factors(self, items: Keys) -> Scores:
        factors = np.ones(len(items))
        for factor, boosted in self.boosts:
            factors[boosted.meets.take(items)] *= factor
        return factors


NO_FILTERS = Filters()


def paper_candidates(query: Query, filters: Filters) -> Keys:
    """C of section 2.1: what the reader's friends like, and the popular items."""
    liked, _ = push(*query.through(friends(query), query.facts.likes), NO_LIMIT, True, query.scratch)
    return admitted(query, np.concatenate((liked, query.facts.chart)), filters)


def repeat_candidates(query: Query, filters: Filters, size: int) -> Keys:
    """What the reader has had most often, with room for what they have had only lately."""
    habits = repeatable(query)
    return admitted(query, best(habits, len(habits.keys))[0], filters, _REPEAT_ROOM * size)


def shortlist(query: Query, rules: LiveRules, filters: Filters, size: int) -> Keys:
    """The items that the sparse signals suggest most, a few popular and new ones, and then any others up to `size`."""
    facts = query.facts
    suggestions = [reach(query.seen_by(signal)) for reach, signal in rules.reaches.items()]
    for path in rules.suggesting_paths:
        suggestions.append(_path_reach(query, path))
    popular = _POPULAR_PLACES + len(query.profile.items) // 4
    groups = [_merge(query, suggestions, rules.reach_weights, filters, size)]
    if filters.allowed is None:
        groups.append(facts.chart[:popular])
    else:
        # The signals reach few of the items that a rare condition keeps, so more of the best known are tried.
        is_rare = len(groups[0]) < size or len(filters.allowed.leaders) <= _ALL_OF * size
        groups.append(filters.allowed.leaders[: _ALL_OF * size if is_rare else size])
    for factor, boosted in filters.boosts:
        if factor > 1:
            offered = admitted(query, boosted.leaders, filters, _ALL_OF * size + 1)
            groups.append(offered if len(offered) <= _ALL_OF * size else offered[:popular])
    if "new_items" in query.scopes:
        groups.append(_new_items(query, rules, filters))
    chosen = admitted(query, np.concatenate(groups), filters)
    return chosen if len(chosen) >= size else _topped_up(query, chosen, filters, size)


def admitted(query: Query, items: Keys, filters: Filters, limit: int = NO_LIMIT) -> Keys:
    """The first `limit` distinct items that may be recommended, in order."""
    if query.profile.wants_repeats:
        items = items[np.isin(items, repeatable(query).keys)]
    return _unseen(items, *_barriers(query, filters), limit, query.scratch)


def _barriers(query: Query, filters: Filters) -> tuple[Keys, Keys, Flags, Flags]:
    available = query.facts.available
    return _spent(query), filters.excluded, available, filters.allowed.meets if filters.allowed else available


def _spent(query: Query) -> Keys:
    """The reader's own items that this list must not hold."""
    profile = query.profile
    if profile.wants_repeats:
        return NO_KEYS
    return profile.items[profile.kinds != BROWSED] if "browsed" in query.scopes else profile.items


def _merge(query: Query, vectors: list[Sparse], weights: Values, filters: Filters, size: int) -> Keys:
    """The best of the vectors' sum, with each scaled so that its best new item has its weight."""
    barriers, total = _barriers(query, filters), EMPTY
    for first in range(0, len(vectors), _AT_ONCE):
        some = *vectors[first : first + _AT_ONCE], *_PADDING
        limit = NO_LIMIT if filters.boosts or first + _AT_ONCE < len(vectors) else size
        given: tuple[Any, ...] = total, some[:_AT_ONCE], weights[first:], *barriers, limit, query.scratch
        total = Sparse(*_add_up(*given))
    if filters.boosts:
        return best(Sparse(total.keys, total.values * filters.factors(total.keys).astype("f4")), size)[0]
    return total.keys


@kernel
def _add_up(
    earlier: Sparse,
    vectors: tuple[Sparse, ...],
    weights: Values,
    known: Keys,
    excluded: Keys,
    available: Flags,
    allowed: Flags,
    limit: int,
    scratch: Values,
) -> tuple[Keys, Values]:
    factors, room = np.zeros(len(vectors), np.float32), len(earlier.keys)
    _mark(known, scratch)
    for place in range(min(len(vectors), len(weights))):
        (keys, values), largest = vectors[place], np.float32(1e-30)
        for at in range(len(keys)):
            largest = max(largest, values[at] * (np.float32(1) - scratch[np.uint32(keys[at])]))
        factors[place], room = weights[place] / largest, room + len(keys)
    # A known item now has a total, so it never counts as reached.
    reached = np.empty(room + 1, np.int32)
    count = accumulate(earlier, np.float32(1), False, reached, 0, scratch)
    for place in range(len(vectors)):
        count = accumulate(vectors[place], factors[place], False, reached, count, scratch)
    clear(known, scratch)
    clear(excluded, scratch)
    items, totals = reached[:count], drained(reached[:count], scratch)
    for index in range(count):
        totals[index] *= available[np.uint32(items[index])] & allowed[np.uint32(items[index])]
    return (items, totals) if limit == NO_LIMIT else best(Sparse(items, totals), limit)


@helper
def _mark(items: Keys, scratch: Values) -> None:
    for item in items:
        scratch[np.uint32(item)] = 1


def _path_reach(query: Query, path: Path) -> Sparse:
    """Where a path leads. Similarity is nearly symmetric, so without postings a backward step is tried forwards."""
    *_, reached = frontiers(path, query)
    if not path.ends_backwards:
        return reached
    last = path.links[-1]
    if last.postings:
        return Sparse(*push(reached, last.postings(query), min(last.limit, CARRIERS), True, query.scratch))
    return step(last, reached, query)


def _new_items(query: Query, rules: LiveRules, filters: Filters) -> Keys:
    """New items are in few learned lists or none, so they are matched by their tags and attributes."""
    first = max(query.learned.first_new_item, query.facts.item_count - _NEWEST_ITEMS)
    items = admitted(query, np.arange(first, query.facts.item_count, dtype=np.int32), filters)
    matches = [tag_match(query, items), *(signal.values(query, items) for signal in rules.knowing_new_items)]
    matches += [count_paths(path, query, items) for path in rules.suggesting_paths if path.links[-1].postings]
    return np.concatenate([best(Sparse(items, match), _NEW_PLACES)[0] for match in matches])


def _topped_up(query: Query, chosen: Keys, filters: Filters, size: int) -> Keys:
    facts, allowed = query.facts, filters.allowed
    # The start of each list is nearly always enough, and keeps the cost independent of the catalogue.
    depth = 2 * size + len(query.profile.items)
    stocks = allowed.leaders if allowed else facts.by_listeners, facts.changed_items
    filled = admitted(query, np.concatenate((chosen, *(stock[:depth] for stock in stocks))), filters, size)
    if len(filled) == size or len(stocks[0]) < min(depth, LEADERS if allowed else 0):
        return filled
    return admitted(query, np.concatenate((filled, facts.by_listeners, facts.changed_items)), filters, size)


@kernel
def _unseen(
    items: Keys, known: Keys, excluded: Keys, available: Flags, allowed: Flags, limit: int, scratch: Values
) -> Keys:
    _mark(known, scratch)
    _mark(excluded, scratch)
    kept, count = np.empty(min(limit, len(items)), np.int32), 0
    for item in items:
        if count < len(kept) and allowed[item] and available[item] and scratch[item] == 0:
            kept[count], scratch[item] = item, 1
            count += 1
    clear(known, scratch)
    clear(excluded, scratch)
    clear(kept[:count], scratch)
    return kept[:count]
