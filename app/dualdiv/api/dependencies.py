"""What routes take and give: decoded ids, list options, the service, the caller, and JSON replies."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar
from urllib.parse import unquote

import orjson
from fastapi import Depends, Path, Query, Request, Response
from pydantic import BeforeValidator, ConfigDict, model_validator

from dualdiv.api.access import CALLER
from dualdiv.api.tokens import Caller
from dualdiv.api.worker import Worker
from dualdiv.options import Id, ListOptions
from dualdiv.service import Service
from dualdiv.store.edits import whole
from dualdiv.store.transaction import Transaction
from dualdiv.store.users import admit_users

T = TypeVar("T")


def decode_id(segment: str) -> str:
    try:
        return unquote(segment, errors="strict")
    except UnicodeDecodeError:
        raise ValueError("an id in a URL must be percent-encoded UTF-8") from None


# These are `async` because FastAPI would run a plain function in a thread.
async def _worker(request: Request) -> Worker:
    worker: Worker = request.app.state.worker
    return worker


async def _service(request: Request) -> Service:
    return (await _worker(request)).service


async def _caller(request: Request) -> Caller:
    caller: Caller = request.scope[CALLER]
    return caller


WorkerDep = Annotated[Worker, Depends(_worker)]
ServiceDep = Annotated[Service, Depends(_service)]
CallerDep = Annotated[Caller, Depends(_caller)]

UserId = Annotated[Id, BeforeValidator(decode_id), Path(description="A user's id.", examples=["lisa"])]
ItemId = Annotated[Id, BeforeValidator(decode_id), Path(description="An item's id.", examples=["bjork"])]
OptionsQuery = Annotated[ListOptions, Query()]

SearchText = Annotated[str, Query(max_length=200, pattern=r"^[^\x00]*$")]
PageSize = Annotated[int, Query(ge=1, le=1000, description="How many to return.")]
PageCursor = Annotated[str, Query(pattern=r"^[0-9]{0,9}$", description="The `next_cursor` of the page before.")]


class OptionsBody(ListOptions):
    """List options in a JSON body, where `"10"` and `true` are not numbers."""

    model_config = ConfigDict(strict=True)

    @model_validator(mode="before")
    @classmethod
    def _from_json_types(cls, body: Any) -> Any:
        if not isinstance(body, dict):
            return body
        return {name: tuple(value) if isinstance(value, list) else whole(value) for name, value in body.items()}


async def write_for(user_id: str, caller: Caller, worker: Worker, change: Callable[[Transaction], T]) -> T:
    """The key holder's first write for an id adds that user. A token outlives an erasure, and must not undo it."""

    def admit_and_change(transaction: Transaction) -> T:
        admit_users(transaction, [user_id], add_new=caller.is_trusted)
        return change(transaction)

    return await worker.write(admit_and_change)


def json_reply(content: object, status: int = 200) -> Response:
    """Skips FastAPI's validation of replies, which would cost more than the recommending."""
    return Response(orjson.dumps(content), status, media_type="application/json")
