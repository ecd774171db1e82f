"""Answers the commonest request ahead of routing and dependencies and, where it is quick, without a thread.

Together those cost about as much as the list does. An invalid request goes on to the ordinary route, which says why.
"""

import re
from typing import Any, get_origin
from urllib.parse import parse_qs

import orjson
from anyio import to_thread
from pydantic import TypeAdapter
from starlette.types import ASGIApp, Receive, Scope, Send

from dualdiv.api.access import CALLER
from dualdiv.api.bodies import MAX_QUERY_PARAMETERS
from dualdiv.api.dependencies import decode_id
from dualdiv.api.routes.recommendations import LIST_PATH, router
from dualdiv.api.worker import Worker
from dualdiv.core.options import Id, ListOptions

_PATH = re.compile(LIST_PATH.format(user="([^/]+)"))
_ROUTE = next(route for route in router.routes if getattr(route, "path", None) == LIST_PATH)
_DEFAULTS = ListOptions()
_REPEATABLE = {name for name, field in ListOptions.model_fields.items() if get_origin(field.annotation) is tuple}
_check_id = TypeAdapter(Id).validator.validate_python


class QuickLists:
    def __init__(self, app: ASGIApp, worker: Worker) -> None:
        self.app = app
        self._worker = worker

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        wanted = _list_request(scope) if scope.get("method") == "GET" and self._worker.is_warm else None
        if wanted is None:
            await self.app(scope, receive, send)
            return
        scope["route"], lists, asked = _ROUTE, self._worker.service.lists, (scope[CALLER], *wanted)
        reply = lists.recommend_if_quick(*asked) or await to_thread.run_sync(lists.recommend, *asked)
        body = orjson.dumps(reply)
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})


def _list_request(scope: Scope) -> tuple[str, ListOptions] | None:
    match = _PATH.fullmatch(scope["path"])
    if match is None:
        return None
    try:
        return _check_id(decode_id(match[1])), _options(scope["query_string"]) if scope["query_string"] else _DEFAULTS
    except ValueError:
        return None


def _options(query: bytes) -> ListOptions:
    given = parse_qs(query.decode("latin-1"), keep_blank_values=True, max_num_fields=MAX_QUERY_PARAMETERS)
    fields: dict[str, Any] = {name: values if name in _REPEATABLE else values[-1] for name, values in given.items()}
    return ListOptions.model_validate(fields)
