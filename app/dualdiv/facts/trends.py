"""How many people have had each item lately, and how many usually do.

Lately is a window of whole days that ends with the day of the latest event. Its counts follow every write, and each
person counts once. The usual number dates from the build.
"""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualdiv.core.events import DAY, KIND_BITS
from dualdiv.facts.dataset import Dataset, pair_keys
from dualdiv.facts.facts import Facts, Outline
from dualdiv.sparse.arrays import Arrays, Keys, Values
from dualdiv.sparse.ledger import Ledger
from dualdiv.sparse.rows import entries_of

WEEK, MONTH = 7, 30
_USUAL_WINDOWS = 4


def window_start(now: int, days: int) -> int:
    return max(1, (now // DAY - days + 1) * DAY)


def trend_days(dataset: Dataset) -> int:
    """A week, unless the events go back months and a week has too few of them to tell the items apart."""
    times = dataset.events["time"]
    now = int(times.max(initial=0))
    is_sparse = 4 * np.count_nonzero(times >= window_start(now, WEEK)) < len(dataset.items)
    return MONTH if is_sparse and now - times.min(initial=now) > _USUAL_WINDOWS * MONTH * DAY else WEEK


def usual_fans(dataset: Dataset, outline: Outline) -> Values | None:
    """The mean over the windows before this one, or None if the events do not reach back that far."""
    start, events = window_start(outline.now, outline.trend_days), dataset.events
    ages = (start - 1 - events["time"]) // (outline.trend_days * DAY)
    windows = min(_USUAL_WINDOWS, int(ages.max(initial=-1)) + 1)
    if windows <= 0:
        return None
    fans = [np.unique(pair_keys(*(events[name][ages == age] for name in ("item", "user")))) for age in range(windows)]
    visits, people = (
        np.bincount(pairs >> 32, minlength=dataset.item_count)
        for pairs in (np.concatenate(fans), np.unique(np.concatenate(fans)))
    )
    # One of a crowd may be the reader, so it takes one more.
    return np.asarray(visits / windows * (people > outline.crowd), np.float32)


def with_fans_before(facts: Facts, events: NDArray[Any], days: Iterable[int]) -> Iterator[Facts]:
    """For each of these days, the facts with the recent fans that each item had when it began."""
    events = events[np.argsort(events["time"], stable=True)]
    times, pairs = events["time"].copy(), pair_keys(events["item"], events["user"])
    for day in days:
        start, end = times.searchsorted([(day - facts.outline.trend_days) * DAY, day * DAY])
        fans = np.bincount(np.unique(pairs[start:end]) >> 32, minlength=facts.item_count).astype(np.int32)
        then = copy(facts)
        then.arrays, then.memo = facts.arrays | {"recent_fans": fans}, {}
        yield then


def move_on(ledger: Ledger, outline: Outline, incoming: NDArray[Any]) -> Outline:
    """Advance to the latest of the incoming preferences, and stop counting those that fall out of the window."""
    times = incoming["moment"] >> KIND_BITS
    now = int(times[times != outline.placeholder].max(initial=outline.now))
    if now == outline.now:
        return outline
    old, new = (window_start(each, outline.trend_days) for each in (outline.now, now))
    if outline.now and new > old:
        arrays = ledger.arrays
        at = entries_of(arrays["preferences.spans"][arrays["latest_time"] >= old])
        times = arrays["preferences.moment"][at] >> KIND_BITS
        at = at[(old <= times) & (times < new) & (arrays["preferences.weight"][at] > 0)]
        _count(ledger, arrays["preferences.keys"][at], -1)
    return replace(outline, now=now)


def count_recent_fans(ledger: Ledger, outline: Outline, removed: Arrays, added: Arrays) -> None:
    start = window_start(outline.now, outline.trend_days)
    for sign, rows in ((-1, removed), (1, added)):
        is_recent = (rows["moment"] >> KIND_BITS >= start) & (rows["weight"] > 0)
        _count(ledger, rows["keys"][is_recent], sign)
    # This only tells `move_on` whose rows to look through, so a time that is too late does no harm.
    ledger.put("latest_time", np.unique(added["user"][is_recent]), outline.now)


def _count(ledger: Ledger, items: Keys, sign: int) -> None:
    if len(items):
        distinct, counts = np.unique(items, return_counts=True)
        ledger.add("recent_fans", distinct, sign * counts)
