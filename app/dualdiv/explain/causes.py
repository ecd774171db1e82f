"""What each like, event and friend does for an item: how far its score would fall without that one.

A score is a balance of pulls, one for each rule. A source's part in each rule's truth is known, so its effect is the
pull that the rules would lose together. That takes a few small sums, and no scoring again.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualdiv.core.events import KIND_BITS, PLAY, RATING, UNSAID
from dualdiv.facts.levels import LIKE
from dualdiv.predicates.closeness import Likeness, are_close, goes_on_to, tag_cosine
from dualdiv.predicates.style import COUNT, FIRST_KEY, MAX_NAMES, ROW_LENGTH
from dualdiv.sparse.arrays import Keys, Scores, Values, first_at_least, next_largest
from dualdiv.sparse.compiling import helper, kernel

# A style or a source that supplies less of a score than this is no reason for it.
FAINT = 0.01
# A headline has a style's own clause only from this share, however little each source does.
LEADING = 0.1
# A further name must do at least this much of what the strongest source does.
_WORTH_NAMING = 0.4
# A further clause must do this much.
WORTH_A_CLAUSE = 0.25
# The strongest like is named for less, since a like is what the reader can act on.
_WORTH_A_LIKE = 0.12
_MOST_TRIED = 12
# Sources of one kind share a clause, and so do those that people go on from.
GOES_ON, _NO_CLAUSE = -1, -2
# A score grows by about this power of its likes' strengths, as scoring again without them shows on Last.fm.
_ELASTICITY = 0.3


class Causes(NamedTuple):
    """For the reader's own items and then for their friends, and in each for every listed item: a row that names the
    strongest, the clause of each, and the parts of the score that the first and all of them make.

    A clause is 0 for a like or a friend, `GOES_ON`, or else 1 + the kind of the source's latest event.
    """

    rows: Keys
    clauses: Keys
    amounts: Scores


@kernel
def add_effects(
    effects: Values, everyone: Keys, sources: Keys, parts: Values, rules: Scores, is_linked: bool, grips: Values
) -> None:
    """`effects` is shaped (2, items, `everyone`): the pull lost without each source, and the part of that which rests
    on a plain fact about the pair, such as a shared author.

    Each of `rules` is a row, a power, and the scale of its signal or 0 if it counts groundings. `grips` has the weight,
    truth and score of each item under each rule that pulls it.
    """
    places, lost = np.zeros(len(sources), np.int32), np.zeros(len(sources), np.float32)
    for place in range(len(sources)):
        places[place] = first_at_least(everyone, 0, len(everyone), sources[place])
    for index in range(len(grips)):
        for place in range(len(lost)):
            lost[place] = 0
        for at in range(len(rules)):
            grip = grips[index, int(rules[at, 0])]
            if grip[0]:
                _add_lost(lost, parts[index], grip[0], grip[1], grip[2], rules[at, 1], np.float32(rules[at, 2]))
        for layer in range(1 + is_linked):
            for place in range(len(lost)):
                effects[layer, index, np.uint32(places[place])] += lost[place]


@helper
def _add_lost(lost: Values, parts: Values, weight: Any, truth: Any, score: Any, power: float, scale: Any) -> None:
    if not scale:
        total = np.float32(1e-30)
        for place in range(len(lost)):
            total += parts[place]
        for place in range(len(lost)):
            lost[place] += weight * (truth - score) / total * parts[place]
        return
    # Rules use a signal as it is, or its square.
    raw, step = np.sqrt(truth) if power == 2 else truth, np.float32(1) / scale
    for place in range(len(lost)):
        left = max(np.float32(0), raw - parts[place] * step)
        lost[place] += weight * (truth - max(score, left * left if power == 2 else left))


@helper
def _allow_for_the_favourite(lost: Values, kinds: NDArray[np.int8], plays: NDArray[np.int64], sharpness: float) -> None:
    """Plays count beside the reader's most played like. Without it the others gain, and make up for some of it."""
    favourite, most, next_most = -1, 0, 0
    for place, count in enumerate(plays):
        if kinds[place] == LIKE and count > next_most:
            favourite, most, next_most = (place, count, most) if count > most else (favourite, most, count)
    if next_most:
        gain = _ELASTICITY * sharpness * np.log(np.log1p(most) / np.log1p(next_most))
        for row in lost:
            others = -row[favourite]
            for place, count in enumerate(plays):
                others += row[place] * (count > 0)
            row[favourite] -= gain * others


