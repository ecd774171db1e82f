"""Rule 2: items that the same people like."""

import numpy as np

from dualdiv.facts import ease
from dualdiv.facts.arrays import NO_LIMIT, Arrays, Keys, Values
from dualdiv.facts.blocks import all_nearest
from dualdiv.facts.nearest import Space
from dualdiv.facts.sparse import Sparse, push, values_at
from dualdiv.predicates import latent_taste
from dualdiv.predicates.base import PAPER_NEIGHBOURS, Build, Query, spread
from dualdiv.predicates.preferences import liked_strengths, neighbour_link, strengths

MAIN_TASTES = 128


def _learn_jaccard(build: Build) -> Arrays:
    facts = build.facts
    owners = np.repeat(np.arange(facts.item_count), facts.likers.lengths())
    fans = np.bincount(owners, facts.likers.values > 0, facts.item_count).astype(np.float32)
    space = Space(facts.likers, facts.likes, fans, True, NO_LIMIT, False)
    return all_nearest(space, facts.item_count, PAPER_NEIGHBOURS, build.run).to_arrays("like_jaccard")


def learn_regression(build: Build) -> Arrays:
    by_user = build.facts.level_matrix().power(build.sizes.sharpness)
    if ease.can_be_exact(by_user):
        weights = ease.exact_weights(by_user, build.run)
    else:
        weights = ease.approximate_weights(by_user, latent_taste.fit(build).user_factors[:, :MAIN_TASTES], build.run)
    return weights.toward.to_arrays("co_listening") | weights.against.to_arrays("rarely_together")


def _subtract_against(query: Query, items: Keys, totals: Values) -> None:
    against = Sparse(*push(strengths(query), query.learned.rows["rarely_together"], NO_LIMIT, False, query.scratch))
    np.maximum(totals - values_at(items, against, query.scratch), 0, out=totals)


PREDICATES = (
    neighbour_link("SimArtistsCF", "co_listening", lambda query: query.learned.rows["like_jaccard"], _learn_jaccard),
    spread(
        "CoListened",
        "co_listening",
        strengths,
        lambda query: query.learned.rows["co_listening"],
        nameable=liked_strengths,
        adjust=_subtract_against,
        learn=learn_regression,
    ),
)
