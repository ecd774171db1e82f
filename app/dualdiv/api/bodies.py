"""Limits on request bodies, applied before a route sees one."""

import re
from collections.abc import AsyncIterator

from pydantic_core import from_json
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dualdiv.errors import InvalidInputError

MAX_JSON_MB = 4
MAX_UPLOAD_MB = 256
_MAX_FIELDS = 100
UPLOAD_PATH = "/v1/users/{user}/imports"

_UPLOAD = re.compile(UPLOAD_PATH.format(user="[^/]+"))


async def chunks_up_to(megabytes: int, request: Request) -> AsyncIterator[bytes]:
    room = megabytes * 2**20
    too_large = HTTPException(413, f"The body is larger than {megabytes} MB.")
    if int(request.headers.get("content-length", 0)) > room:
        raise too_large
    async for chunk in request.stream():
        room -= len(chunk)
        if room < 0:
            raise too_large
        yield chunk


class JsonBodies:
    """Lets through only sound JSON. FastAPI's own parser takes NaN and lone surrogates, and fails on deep nesting."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") not in ("POST", "PUT") or _UPLOAD.fullmatch(scope["path"]):
            await self.app(scope, receive, send)
            return
        request = Request(scope, receive)
        body = b"".join([chunk async for chunk in chunks_up_to(MAX_JSON_MB, request)])
        if body:
            _check(request.headers.get("content-type", ""), body)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.app(scope, replay, send)


def _check(content_type: str, body: bytes) -> None:
    if content_type.partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "Send the body with `Content-Type: application/json`.")
    try:
        parsed = from_json(body, allow_inf_nan=False)
    except ValueError as error:
        raise InvalidInputError(f"The body cannot be read as JSON: {error}.") from None
    # Validation would spend seconds on describing each unknown field of a large body.
    if isinstance(parsed, dict) and len(parsed) > _MAX_FIELDS:
        raise InvalidInputError(f"The body has {len(parsed):,} fields, which is more than any route takes.")
