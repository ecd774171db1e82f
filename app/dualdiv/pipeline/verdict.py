"""Why an item is in a user's list, or why it is not."""

import numpy as np

from dualdiv.core.options import ListOptions
from dualdiv.core.replies import Reason, RecommendedItem, Removal, Verdict
from dualdiv.core.vocabulary import MAX_STYLES
from dualdiv.facts.dataset import BROWSED
from dualdiv.facts.levels import DISLIKE, IGNORED, LIKE
from dualdiv.facts.profile import ReaderProfile
from dualdiv.inference.candidates import admitted
from dualdiv.inference.ranking import Ranking
from dualdiv.pipeline.recommender import Choice, Recommender
from dualdiv.predicates.repeats import repeatable
from dualdiv.predicates.style import Sort, Style
from dualdiv.sparse.arrays import Keys
from dualdiv.sparse.nearest import best
from dualdiv.sparse.vectors import Sparse, values_at

# A rank is counted among this many candidates, far more than a list is drawn from.
RANKED = 2000
# Scoring again without each like and friend is exact up to this many of each. Past it, the likeliest are tried.
_MAX_TRIED = 100

_KNOWN: dict[int, Reason] = {LIKE: "already_liked", IGNORED: "already_liked", DISLIKE: "disliked"}


def judge(
    recommender: Recommender, user_id: str, profile: ReaderProfile, item: int, options: ListOptions, excluded: Keys
) -> Verdict:
    recommender, profile = recommender.for_options(profile, options)
    filters, only = recommender.filters(profile, options, excluded), np.array([item], np.int32)
    usual, positions, served, _ = recommender.choose(profile, options, excluded)
    listed = [*served.items.tolist(), *usual.items[positions].tolist()]
    is_allowed = len(admitted(usual.query, only, filters)) > 0

    # A liked item would explain itself, so it is scored as if it were not yet liked.
    reader = profile.without_like(item) if item in profile.likes and not options.repeats else profile
    wide = recommender.rank(reader, filters, np.append(usual.items, only), RANKED)
    place = np.flatnonzero(wide.items == item)
    every_style = options.model_copy(update={"explanations": MAX_STYLES})
    reply = recommender.explain(Choice(wide, place), every_style).replies[0]

    position = listed.index(item) + 1 if is_allowed and item in listed else None
    rank = int(place[0]) + 1 if is_allowed else None
    reason: Reason
    wording = None
    if options.repeats and item not in repeatable(usual.query).keys:
        reason, wording = "filtered_out", "not_a_repeat"
    elif item in profile.items[profile.kinds != BROWSED] and not options.repeats:
        reason = _KNOWN.get(profile.kinds[profile.items == item].item(), "already_seen")
    elif not is_allowed:
        reason = "filtered_out"
    elif position:
        reason = "recommended"
    elif item in usual.items[: len(listed)]:
        reason = "moved_down_for_variety"
    elif not _has_evidence(reply, recommender.styles):
        reason = "no_evidence"
    elif item in usual.items or place[0] >= len(listed):
        reason = "ranked_lower"
    else:
        reason, wording, rank = "filtered_out", "not_a_candidate", None
    return {
        "user_id": user_id,
        "item": reply,
        "reason": reason,
        "text": recommender.wording[f"verdict.{wording or reason}"].format(
            item=reply["name"], position=position, rank=rank
        ),
        "rank": rank,
        "position": position,
        "most_influential": _most_influential(recommender, wide, only),
    }


def _has_evidence(reply: RecommendedItem, styles: tuple[Style, ...]) -> bool:
    said = {each["style"] for each in reply["explanations"]}
    traces = {
        style.name
        for style in styles
        if style.points_to_item == "never" or (style.points_to_item == "if_said" and style.name not in said)
    }
    return bool(reply["shares"].keys() - traces or reply["relevance"] > 0.05)


def _most_influential(recommender: Recommender, ranking: Ranking, only: Keys) -> Removal | None:
    if recommender.model.plan.obstacles:
        return None  # Each trial would take pslpython seconds.
    profile, writer, native = ranking.query.profile, recommender.writer, recommender.native
    score = native.rank(profile, include=only, size=0).scores.item()
    likes = _likeliest(recommender, ranking, only, profile.likes, "item")
    friends = _likeliest(recommender, ranking, only, profile.friends, "user")
    trials = [(profile.without_like(key), writer.item(key)) for key in likes]
    trials += [(profile.without_friend(key), writer.user(key)) for key in friends]
    removal: Removal | None = None
    for without, removed in trials:
        lowered = native.rank(without, include=only, size=0).scores.item()
        if lowered < (removal["score"] if removal else score * (1 - 1e-6)):
            removal = {"removed": removed, "score": lowered}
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
