"""One user's list with and without each kind of diversification."""

from fastapi import APIRouter, Response

from dualdiv.api.dependencies import CallerDep, OptionsQuery, ServiceDep, UserId, json_reply
from dualdiv.pipeline.comparison import Comparison

router = APIRouter(tags=["Recommendations"])


@router.get("/v1/users/{user}/comparison", response_model=Comparison)
def compare_methods(user: UserId, options: OptionsQuery, service: ServiceDep, caller: CallerDep) -> Response:
    """NonDiv, ItemDiv and DualDiv, with the variety of their items (AILD) and of their reasons (EILD, WEILD)."""
    return json_reply(service.lists.compare(caller, user, options))
