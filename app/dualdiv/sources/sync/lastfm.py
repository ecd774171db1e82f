"""Last.fm's web API 2.0."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from pydantic import TypeAdapter

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.names import match_name, normal_tag
from dualdiv.sources.sync import lastfm_replies as replies
from dualdiv.sources.sync.client import Client, Gap, connect
from dualdiv.sources.sync.lastfm_replies import Listing
from dualdiv.sources.sync.provider import RECENT_PLAYS, SIMILAR_PER_ARTIST, Artist, Details, strongest_tags
from dualdiv.sources.sync.resume import ResumeCache
from dualdiv.sources.sync.settings import SyncSettings

PAGE_SIZE = 200

# These describe whoever gave the tag, and would make unrelated artists look alike.
_PERSONAL_TAG = re.compile(
    r".*\b(seen (them )?live|see live|favou?rites?|i own|under \d+ listeners)\b.*|all|awesome|love|loved|best|check out"
)


class LastFm:
    name = "Last.fm"
    url = "https://www.last.fm"
    id_prefix = "lastfm:"
    friendship_is_mutual = True
    details_per_request = 1

    def __init__(self, client: Client) -> None:
        self._client = client
        # The chart comes with each artist's totals, which saves a request for every one of them.
        self._charted: dict[str, tuple[int | None, int | None]] = {}

    def user_name(self, typed: str) -> str | Gap:
        user = self._client.fetch(replies.USER, "", {"method": "user.getInfo", "user": typed})
        return user if isinstance(user, Gap) else user.name

    def top_artists(self, user: str, limit: int) -> dict[Artist, int] | Gap:
        listed = self._pages(replies.ARTISTS, limit, method="user.getTopArtists", user=user, period="overall")
        if isinstance(listed, Gap):
            return listed
        return {each.artist: each.playcount for each in listed if each.playcount}

    def recent_plays(self, user: str) -> list[tuple[Artist, int]] | Gap:
        listed = self._pages(replies.TRACKS, RECENT_PLAYS, method="user.getRecentTracks", user=user)
        if isinstance(listed, Gap):
            return listed
        return [(Artist(each.name, each.name, each.mbid), each.time) for each in listed if each.time]

    def friends(self, user: str, limit: int) -> list[str] | Gap:
        listed = self._pages(replies.USERS, limit, method="user.getFriends", user=user)
        return listed if isinstance(listed, Gap) else [friend.name for friend in listed]

    def chart(self, limit: int) -> list[Artist] | Gap:
        listed = self._pages(replies.ARTISTS, limit, method="chart.getTopArtists")
        if isinstance(listed, Gap):
            return listed
        self._charted = {each.name: (each.listeners, each.playcount) for each in listed if each.listeners}
        return [each.artist for each in listed]

    def details(self, artists: list[Artist]) -> dict[Artist, Details]:
        return {
            artist: Details(self._tags(artist.name), *totals)
            for artist in artists
            if (totals := self._charted.get(artist.name) or self._totals(artist.name))
        }

    def similar(self, artist: Artist) -> dict[Artist, float]:
        query = _about("artist.getSimilar", _encoded_once_more(artist.name)) | {"limit": SIMILAR_PER_ARTIST}
        listing = self._client.fetch(replies.ARTISTS, "", query)
        if isinstance(listing, Gap):
            return {}
        return {each.artist: min(each.match, 1) for each in listing.entries if each.match > 0}

    def _totals(self, name: str) -> tuple[int | None, int | None] | None:
        info = self._client.fetch(replies.ARTIST_INFO, "", _about("artist.getInfo", _encoded_once_more(name)))
        if isinstance(info, Gap) or match_name(info.name) != match_name(name):
            return None
        return info.listeners, info.plays

    def _tags(self, name: str) -> dict[str, int]:
        # Whether this method decodes names twice is not known, so try each form and see whom the reply is about.
        for spelling in dict.fromkeys([name, _encoded_once_more(name)]):
            listing = self._client.fetch(replies.TAGS, "", _about("artist.getTopTags", spelling))
            if not isinstance(listing, Gap) and match_name(listing.about or "") == match_name(name):
                return strongest_tags(
                    (tag.name, tag.count)
                    for tag in listing.entries
                    if not _PERSONAL_TAG.fullmatch(normal_tag(tag.name))
                )
        return {}

    def _pages[Entry](self, shape: TypeAdapter[Listing[Entry]], limit: int, **query: str) -> list[Entry] | Gap:
        entries: list[Entry] = []
        page = 1
        while len(entries) < limit:
            listing = self._client.fetch(shape, "", {**query, "limit": min(limit, PAGE_SIZE), "page": page})
            if isinstance(listing, Gap):
                return listing
            entries += listing.entries
            if page >= listing.pages or not listing.entries:
                break
            page += 1
        return entries[:limit]


@contextmanager
def open_lastfm(settings: SyncSettings, cache: ResumeCache) -> Iterator[LastFm]:
    key = settings.lastfm_api_key
    if key is None:
        raise InvalidInputError(
            "Set DUALDIV_LASTFM_API_KEY to a key from https://www.last.fm/api/account/create. "
            "Without one, export your history and read it with `dualdiv import FILE --user ID`."
        )

    def add_key(request: httpx.Request) -> httpx.Request:
        request.url = request.url.copy_merge_params({"api_key": key.get_secret_value(), "format": "json"})
        return request

    with connect(settings.lastfm_url, settings.contact, add_key) as http:
        yield LastFm(Client(LastFm.name, http, replies.read, cache, 1 / settings.lastfm_requests_per_second, key))


def _about(method: str, artist: str) -> dict[str, str | int]:
    # By name, because Last.fm's MusicBrainz ids are often missing.
    return {"method": method, "artist": artist, "autocorrect": 0}


def _encoded_once_more(name: str) -> str:
    """Some methods decode the name twice, which would read `+` as a space."""
    return name.replace("%", "%25").replace("+", "%2B")
