"""Diversify and explain the caller's own candidates."""

from typing import Any

from fastapi import APIRouter, Response
from pydantic import ConfigDict

from dualdiv.api.dependencies import CallerDep, OptionsBody, OptionsQuery, ServiceDep, json_reply
from dualdiv.reranking import Reranked, RerankRequest, rerank

_EXAMPLE: dict[str, Any] = {
    "likes": ["radiohead", "bjork"],
    "candidates": [{"id": "portishead", "score": 7.1}, {"id": "muse", "score": 6.8}, {"id": "blur", "score": -2}],
}

router = APIRouter(tags=["Recommendations"])


class RerankBody(RerankRequest, OptionsBody):
    """Candidates, the person whom they are for, and any of the list options."""

    model_config = ConfigDict(strict=True, json_schema_extra={"examples": [_EXAMPLE]})


@router.post("/v1/rerank", response_model=Reranked)
def rerank_candidates(body: RerankBody, query: OptionsQuery, service: ServiceDep, caller: CallerDep) -> Response:
    """Scores may come from any recommender, on any scale. It can read any user, so a user's token cannot call it."""
    caller.require_reach([body.user_id or ""])
    from_query = query.model_dump(exclude={"cursor", *body.model_fields_set}, exclude_unset=True)
    return json_reply(rerank(service, body.model_copy(update=from_query)))