@kernel
def name_causes(
    of_own: Values,
    of_friends: Values,
    own: Keys,
    friends: Keys,
    items: Keys,
    totals: Scores,
    likeness: Likeness,
    kinds: NDArray[np.int8],
    moments: NDArray[np.int64],
    ratings: Values,
    plays: NDArray[np.int64],
    sharpness: float,
) -> tuple[Keys, Keys, Scores]:
    """The fields of `Causes`, from both sides' effects and sources. `totals` are the items' whole pulls.

    The rest describes the reader's items.
    """
    _allow_for_the_favourite(of_own[0], kinds, plays, sharpness)
    rows, amounts = np.zeros((2, len(items), ROW_LENGTH), np.int32), np.zeros((2, len(items), 2))
    clauses, least = np.zeros((2, len(items), MAX_NAMES), np.int32), np.empty(len(items))
    for side in range(2):
        for index, total in enumerate(totals):
            least[index] = max(FAINT * total, WORTH_A_CLAUSE * amounts[0, index, 0])
        effects, sources = (of_friends, friends) if side else (of_own, own)
        of_each = np.zeros(len(sources), np.int32)
        for place in range(0 if side else len(sources)):
            untimed = RATING if ratings[place] >= 0 else PLAY if plays[place] else UNSAID
            of_each[place] = (kinds[place] != LIKE) * (
                1 + (moments[place] % 2**KIND_BITS if moments[place] else untimed)
            )
        found = Causes(rows[side], clauses[side], amounts[side])
        _name(effects, sources, of_each, items, least, likeness, side == 0, found)
    for side in range(2):
        for index, total in enumerate(totals):
            for column in range(2):
                amounts[side, index, column] /= max(total, 1e-300)
    return rows, clauses, amounts


@helper
def _name(
    effects: Values,
    sources: Keys,
    kinds: Keys,
    items: Keys,
    least: Scores,
    likeness: Likeness,
    must_be_close: bool,
    found: Causes,
) -> None:
    """Each item's strongest sources, in one or two clauses. `least` is what a source must do."""
    named, clauses, amounts = found
    for index, item in enumerate(items):
        lost, row, has_like = effects[0, index], named[index], False
        first_clause = second_clause = _NO_CLAUSE
        place = next_largest(lost, -1)
        first = lost[place] if place >= 0 else 0.0
        for _ in range(_MOST_TRIED):
            if place < 0 or row[COUNT] == MAX_NAMES or lost[place] < max(least[index], _WORTH_A_LIKE * first):
                break
            kind, source = kinds[place], sources[place]
            # A slight like may follow stronger causes, but must not pass for the main one.
            if (kind == 0 and not has_like and row[COUNT]) or lost[place] >= _WORTH_NAMING * first:
                is_linked = not must_be_close or 3 * effects[1, index, place] > lost[place]
                # With no tag in common, that people go on from one to the other is the more telling thing to say.
                is_a_step = not is_linked and goes_on_to(source, item, likeness)
                is_close = is_linked or (
                    are_close(source, item, likeness)
                    and not (is_a_step and tag_cosine(source, item, likeness.tags) == 0)
                )
                clause, is_kept_for_a_like = kind if is_close else GOES_ON, kind != 0 and not has_like
                may_open = first_clause == _NO_CLAUSE or (second_clause == _NO_CLAUSE and not is_kept_for_a_like)
                has_room = may_open | (clause == first_clause) | (clause == second_clause)
                has_room &= row[COUNT] + is_kept_for_a_like < MAX_NAMES
                if has_room and (is_close or is_a_step):
                    amounts[index, 0] = max(amounts[index, 0], lost[place])
                    amounts[index, 1] += lost[place]
                    row[FIRST_KEY + row[COUNT]], clauses[index, row[COUNT]] = source, clause
                    row[COUNT] += 1
                    first_clause = clause if first_clause == _NO_CLAUSE else first_clause
                    second_clause = second_clause if clause == first_clause else clause
                    has_like |= kind == 0
            place = next_largest(lost, place)


@kernel
def set_aside(parts: Values, sources: Keys, rows: Keys, side: int, must_be_new: bool) -> None:
    """Put the sources that the headline names behind any others that add nearly as much, or if `must_be_new`, out."""
    factor = np.float32(0 if must_be_new else WORTH_A_CLAUSE)
    for index in range(len(parts)):
        row, amounts = rows[side, index], parts[index]
        floor = amounts[next_largest(amounts, -1)] * np.float32(WORTH_A_CLAUSE) if len(amounts) else np.float32(0)
        for at in range(FIRST_KEY, FIRST_KEY + row[COUNT]):
            for place in range(len(sources)):
                amounts[place] *= factor if sources[place] == row[at] else np.float32(1)
        for place in range(len(sources) if must_be_new else 0):
            amounts[place] *= amounts[place] >= floor
