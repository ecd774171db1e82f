"""Limits on a request's query and body, applied before a route sees either."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from re import Pattern
from typing import Annotated, Any

from anyio import to_thread
from fastapi import FastAPI
from fastapi.routing import RouteContext, iter_route_contexts
from pydantic import TypeAdapter
from pydantic_core import from_json
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dualdiv.api.shapes import Shape
from dualdiv.core.errors import InvalidInputError

MAX_JSON_MB = 4
MAX_UPLOAD_MB = 256
MAX_QUERY_PARAMETERS = 2000
MAX_QUERY_NAMES = 100
MAX_SILENT_SECONDS = 75
# Past this, checking a body would keep other requests from the event loop.
_LARGE_BODY_BYTES = 2**16
# Set in a request's scope to its parsed body, if it has one.
BODY = "dualdiv.body"
UPLOAD_PATH = "/v1/users/{user}/imports"


async def chunks_up_to(megabytes: int, request: Request) -> AsyncIterator[bytes]:
    room = megabytes * 2**20
    too_large = HTTPException(413, f"The body is larger than {megabytes} MB.")
    if int(request.headers.get("content-length", 0)) > room:
        raise too_large
    has_more = True
    while has_more:
        message = await _next_message(request.receive)
        chunk, has_more = message.get("body", b""), message.get("more_body", False)
        room -= len(chunk)
        if room < 0:
            raise too_large
        yield chunk


async def _next_message(receive: Receive) -> Message:
    try:
        async with asyncio.timeout(MAX_SILENT_SECONDS):
            message = await receive()
    except TimeoutError:
        silence = f"No more of the body came for {MAX_SILENT_SECONDS} seconds."
        raise HTTPException(408, silence, {"Connection": "close"}) from None
    if message["type"] == "http.disconnect":
        raise ClientDisconnect
    return message


class JsonRoute:
    """A route that declares a body. Its limits are those of that body's schema, so a new field needs nothing here."""

    def __init__(self, route: RouteContext) -> None:
        self.methods = route.methods or set()
        self.path: Pattern[str] = route.path_regex
        field = route.body_field.field_info
        body_type: Any = field.annotation
        schema = TypeAdapter(Annotated[body_type, field]).json_schema()
        self.shape = Shape(schema, schema.get("$defs", {}))

    def read(self, content_type: str, body: bytes) -> Any:
        if content_type.partition(";")[0].strip().lower() != "application/json":
            raise HTTPException(415, "Send the body with `Content-Type: application/json`.")
        self.shape.check(body)
        try:
            # FastAPI's own parser takes NaN and lone surrogates.
            return from_json(body, allow_inf_nan=False)
        except ValueError as error:
            raise InvalidInputError(f"The body cannot be read as JSON: {error}.") from None


def json_routes(app: FastAPI) -> Iterator[JsonRoute]:
    return (JsonRoute(route) for route in iter_route_contexts(app.routes) if getattr(route, "body_field", None))


class InputLimits:
    """Lets through only a query of a sane size, and sound JSON that has the shape which its route declares."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._routes: dict[str, list[JsonRoute]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            # Made now, since other requests would wait while the first one made them.
            for each in json_routes(scope["app"]):
                for method in each.methods:
                    self._routes.setdefault(method, []).append(each)
        _check_query(scope.get("query_string", b""))
        route = self._route_of(scope) if scope["type"] == "http" else None
        if route is None:
            await self.app(scope, receive, send)
            return
        request = Request(scope, receive)
        body = b"".join([chunk async for chunk in chunks_up_to(MAX_JSON_MB, request)])
        content_type = request.headers.get("content-type", "")
        if len(body) > _LARGE_BODY_BYTES:
            scope[BODY] = await to_thread.run_sync(route.read, content_type, body)
        elif body:
            scope[BODY] = route.read(content_type, body)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.app(scope, replay, send)

    def _route_of(self, scope: Scope) -> JsonRoute | None:
        for route in self._routes.get(scope["method"], ()):
            if route.path.match(scope["path"]):
                return route
        return None


def _check_query(query: bytes) -> None:
    """FastAPI goes through the whole query once for each name in it."""
    if query.count(b"&") < MAX_QUERY_NAMES:
        return
    names = Counter(pair.partition(b"=")[0] for pair in query.split(b"&", MAX_QUERY_PARAMETERS))
    if len(names) > MAX_QUERY_NAMES:
        raise InvalidInputError(f"The query names more than {MAX_QUERY_NAMES} different parameters.")
    if names.total() > MAX_QUERY_PARAMETERS:
        commonest = names.most_common(1)[0][0][:100].decode("latin-1")
        raise InvalidInputError(f"{commonest}: The query has more than {MAX_QUERY_PARAMETERS} parameters.")
