"""What this server is and serves, and tokens for its users."""

from typing import Annotated, Literal, NotRequired, TypedDict

from fastapi import APIRouter, Body, Response
from pydantic import BeforeValidator, Field

from dualdiv.api.dependencies import CallerDep, ServiceDep, WorkerDep, json_reply
from dualdiv.api.stand_ins import USER
from dualdiv.core.edits import exact, whole
from dualdiv.core.errors import InvalidInputError, not_found
from dualdiv.core.options import Id
from dualdiv.core.replies import ModelSummary, Vocabulary

TOKEN_SECONDS = 900
MAX_TOKEN_SECONDS = 86_400

router = APIRouter(tags=["Server"])


class ServerInfo(Vocabulary):
    """`access` is what this request's credential allows, and `user_id` is the owner of a token."""

    demo: bool
    key_required: bool
    access: Literal["full", "user", "none"]
    user_id: str | None


@exact
class TokenRequest(TypedDict):
    user_id: Id
    expires_in: NotRequired[Annotated[int, Field(ge=1, le=MAX_TOKEN_SECONDS), BeforeValidator(whole)]]


class Token(TypedDict):
    """`expires_in` is in seconds."""

    token: str
    user_id: str
    expires_in: int


@router.get("/v1/server")
def describe_server(worker: WorkerDep, caller: CallerDep) -> ServerInfo:
    """What a page needs to know first. It asks for no key."""
    return {
        "demo": worker.is_demo,
        "key_required": worker.keyring is not None,
        "access": "full" if caller.is_trusted else "none" if caller.user_id is None else "user",
        "user_id": caller.user_id,
        **worker.service.vocabulary(),
    }


@router.get("/v1/model", response_model=ModelSummary)
def describe_model(service: ServiceDep) -> Response:
    """The rules being served, their weights, and when they were built."""
    return json_reply(service.summary())


@router.post("/v1/tokens")
def mint_token(wanted: Annotated[TokenRequest, Body(examples=[{"user_id": USER}])], worker: WorkerDep) -> Token:
    """A token with which a browser can reach this user's data and read the catalogue, for 15 minutes by default."""
    if worker.keyring is None:
        raise InvalidInputError("Tokens are signed with the API key. Start the server with DUALDIV_API_KEY set.")
    user_id, seconds = wanted["user_id"], wanted.get("expires_in", TOKEN_SECONDS)
    if (life := worker.service.users.life_of(user_id)) is None:
        raise not_found("user", user_id)
    return {"token": worker.keyring.mint(user_id, life, seconds), "user_id": user_id, "expires_in": seconds}
