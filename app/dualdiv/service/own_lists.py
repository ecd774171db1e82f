"""A stored user's own list, as each interface gives it: in their arm of any experiment, and with their fatigue."""

from dataclasses import replace

from dualdiv.core.events import clock
from dualdiv.core.options import ListOptions
from dualdiv.core.replies import Recommendations
from dualdiv.facts.fatigue import fatigue_of
from dualdiv.facts.profile import ReaderProfile
from dualdiv.impressions.list_ids import issue
from dualdiv.impressions.trials import Experiments, Place
from dualdiv.pipeline.recommender import Page, Recommender
from dualdiv.sparse.arrays import Keys


def own_list(
    secret: str,
    experiments: Experiments,
    user_id: str,
    place: Place | None,
    options: ListOptions,
    excluded: Keys,
    recommender: Recommender,
    profile: ReaderProfile,
) -> Recommendations:
    if place is None:
        page = recommender.page(profile, options, excluded)
        return as_reply(user_id, page, issue(secret, page))
    trial = experiments.trials(recommender.model)[place.experiment]
    page = recommender.with_rival(place.model).page(profile, options, excluded)
    reply = as_reply(user_id, page, issue(secret, page, trial.key, place.arm))
    reply["experiment"] = {"name": trial.name, "arm": trial.arms[place.arm]}
    return reply


def as_reply(user_id: str | None, page: Page, list_id: str) -> Recommendations:
    return {
        "user_id": user_id,
        "list_id": list_id,
        "next_cursor": page.next_cursor,
        "diversity": page.diversity,
        "items": page.replies,
    }


def with_fatigue(profile: ReaderProfile, stored: bytes) -> ReaderProfile:
    fatigue = fatigue_of(stored, profile.items, clock()) if stored else None
    return replace(profile, fatigue=fatigue) if fatigue else profile
