"""Whether the reasons are the real causes: each like is taken away in turn, and the listed items are scored again."""

from functools import reduce
from itertools import islice

import numpy as np

from dualdiv.core.options import ListOptions
from dualdiv.diversify.variety import variety
from dualdiv.evaluation.report import Row, Table
from dualdiv.explain.causes import FAINT
from dualdiv.facts.profile import ReaderProfile
from dualdiv.pipeline.recommender import Page, Recommender, positions_of
from dualdiv.sparse.arrays import Keys, Scores

_USERS_TESTED, _USERS_LISTED = 50, 1000
_FEWEST_LIKES, _MOST_LIKES = 2, 200


def causes_table(recommender: Recommender, profiles: list[ReaderProfile], tested: int = _USERS_TESTED) -> Table:
    facts, order = recommender.facts, np.random.default_rng(0).permutation(len(profiles))[:_USERS_LISTED]
    pages = [(profiles[at], recommender.page(profiles[at], ListOptions())) for at in order.tolist()]
    testable = (each for each in pages if _FEWEST_LIKES <= len(each[0].likes) <= _MOST_LIKES)
    rows = [row for profile, page in islice(testable, tested) for row in _test(recommender, profile, page)]
    is_named, dropped, possible = np.mean(rows, axis=0).tolist() if rows else (None, 0, 0)
    shares = [each["share"] for _, page in pages for item in page.replies for each in item["explanations"]]
    distances = [
        variety(page.items[None], page.styles[None], facts.tags, facts.scratch())["EILD"].item()
        for _, page in pages
        if len(page.items) > 1
    ]
    row: Row = {
        "Strongest like named": is_named,
        "Drop over the best possible": dropped / possible if possible > 0 else None,
        "Sentences under 1%": float(np.mean(np.less(shares, FAINT))) if shares else None,
        "EILD@10": float(np.mean(distances)) if distances else None,
    }
    note = (
        f"On {len(rows):,} listed items, how often `because` names the like without which the score falls most; and "
        "the fall without the likes named, over that without as many of the strongest."
    )
    return Table("Reasons, on default lists", [row], note)


def _test(recommender: Recommender, profile: ReaderProfile, page: Page) -> list[tuple[float, ...]]:
    def scores_without(likes: list[int], items: Keys) -> Scores:
        ranking = recommender.rank(reduce(ReaderProfile.without_like, likes, profile), include=items, size=0)
        return ranking.scores[positions_of(items, ranking.items)]

    likes = profile.likes.tolist()
    keys = {recommender.facts.item_labels[like][0]: like for like in likes}
    alone, rows = np.array([scores_without([like], page.items) for like in likes]), []
    for place, item in enumerate(page.replies):
        named = [
            keys[each["id"]] for each in item["because"]["evidence"] if each["kind"] == "item" and each["id"] in keys
        ]
        strongest = [likes[at] for at in np.argsort(alone[:, place])[: max(1, len(named))]]
        if item["score"]:
            left = (scores_without(each, page.items[place : place + 1]).item() for each in (named, strongest))
            rows.append((strongest[0] in named, *(1 - each / item["score"] for each in left)))
    return rows
