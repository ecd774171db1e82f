"""The parts of Last.fm's replies that a sync uses, and what its error codes mean."""

from typing import Annotated, Any

import httpx
from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, Field, TypeAdapter

from dualdiv.sources.sync.client import Gap, RateLimitedError, RefusedError, UnavailableError, json_body
from dualdiv.sources.sync.provider import Artist, Count, Mbid

_INVALID_PARAMETER = 6
_PRIVATE = 17
_TEMPORARY = (8, 11, 16)
_RATE_LIMIT = 29
_BAD_KEY = (10, 26)

# The key under which each method's reply stands.
_ENVELOPES = {
    "user.getInfo": "user",
    "user.getTopArtists": "topartists",
    "user.getRecentTracks": "recenttracks",
    "user.getFriends": "friends",
    "chart.getTopArtists": "artists",
    "artist.getInfo": "artist",
    "artist.getTopTags": "toptags",
    "artist.getSimilar": "similarartists",
}


def _as_list(entries: Any) -> Any:
    """A list of one may come as a bare object, and an empty one as `""`."""
    return [entries] if entries and isinstance(entries, dict) else entries or []


class Listing[Entry](BaseModel):
    entries: Annotated[list[Entry], BeforeValidator(_as_list)] = Field(
        [], validation_alias=AliasChoices("artist", "user", "tag", "track")
    )
    pages: int = Field(1, validation_alias=AliasPath("@attr", "totalPages"))
    about: str | None = Field(None, validation_alias=AliasPath("@attr", "artist"))


class User(BaseModel):
    name: str


class Tag(BaseModel):
    name: str
    count: int


class ListedArtist(BaseModel):
    name: str
    mbid: Mbid = None
    playcount: Count | None = None
    listeners: Count | None = None
    match: float = Field(0, allow_inf_nan=False)

    @property
    def artist(self) -> Artist:
        return Artist(self.name, self.name, self.mbid)


class PlayedTrack(BaseModel):
    """`name` and `mbid` are the artist's. A track that is still playing has no time."""

    name: str = Field(validation_alias=AliasPath("artist", "#text"))
    mbid: Mbid = Field(None, validation_alias=AliasPath("artist", "mbid"))
    time: Count | None = Field(None, validation_alias=AliasPath("date", "uts"))


class ArtistInfo(BaseModel):
    name: str
    plays: Count | None = Field(None, validation_alias=AliasPath("stats", "playcount"))
    listeners: Count | None = Field(None, validation_alias=AliasPath("stats", "listeners"))


USER = TypeAdapter(User)
USERS = TypeAdapter(Listing[User])
TAGS = TypeAdapter(Listing[Tag])
ARTISTS = TypeAdapter(Listing[ListedArtist])
TRACKS = TypeAdapter(Listing[PlayedTrack])
ARTIST_INFO = TypeAdapter(ArtistInfo)


def read(response: httpx.Response) -> Any:
    """The body comes before the status, because Last.fm sends some errors with 200."""
    status = response.status_code
    method = response.request.url.params["method"]
    try:
        body = json_body(response)
    except UnavailableError:
        if status == 429:
            raise RateLimitedError from None
        raise
    if not isinstance(body, dict):
        raise UnavailableError(f"HTTP {status}, and not a JSON object")
    code, message = body.get("error"), body.get("message", "no message")
    if code in _BAD_KEY:
        raise RefusedError(f"Last.fm refused the key in DUALDIV_LASTFM_API_KEY: {message}")
    if code == _RATE_LIMIT or status == 429:
        raise RateLimitedError
    if code in _TEMPORARY or status >= 500:
        raise UnavailableError(f"HTTP {status}: {message}")
    if code == _PRIVATE:
        return Gap.PRIVATE
    if code == _INVALID_PARAMETER and status != 400:
        return Gap.NOT_FOUND
    if code == _INVALID_PARAMETER and message == "no such page":
        return {}
    if code is not None or not response.is_success:
        raise RefusedError(f"Last.fm refused {method} (error {code}, HTTP {status}): {message}")
    if _ENVELOPES[method] not in body:
        raise UnavailableError(f"no `{_ENVELOPES[method]}` in the reply to {method}")
    return body[_ENVELOPES[method]] or {}
