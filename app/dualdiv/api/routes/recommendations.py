"""Lists for users, for anonymous profiles and for items, and the reasons behind one item."""

from fastapi import APIRouter, Response
from pydantic import ConfigDict

from dualdiv.api.dependencies import CallerDep, ItemId, OptionsBody, OptionsQuery, ServiceDep, UserId, json_reply
from dualdiv.options import MAX_ANONYMOUS_IDS, Id, at_most
from dualdiv.replies import Recommendations, SimilarItems, Verdict

LIST_PATH = "/v1/users/{user}/recommendations"

_EXAMPLE: Recommendations = {
    "user_id": "aarav",
    "next_cursor": "AQAAAOM",
    "items": [
        {
            "id": "the-beatles",
            "name": "The Beatles",
            "tags": ["60s", "classic rock"],
            "score": 0.21,
            "relevance": 1.0,
            "shares": {"co_listening": 0.79, "friends": 0.21},
            "explanations": [
                {
                    "style": "friends",
                    "text": "Your friend Lisa likes The Beatles.",
                    "share": 0.21,
                    "evidence": [{"kind": "user", "id": "lisa", "name": "Lisa"}],
                }
            ],
        }
    ],
}

router = APIRouter(tags=["Recommendations"])


class AnonymousProfile(OptionsBody):
    """Item ids, and any of the list options."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"likes": ["radiohead", "bjork"], "n": 5}]})

    likes: tuple[Id, ...] = at_most(MAX_ANONYMOUS_IDS, default=())
    dislikes: tuple[Id, ...] = at_most(MAX_ANONYMOUS_IDS, default=())


@router.get(
    LIST_PATH, response_model=Recommendations, responses={200: {"content": {"application/json": {"example": _EXAMPLE}}}}
)
def recommend(user: UserId, options: OptionsQuery, service: ServiceDep) -> Response:
    """A diversified, explained list that reflects every write acknowledged so far."""
    return json_reply(service.recommend(user, options))


@router.post("/v1/recommendations", response_model=Recommendations)
def recommend_anonymously(
    profile: AnonymousProfile, query: OptionsQuery, service: ServiceDep, caller: CallerDep
) -> Response:
    """A list for someone who is not stored. Ids that match no item come back under `unknown`."""
    options = query.model_copy(update=profile.model_dump(exclude={"likes", "dislikes"}, exclude_unset=True))
    return json_reply(
        service.recommend_for(profile.likes, profile.dislikes, options, caller.user_id or caller.guest_id)
    )


@router.get("/v1/users/{user}/explanations/{item}", response_model=Verdict)
def explain(user: UserId, item: ItemId, options: OptionsQuery, service: ServiceDep) -> Response:
    """Why this item is in the list that these options give, or why it is not."""
    return json_reply(service.explain(user, item, options))


@router.get("/v1/items/{item}/similar", response_model=SimilarItems)
def similar_items(item: ItemId, options: OptionsQuery, service: ServiceDep, caller: CallerDep) -> Response:
    """Items like this one, with reasons."""
    return json_reply(service.similar(item, options, caller.user_id or caller.guest_id))
