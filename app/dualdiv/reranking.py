"""Diversify and explain candidates that another recommender has scored."""

from functools import partial
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator
from typing_extensions import TypedDict

from dualdiv.diversify.methods import diversify
from dualdiv.facts.arrays import NO_KEYS, Keys, Scores
from dualdiv.facts.profile import Profile
from dualdiv.inference.candidates import admitted
from dualdiv.options import MAX_ANONYMOUS_IDS, Id, ListOptions, at_most
from dualdiv.predicates.base import Query
from dualdiv.recommender import Recommender
from dualdiv.replies import RecommendedItem
from dualdiv.service import Service, anonymous_profile

MAX_CANDIDATES = 1000


class Candidate(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    id: Id
    score: float = Field(strict=True, description="On any scale. Higher is better.")


class RerankRequest(ListOptions):
    candidates: tuple[Candidate, ...] = at_most(MAX_CANDIDATES)
    user_id: Id | None = Field(None, description="A stored user. For anyone else, send `likes` and `dislikes`.")
    likes: tuple[Id, ...] = at_most(MAX_ANONYMOUS_IDS, default=())
    dislikes: tuple[Id, ...] = at_most(MAX_ANONYMOUS_IDS, default=())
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
    items: list[RerankedItem]
    unknown: list[str]
    left_out: list[str]


def rerank(service: Service, request: RerankRequest) -> Reranked:
    """Equal scores keep the caller's order, and a repeated id keeps its highest score."""
    given = [*(candidate.id for candidate in request.candidates), *request.likes, *request.dislikes]
    known, excluded = service.item_keys(given), service.keys_of(request.exclude)
    reader = anonymous_profile(known, request.likes, request.dislikes) if request.user_id is None else request.user_id
    used = np.concatenate((excluded, np.fromiter(known.values(), np.int32)))
    items, left_out = service.answer(reader, partial(_reranked, request, known, excluded), used)
    unknown = [each for each in dict.fromkeys(given) if each not in known]
    return {"user_id": request.user_id, "items": items, "unknown": unknown, "left_out": left_out}


def _reranked(
    request: RerankRequest, known: dict[str, int], excluded: Keys, recommender: Recommender, profile: Profile
) -> tuple[list[RerankedItem], list[str]]:
    facts, model = recommender.facts, recommender.model

    offers: dict[int, Candidate] = {}
    for candidate in sorted(request.candidates, key=lambda candidate: -candidate.score):
        if candidate.id in known:
            offers.setdefault(known[candidate.id], candidate)
    query = Query(facts, model.learned, profile)
    items = admitted(query, np.fromiter(offers, np.int32), recommender.filters(request, excluded))
    scores = np.array([offers.pop(item).score for item in items.tolist()], np.float64)
    relevance = _rescaled(scores)
    picks = diversify(facts, model.item_neighbours, profile, items, relevance, NO_KEYS, request)

    ranking = recommender.rank(profile, include=items[picks], size=0)
    place_of = {item: place for place, item in enumerate(ranking.items.tolist())}
    page = recommender.explain(ranking, np.array([place_of[item] for item in items[picks].tolist()], "i4"), request)
    reranked: list[RerankedItem] = [
        {**reply, "score": scores.item(pick), "relevance": relevance.item(pick), "model_score": reply["score"]}
        for reply, pick in zip(page.replies, picks, strict=True)
    ]
    return reranked, [candidate.id for candidate in offers.values()]


def _rescaled(scores: Scores) -> Scores:
    """`scores` has the highest first."""
    if not len(scores) or scores[0] == scores[-1]:
        return np.ones(len(scores))
    # The difference of two huge scores could overflow.
    small = scores / np.abs(scores).max()
    relevance: Scores = (small - small[-1]) / (small[0] - small[-1])
    return relevance
