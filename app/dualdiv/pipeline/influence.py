"""The one like, friend or dislike that matters most to an item, found by scoring it again without each."""

from collections.abc import Iterable

import numpy as np

from dualdiv.core.replies import Evidence, Removal
from dualdiv.facts.levels import DISLIKE
from dualdiv.facts.profile import ReaderProfile
from dualdiv.inference.ranking import Ranking
from dualdiv.inference.saying import trails_of
from dualdiv.pipeline.recommender import Recommender
from dualdiv.predicates.style import Sort
from dualdiv.predicates.trails import meetings
from dualdiv.sparse.arrays import Keys
from dualdiv.sparse.nearest import best
from dualdiv.sparse.vectors import Sparse, values_at

# This is exact up to this many likes, and as many friends and dislikes. Past it, the likeliest are tried.
_MAX_TRIED = 100


def most_influential(recommender: Recommender, ranking: Ranking, only: Keys) -> Removal | None:
    profile, writer = ranking.query.profile, recommender.writer
    likes = _likeliest(recommender, ranking, only, profile.likes, "item")
    friends = _likeliest(recommender, ranking, only, profile.friends, "user")
    trials = [(profile.without_like(key), writer.item(key)) for key in likes]
    trials += [(profile.without_friend(key), writer.user(key)) for key in friends]
    return _furthest(recommender, ranking, only, trials, -1)


def held_back_by(recommender: Recommender, ranking: Ranking, only: Keys) -> Removal | None:
    query, found = ranking.query, dict[int, None]()
    dislikes = query.profile.items[query.profile.kinds == DISLIKE]
    for path in (path for rule in recommender.model.plan.rules if rule.against for path in rule.paths):
        if path.links[0].sorts[1] == "item":
            trails = trails_of(path, query, only)
            found |= dict.fromkeys(
                np.intersect1d(trails.sources.keys[meetings(trails, query.scratch)[0] > 0], dislikes).tolist()
            )
    trials = [(query.profile.without_like(key), recommender.writer.item(key)) for key in list(found)[:_MAX_TRIED]]
    return _furthest(recommender, ranking, only, trials, 1)


def _furthest(
    recommender: Recommender, ranking: Ranking, only: Keys, trials: Iterable[tuple[ReaderProfile, Evidence]], sign: int
) -> Removal | None:
    """The trial that moves the score furthest up, or with a `sign` of -1, down."""
    if recommender.model.plan.obstacles:
        return None  # Each trial would take pslpython seconds.
    factor = 1.0 if ranking.factors is None else ranking.factors[ranking.items == only].item()

    def score_of(profile: ReaderProfile) -> float:
        return float(factor * recommender.native.rank(profile, include=only, size=0).scores.item())

    removal: Removal | None = None
    to_pass = score_of(ranking.query.profile) * (1 + sign * 1e-6)
    for without, removed in trials:
        if sign * (score := score_of(without)) > sign * to_pass:
            removal, to_pass = {"removed": removed, "score": score}, score
    return removal


def _likeliest(recommender: Recommender, ranking: Ranking, only: Keys, keys: Keys, sort: Sort) -> list[int]:
    if len(keys) > _MAX_TRIED:
        query, promise = ranking.query, np.full(len(keys), 1e-9, np.float32)
        for predicate in dict.fromkeys(rule.explained_by for rule in recommender.model.plan.rules):
            if predicate and predicate.parts and predicate.style and predicate.style.evidence == sort:
                sources, parts = query.parts(predicate, only)
                shares = parts[0].clip(0) / max(parts.max(initial=0), np.float32(1e-30))
                promise += values_at(keys, Sparse(sources, shares), query.scratch)
        keys = best(Sparse(keys, promise), _MAX_TRIED)[0]
    return keys.tolist()  # type: ignore[no-any-return]
