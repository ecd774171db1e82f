"""What people are into now: items with many fans lately, and items with more of them than usual."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from dualdiv.facts.facts import Facts
from dualdiv.facts.profile import ANONYMOUS
from dualdiv.facts.trends import WEEK
from dualdiv.predicates.base import Parts, Query, Signal, once
from dualdiv.predicates.popularity import amount
from dualdiv.predicates.style import Style
from dualdiv.sparse.arrays import Keys, Values
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.nearest import best
from dualdiv.sparse.rows import Rows, has_entry
from dualdiv.sparse.vectors import Sparse

# An item is rising if it has this many times its usual fans, and this many standard deviations more.
_LEAST_RATIO = _LEAST_DEVIATIONS = 1.5
# The deviations at which `Rising` is half true.
_HALFWAY = 10
_MOST_SUGGESTED, _MOST_RISING = 30, 2000


def _counts(facts: Facts, items: Keys, asker: int) -> tuple[Values, Values]:
    arrays, outline = facts.arrays, facts.outline
    fans = arrays["recent_fans"], arrays["usual_fans"], outline.knows_usual_fans
    return _popular_and_rising(items, *fans, facts.preferences["weight"], asker, facts.crowd)


@kernel
def _popular_and_rising(
    items: Keys, recent: Keys, usual: Values, knows_usual: bool, interests: Rows, asker: int, crowd: int
) -> tuple[Values, Values]:
    """Both are 0 for an item whose recent fans are no crowd without the asker."""
    popular, rising = np.zeros(len(items), np.float32), np.zeros(len(items), np.float32)
    for index, item in enumerate(items):
        fans = recent[item]
        if fans > crowd or (fans == crowd and not has_entry(interests, asker, item)):
            popular[index], deviations = np.sqrt(fans), (fans - usual[item]) / np.sqrt(usual[item] + 1)
            if knows_usual and fans >= _LEAST_RATIO * usual[item] and deviations >= _LEAST_DEVIATIONS:
                rising[index] = deviations / (deviations + _HALFWAY)
    return popular, rising


@once
def _leaders(facts: Facts) -> tuple[Sparse, Sparse]:
    items = np.flatnonzero(facts.arrays["recent_fans"] >= facts.crowd).astype(np.int32)
    popular, rising = _counts(facts, items, ANONYMOUS)
    return Sparse(*best(Sparse(items, popular), _MOST_SUGGESTED)), Sparse(*best(Sparse(items, rising), _MOST_RISING))


def _most_rising(query: Query) -> Sparse:
    """All of them for someone with no history, whose list they may have to fill."""
    limit = _MOST_SUGGESTED if len(query.profile.items) else _MOST_RISING
    keys, values = _leaders(query.facts)[1]
    return Sparse(keys[:limit], values[:limit])


def _popular(query: Query, items: Keys) -> Values:
    """Beside today's leader, so that a busy week does not make everything fully true."""
    leaders = _leaders(query.facts)[0].values
    return _counts(query.facts, items, query.profile.asker)[0] / (leaders[0] if len(leaders) else np.float32(1))


def _rising(query: Query, items: Keys) -> Values:
    return _counts(query.facts, items, query.profile.asker)[1]


def _itself(query: Query, items: Keys) -> Parts:
    return items, np.diag(_rising(query, items))


def _phrase(facts: Facts, verbs: Mapping[str, str], item: int, count: int, detail: int) -> tuple[str, dict[str, Any]]:
    fans, usual = facts.arrays["recent_fans"].item(item), facts.arrays["usual_fans"].item(item)
    period = "week" if facts.outline.trend_days == WEEK else "month"
    if usual < 1:
        return f"sudden_{period}", {"listeners": amount(fans)}
    ratio = fans / usual
    return period, {"times": f"{math.floor(ratio * 10) / 10:g}" if ratio < 3 else amount(math.floor(ratio))}


STYLE = Style(
    name="trending",
    rank=4.5,
    evidence="item",
    sentences={
        "reader.week": "{item} is trending, with {times} times $its usual $fans this week.",
        "reader.month": "{item} is trending, with {times} times $its usual $fans this month.",
        "reader.sudden_week": "{item} is trending, with {listeners} $fans this week and usually hardly any.",
        "reader.sudden_month": "{item} is trending, with {listeners} $fans this month and usually hardly any.",
    },
    label="Trending",
    icon="M3 17l6-6 4 4 8-8M15 7h6v6",
    colours=("#b3263e", "#ff9aa8"),
    phrase=_phrase,
    because="always",
)
_OF_TRENDS: dict[str, Any] = {
    "sorts": ("item",),
    "style": STYLE,
    "parts": _itself,
    "scope": "trends",
    "collaborative": False,
}

RISING = Signal(name="Rising", values=_rising, reach=_most_rising, reach_weight=0.5, **_OF_TRENDS)
PREDICATES = (
    RISING,
    Signal(
        name="PopularNow",
        values=_popular,
        reach=lambda query: _leaders(query.facts)[0],
        **_OF_TRENDS,
    ),
)
