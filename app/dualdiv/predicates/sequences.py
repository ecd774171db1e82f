"""Which items come close together in people's histories: sequential rules (Ludewig and Jannach 2018).

That B comes *after* A is kept only if a crowd of people went that way. Mere nearness, in either order, is like any
other sign that the same people like two items, and needs only a crowd at each of them.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualdiv.core.events import HOUR
from dualdiv.facts.dataset import pair_keys
from dualdiv.predicates.base import Build
from dualdiv.sparse.arrays import Arrays, Keys, Values
from dualdiv.sparse.blocks import blocks_of, join_rows
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.nearest import best
from dualdiv.sparse.vectors import Sparse

WINDOW = 20
# A longer gap than this ends a visit.
PAUSE = 12 * HOUR

_NEIGHBOURS = 100
_STEPS_TO_FADE = 4.0
_ACROSS_A_PAUSE = 0.5
_PULL_OF_LATENESS = 3
# A pair's weight is divided by each item's people, plus a few, to these powers.
_SOURCE_DAMPING, _TARGET_DAMPING, _FEW = 0.5, 0.25, 3


class _Histories(NamedTuple):
    """Events by user and time. `by_item` lists their positions item by item, and `starts` says where each begins."""

    users: Keys
    items: Keys
    times: NDArray[np.int64]
    by_item: NDArray[np.int64]
    starts: NDArray[np.int64]
    people: Values
    crowd: int


def learn(build: Build) -> Arrays:
    histories = _histories(build)
    count = build.facts.item_count if len(histories.items) else 0
    near, follows = zip(*build.run(_block, histories, blocks_of(count)), strict=True)
    onwardness = np.exp(_PULL_OF_LATENESS * _lateness(histories))
    return join_rows(near).to_arrays("near") | join_rows(follows).to_arrays("follows") | {"onwardness": onwardness}


def _histories(build: Build) -> _Histories:
    facts, events = build.facts, build.events
    users, items, times = (events[name].copy() for name in ("user", "item", "time"))
    if len(users):
        levels = facts.level_matrix()
        is_kept = np.asarray(levels[users, items]).ravel() > 0
        pairs = np.unique(pair_keys(items[is_kept], users[is_kept]))
        people = np.bincount(pairs >> 32, minlength=facts.item_count)
        has_public = np.bincount(pairs >> 32, facts.public[pairs & 2**32 - 1], facts.item_count) > 0
        # A request leaves the reader out of an item's crowd, but cannot tell who among its fans gave times.
        has_crowd = people >= facts.crowd + (people < facts.arrays["interest_counts"][: facts.item_count])
        is_kept &= (has_crowd | has_public)[items]
        users, items, times = users[is_kept], items[is_kept], times[is_kept]
        is_change = (np.diff(items, prepend=-1) != 0) | (np.diff(users, prepend=-1) != 0)
        users, items, times = users[is_change], items[is_change], times[is_change]
    else:
        people = np.zeros(facts.item_count, np.intp)
    starts = np.concatenate(([0], np.bincount(items, minlength=facts.item_count).cumsum()))
    return _Histories(users, items, times, np.argsort(items, stable=True), starts, people.astype("f4"), facts.crowd)


def _block(histories: _Histories, block: range) -> list[tuple[Keys, Keys, Values]]:
    # A cluster may hand over read-only buffers, which numba would compile for all over again.
    arrays: list[Any] = [np.require(array, requirements="W") for array in histories[:-1]]
    found = []
    for is_ordered in (False, True):
        lengths, (keys, values) = np.zeros(len(block), "i4"), (np.empty(len(block) * _NEIGHBOURS, t) for t in "if")
        rows = _Histories._make([*arrays, histories.crowd]), block.start, is_ordered, lengths, keys, values
        used = _fill(*rows) if len(block) else 0
        found.append((lengths, keys[:used].copy(), values[:used].copy()))
    return found


@kernel
def _lateness(histories: _Histories) -> Values:
    """From -1 for an item that people start with, to 1 for one that they come to after others."""
    users, times, lateness = histories.users, histories.times, np.zeros(len(histories.people), np.float32)
    for item in range(len(lateness)):
        lead, total, last_user = 0.0, float(_FEW), -1
        for at in histories.by_item[histories.starts[item] : histories.starts[item + 1]]:
            # Only a person's first meeting with it counts.
            if users[at] == last_user:
                continue
            last_user = users[at]
            for other in range(max(0, at - WINDOW), min(len(users), at + WINDOW + 1)):
                if users[other] == last_user and times[other] != times[at]:
                    weight = np.exp((1 - abs(other - at)) / _STEPS_TO_FADE)
                    weight *= _ACROSS_A_PAUSE if abs(times[other] - times[at]) > PAUSE else 1
                    lead, total = lead + (weight if other < at else -weight), total + weight
        lateness[item] = lead / total
    return lateness


@kernel
def _fill(histories: _Histories, first: int, is_ordered: bool, lengths: Keys, keys: Keys, values: Values) -> int:
    """Each person adds to a pair only the weight of its closest meeting, so no one can steer it by repeating it."""
    users, items, times, size = histories.users, histories.items, histories.times, len(histories.people)
    totals, given = np.zeros(size, np.float32), np.zeros(size, np.float32)
    support, last_user, reached = np.zeros(size, np.int32), np.zeros(size, np.int32), np.empty(size, np.int32)
    fading, used = np.empty(WINDOW + 1, np.float32), 0
    for steps in range(WINDOW + 1):
        fading[steps] = np.exp((1 - steps) / _STEPS_TO_FADE)
    for source in range(first, first + len(lengths)):
        count = 0
        for at in histories.by_item[histories.starts[source] : histories.starts[source + 1]]:
            for other in range(at if is_ordered else max(0, at - WINDOW), min(len(items), at + WINDOW + 1)):
                item, gap = items[other], abs(times[other] - times[at])
                if users[other] != users[at] or item == source or (is_ordered and gap == 0):
                    continue
                if support[item] == 0:
                    reached[count] = item
                    count += 1
                if support[item] == 0 or last_user[item] != users[at]:
                    support[item], last_user[item], given[item] = support[item] + 1, users[at], 0
                weight = fading[abs(other - at)] * (_ACROSS_A_PAUSE if gap > PAUSE else 1)
                totals[item] += max(0, weight - given[item])
                given[item] = max(given[item], weight)
        weights = np.empty(count, np.float32)
        for index, item in enumerate(reached[:count]):
            damping = (histories.people[source] + _FEW) ** _SOURCE_DAMPING
            damping *= (histories.people[item] + _FEW) ** _TARGET_DAMPING
            weights[index] = 0 if is_ordered and support[item] < histories.crowd else totals[item] / damping
            totals[item], support[item] = 0, 0
        found, strengths = best(Sparse(reached[:count], weights), _NEIGHBOURS)
        lengths[source - first] = len(found)
        for place in range(len(found)):
            keys[used], values[used] = found[place], strengths[place]
            used += 1
    return used
