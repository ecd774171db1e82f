"""A data set's events: all of them in order, and the data as it stood at an earlier time."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualdiv.core.events import COUNTED, DAY, KIND_BITS
from dualdiv.facts.dataset import EVENT, Dataset, rows_of

NEVER = 2**62


def with_events(dataset: Dataset, stored: NDArray[Any]) -> Dataset:
    """A timed opinion is a sign of interest too, so each pair's latest moment joins its stored events."""
    rows = dataset.preferences
    timed = np.flatnonzero(rows["moment"])
    times = rows["moment"][timed] >> KIND_BITS
    # A time that most rows share is the middle one.
    middle = int(np.partition(times, len(times) // 2)[len(times) // 2]) if len(times) > 1 else 0
    placeholder = middle if 2 * np.count_nonzero(times == middle) > len(times) else 0
    rows["moment"][timed[times == placeholder]] = 0

    places = rows_of(stored, rows)
    is_missing = rows["moment"] > 0
    is_missing[places[stored["time"] == rows["moment"][places] >> KIND_BITS]] = False
    latest = np.zeros(np.count_nonzero(is_missing), EVENT)
    latest["user"], latest["item"] = rows["user"][is_missing], rows["item"][is_missing]
    latest["time"], latest["kind"] = np.divmod(rows["moment"][is_missing], 2**KIND_BITS)
    events = np.concatenate((stored[stored["time"] != placeholder], latest))
    order = np.lexsort((events["item"], events["time"], events["user"]))
    return replace(dataset, events=events[order], placeholder=placeholder)


def before(dataset: Dataset, cuts: NDArray[np.int64]) -> Dataset:
    """As it was just before each user's time in `cuts`."""
    is_later = dataset.events["time"] >= cuts[dataset.events["user"]]
    preferences = rolled_back(dataset.preferences, dataset.events, is_later)
    return replace(dataset, preferences=preferences, events=dataset.events[~is_later])


def rolled_back(preferences: NDArray[Any], events: NDArray[Any], is_later: NDArray[np.bool_]) -> NDArray[Any]:
    """The preferences without the later events. One that rests on those alone is left out."""
    rows, places, size = preferences.copy(), rows_of(events, preferences), len(preferences)
    is_touched = np.bincount(places[is_later], minlength=size) > 0
    is_counted = events["kind"] < len(COUNTED)
    undone = np.bincount(places, events["count"] * (is_later & is_counted), size)
    rows["plays"] = np.maximum(0, rows["plays"] - undone.astype(np.int64))

    is_kept = ~is_later & is_touched[places]
    kept, at = events[is_kept], places[is_kept]
    moments = np.zeros(size, np.int64)
    np.maximum.at(moments, at, kept["time"] << KIND_BITS | kept["kind"])
    days = np.unique((at << 32 | kept["time"] // DAY)[is_counted[is_kept]]) >> 32
    rows["moment"][is_touched] = moments[is_touched]
    rows["days"][is_touched] = np.bincount(days, minlength=size)[is_touched]
    return rows[~is_touched | (moments > 0) | (rows["plays"] > 0)]


def discoveries(preferences: NDArray[Any], events: NDArray[Any]) -> NDArray[Any]:
    """The events in which someone first met an item that they have an interest in."""
    places = rows_of(events, preferences)
    logged = np.bincount(places, events["count"] * (events["kind"] < len(COUNTED)), len(preferences))
    is_wanted = (preferences["weight"] > 0) & ~preferences["ignored"] & (preferences["plays"] <= logged)
    distinct, firsts = np.unique(places, return_index=True)
    return np.asarray(events.take(np.sort(firsts[is_wanted[distinct]])))


def part_of(rows: NDArray[Any], owners: NDArray[np.int32], user: int) -> NDArray[Any]:
    """One user's rows. `owners` is a contiguous copy of their sorted column `user`."""
    start, end = owners.searchsorted(np.array([user, user + 1], np.int32))
    return rows[start:end]
