"""Each style's share of a score, and what its sentence would name.

Learned lists date from the build, so each style checks its claims against the facts as they stand.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dualdiv.explain.selection import Masks
from dualdiv.inference.plan import Plan
from dualdiv.predicates.base import Query
from dualdiv.predicates.style import COUNT, DETAIL, ROW_LENGTH
from dualdiv.sparse.arrays import Keys, Scores, count_bits
from dualdiv.sparse.compiling import kernel


class Reasons(NamedTuple):
    """For each item. `shares` has a column per style, and a last one for rules that have none.

    `named[item, style]` is a row as `predicates.style` describes. `offered` is the mask of styles with a true sentence.
    """

    shares: Scores
    named: Keys
    offered: Masks


class Attribution:
    """How a plan's rules group into styles, and into the predicates that supply their evidence."""

    def __init__(self, plan: Plan) -> None:
        self._styles = styles = plan.styles
        # Predicates that find their evidence in the same way are asked only once.
        suppliers = {each.parts: each for rule in plan.rules if (each := rule.explained_by) and each.parts}
        self._suppliers = [(each, each.style, styles.index(each.style)) for each in suppliers.values() if each.style]
        places: dict[object, int] = {parts: place for place, parts in enumerate(suppliers)}
        self._style_of_rule = np.array([styles.index(rule.style) if rule.style else -1 for rule in plan.rules], "i4")
        self._supplier_of_rule = np.array(
            [places.get(getattr(rule.explained_by, "parts", None), -1) for rule in plan.rules], "i4"
        )
        self._style_of_supplier = np.array([place for *_, place in self._suppliers], "i4")
        self._has_other_rules = bool(plan.obstacles)

    def reasons(self, query: Query, items: Keys, pulls: Scores, wants_sentences: bool) -> Reasons:
        """`pulls` is shaped (rules, items)."""
        count = len(self._styles)
        shares, supplied, is_active, found = _add_up(
            pulls, self._style_of_rule, count, self._supplier_of_rule, len(self._suppliers), self._has_other_rules
        )
        for named, (supplier, style, _), active in zip(found, self._suppliers, is_active.tolist(), strict=True):
            if active and wants_sentences and style.name not in query.profile.muted:
                style.check(query, items, *query.parts(supplier, items), named)
        return Reasons(shares, *_strongest(found, supplied, self._style_of_supplier, count))


attribution_of = lru_cache(maxsize=8)(Attribution)


@kernel
def disclose_boosts(shares: Scores, shown: Masks, factors: Scores, place: int, limit: int) -> None:
    """Give the style at `place` each boost's gain, and one of the item's `limit` sentences."""
    for index, factor in enumerate(factors):
        if factor > 1 and shares[index].any():
            for style in range(shares.shape[1]):
                shares[index, style] /= factor
            shares[index, place] = 1 - 1 / factor
            if limit:
                weakest = -1
                for style in range(shares.shape[1] - 1):
                    if shown[index] >> style & 1 and (weakest < 0 or shares[index, style] < shares[index, weakest]):
                        weakest = style
                if count_bits(shown[index]) == limit:
                    shown[index] ^= 1 << weakest
                shown[index] |= 1 << place


@kernel
def _add_up(
    pulls: Scores, style_of_rule: Keys, styles: int, supplier_of_rule: Keys, suppliers: int, has_other_rules: bool
) -> tuple[Scores, Scores, Keys, Keys]:
    """Shares by style, pulls by supplier, whether each supplier pulls at all, and blank rows for what each names."""
    count = pulls.shape[1]
    shares, supplied = np.zeros((count, styles + 1)), np.zeros((suppliers, count))
    is_active = np.zeros(suppliers, np.int32)
    for item in range(count):
        total = against = 0.0
        for rule in range(len(pulls)):
            pull = pulls[rule, item]
            against += max(0.0, -pull)
            if pull > 0:
                total += pull
                shares[item, style_of_rule[rule]] += pull
                if supplier_of_rule[rule] >= 0:
                    supplied[supplier_of_rule[rule], item] += pull
                    is_active[supplier_of_rule[rule]] = 1
        # What the native rules leave unbalanced is the pull of those that only pslpython can ground.
        if has_other_rules and against > total:
            shares[item, styles] += against - total
            total = against
        for style in range(styles + 1):
            shares[item, style] /= max(total, 1e-300)
    return shares, supplied, is_active, np.zeros((suppliers, count, ROW_LENGTH), np.int32)


@kernel
def _strongest(found: Keys, supplied: Scores, style_of_supplier: Keys, styles: int) -> tuple[Keys, Masks]:
    """For each item and style, the true sentence of the supplier that added most."""
    count = supplied.shape[1]
    named, largest = np.zeros((count, styles, ROW_LENGTH), np.int32), np.zeros((count, styles))
    offered = np.zeros(count, np.int64)
    for supplier, style in enumerate(style_of_supplier):
        for item in range(count):
            row = found[supplier, item]
            if supplied[supplier, item] > largest[item, style] and (row[COUNT] or row[DETAIL]):
                largest[item, style] = supplied[supplier, item]
                offered[item] |= 1 << np.int64(style)
                for place in range(ROW_LENGTH):
                    named[item, style, place] = row[place]
    return named, offered
