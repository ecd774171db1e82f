"""Guests of the web page, who are reached only with the secret that their browser holds.

A guest's id is a hash of that secret, so checking it needs no database, and no one can choose another's id.
"""

import hashlib
import secrets
import time

import jwt
from starlette.exceptions import HTTPException

from dualdiv.core.errors import NotFoundError
from dualdiv.core.names import GUEST_PREFIX
from dualdiv.service.callers import out_of_reach
from dualdiv.service.users import Users

SECRET_HEADER = "X-Guest-Secret"
PASS_HEADER = "X-Guest-Pass"
PASS_SECONDS = 600


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def id_of_guest(secret: bytes) -> str:
    return GUEST_PREFIX + hashlib.sha256(secret).hexdigest()[:32]


def _key(users: Users, guest_id: str) -> jwt.Key:
    return jwt.Key.from_secret(users.signing_key(guest_id))


def mint_pass(users: Users, guest_id: str, target: str) -> str:
    """Stands in for the secret in a command that may be pasted anywhere: one GET, of `target`, for a short time."""
    return jwt.encode({"aud": target, "exp": int(time.time()) + PASS_SECONDS}, _key(users, guest_id), "HS256")


def check_pass(users: Users, guest_id: str, target: str, given: bytes) -> None:
    try:
        jwt.decode(given, _key(users, guest_id), ["HS256"], {"require": ["exp"]}, audience=target)
    except jwt.ExpiredSignatureError:
        raise HTTPException(403, "This guest's pass has expired. Copy the command from the page again.") from None
    except jwt.InvalidTokenError, NotFoundError:
        raise out_of_reach() from None
