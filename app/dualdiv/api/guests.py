"""Guests of the web page, who are reached only with the secret that their browser holds.

A guest's id is a hash of that secret, so checking it needs no database, and no one can choose another's id.
"""

import hashlib
import secrets
import time

import jwt
from sqlalchemy import select
from starlette.exceptions import HTTPException

from dualdiv.errors import NotFoundError
from dualdiv.store.database import Database
from dualdiv.store.identity import GUEST_PREFIX, require_life
from dualdiv.store.tables import state

SECRET_HEADER = "X-Guest-Secret"
PASS_HEADER = "X-Guest-Pass"
PASS_SECONDS = 600


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def id_of_guest(secret: bytes) -> str:
    return GUEST_PREFIX + hashlib.sha256(secret).hexdigest()[:32]


def out_of_reach() -> HTTPException:
    """The same whether or not there is such a guest."""
    return HTTPException(403, "A guest can be reached only from the browser that made it.")


def mint_pass(database: Database, guest_id: str, target: str) -> str:
    """Stands in for the secret in a command that may be pasted anywhere: one GET, of `target`, for a short time."""
    return jwt.encode({"aud": target, "exp": int(time.time()) + PASS_SECONDS}, _pass_key(database, guest_id), "HS256")


def check_pass(database: Database, guest_id: str, target: str, given: bytes) -> None:
    try:
        jwt.decode(given, _pass_key(database, guest_id), ["HS256"], {"require": ["exp"]}, audience=target)
    except jwt.ExpiredSignatureError:
        raise HTTPException(403, "This guest's pass has expired. Copy the command from the page again.") from None
    except (jwt.InvalidTokenError, NotFoundError):
        raise out_of_reach() from None


def _pass_key(database: Database, guest_id: str) -> bytes:
    """Every worker can work it out, no reply holds its parts, and it ends with the guest."""
    with database.read() as connection:
        parts = connection.scalar(select(state.c.database_id)), require_life(connection, guest_id)
    return hashlib.sha256(repr(parts).encode()).digest()
