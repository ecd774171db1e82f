"""Guests: private users whom only one browser can reach."""

from typing import Annotated, TypedDict

from fastapi import APIRouter, Body
from pydantic import Field

from dualdiv.api import guests
from dualdiv.api.dependencies import CallerDep, ServiceDep
from dualdiv.core.edits import exact
from dualdiv.service.callers import out_of_reach

router = APIRouter(tags=["Users"])


class Guest(TypedDict):
    """Send `secret` as `X-Guest-Secret` with every request that names `user_id`."""

    user_id: str
    secret: str


@exact
class PassRequest(TypedDict):
    """`target` is a path with its query, exactly as it will be sent."""

    target: Annotated[str, Field(max_length=8192, pattern=r"^/[!-~]*$")]


class Pass(TypedDict):
    """Send `token` as `X-Guest-Pass`. `expires_in` is in seconds."""

    token: str
    expires_in: int


@router.post("/v1/guests")
async def new_guest() -> Guest:
    """An id, and the secret that reaches it. Nothing is stored until the first write for that id."""
    secret = guests.new_secret()
    return {"user_id": guests.id_of_guest(secret.encode()), "secret": secret}


@router.post("/v1/guests/passes")
def mint_pass(
    wanted: Annotated[PassRequest, Body(examples=[{"target": "/v1/users/guest-web-0f3a/recommendations?n=3"}])],
    service: ServiceDep,
    caller: CallerDep,
) -> Pass:
    """Let someone without the secret make one GET request about the guest whose secret this request has."""
    if caller.guest_id is None:
        raise out_of_reach()
    token = guests.mint_pass(service.users, caller.guest_id, wanted["target"])
    return {"token": token, "expires_in": guests.PASS_SECONDS}
