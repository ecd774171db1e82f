"""How people respond to each style of reason."""

from collections.abc import Mapping

import numpy as np

from dualdiv.core.findings import StyleFindings, StyleResponse
from dualdiv.impressions.sample import Flags, Sample, by_user, count_people
from dualdiv.impressions.statistics import Sums, difference, rate_at_one_look
from dualdiv.predicates.promoted import STYLE as PROMOTED
from dualdiv.sparse.arrays import Scores


def style_findings(sample: Sample, labels: Mapping[str, str], crowd: int) -> StyleFindings:
    """`labels` has each style's name and label."""
    if count_people(sample.list_users[sample.is_random]) < crowd:
        return {"basis": "correlation", "styles": _observed(sample, labels, crowd), "persuasiveness": None}
    styles = _drawn(sample, labels, crowd)
    lifts = {each["style"]: each["lift"]["value"] for each in styles if each["lift"]}
    order = sorted(lifts, key=lambda name: -lifts[name])
    return {"basis": "randomised", "styles": styles, "persuasiveness": order if len(order) > 1 else None}


def _drawn(sample: Sample, labels: Mapping[str, str], crowd: int) -> list[StyleResponse]:
    """Among items that could have had a style, those that drew it against those that did not.

    An item with few true reasons draws each more often, and may be a worse item. Weighting by the inverse of the
    chance of what was drawn makes the two sides alike.
    """
    promoted = sample.bit_of(PROMOTED.name)
    chance = np.bitwise_count(sample.shown) / np.bitwise_count(sample.offered).clip(min=1)
    # A boost is always disclosed, in the place of a reason that is not chosen by chance.
    is_boosted = (sample.shown | sample.offered) & promoted != 0
    was_drawn = sample.is_random[sample.lists] & ~is_boosted & (chance > 0) & (chance < 1)
    chance = np.where(was_drawn, chance, 0.5)
    found = []
    for name, label in labels.items():
        bit = sample.bit_of(name)
        could_have, has = was_drawn & (sample.offered & bit != 0), sample.shown & bit != 0
        with_it, without = _as_counts((could_have & has) / chance), _as_counts((could_have & ~has) / (1 - chance))
        found += _response(sample, name, label, with_it, (with_it, without), crowd)
    return found


def _observed(sample: Sample, labels: Mapping[str, str], crowd: int) -> list[StyleResponse]:
    """Items without the style are weighted to the positions of those with it, since position sways a choice most."""
    found, positions = [], sample.positions
    for name, label in labels.items():
        has = sample.shown & sample.bit_of(name) != 0
        # The totals less this style would describe those who were shown an item without it.
        if 0 < count_people(sample.users[~has]) < crowd:
            continue
        having, lacking = np.bincount(positions, has)[positions], np.bincount(positions, ~has)[positions]
        sides = has & (lacking > 0), _as_counts(~has * having / lacking.clip(min=1))
        found += _response(sample, name, label, has, sides, crowd)
    return found


def _as_counts(weights: Scores) -> Scores:
    """Scaled to add up to their effective number, so that weighting cannot make an interval narrower."""
    return weights * (weights.sum() / (weights @ weights)) if weights.any() else weights


def _response(
    sample: Sample, name: str, label: str, rated: Scores | Flags, sides: tuple[Scores | Flags, Scores], crowd: int
) -> list[StyleResponse]:
    """One entry, or none if too few people saw the style. Its rate and the two sides of its lift come as weights."""
    sums = Sums.of(*by_user(sample.users, sample.responded, rated))
    if sums.users < crowd:
        return []
    one, other = (by_user(sample.users, sample.responded, weights) for weights in sides)
    lift = difference(one, other) if min(np.count_nonzero(one[0]), np.count_nonzero(other[0])) >= crowd else None
    impressions = int(np.count_nonzero(rated))
    return [{"style": name, "label": label, "impressions": impressions, "rate": rate_at_one_look(sums), "lift": lift}]
