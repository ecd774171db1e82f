"""Gives each request an id, counts it and logs it."""

import random
import re
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dualdiv.api.errors import FAILURE
from dualdiv.api.logs import describe, log
from dualdiv.api.metrics import Metrics

_PLAIN_ID = re.compile(rb"[\w.:=-]{1,128}")
# A stored reply would be a stale list, or one user's data in a shared cache.
_ALWAYS = (b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics, access_log: bool) -> None:
        self.app = app
        self._metrics = metrics
        self._access_log = access_log
        self._random = random.Random()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, status = perf_counter(), 500
        request_id = dict(scope["headers"]).get(b"x-request-id")
        if request_id is None or not _PLAIN_ID.fullmatch(request_id):
            request_id = b"%016x" % self._random.getrandbits(64)

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id), *_ALWAYS]
            await send(message)

        try:
            await self.app(scope, receive, send_with_id)
        finally:
            self._record(scope, request_id, status, perf_counter() - started)

    def _record(self, scope: Scope, request_id: bytes, status: int, seconds: float) -> None:
        # The pattern stands in for the URL, which holds users' ids and whatever a careless client put in its query.
        method, route = scope["method"], getattr(scope.get("route"), "path", "other")
        self._metrics.count_request(method, route, status, seconds)
        failure = scope.get(FAILURE)
        if self._access_log or failure:
            log(
                "error" if failure else "info",
                "request",
                request_id=request_id.decode(),
                method=method,
                route=route,
                status=status,
                ms=round(seconds * 1000, 2),
                **({"error": describe(failure)} if failure else {}),
            )
