"""Which items are popular. Each source of listener counts, ours or a provider's, is judged on its own scale."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualdiv.sparse.arrays import NO_KEYS, Arrays, Keys, Scores, distinct
from dualdiv.sparse.compiling import helper, kernel

CHART_SIZE = 1000

Counts = NDArray[np.int64]


class Audience(NamedTuple):
    """Each item's listeners, and their source: 0 for our own count, or else a provider. `largest` is by source."""

    listeners: Counts
    sources: Keys
    largest: Counts


class Chart(NamedTuple):
    """Popular means in the top 1,000 by fame and in the top fifth. A tie across that line falls below it.

    `items` are those whose fame is above `floor`, the most famous first. Only `contenders` need be looked at to draw
    the chart again, for as long as the `runners_up`, who lead all the other items, stay unchanged and out of it.
    """

    items: Keys
    floor: float
    audience: Audience
    contenders: Keys
    runners_up: Keys


@helper
def fame_of(listeners: int, source: int, largest: Counts) -> float:
    """From 0 to 1, and never 0. It is relative to today's largest, so that growth cannot flatten it."""
    scale = largest[source]
    for other in range(0 if listeners else len(largest)):
        scale = max(scale, largest[other])
    return (listeners + 0.5) / (float(scale) + 0.5)


@kernel
def fames(items: Keys, audience: Audience) -> Scores:
    found = np.empty(len(items))
    for index, item in enumerate(items):
        found[index] = fame_of(audience.listeners[item], audience.sources[item], audience.largest)
    return found


def draw_chart(arrays: Arrays, source_count: int, earlier: Chart | None = None, changed: Keys = NO_KEYS) -> Chart:
    """With an `earlier` chart, `changed` holds the items whose counts or availability differ from then."""
    available = arrays["available"]
    size = min(CHART_SIZE, int(np.count_nonzero(available)) // 5)
    if earlier and len(earlier.contenders) <= 8 * CHART_SIZE and not np.isin(earlier.runners_up, changed).any():
        contenders = distinct(earlier.contenders, changed)
        chart, _ = _among(contenders[available[contenders]], arrays, source_count, size)
        if (fames(earlier.runners_up, chart.audience) <= chart.floor).all():
            return chart._replace(runners_up=earlier.runners_up)

    chart, fame = _among(np.flatnonzero(available).astype(np.int32), arrays, source_count, size)
    if len(fame) <= 2 * size + 1:
        return chart
    leaders, others = np.split(chart.contenders[np.argpartition(-fame, 2 * size)], [2 * size + 1])
    sources, listeners = chart.audience.sources[others], chart.audience.listeners[others]
    firsts = [np.where(sources == source, listeners, -1).argmax() for source in np.flatnonzero(np.bincount(sources))]
    runners_up = np.unique(others[[*firsts, arrays["listeners"][others].argmax()]])
    return chart._replace(contenders=distinct(leaders, runners_up), runners_up=runners_up)


def _among(items: Keys, arrays: Arrays, source_count: int, size: int) -> tuple[Chart, Scores]:
    # A provider's scale is never below ours, so that the only item which it lists is not famous for a few listeners.
    largest = np.full(source_count, arrays["listeners"][items].max(initial=0), np.int64)
    np.maximum.at(largest, arrays["audience_source"][items], arrays["audience"][items])
    audience = Audience(arrays["audience"], arrays["audience_source"], largest)
    fame = fames(items, audience)
    floor = float(np.partition(fame, -size - 1)[-size - 1]) if len(fame) > size else 0.0
    popular = np.flatnonzero(fame > floor)
    return Chart(items[popular[np.argsort(-fame[popular], stable=True)]], floor, audience, items, NO_KEYS), fame
