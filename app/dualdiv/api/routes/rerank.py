"""Diversify and explain the caller's own candidates."""

from typing import Any

from fastapi import APIRouter, Response
from pydantic import ConfigDict

from dualdiv.api.dependencies import CallerDep, OptionsBody, OptionsQuery, ServiceDep, json_reply
from dualdiv.api.stand_ins import ITEMS
from dualdiv.pipeline.reranking import Reranked, RerankRequest

_EXAMPLE: dict[str, Any] = {
    "likes": list(ITEMS[:2]),
    "candidates": [{"id": ITEMS[2], "score": 7.1}, {"id": ITEMS[3], "score": 6.8}, {"id": ITEMS[4], "score": -2}],
}

router = APIRouter(tags=["Recommendations"])


class RerankBody(RerankRequest, OptionsBody):
    """Candidates, the person whom they are for, and any of the list options."""

    model_config = ConfigDict(strict=True, json_schema_extra={"examples": [_EXAMPLE]})


@router.post("/v1/rerank", response_model=Reranked)
def rerank_candidates(body: RerankBody, query: OptionsQuery, service: ServiceDep, caller: CallerDep) -> Response:
    """Scores may come from any recommender, on any scale. It can read any user, so a user's token cannot call it."""
    from_query = query.model_dump(exclude={"cursor", *body.model_fields_set}, exclude_unset=True)
    return json_reply(service.lists.rerank(caller, body.model_copy(update=from_query)))
