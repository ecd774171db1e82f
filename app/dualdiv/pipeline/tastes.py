"""A user's few main tastes, as shelves that share no like and no recommendation."""

from itertools import compress
from typing import TypedDict

import numpy as np
from pydantic import Field

from dualdiv.core.options import ListOptions
from dualdiv.core.replies import Evidence, RecommendedItem
from dualdiv.core.tags import is_time_or_place
from dualdiv.core.terms import narrowed, terms_of
from dualdiv.diversify.clusters import cluster_likes, dense_rows
from dualdiv.diversify.methods import DEFAULT_NEIGHBOURHOODS
from dualdiv.diversify.subprofiles import by_items, strongest_likes
from dualdiv.facts.facts import SHOWN_TAG, Facts
from dualdiv.facts.profile import ReaderProfile
from dualdiv.pipeline.recommender import Choice, Recommender, Stamp
from dualdiv.sparse.arrays import Keys

# Merging takes time cubic in this.
MAX_LIKES = 300
_LEAST_SHARE_OF_LIKES = 0.05
_NAMES_IN_A_LABEL = 2


class TasteOptions(ListOptions):
    shelves: int = Field(5, ge=1, le=10, description="The most tastes to return.")


class Shelf(TypedDict):
    """`tags` are those in the label, and empty if it names likes instead. `likes` has the strongest first."""

    label: str
    list_id: str
    tags: list[str]
    likes: list[Evidence]
    items: list[RecommendedItem]


class Tastes(TypedDict):
    user_id: str
    tastes: list[Shelf]


def shelves_of(
    stamp: Stamp, options: TasteOptions, excluded: Keys, recommender: Recommender, profile: ReaderProfile
) -> list[Shelf]:
    facts = recommender.facts
    likes = strongest_likes(profile, MAX_LIKES)
    found = by_items(likes, recommender.model.item_neighbours, DEFAULT_NEIGHBOURHOODS.item_neighbours, facts.scratch())
    tastes = _main_tastes(cluster_likes(found, facts.tag_vectors), facts, profile)[: options.shelves]
    readers = [recommender.query(_only_taste(profile, taste)) for taste in tastes]
    terms, titles = terms_of(options, facts.schema), list[list[str]]()
    for taste in tastes:
        telling = (tag for tag in _telling_tags(facts, taste, likes) if not any(tag in title for title in titles))
        titles.append([tag for tag in telling if not is_time_or_place(tag)][:_NAMES_IN_A_LABEL])

    def page_of(index: int, without: Keys) -> Choice:
        """A shelf holds only items that show a tag of its title. If there are none, it loses that title."""
        within = narrowed(terms, SHOWN_TAG, tuple(titles[index])) if titles[index] else terms
        choice = recommender.choose(readers[index], options, without, terms=within)
        if titles[index] and not len(choice.positions):
            titles[index] = []
            return page_of(index, without)
        return choice

    claims = _claims([page_of(index, excluded).ranking.items[: options.n] for index in range(len(tastes))])
    shelves: list[Shelf] = []
    for index, taste in enumerate(tastes):
        reserved = np.array([item for item, owner in claims.items() if owner > index], np.int32)
        page = recommender.explain(page_of(index, np.concatenate((excluded, reserved))), options)
        # Under a title that names likes, an item must be there because of one of them.
        replies = page.replies
        fits = np.array([bool(titles[index] or reply["because"]["evidence"]) for reply in replies], np.bool_)
        page = page._replace(items=page.items[fits], styles=page.styles[fits], offered=page.offered[fits])
        excluded = np.concatenate((excluded, page.items))
        named = [recommender.writer.item(item) for item in taste.tolist()]
        label = " · ".join(titles[index] or [like["name"] for like in named[:_NAMES_IN_A_LABEL]])
        items = list(compress(replies, fits))
        shelves.append({"label": label, "list_id": stamp(page), "tags": titles[index], "likes": named, "items": items})
    return shelves


def _main_tastes(groups: list[Keys], facts: Facts, profile: ReaderProfile) -> list[Keys]:
    """The weightiest first. Within one, the strongest like comes first, and then the best known."""
    levels = dict(zip(profile.items.tolist(), profile.levels.tolist(), strict=True))
    sizes = list(map(len, groups))
    least = min(_LEAST_SHARE_OF_LIKES * sum(sizes), max(sizes, default=0))
    main = [group.tolist() for group in groups if len(group) >= least]
    main.sort(key=lambda group: -sum(levels[item] for item in group))
    return [np.array(sorted(group, key=lambda item: (-levels[item], -facts.listeners[item])), "i4") for group in main]


def _claims(favourites: list[Keys]) -> dict[int, int]:
    """For each item, the taste that ranks it highest. Otherwise the first shelf would take the others' best."""
    bids = [(rank, taste, item) for taste, items in enumerate(favourites) for rank, item in enumerate(items.tolist())]
    return {item: taste for _, taste, item in sorted(bids, reverse=True)}


def _only_taste(profile: ReaderProfile, taste: Keys) -> ReaderProfile:
    """The reader as if only these likes could be used."""
    return profile.as_taste((profile.weights == 0) | np.isin(profile.items, taste))


def _telling_tags(facts: Facts, taste: Keys, likes: Keys) -> list[str]:
    """Tags that weigh more in the taste than in the other likes, the most telling first.

    Each is on at least half of the taste's tagged likes, and a quarter of all its likes.
    """
    weights, tags = dense_rows(facts.quotable_tags, likes)
    weights /= weights.sum(axis=1, keepdims=True).clip(min=1e-12)
    is_inside = np.isin(likes, taste)
    inside, outside = weights[is_inside], weights[~is_inside]
    lead = inside.mean(axis=0) - outside.sum(axis=0) / max(len(outside), 1)
    least = max(np.count_nonzero(inside.any(axis=1)) / 2, len(taste) / 4)
    fitting = np.flatnonzero(((inside > 0).sum(axis=0) >= least) & (lead > 0))
    return [facts.tag_names[tag] for tag in tags[fitting[np.argsort(-lead[fitting], stable=True)]].tolist()]
