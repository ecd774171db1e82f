"""The one like, friend or dislike that matters most to an item, found by scoring it again without the likeliest."""

import numpy as np

from dualdiv.core.replies import Evidence, Removal
from dualdiv.facts.levels import DISLIKE, LIKE
from dualdiv.facts.profile import ReaderProfile
from dualdiv.inference.ranking import Ranking
from dualdiv.inference.saying import trails_of
from dualdiv.pipeline.recommender import Recommender
from dualdiv.predicates.base import Query
from dualdiv.predicates.trails import meetings
from dualdiv.sparse.arrays import Keys, Values

# Of a reader's likes, and of their friends, those are tried whose estimated effect is largest.
_LIKES_TRIED, _FRIENDS_TRIED = 5, 2
# One that is estimated at less than this part of the largest is not.
_WORTH_TRYING = 0.5
# There is no estimate of what a like does through similar people. Where that is much of the score, more are tried.
_MOST_UNESTIMATED, _MAX_TRIED = 0.15, 100


def most_influential(recommender: Recommender, ranking: Ranking, place: int) -> Removal | None:
    profile, writer = ranking.query.profile, recommender.writer
    reasons = recommender.reasons(ranking, np.array([place], np.int32))[1]
    of_own, of_friends = (each[0, 0] for each in reasons.effects)
    is_like = profile.kinds == LIKE
    has_estimate = [bool(each.causes) or each.evidence != "user" for each in recommender.styles]
    is_estimated = reasons.shares[0, :-1][has_estimate].sum() >= 1 - _MOST_UNESTIMATED
    strongest = max(of_own[is_like].max(initial=0), of_friends.max(initial=0))

    def likeliest(keys: Keys, effects: Values, count: int) -> Keys:
        order = np.argsort(-effects)[: count if is_estimated else _MAX_TRIED]
        return keys[order[effects[order] >= _WORTH_TRYING * strongest] if is_estimated else order]

    likes = likeliest(profile.items[is_like], of_own[is_like], _LIKES_TRIED)
    friends = likeliest(profile.friends, of_friends, _FRIENDS_TRIED)
    trials = [(profile.without_like(key), writer.item(key)) for key in likes.tolist()]
    trials += [(profile.without_friend(key), writer.user(key)) for key in friends.tolist()]
    return _furthest(recommender, ranking, ranking.items[place : place + 1], trials, -1)


def held_back_by(recommender: Recommender, ranking: Ranking, only: Keys) -> Removal | None:
    query, found = ranking.query, dict[int, None]()
    dislikes = query.profile.items[query.profile.kinds == DISLIKE]
    for path in (path for rule in recommender.model.plan.rules if rule.against for path in rule.paths):
        if len(dislikes) and path.links[0].sorts[1] == "item":
            trails = trails_of(path, query, only)
            found |= dict.fromkeys(
                np.intersect1d(trails.sources.keys[meetings(trails, query.scratch)[0] > 0], dislikes).tolist()
            )
    trials = [(query.profile.without_like(key), recommender.writer.item(key)) for key in list(found)[:_MAX_TRIED]]
    return _furthest(recommender, ranking, only, trials, 1)


def _furthest(
    recommender: Recommender, ranking: Ranking, only: Keys, trials: list[tuple[ReaderProfile, Evidence]], sign: int
) -> Removal | None:
    """The trial that moves the score furthest up, or with a `sign` of -1, down."""
    if recommender.model.plan.obstacles or not trials:
        return None  # Each trial would take pslpython seconds.
    factor = 1.0 if ranking.factors is None else ranking.factors[ranking.items == only].item()

    def score_of(reader: ReaderProfile | Query) -> float:
        return float(factor * recommender.native.rank(reader, include=only, size=0).scores.item())

    removal: Removal | None = None
    to_pass = score_of(ranking.query) * (1 + sign * 1e-6)
    for without, removed in trials:
        if sign * (score := score_of(without)) > sign * to_pass:
            removal, to_pass = {"removed": removed, "score": score}, score
    return removal
