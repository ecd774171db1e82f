"""What routes take and give: decoded ids, list options, the service, the caller, and JSON replies."""

from typing import Annotated, Any
from urllib.parse import unquote

import orjson
from fastapi import Depends, Path, Query, Request, Response
from pydantic import BeforeValidator, ConfigDict, model_validator

from dualdiv.api.access import CALLER
from dualdiv.api.worker import Worker
from dualdiv.core.edits import whole
from dualdiv.core.options import Id, ListOptions
from dualdiv.service.callers import Caller
from dualdiv.service.service import Service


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

UserId = Annotated[Id, BeforeValidator(decode_id), Path(description="A user's id.")]
ItemId = Annotated[Id, BeforeValidator(decode_id), Path(description="An item's id.")]
OptionsQuery = Annotated[ListOptions, Query()]

SearchText = Annotated[str, Query(max_length=200, pattern=r"^[^\x00]*$")]
PageSize = Annotated[int, Query(ge=1, le=1000, description="How many to return.")]
PageCursor = Annotated[str, Query(pattern=r"^[0-9]{0,9}$", description="The `next_cursor` of the page before.")]
ItemCursor = Annotated[
    str, Query(max_length=4096, pattern=r"^[0-9A-Za-z_-]*$", description="The `next_cursor` of the page before.")
]


class OptionsBody(ListOptions):
    """List options in a JSON body, where `"10"` and `true` are not numbers."""

    model_config = ConfigDict(strict=True)

    @model_validator(mode="before")
    @classmethod
    def _from_json_types(cls, body: Any) -> Any:
        if not isinstance(body, dict):
            return body
        return {name: tuple(value) if isinstance(value, list) else whole(value) for name, value in body.items()}


def json_reply(content: object, status: int = 200) -> Response:
    """Skips FastAPI's validation of replies, which would cost more than the recommending."""
    return Response(orjson.dumps(content), status, media_type="application/json")
