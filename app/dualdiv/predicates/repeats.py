"""What the reader may play or buy again. These predicates are true only in a list that asks for `repeats`."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from dualdiv.core.events import COUNTED, DAY, KIND_BITS, PLAY
from dualdiv.facts.facts import Facts
from dualdiv.facts.levels import DISLIKE
from dualdiv.predicates.base import Query, Signal, once
from dualdiv.predicates.popularity import amount
from dualdiv.predicates.recent import verb_of
from dualdiv.predicates.style import COUNT, DETAIL, FIRST_KEY, Style
from dualdiv.sparse.arrays import Keys, Values
from dualdiv.sparse.vectors import EMPTY, Sparse, values_at

# An item's claim has halved when its last use is this many days before the reader's latest.
_DAYS_TO_HALVE = 14
# A sentence's detail is its number, times 8, plus 4 if that counts days, plus the kind.
_IN_DAYS, _MOST_SAID = 4, 2**27


@once
def _habits(query: Query) -> tuple[Sparse, Sparse]:
    """How often the reader has had each item, beside the one they had most; and that again, fading with time."""
    profile = query.profile
    is_had = (profile.plays > 0) & (profile.levels > 0) & (profile.kinds != DISLIKE)
    if not (profile.wants_repeats and is_had.any()):
        return EMPTY, EMPTY
    # Days say more than plays do, since one evening or one large order can hold any number of those.
    plays, times = profile.plays[is_had], profile.moments[is_had] >> KIND_BITS
    often = profile.days[is_had] + np.log1p(plays) / np.log1p(plays.max())
    often /= often.max()
    lately = np.sqrt(often) / (1 + (times.max() - times) / (_DAYS_TO_HALVE * DAY)) * (times > 0)
    return Sparse(profile.items[is_had], often.astype("f4")), Sparse(profile.items[is_had], lately.astype("f4"))


def repeatable(query: Query) -> Sparse:
    return _habits(query)[0]


def _check(query: Query, items: Keys, sources: Keys, parts: Values, named: Keys) -> None:
    profile = query.profile
    at = profile.items.searchsorted(items).clip(max=len(profile.items) - 1)
    kinds = profile.moments[at] % 2**KIND_BITS
    # A count of things bought in one order is not a number of times.
    numbers = np.where(kinds == PLAY, profile.plays[at].clip(max=_MOST_SAID), profile.days[at])
    named[:, COUNT], named[:, FIRST_KEY] = 1, items
    named[:, DETAIL] = numbers * 8 + _IN_DAYS * (kinds != PLAY) + np.where(kinds < len(COUNTED), kinds, PLAY)


def _phrase(facts: Facts, verbs: Mapping[str, str], item: int, count: int, detail: int) -> tuple[str, dict[str, Any]]:
    form = "before" if detail // 8 < 2 else "days" if detail & _IN_DAYS else "times"
    return form, {"did": verb_of(detail % _IN_DAYS, verbs), "count": amount(detail // 8)}


STYLE = Style(
    name="again",
    rank=0.5,
    evidence="item",
    sentences={
        "reader.days": "You {did} {item} on {count} different days.",
        "reader.times": "You {did} {item} {count} times.",
        "reader.before": "You {did} {item} before.",
    },
    label="Your habits",
    icon="M4 11a7 7 0 0 1 7-6h8M16 2l3 3-3 3M20 13a7 7 0 0 1-7 6H5M8 22l-3-3 3-3",
    colours=("#7a4b12", "#e8b877"),
    check=_check,
    phrase=_phrase,
    because="always",
)


def _itself(query: Query, items: Keys) -> tuple[Keys, Values]:
    return items[:0], np.zeros((len(items), 0), np.float32)


def _signal(name: str, vector: Callable[[Query], Sparse], **more: Any) -> Signal:
    return Signal(
        name=name,
        sorts=("user", "item"),
        values=lambda query, items: values_at(items, vector(query), query.scratch),
        scope="repeats",
        collaborative=False,
        **more,
    )


PREDICATES = (
    _signal("HadOften", repeatable, style=STYLE, parts=_itself),
    _signal("HadLately", lambda query: _habits(query)[1], style=STYLE, parts=_itself),
    _signal("HadBefore", lambda query: Sparse.ones(repeatable(query).keys), soft=False),
)
