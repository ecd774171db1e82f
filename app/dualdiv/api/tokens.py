"""The API key, and the short-lived tokens that it signs for single users."""

import hashlib
import hmac
import time

import jwt
from starlette.exceptions import HTTPException

from dualdiv.service.callers import OPERATOR, Caller


def unauthorized(message: str) -> HTTPException:
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


class Keyring:
    def __init__(self, api_key: str) -> None:
        self._key = api_key.encode()
        # Anyone with a token can test guesses at the key against its signature, so each guess is made costly.
        secret = hashlib.scrypt(self._key, salt=b"dualdiv user tokens", n=2**14, r=8, p=1)
        self._signing_key = jwt.Key.from_secret(secret)

    def mint(self, user_id: str, life: int, seconds: int) -> str:
        claims = {"sub": user_id, "life": life, "exp": int(time.time()) + seconds}
        return jwt.encode(claims, self._signing_key, "HS256")

    def identify(self, credential: bytes) -> Caller:
        if hmac.compare_digest(credential, self._key):
            return OPERATOR
        try:
            claims = jwt.decode(credential, self._signing_key, ["HS256"], {"require": ["sub", "life", "exp"]})
        except jwt.ExpiredSignatureError, jwt.MissingRequiredClaimError:
            raise unauthorized("The token has expired.") from None
        except jwt.InvalidTokenError:
            raise unauthorized("That is neither the API key nor a token minted with it.") from None
        return Caller(user_id=claims["sub"], life=claims["life"])
