"""Who may ask for what. It is decided from the path, before any body is read, and a new route is closed to tokens."""

import re
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import unquote

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from dualdiv.api.tokens import STRANGER, TRUSTED, Caller, Keyring, unauthorized

CALLER = "dualdiv.caller"

_OPEN = re.compile(r"/|/docs|/openapi\.json|/v1/server|/(health|web|static-offline-docs)/.*")
_FOR_ANY_USER = re.compile(r"(GET|HEAD) /v1/(items(/[^/]+(/similar)?)?|model)|POST /v1/recommendations")
_OF_ONE_USER = re.compile(r"/v1/users/([^/]+)")
_LOOPBACK_HOST = re.compile(rb"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)


class Access:
    def __init__(self, app: ASGIApp, keyring: Keyring | None, origins: Collection[str]) -> None:
        self.app = app
        self._keyring = keyring
        self._origins = {origin.encode() for origin in origins}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            # An id may hold `/`, so routing sees the path still escaped, and `dependencies.UserId` decodes its part.
            scope["path"] = scope["raw_path"].decode("latin-1")
            headers = dict(scope["headers"])
            if self._keyring is None:
                self._refuse_other_sites(headers)
                scope[CALLER] = TRUSTED
            else:
                scope[CALLER] = _admit(self._keyring, scope["method"], scope["path"], headers)
        await self.app(scope, receive, send)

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


def _admit(keyring: Keyring, method: str, path: str, headers: dict[bytes, bytes]) -> Caller:
    if is_open(path):
        with suppress(HTTPException):
            return _identify(keyring, headers)
        return STRANGER
    caller = _identify(keyring, headers)
    if caller.is_trusted or _FOR_ANY_USER.fullmatch(f"{method} {path}"):
        return caller
    owner = _OF_ONE_USER.match(path)
    if owner is None or unquote(owner[1]) != caller.user_id:
        raise HTTPException(403, "A user's token reaches only that user's data and the catalogue.")
    return caller


def _identify(keyring: Keyring, headers: dict[bytes, bytes]) -> Caller:
    scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
    credential = bearer.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key")
    if not credential:
        raise unauthorized("Send the API key or a token as `Authorization: Bearer ...`.")
    return keyring.identify(credential)
