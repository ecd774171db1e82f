"""A user's main tastes, as shelves."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from dualdiv.api.dependencies import CallerDep, ServiceDep, UserId, json_reply
from dualdiv.pipeline.tastes import TasteOptions, Tastes

router = APIRouter(tags=["Recommendations"])


@router.get("/v1/users/{user}/tastes", response_model=Tastes)
def read_tastes(
    user: UserId, options: Annotated[TasteOptions, Query()], service: ServiceDep, caller: CallerDep
) -> Response:
    """Shelves that share no like and no recommendation, the main taste first. List options apply to each shelf."""
    return json_reply(service.lists.tastes(caller, user, options))
