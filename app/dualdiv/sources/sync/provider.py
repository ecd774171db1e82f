"""What a sync asks of a service, in the same terms for each."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any, Protocol
from uuid import UUID

from pydantic import BeforeValidator, Field

from dualdiv.core.names import MAX_TAG_LENGTH, normal_tag
from dualdiv.sources.sync.client import Gap

TAGS_PER_ARTIST = 20
SIMILAR_PER_ARTIST = 20
RECENT_PLAYS = 200


def _valid_mbid(text: Any) -> str | None:
    try:
        return str(UUID(str(text)))
    except ValueError:
        return None


Mbid = Annotated[str | None, BeforeValidator(_valid_mbid)]
Count = Annotated[int, Field(ge=0, lt=2**53)]


@dataclass(frozen=True)
class Artist:
    """Two are equal if the service takes them for one: Last.fm goes by name, and ListenBrainz by MusicBrainz id."""

    identity: str
    name: str = field(compare=False)
    mbid: str | None = field(compare=False)


@dataclass(frozen=True)
class Details:
    """`listeners` and `plays` are the service's own totals."""

    tags: dict[str, int] = field(default_factory=dict)
    listeners: int | None = None
    plays: int | None = None


class Provider(Protocol):
    """Lists are in the service's order, best first, and hold at most `limit` entries."""

    name: str
    url: str
    id_prefix: str
    friendship_is_mutual: bool
    details_per_request: int

    def user_name(self, typed: str) -> str | Gap:
        """The name as the service spells it."""

    def top_artists(self, user: str, limit: int) -> dict[Artist, int] | Gap:
        """Plays, over all time."""

    def recent_plays(self, user: str) -> list[tuple[Artist, int]] | Gap:
        """The latest `RECENT_PLAYS`, each with its time in Unix seconds."""

    def friends(self, user: str, limit: int) -> list[str] | Gap: ...

    def chart(self, limit: int) -> list[Artist] | Gap: ...

    def details(self, artists: list[Artist]) -> dict[Artist, Details]:
        """Leaves out the artists that the service does not know."""

    def similar(self, artist: Artist) -> dict[Artist, float]:
        """Scores above 0, up to 1."""


def strongest_tags(tags: Iterable[tuple[str, int]]) -> dict[str, int]:
    """Two spellings of a tag count as the stronger one, since the same people may have given both."""
    strongest: dict[str, int] = {}
    for spelling, weight in sorted(tags, key=lambda pair: -pair[1]):
        tag = normal_tag(spelling)
        if weight > 0 and is_storable(tag, MAX_TAG_LENGTH) and len(strongest) < TAGS_PER_ARTIST:
            strongest.setdefault(tag, weight)
    return strongest


def is_storable(text: str, max_length: int) -> bool:
    return bool(text.strip()) and len(text) <= max_length and "\0" not in text
