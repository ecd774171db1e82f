"""Polite requests: paced, retried, remembered, and never showing the key."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from enum import StrEnum
from importlib.metadata import version
from time import monotonic, sleep
from typing import Any

import httpx
from pydantic import HttpUrl, SecretStr, TypeAdapter, ValidationError

from dualdiv.core.errors import DualDivError
from dualdiv.core.names import printable
from dualdiv.sources.sync.resume import ResumeCache

RETRY_WAITS = (1, 2, 4, 8, 16)
RATE_LIMIT_FACTOR = 4  # A service that asks us to slow down, and does not say for how long, gets longer waits.
MAX_WAIT_SECONDS = 900
RESUME_HINT = "Run the same command again to resume."


class Gap(StrEnum):
    """An answer that holds no data."""

    NOT_FOUND = "not found"
    PRIVATE = "the profile is private"
    NOT_COMPUTED = "no statistics have been computed yet"
    NEEDS_TOKEN = "DUALDIV_LISTENBRAINZ_TOKEN must hold the token at https://listenbrainz.org/settings/"


class RefusedError(DualDivError):
    """The service turned a request down, and would do so again."""


class WithheldError(Exception):
    """The service keeps back something that a sync can do without. `rest` is what it did give, if anything."""

    def __init__(self, what: str, rest: Any = None) -> None:
        super().__init__(f"{what} ({Gap.NEEDS_TOKEN})")
        self.rest = rest


class UnavailableError(DualDivError):
    """The service cannot answer now."""


class KeepsFailingError(UnavailableError):
    """One request failed on every attempt, which may be a fault in that record alone."""


class RateLimitedError(UnavailableError):
    """The service wants fewer requests."""


class Client:
    """`read` turns a response into its JSON payload or a `Gap`, or raises one of the errors above."""

    def __init__(
        self,
        service: str,
        http: httpx.Client,
        read: Callable[[httpx.Response], Any],
        cache: ResumeCache,
        interval: float,
        secret: SecretStr | None,
    ) -> None:
        self._service = service
        self._http = http
        self._read = read
        self._cache = cache
        self._interval = interval
        self._secret = secret
        self._not_before = 0.0
        self._paths_needing_token: set[str] = set()

    def fetch[Reply](
        self, shape: TypeAdapter[Reply], path: str, query: Mapping[str, str | int] | None = None, body: Any = None
    ) -> Reply | Gap:
        """GET, or POST if there is a body. Only the fields that `shape` names are kept."""
        request = json.dumps([str(self._http.base_url), path, query, body])
        if kept := self._cache.get(request):
            with suppress(ValueError):  # A file cut short by the interruption is fetched again.
                reply = json.loads(kept)
                return Gap(reply) if isinstance(reply, str) else shape.validate_python(reply, by_name=True)
        if path in self._paths_needing_token:
            return Gap.NEEDS_TOKEN
        payload = self._with_retries(self._http.build_request("POST" if body else "GET", path, params=query, json=body))
        if payload is Gap.NEEDS_TOKEN:
            # Kept for this run only, since the next may bring a token.
            self._paths_needing_token.add(path)
            return Gap.NEEDS_TOKEN
        if isinstance(payload, Gap):
            self._cache.put(request, json.dumps(payload).encode())
            return payload
        try:
            parsed = shape.validate_python(payload)
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"])) or "the reply"
            message = f"{self._service} sent a reply that dualdiv cannot read ({where}: {fault['msg']})."
            raise KeepsFailingError(message) from None
        self._cache.put(request, shape.dump_json(parsed))
        return parsed

    def _with_retries(self, request: httpx.Request) -> Any:
        waits = iter(RETRY_WAITS)
        while True:
            self._wait_for_turn()
            asked_to_wait = None
            try:
                response = self._http.send(request)
                asked_to_wait = _requested_wait(response)
                self._hold(asked_to_wait or 0)
                return self._read(response)
            except RefusedError as error:
                raise RefusedError(self._presentable(str(error))) from None
            except RateLimitedError:
                factor, failure, cause = RATE_LIMIT_FACTOR, UnavailableError, "keeps asking for fewer requests"
            except UnavailableError as error:
                factor, failure, cause = 1, KeepsFailingError, f"keeps failing ({error})"
            except httpx.RequestError as error:
                factor, failure, cause = 1, UnavailableError, f"cannot be reached at {request.url.host} ({error})"
            if (wait := next(waits, None)) is None:
                raise failure(self._presentable(f"{self._service} {cause}. {RESUME_HINT}"))
            self._hold(asked_to_wait or wait * factor)

    def _hold(self, seconds: float) -> None:
        self._not_before = max(self._not_before, monotonic() + seconds)

    def _wait_for_turn(self) -> None:
        wait = self._not_before - monotonic()
        if wait > MAX_WAIT_SECONDS:
            raise UnavailableError(f"{self._service} asks for a wait of {wait / 60:.0f} minutes. {RESUME_HINT}")
        sleep(max(0, wait))
        self._hold(self._interval)

    def _presentable(self, message: str) -> str:
        """A server's words may quote the request, key and all."""
        if self._secret:
            message = message.replace(self._secret.get_secret_value(), "***")
        return printable(message)


@contextmanager
def connect(
    url: HttpUrl, contact: str | None, auth: Callable[[httpx.Request], httpx.Request]
) -> Iterator[httpx.Client]:
    """`auth` adds the key as a request is sent, so the key plays no part in the resume cache."""
    user_agent = f"dualdiv/{version('dualdiv')}" + (f" ( {contact} )" if contact else "")

    def holds_no_key(record: logging.LogRecord) -> bool:
        return "api_key=" not in record.getMessage()

    # httpx logs every URL, and Last.fm takes its key nowhere else.
    log = logging.getLogger("httpx")
    log.addFilter(holds_no_key)
    try:
        with httpx.Client(base_url=str(url), headers={"User-Agent": user_agent}, auth=auth, timeout=30) as http:
            yield http
    finally:
        log.removeFilter(holds_no_key)


def json_body(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise UnavailableError(f"HTTP {response.status_code}, and not JSON") from None


def _requested_wait(response: httpx.Response) -> float | None:
    headers = response.headers
    quota_is_spent = response.status_code == 429 or headers.get("X-RateLimit-Remaining") == "0"
    seconds = (quota_is_spent and headers.get("X-RateLimit-Reset-In")) or headers.get("Retry-After", "")
    # The count is in whole seconds, and may have been rounded down.
    return int(seconds) + 1 if seconds.isdecimal() else None
