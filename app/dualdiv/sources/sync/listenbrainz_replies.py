"""The parts of ListenBrainz's replies that a sync uses, and what its statuses mean."""

from typing import Any

import httpx
from pydantic import AliasChoices, AliasPath, BaseModel, Field, TypeAdapter

from dualdiv.sources.sync.client import Gap, RateLimitedError, RefusedError, UnavailableError, json_body
from dualdiv.sources.sync.provider import Count, Mbid

_FIRST_ARTIST = "track_metadata", "mbid_mapping", "artists", 0


class PlayedArtist(BaseModel):
    artist_name: str
    artist_mbid: Mbid = None
    listen_count: Count


class Statistics(BaseModel):
    artists: list[PlayedArtist] = Field(validation_alias=AliasPath("payload", "artists"))


class Listen(BaseModel):
    """A duet counts for its first artist."""

    listened_at: Count
    name: str = Field(
        validation_alias=AliasChoices(
            AliasPath(*_FIRST_ARTIST, "artist_credit_name"), AliasPath("track_metadata", "artist_name")
        )
    )
    mbid: Mbid = Field(None, validation_alias=AliasPath(*_FIRST_ARTIST, "artist_mbid"))


class Listens(BaseModel):
    listens: list[Listen] = Field(validation_alias=AliasPath("payload", "listens"))


class Owner(BaseModel):
    user: str = Field(validation_alias=AliasPath("payload", "user_id"))


class Following(BaseModel):
    user: str
    following: list[str]


class Tag(BaseModel):
    tag: str
    count: int
    genre_mbid: str | None = None


class Metadata(BaseModel):
    artist_mbid: Mbid
    tags: list[Tag] = Field([], validation_alias=AliasPath("tag", "artist"))


class Popularity(BaseModel):
    artist_mbid: Mbid
    total_listen_count: Count | None = None
    total_user_count: Count | None = None


class SimilarArtist(BaseModel):
    artist_mbid: Mbid = None
    name: str | None = None
    score: int | None = None


STATISTICS = TypeAdapter(Statistics)
LISTENS = TypeAdapter(Listens)
OWNER = TypeAdapter(Owner)
FOLLOWING = TypeAdapter(Following)
METADATA = TypeAdapter(list[Metadata])
POPULARITY = TypeAdapter(list[Popularity])
SIMILAR = TypeAdapter(list[SimilarArtist])


def read(response: httpx.Response) -> Any:
    status = response.status_code
    if status == 204:
        return Gap.NOT_COMPUTED
    if status == 401:
        return Gap.NEEDS_TOKEN
    if status == 429:
        raise RateLimitedError
    if status >= 500:
        raise UnavailableError(f"HTTP {status}")
    if response.is_success:
        return json_body(response)
    url = response.request.url
    if status == 404 and "/user/" in url.path:
        return Gap.NOT_FOUND
    refusal = f"ListenBrainz refused {url.path} (HTTP {status}){_reason(response)}"
    if status == 400 and "algorithm" in url.params:
        refusal += " Check that DUALDIV_LISTENBRAINZ_ALGORITHM names one that the server holds."
    raise RefusedError(refusal)


def _reason(response: httpx.Response) -> str:
    try:
        return f": {response.json()['error'].rstrip('.')}."
    except ValueError, LookupError, TypeError, AttributeError:
        return "."
