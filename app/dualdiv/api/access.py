"""Works out the caller, and applies the service's rules before any body is read. A new route is closed to tokens."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from urllib.parse import unquote

from anyio import to_thread
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dualdiv.api import guests
from dualdiv.api.tokens import Keyring, unauthorized
from dualdiv.api.worker import Worker
from dualdiv.core.errors import not_found
from dualdiv.service.callers import STRANGER, TRUSTED, Caller

CALLER = "dualdiv.caller"

_OPEN = re.compile(r"/|/docs|/openapi\.json|/v1/server|/(health|web|static-offline-docs)/.*")
_FOR_ANY_USER = re.compile(r"(GET|HEAD) /v1/(items(/[^/]+(/similar)?)?|model|trending)|POST /v1/recommendations")
_OF_ONE_USER = re.compile(r"/v1/users/([^/]+)")
_LOOPBACK_HOST = re.compile(rb"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_SECRET, _PASS = (name.lower().encode() for name in (guests.SECRET_HEADER, guests.PASS_HEADER))


class Access:
    def __init__(self, app: ASGIApp, worker: Worker, origins: Collection[str]) -> None:
        self.app = app
        self._worker = worker
        self._origins = {origin.encode() for origin in origins}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        # An id may hold `/`, so routing sees the path still escaped, and `dependencies.UserId` decodes its part.
        scope["path"] = path = scope["raw_path"].decode("latin-1")
        headers = dict(scope["headers"])
        owner = unquote(found[1]) if (found := _OF_ONE_USER.match(path)) else None
        if self._worker.keyring is None:
            self._refuse_other_sites(headers)
            caller = TRUSTED
        else:
            caller = _admit(self._worker.keyring, scope["method"], path, owner, headers)
        if _SECRET in headers:
            caller = replace(caller, guest_id=guests.id_of_guest(headers[_SECRET]))
        if owner is not None and _PASS in headers and scope["method"] == "GET":
            target = f"{path}?{scope['query_string'].decode('latin-1')}".removesuffix("?")
            await to_thread.run_sync(guests.check_pass, self._worker.service.users, owner, target, headers[_PASS])
            caller = replace(caller, guest_id=owner)
        if owner is not None:
            caller.require_access(owner)
        scope[CALLER] = caller
        if caller.user_id is None:
            await self.app(scope, receive, send)
        else:
            await self._serve_token(caller, owner, scope, receive, send)

    async def _serve_token(self, caller: Caller, owner: str | None, scope: Scope, receive: Receive, send: Send) -> None:
        """A token ends with its user. A write finds that out for itself, inside its transaction."""
        if is_open(scope["path"]):
            scope[CALLER] = caller if scope["path"] == "/v1/server" and await self._is_alive(caller) else STRANGER
        if is_open(scope["path"]) or (owner is not None and scope["method"] not in ("GET", "HEAD")):
            await self.app(scope, receive, send)
            return
        held: list[Message] = []

        async def hold(message: Message) -> None:
            held.append(message)

        try:
            await self.app(scope, receive, hold)
        finally:
            # Asked last, because the id may change hands during the read. A life that has lasted was there throughout.
            if not await self._is_alive(caller):
                raise unauthorized("The token's user has been erased.") if owner is None else not_found("user", owner)
        for message in held:
            await send(message)

    async def _is_alive(self, caller: Caller) -> bool:
        service = self._worker.service
        ask = partial(service.users.life_of, caller.user_id or "")
        # SQLite answers in less time than a thread takes to hand over.
        return caller.life == (ask() if service.database.is_sqlite else await to_thread.run_sync(ask))

    def _refuse_other_sites(self, headers: dict[bytes, bytes]) -> None:
        """Any page that a browser on this machine opens can reach loopback, directly or by rebinding its own name."""
        host = headers.get(b"host", b"")
        if not _LOOPBACK_HOST.fullmatch(host):
            raise HTTPException(403, "Without DUALDIV_API_KEY, the Host header must be localhost or 127.0.0.1.")
        origin = headers.get(b"origin")
        if origin is not None and origin != b"http://" + host and origin not in self._origins:
            raise HTTPException(403, "The page's Origin is not this server, and is not in DUALDIV_CORS_ORIGINS.")


def is_open(path: str) -> bool:
    return _OPEN.fullmatch(path) is not None


def _admit(keyring: Keyring, method: str, path: str, owner: str | None, headers: dict[bytes, bytes]) -> Caller:
    if is_open(path):
        with suppress(HTTPException):
            return _identify(keyring, headers)
        return STRANGER
    caller = _identify(keyring, headers)
    if owner != caller.user_id and not _FOR_ANY_USER.fullmatch(f"{method} {path}"):
        caller.require_trust()
    return caller


def _identify(keyring: Keyring, headers: dict[bytes, bytes]) -> Caller:
    scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
    credential = bearer.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key")
    if not credential:
        raise unauthorized("Send the API key or a token as `Authorization: Bearer ...`.")
    return keyring.identify(credential)
