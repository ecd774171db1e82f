"""The API key, and the short-lived tokens that it signs for single users."""

import hashlib
import hmac
import time
from collections.abc import Iterable
from dataclasses import dataclass

import jwt
from sqlalchemy import Connection
from starlette.exceptions import HTTPException

from dualdiv.api.guests import out_of_reach
from dualdiv.store.identity import GUEST_PREFIX, require_life


@dataclass(frozen=True)
class Caller:
    """Who is asking: the key holder (or anyone, where no key is set), one user, or a stranger."""

    is_trusted: bool = False
    holds_key: bool = False
    # A token's user, and the life of that id which it was minted for.
    user_id: str | None = None
    life: int | None = None
    # The guest whose secret came with the request.
    guest_id: str | None = None

    def require_reach(self, user_ids: Iterable[str]) -> None:
        """Being trusted is not enough to name a guest."""
        for user_id in user_ids:
            if user_id.startswith(GUEST_PREFIX) and not (self.holds_key or user_id in (self.guest_id, self.user_id)):
                raise out_of_reach()

    def confirm(self, connection: Connection) -> None:
        """Refuse a token whose user is gone, even if someone else now has the id."""
        if self.user_id is not None:
            require_life(connection, self.user_id, self.life)


KEY_HOLDER = Caller(is_trusted=True, holds_key=True)
TRUSTED = Caller(is_trusted=True)
STRANGER = Caller()


def unauthorized(message: str) -> HTTPException:
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


class Keyring:
    def __init__(self, api_key: str) -> None:
        self._key = api_key.encode()
        # Anyone with a token can test guesses at the key against its signature, so each guess is made costly.
        self._signing_key = hashlib.scrypt(self._key, salt=b"dualdiv user tokens", n=2**14, r=8, p=1)

    def mint(self, user_id: str, life: int, seconds: int) -> str:
        claims = {"sub": user_id, "life": life, "exp": int(time.time()) + seconds}
        return jwt.encode(claims, self._signing_key, "HS256")

    def identify(self, credential: bytes) -> Caller:
        if hmac.compare_digest(credential, self._key):
            return KEY_HOLDER
        try:
            claims = jwt.decode(credential, self._signing_key, ["HS256"], {"require": ["sub", "life", "exp"]})
        except (jwt.ExpiredSignatureError, jwt.MissingRequiredClaimError):
            raise unauthorized("The token has expired.") from None
        except jwt.InvalidTokenError:
            raise unauthorized("That is neither the API key nor a token minted with it.") from None
        return Caller(user_id=claims["sub"], life=claims["life"])
