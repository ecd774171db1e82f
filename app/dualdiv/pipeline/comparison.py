"""NonDiv, ItemDiv and DualDiv side by side for one user, as in the DualDiv paper's Figure 1."""

import math
from typing import Literal, TypedDict

from dualdiv.core.options import ListOptions, Method, StyleSelection
from dualdiv.core.replies import RecommendedItem
from dualdiv.diversify.methods import default_method
from dualdiv.diversify.variety import variety
from dualdiv.facts.profile import ReaderProfile
from dualdiv.pipeline.recommender import Recommender, Stamp
from dualdiv.sparse.arrays import Keys

Name = Literal["NonDiv", "ItemDiv", "DualDiv"]


class ComparedList(TypedDict):
    """Higher is more varied. A metric is null if the list has no pair to compare; `aild` needs two tagged items."""

    name: Name
    list_id: str
    diversify: Method
    diversity: float
    styles: StyleSelection
    aild: float | None
    eild: float | None
    weild: float | None
    items: list[RecommendedItem]


class Comparison(TypedDict):
    user_id: str
    lists: list[ComparedList]


def compare(
    stamp: Stamp, options: ListOptions, excluded: Keys, recommender: Recommender, profile: ReaderProfile
) -> list[ComparedList]:
    """ItemDiv and DualDiv follow the options, except where that would make one of them the list before it."""
    facts = recommender.facts
    features = facts.rows_of(options.vary) if options.vary else facts.tags

    def listed(name: Name, method: Method, styles: StyleSelection) -> ComparedList:
        page = recommender.page(profile, options.model_copy(update={"diversify": method, "styles": styles}), excluded)
        measured = variety(page.items[None], page.styles[None], features, facts.scratch())
        aild, eild, weild = (_or_none(measured[metric].item()) for metric in ("AILD", "EILD", "WEILD"))
        return ComparedList(
            name=name,
            list_id=stamp(page),
            diversify=method,
            diversity=page.diversity,
            styles=styles,
            aild=aild,
            eild=eild,
            weild=weild,
            items=page.replies,
        )

    method = (
        options.diversify if options.diversify and options.diversify != "none" else default_method(facts, options.vary)
    )
    styles = options.styles if options.styles in ("dualdiv", "dualdiv_sets") else "dualdiv_sets"
    return [
        listed("NonDiv", "none", "persuasive"),
        listed("ItemDiv", method, "persuasive"),
        listed("DualDiv", method, styles),
    ]


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else value
