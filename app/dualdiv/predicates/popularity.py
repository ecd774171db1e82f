"""Rule 7: what many people like. And its opposite, an item too new for anyone to have liked."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dualdiv.facts.chart import Audience, Counts, fame_of
from dualdiv.facts.facts import Facts
from dualdiv.predicates.base import Parts, Query, Signal
from dualdiv.predicates.style import Style
from dualdiv.sparse.arrays import Keys, Values
from dualdiv.sparse.compiling import helper, kernel
from dualdiv.sparse.rows import Rows, has_entry
from dualdiv.sparse.vectors import Sparse, values_at

# The foot of a chart is not what people call popular. That takes this many listeners, or this share of all users.
_MANY_LISTENERS, _LARGE_SHARE = 50, 0.05


def _is_popular(query: Query, items: Keys) -> Values:
    return values_at(items, Sparse.ones(query.facts.chart), query.scratch)


def _is_new(query: Query, items: Keys) -> Values:
    """Added since the build; or added after the first build, and still young or short of a crowd of fans."""
    learned, facts = query.learned, query.facts
    is_new = items >= min(learned.item_count, learned.young_from)
    if learned.added_from < learned.young_from:
        is_new |= (items >= learned.added_from) & (facts.listeners[items] < facts.crowd)
    return is_new.astype(np.float32)


def _counts(query: Query) -> tuple[Audience, Counts, Rows, int, int]:
    facts = query.facts
    return (
        facts.audience,
        facts.arrays["public_fan_counts"],
        facts.preferences["like"],
        query.profile.asker,
        facts.crowd,
    )


@helper
def _listeners(item: int, audience: Audience, public_fans: Counts, likes: Rows, asker: int, crowd: int) -> int:
    """A count that reaches a crowd only with the asker would tell them of the few others."""
    listeners = audience.listeners[item]
    if listeners == crowd and not audience.sources[item] and has_entry(likes, asker, item):
        return int(public_fans[item])
    return int(listeners)


@kernel
def _root_of_fame(items: Keys, audience: Audience, public_fans: Counts, likes: Rows, asker: int, crowd: int) -> Values:
    roots = np.empty(len(items), np.float32)
    for index, item in enumerate(items):
        listeners = audience.listeners[item]
        # Handing arrays to another kernel costs more than all the rest of this loop.
        if listeners == crowd:
            listeners = _listeners(item, audience, public_fans, likes, asker, crowd)
        roots[index] = np.sqrt(fame_of(listeners, audience.sources[item], audience.largest))
    return roots


def _in_the_chart(query: Query, items: Keys) -> Parts:
    """An item is its own evidence, if it is in the chart and a crowd listens to it."""
    return items, _charted(items, query.facts.chart_floor, 0, *_counts(query))


def _really_popular(query: Query, items: Keys) -> Parts:
    least = min(_MANY_LISTENERS, int(_LARGE_SHARE * query.facts.user_count))
    return items, _charted(items, query.facts.chart_floor, least, *_counts(query))


@kernel
def _charted(
    items: Keys, floor: float, least: int, audience: Audience, public_fans: Counts, likes: Rows, asker: int, crowd: int
) -> Values:
    parts = np.zeros((len(items), len(items)), np.float32)
    for index, item in enumerate(items):
        listeners = _listeners(item, audience, public_fans, likes, asker, crowd)
        # The floor was worked out by another kernel, which may have rounded differently.
        is_above = fame_of(listeners, audience.sources[item], audience.largest) > floor * (1 + 1e-14)
        parts[index, index] = is_above and listeners >= max(crowd, least)
    return parts


def _phrase(facts: Facts, verbs: Mapping[str, str], item: int, count: int, detail: int) -> tuple[str, dict[str, Any]]:
    listeners, source, plays = facts.audience.listeners.item(item), facts.audience.sources.item(item), facts.plays(item)
    form = ("provided" if source else "here") + "_with_plays" * (plays > 1)
    provider = facts.providers[source - 1] if source else None
    return form, {"provider": provider, "listeners": amount(listeners), "plays": amount(plays)}


def amount(count: int) -> str:
    """`611`, `48,210`, `3.67M`."""
    if count < 1_000_000:
        return f"{count:,}"
    return f"{count / 1e6:.2f}M" if count < 999_995_000 else f"{count / 1e9:,.2f}B"


STYLE = Style(
    name="popularity",
    rank=4,
    evidence="item",
    sentences={
        "reader.here": "{item} is popular here, with {listeners} $fans.",
        "reader.here_with_plays": "{item} is popular here, with {listeners} $fans and {plays} $uses.",
        "reader.provided": "{item} is popular on {provider}, with {listeners} $people.",
        "reader.provided_with_plays": "{item} is popular on {provider}, with {listeners} $people and {plays} $uses.",
    },
    label="Popularity",
    icon="M5 20v-5M12 20V10M19 20V4",
    colours=("#835f00", "#ecc655"),
    phrase=_phrase,
    because="always",
)

PREDICATES = (
    Signal(
        name="PopularItem",
        alias="PopularArtist",
        sorts=("item",),
        style=STYLE,
        values=_is_popular,
        soft=False,
        parts=_in_the_chart,
        in_paper=True,
        collaborative=False,
    ),
    Signal(
        name="Popularity",
        sorts=("item",),
        style=STYLE,
        values=lambda query, items: _root_of_fame(items, *_counts(query)),
        parts=_really_popular,
        collaborative=False,
    ),
    Signal(
        name="NewItem",
        alias="NewArtist",
        sorts=("item",),
        values=_is_new,
        scope="new_items",
        soft=False,
        collaborative=False,
    ),
)
