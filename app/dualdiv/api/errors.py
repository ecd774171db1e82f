"""One shape for every failure, and the status that each kind gets."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any, TypedDict

import orjson
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from dualdiv.api.shapes import HOLDS_NUL, UNKNOWN_FIELD
from dualdiv.core.errors import (
    BusyError,
    DatabaseUnavailableError,
    ForbiddenError,
    InvalidInputError,
    NotFoundError,
    NotReadyError,
)

# Set in a request's scope for a failure whose details belong in the log and not in the reply.
FAILURE = "dualdiv.failure"

_SHOWN_PROBLEMS = 5
_CODES = {401: "unauthorized", 413: "too_large", 415: "not_json", 431: "too_large"}
_OWN_ERRORS: dict[type[Exception], tuple[int, str]] = {
    InvalidInputError: (422, "invalid_input"),
    ForbiddenError: (403, "forbidden"),
    NotFoundError: (404, "not_found"),
    NotReadyError: (503, "not_ready"),
    BusyError: (503, "busy"),
}


class Problem(TypedDict):
    """`code` is for programs, and `message` names the cause for people."""

    code: str
    message: str


class ErrorReply(TypedDict):
    error: Problem


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that can fail with these statuses."""
    examples = {
        401: ("unauthorized", "Send the API key or a token as `Authorization: Bearer ...`."),
        403: ("forbidden", "A user's token reaches only that user's data and the catalogue."),
        404: ("not_found", "There is no user 'u-1001'."),
        413: ("too_large", "The body is larger than 4 MB."),
        415: ("not_json", "Send the body with `Content-Type: application/json`."),
        422: ("invalid_input", "n: Input should be less than or equal to 100"),
        503: ("not_ready", "Nothing has been built yet. Run `dualdiv build`."),
    }
    return {
        status: {
            "model": ErrorReply,
            "content": {"application/json": {"example": {"error": {"code": code, "message": message}}}},
        }
        for status, (code, message) in examples.items()
        if status in statuses
    }


async def reply_to_error(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _refusal(request, error)
    if isinstance(error, RequestValidationError):
        # A body's types have been checked by now, so these come from the form that a field was not sent in.
        problems = [each for each in error.errors() if each["type"] not in ("list_type", "dict_type")] or error.errors()
        return error_reply(422, "invalid_input", "; ".join(map(_describe, problems[:_SHOWN_PROBLEMS])))
    if isinstance(error, ClientDisconnect):
        return error_reply(400, "bad_request", "The connection closed before the body was complete.")
    for kind, (status, code) in _OWN_ERRORS.items():
        if isinstance(error, kind):
            return error_reply(status, code, str(error))
    request.scope[FAILURE] = error
    if isinstance(error, DatabaseUnavailableError):
        # The driver's message names hosts and accounts, and anyone may ask /health/ready.
        return error_reply(503, "database_unavailable", "The database cannot be used. The server's log has the cause.")
    return error_reply(500, "internal_error", "This is a bug. The server's log has the cause, under this X-Request-ID.")


class ErrorReplies:
    """Answers for what the routes, and the middleware inside this one, raise."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self.app(scope, receive, send)
        except Exception as error:
            if scope["type"] != "http":
                raise
            response = await reply_to_error(Request(scope), error)
            await response(scope, receive, send)


def _refusal(request: Request, error: HTTPException) -> Response:
    status, message, headers = error.status_code, error.detail, error.headers
    if status == 404:
        message = "There is no such route; /docs lists them. Inside an id, write `/` as %2F."
    elif status == 405:
        # FastAPI names only the methods of the first route that has this path.
        path = getattr(request.scope.get("route"), "path", None)
        routes = [route for route in iter_route_contexts(request.app.routes) if route.path == path]
        methods = {method for route in routes for method in route.methods or ()} or {"GET"}
        headers = {"Allow": ", ".join(sorted(methods | {"HEAD"} if "GET" in methods else methods))}
        message = f"This route takes {headers['Allow']}."
    return refusal_reply(status, message, headers)


def refusal_reply(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return error_reply(status, _CODES.get(status, HTTPStatus(status).name.lower()), message, headers)


def _describe(problem: Mapping[str, Any]) -> str:
    # The first part of a location only says "body" or "query", and a part with brackets names a branch of a union.
    parts = [str(part)[:100] for part in problem["loc"][1:] if "[" not in str(part)]
    has_nul = problem["type"] == "string_pattern_mismatch" and "\0" in problem["input"]
    message = HOLDS_NUL if has_nul else problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        message = UNKNOWN_FIELD
    return f"{'.'.join(parts or problem['loc'][:1])}: {message}"


def error_reply(status: int, code: str, message: str, headers: Mapping[str, str] | None = None) -> Response:
    body = orjson.dumps({"error": {"code": code, "message": message}})
    return Response(body, status, {"Retry-After": "2"} if status == 503 else headers, "application/json")
