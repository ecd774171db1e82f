"""Diversify and explain candidates that another recommender has scored."""

from dataclasses import replace
from typing import Self, TypedDict

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from dualdiv.core.options import MAX_ANONYMOUS_IDS, Id, ListOptions, bounded
from dualdiv.core.replies import RecommendedItem
from dualdiv.core.terms import terms_of
from dualdiv.diversify.methods import diversify
from dualdiv.facts.profile import ReaderProfile
from dualdiv.inference.candidates import admitted
from dualdiv.pipeline.constraints import caps_for
from dualdiv.pipeline.recommender import Choice, Page, Recommender, positions_of
from dualdiv.predicates.base import Query
from dualdiv.sparse.arrays import NO_KEYS, Keys, Scores

MAX_CANDIDATES = 1000


class Candidate(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    id: Id
    score: float = Field(strict=True, description="On any scale. Higher is better.")


class RerankRequest(ListOptions):
    candidates: tuple[Candidate, ...] = bounded(MAX_CANDIDATES)
    user_id: Id | None = Field(None, description="A stored user. For anyone else, send `likes` and `dislikes`.")
    likes: tuple[Id, ...] = bounded(MAX_ANONYMOUS_IDS, default=())
    dislikes: tuple[Id, ...] = bounded(MAX_ANONYMOUS_IDS, default=())
    n: int = Field(100, ge=1, le=100, description="How many items to return.")
    cursor: None = Field(None, description="There is only one page.")

    @model_validator(mode="after")
    def _has_one_reader(self) -> Self:
        if self.user_id is not None and (self.likes or self.dislikes):
            raise ValueError("send either `user_id`, or `likes` and `dislikes`")
        return self


class RerankedItem(RecommendedItem):
    """`score` is the caller's, and `relevance` is that rescaled to run from 0 to 1. `shares` divides `model_score`."""

    model_score: float


class Reranked(TypedDict):
    """`unknown` ids match no item. Those `left_out` are hidden, filtered out, or already liked, disliked or seen."""

    user_id: str | None
    list_id: str
    items: list[RerankedItem]
    unknown: list[str]
    left_out: list[str]


def rerank(
    known: dict[str, int], request: RerankRequest, excluded: Keys, recommender: Recommender, profile: ReaderProfile
) -> tuple[Page, list[RerankedItem], list[str]]:
    """The page, its items, and the ids left out. Equal scores keep their order, and a repeated id its highest."""
    # The order is the caller's, so nothing in it sinks for having been shown.
    facts, model, profile = recommender.facts, recommender.model, replace(profile, fatigue=None)

    offers: dict[int, Candidate] = {}
    for candidate in sorted(request.candidates, key=lambda candidate: -candidate.score):
        if candidate.id in known:
            offers.setdefault(known[candidate.id], candidate)
    query = Query(facts, model.learned, profile)
    filters = recommender.filters(profile, request, excluded)
    items = admitted(query, np.fromiter(offers, np.int32), filters)
    scores = np.array([offers.pop(item).score for item in items.tolist()], np.float64)
    # The caller's scale may have no true zero, so a boost multiplies relevance.
    relevance = _rescaled(scores) * filters.factors(items)
    order = np.argsort(-relevance, stable=True)
    items, scores, relevance = items[order], scores[order], relevance[order] / relevance.max(initial=1e-300)
    caps = caps_for(terms_of(request, facts.schema), facts, items)
    picks, _ = diversify(
        facts, model.item_neighbours, profile, items, relevance, NO_KEYS, request, recommender.score_subprofiles, caps
    )

    ranking = recommender.rank(profile, filters, items[picks], size=0)
    page = recommender.explain(Choice(ranking, positions_of(items[picks], ranking.items)), request)
    reranked: list[RerankedItem] = [
        {**reply, "score": scores.item(pick), "relevance": relevance.item(pick), "model_score": reply["score"]}
        for reply, pick in zip(page.replies, picks, strict=True)
    ]
    return page, reranked, [candidate.id for candidate in offers.values()]


def _rescaled(scores: Scores) -> Scores:
    """`scores` has the highest first."""
    if not len(scores) or scores[0] == scores[-1]:
        return np.ones(len(scores))
    # The difference of two huge scores could overflow.
    small = scores / np.abs(scores).max()
    relevance: Scores = (small - small[-1]) / (small[0] - small[-1])
    return relevance
