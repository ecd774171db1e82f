"""Keep both sides of a reader's taste on a page: what they have long liked, and what they are into now."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualdiv.core.events import KIND_BITS
from dualdiv.inference.plan import Plan
from dualdiv.inference.ranking import Ranking
from dualdiv.predicates.sequences import PAUSE
from dualdiv.sparse.arrays import Keys

# Of every ten places, each side has at least this many.
_LASTING_PLACES, _RECENT_PLACES = 3, 2
# A side's places can be taken by any of its best candidates, as many as this many pages hold.
_PAGES_DEEP = 3
# With fewer items than this from before the latest visit, there is no lasting taste to keep.
_LEAST_LASTING = 10


def balanced(plan: Plan, ranking: Ranking, picks: NDArray[Any], served: Keys) -> NDArray[Any]:
    """`picks` are positions in the ranking. If a side is short, its best take the last places of the others."""
    profile = ranking.query.profile
    if "recent" not in ranking.query.scopes or not plan.is_recent.any():
        return picks
    earlier = profile.moments < profile.moments.max() - (PAUSE << KIND_BITS)
    if np.count_nonzero(profile.levels[earlier]) < _LEAST_LASTING:
        return picks
    counts, truths, _ = ranking.groundings
    amounts, weights = counts * truths, plan.signed_weights
    opposition = np.maximum(-weights, 0) @ amounts
    chosen, kept = picks.tolist(), set[int]()
    for places, rules in ((_LASTING_PLACES, ~plan.is_recent), (_RECENT_PLACES, plan.is_recent)):
        odds = ((np.maximum(weights, 0) * rules) @ amounts / opposition)[ranking.columns]
        if ranking.factors is not None:
            odds *= ranking.factors
        if len(served):
            odds[np.isin(ranking.items, served)] = 0
        order = np.argsort(-odds, stable=True)[: _PAGES_DEEP * len(chosen)]
        leaders, wanted = order[odds[order] > odds.max() / 4].tolist(), len(chosen) * places // 10
        held = [place for place in chosen if place in leaders][:wanted]
        missing = [place for place in leaders if place not in chosen][: wanted - len(held)]
        kept.update(held, missing)
        leaving = [place for place in reversed(chosen) if place not in kept][: len(missing)]
        chosen = [place for place in chosen if place not in leaving] + sorted(missing)
    return np.array(chosen, picks.dtype)
