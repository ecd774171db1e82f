"""ListenBrainz's API, and its labs' similar artists."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

import httpx

from dualdiv.sources.sync import listenbrainz_replies as replies
from dualdiv.sources.sync.client import Client, Gap, WithheldError, connect
from dualdiv.sources.sync.provider import RECENT_PLAYS, SIMILAR_PER_ARTIST, Artist, Details, strongest_tags
from dualdiv.sources.sync.resume import ResumeCache
from dualdiv.sources.sync.settings import SyncSettings

PAGE_SIZE = 200

# The quota comes with each reply. This only keeps us gentle with a server that states none.
_SECONDS_BETWEEN_REQUESTS = 0.1


class ListenBrainz:
    name = "ListenBrainz"
    url = "https://listenbrainz.org"
    id_prefix = "listenbrainz:"
    friendship_is_mutual = False
    details_per_request = 50  # Fifty ids keep a URL near 2,000 characters.

    def __init__(self, api: Client, labs: Client, algorithm: str) -> None:
        self._api = api
        self._labs = labs
        self._algorithm = algorithm

    def user_name(self, typed: str) -> str | Gap:
        reply: replies.Following | replies.Owner | Gap = self._following(typed)
        if reply is Gap.NEEDS_TOKEN:
            reply = self._api.fetch(replies.OWNER, _statistics_path(typed), {"count": 1, "offset": 0})
        return reply if isinstance(reply, Gap) else reply.user

    def top_artists(self, user: str, limit: int) -> dict[Artist, int] | Gap:
        return self._most_played(_statistics_path(user), limit)

    def recent_plays(self, user: str) -> list[tuple[Artist, int]] | Gap:
        reply = self._api.fetch(replies.LISTENS, f"1/user/{_path_segment(user)}/listens", {"count": RECENT_PLAYS})
        if isinstance(reply, Gap):
            return reply
        return [(_artist(each.name, each.mbid), each.listened_at) for each in reply.listens]

    def friends(self, user: str, limit: int) -> list[str] | Gap:
        reply = self._following(user)
        return reply if isinstance(reply, Gap) else reply.following[:limit]

    def chart(self, limit: int) -> list[Artist] | Gap:
        played = self._most_played("1/stats/sitewide/artists", limit)
        return played if isinstance(played, Gap) else list(played)

    def details(self, artists: list[Artist]) -> dict[Artist, Details]:
        mbids = list(dict.fromkeys(artist.mbid for artist in artists if artist.mbid))
        if not mbids:
            return {}
        described = self._api.fetch(
            replies.METADATA, "1/metadata/artist/", {"artist_mbids": ",".join(mbids), "inc": "tag"}
        )
        counted = self._api.fetch(replies.POPULARITY, "1/popularity/artist", body={"artist_mbids": mbids})
        genres = {
            each.artist_mbid: strongest_tags((tag.tag, tag.count) for tag in each.tags if tag.genre_mbid)
            for each in ([] if isinstance(described, Gap) else described)
        }
        totals = {
            each.artist_mbid: (each.total_user_count, each.total_listen_count)
            for each in ([] if isinstance(counted, Gap) else counted)
            if each.total_user_count is not None
        }
        found = {
            artist: Details(genres.get(artist.mbid, {}), *totals.get(artist.mbid, (None, None)))
            for artist in artists
            if artist.mbid and (artist.mbid in genres or artist.mbid in totals)
        }
        if described is Gap.NEEDS_TOKEN and counted is Gap.NEEDS_TOKEN:
            raise WithheldError("tags and counts")
        if described is Gap.NEEDS_TOKEN or counted is Gap.NEEDS_TOKEN:
            raise WithheldError("tags" if described is Gap.NEEDS_TOKEN else "counts", found)
        return found

    def similar(self, artist: Artist) -> dict[Artist, float]:
        if artist.mbid is None:
            return {}
        query = {"artist_mbids": artist.mbid, "algorithm": self._algorithm}
        listed = self._labs.fetch(replies.SIMILAR, "similar-artists/json", query)
        if listed is Gap.NEEDS_TOKEN:
            raise WithheldError("similar artists")
        if isinstance(listed, Gap):
            return {}
        scores = {_artist(each.name, each.artist_mbid): each.score for each in listed if each.name and each.score}
        best = Counter(scores).most_common(SIMILAR_PER_ARTIST)
        # The scores have no scale of their own, so each is taken against this artist's best.
        return {other: score / best[0][1] for other, score in best if score > 0}

    def _following(self, user: str) -> replies.Following | Gap:
        return self._api.fetch(replies.FOLLOWING, f"1/user/{_path_segment(user)}/following")

    def _most_played(self, path: str, limit: int) -> dict[Artist, int] | Gap:
        # By name and id together, so that an entry which slips onto the next page is not counted twice.
        entries: dict[tuple[str, str | None], int] = {}
        for offset in range(0, limit, PAGE_SIZE):
            count = min(PAGE_SIZE, limit - offset)
            page = self._api.fetch(replies.STATISTICS, path, {"range": "all_time", "count": count, "offset": offset})
            if isinstance(page, Gap):
                return page
            entries |= {(each.artist_name, each.artist_mbid): each.listen_count for each in page.artists}
            # The reply's totals count artists that the server no longer holds, so only a short page marks the end.
            if len(page.artists) < count:
                break
        played: Counter[Artist] = Counter()
        for (name, mbid), plays in entries.items():
            played[_artist(name, mbid)] += plays
        return +played


@contextmanager
def open_listenbrainz(settings: SyncSettings, cache: ResumeCache, user: str) -> Iterator[ListenBrainz]:
    token = settings.listenbrainz_token
    # ListenBrainz blocks clients that give no contact. Most people sync themselves, so their profile serves as one.
    contact = settings.contact or f"{ListenBrainz.url}/user/{_path_segment(user)}/"

    def add_token(request: httpx.Request) -> httpx.Request:
        # The labs are a subdomain of the API. A token for a server of one's own must not go to the public labs.
        if token and f".{request.url.host}".endswith(f".{settings.listenbrainz_url.host}"):
            request.headers["Authorization"] = f"Token {token.get_secret_value()}"
        return request

    with ExitStack() as stack:
        api, labs = (
            Client(
                ListenBrainz.name,
                stack.enter_context(connect(url, contact, add_token)),
                replies.read,
                cache,
                _SECONDS_BETWEEN_REQUESTS,
                token,
            )
            for url in (settings.listenbrainz_url, settings.listenbrainz_labs_url)
        )
        yield ListenBrainz(api, labs, settings.listenbrainz_algorithm)


def _artist(name: str, mbid: str | None) -> Artist:
    return Artist(mbid or name, name, mbid)


def _statistics_path(user: str) -> str:
    return f"1/stats/user/{_path_segment(user)}/artists"


def _path_segment(user: str) -> str:
    # Names may hold `/`, `?` or `#`, and one made of dots would be read as a step up the path.
    return quote(user, safe="") if user.strip(".") else user.replace(".", "%2E")
