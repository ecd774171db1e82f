"""Which items to score: the atoms of `Candidate`. Filters apply here, before any cut."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualdiv.facts.dataset import BROWSED
from dualdiv.inference.grounding import LiveRules, frontiers, step
from dualdiv.inference.plan import NativeRule
from dualdiv.predicates.base import Query
from dualdiv.predicates.friends import friends
from dualdiv.predicates.popularity import first_new_item
from dualdiv.predicates.repeats import repeatable
from dualdiv.predicates.shared_tags import tag_match
from dualdiv.sparse.arrays import NO_KEYS, NO_LIMIT, Keys, Values
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.nearest import best
from dualdiv.sparse.rows import Rows, bounds, span
from dualdiv.sparse.vectors import Sparse, clear, push, values_at

SHORTLIST = 128
_POPULAR_PLACES = 10
_NEW_PLACES = 20
_NEWEST_ITEMS = 2000
_REPEAT_ROOM = 8


class Filters(NamedTuple):
    """`tags` is None when any tag will do, and empty when none of the wanted tags exists."""

    excluded: Keys = NO_KEYS
    tags: Keys | None = None
    without_tags: Keys = NO_KEYS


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
    suggestions = [(reach(query.seen_by(signal)), signal.reach_weight) for reach, signal in rules.reaches.items()]
    suggestions += [(_path_reach(query, rule), 1) for rule in rules.path_rules]
    ranked = _merge(query, suggestions, filters, size)
    groups = [ranked, facts.chart[: _POPULAR_PLACES + len(query.profile.items) // 4]]
    if facts.item_count > first_new_item(query):
        groups.append(_new_items(query, filters))
    chosen = admitted(query, np.concatenate(groups), filters)
    return chosen if len(chosen) >= size else _topped_up(query, chosen, filters, size)


def admitted(query: Query, items: Keys, filters: Filters, limit: int = NO_LIMIT) -> Keys:
    """The first `limit` distinct items that may be recommended, in order."""
    if query.profile.wants_repeats:
        items = items[np.isin(items, repeatable(query).keys)]
    wanted = NO_KEYS if filters.tags is None else filters.tags
    if filters.tags is not None and not len(wanted):
        return NO_KEYS
    if len(wanted) or len(filters.without_tags):
        items = _with_tags(items, query.facts.tags, wanted, filters.without_tags, query.scratch)
    return _unseen(items, _spent(query), filters.excluded, query.facts.available, limit, query.scratch)


def _spent(query: Query) -> Keys:
    """The reader's own items that this list must not hold."""
    profile = query.profile
    if profile.wants_repeats:
        return NO_KEYS
    return profile.items[profile.kinds != BROWSED] if "browsed" in query.scopes else profile.items


def _merge(query: Query, suggestions: list[tuple[Sparse, float]], filters: Filters, size: int) -> Keys:
    suggestions = [each for each in suggestions if len(each[0].keys)]
    if not suggestions:
        return NO_KEYS
    vectors, weights = zip(*suggestions, strict=True)
    keys, values = map(np.concatenate, zip(*vectors, strict=True))
    lengths = np.array([len(each.keys) for each in vectors])
    merged = Sparse(*_add_up(lengths, keys, values, np.array(weights, np.float32), _spent(query), query.scratch))
    return _best_of(admitted(query, merged.keys, filters), merged, size, query.scratch)


@kernel
def _best_of(items: Keys, vector: Sparse, size: int, scratch: Values) -> Keys:
    return best(Sparse(items, values_at(items, vector, scratch)), size)[0]


@kernel
def _add_up(
    lengths: NDArray[np.int64], keys: Keys, values: Values, weights: Values, known: Keys, scratch: Values
) -> tuple[Keys, Values]:
    """Add the vectors that lie end to end, each scaled so that its best new item has its weight."""
    rows, used = Rows(np.empty(len(lengths), np.int64), keys, values), 0
    for row, length in enumerate(lengths):
        rows.spans[row] = span(used, length)
        used += length
    order, factors = np.empty(len(rows.spans), np.int32), np.empty(len(rows.spans), np.float32)
    for item in known:
        scratch[item] = 1
    for row in range(len(rows.spans)):
        start, end = bounds(rows, row, NO_LIMIT)
        largest = np.float32(1e-30)
        for at in range(np.uint64(start), np.uint64(end)):
            rows.values[at] *= 1 - scratch[np.uint32(rows.keys[at])]
            largest = max(largest, rows.values[at])
        order[row], factors[row] = row, weights[row] / largest
    clear(known, scratch)
    return push(Sparse(order, factors), rows, NO_LIMIT, False, scratch)


def _path_reach(query: Query, rule: NativeRule) -> Sparse:
    """Where a rule's first path leads. Similarity is nearly symmetric, so a backward step is tried forwards."""
    path = rule.paths[0]
    *_, reached = frontiers(path, query)
    if not path.ends_backwards:
        return reached
    last = path.links[-1]
    if last.sorts[1] == "tag":
        return Sparse(*push(reached, query.facts.tagged, last.limit, True, query.scratch))
    return step(last, reached, query)


def _new_items(query: Query, filters: Filters) -> Keys:
    """New items are in few learned lists or none, so they are matched by their tags."""
    first = max(first_new_item(query), query.facts.item_count - _NEWEST_ITEMS)
    items = admitted(query, np.arange(first, query.facts.item_count, dtype=np.int32), filters)
    return best(Sparse(items, tag_match(query, items)), _NEW_PLACES)[0]


def _topped_up(query: Query, chosen: Keys, filters: Filters, size: int) -> Keys:
    facts = query.facts
    if filters.tags is None:
        stocks = [facts.by_listeners]
    else:
        stocks = [facts.tagged.keys[facts.tagged.row(tag)] for tag in filters.tags.tolist()]
    # The start of each list is nearly always enough, and keeps the cost independent of the catalogue.
    for depth in (2 * size + len(query.profile.items), NO_LIMIT):
        offered = np.concatenate((chosen, *(stock[:depth] for stock in stocks), facts.changed_items[:depth]))
        filled = admitted(query, offered, filters, size)
        if len(filled) == size:
            break
    return filled


@kernel
def _unseen(
    items: Keys, known: Keys, excluded: Keys, available: NDArray[np.bool_], limit: int, scratch: Values
) -> Keys:
    for item in known:
        scratch[item] = 1
    for item in excluded:
        scratch[item] = 1
    kept, count = np.empty(min(limit, len(items)), np.int32), 0
    for item in items:
        if count < len(kept) and available[item] and scratch[item] == 0:
            kept[count], scratch[item] = item, 1
            count += 1
    clear(known, scratch)
    clear(excluded, scratch)
    clear(kept[:count], scratch)
    return kept[:count]


@kernel
def _with_tags(items: Keys, tags: Rows, wanted: Keys, unwanted: Keys, scratch: Values) -> Keys:
    for tag in wanted:
        scratch[tag] = 1
    for tag in unwanted:
        scratch[tag] = -1
    kept, count = np.empty(len(items), np.int32), 0
    for item in items:
        start, end = bounds(tags, item, NO_LIMIT)
        has_wanted, has_unwanted = len(wanted) == 0, False
        for tag in tags.keys[start:end]:
            has_wanted |= scratch[tag] > 0
            has_unwanted |= scratch[tag] < 0
        kept[count] = item
        count += has_wanted and not has_unwanted
    clear(wanted, scratch)
    clear(unwanted, scratch)
    return kept[:count]
