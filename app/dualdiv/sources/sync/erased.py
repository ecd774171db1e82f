"""Keep people who were erased here out of a sync, and out of the replies that it keeps in order to resume."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from dualdiv.sources.sync.client import Gap
from dualdiv.sources.sync.provider import Artist, Details, Provider
from dualdiv.sources.sync.resume import ResumeCache
from dualdiv.store.database import Database
from dualdiv.store.erasures import erased_among, refuse_erased


class WithoutErased:
    """A `Provider` that asks nothing about an erased person, and counts the friends that it left out."""

    def __init__(self, provider: Provider, database: Database, cache: ResumeCache) -> None:
        self.name, self.url, self.id_prefix = provider.name, provider.url, provider.id_prefix
        self.friendship_is_mutual = provider.friendship_is_mutual
        self.details_per_request = provider.details_per_request
        self.erased_friends = 0
        self._provider, self._database, self._cache = provider, database, cache
        self._names_met: set[str] = set()

    def user_name(self, typed: str) -> str | Gap:
        name = self._provider.user_name(typed)
        if not isinstance(name, Gap):
            self._names_met.add(name)
            with self._database.read() as connection:
                refuse_erased(connection, [self.id_prefix + name])
        return name

    def top_artists(self, user: str, limit: int) -> dict[Artist, int] | Gap:
        return self._provider.top_artists(user, limit)

    def recent_plays(self, user: str) -> list[tuple[Artist, int]] | Gap:
        return self._provider.recent_plays(user)

    def friends(self, user: str, limit: int) -> list[str] | Gap:
        wanted = limit
        while not isinstance(listed := self._provider.friends(user, wanted), Gap):
            self._names_met.update(listed)
            erased = self._erased(listed)
            self.erased_friends = len(erased)
            if len(listed) < wanted or len(listed) - len(erased) >= limit:
                return [name for name in listed if name not in erased]
            # A list that came up short would pass for all the friends that there are.
            wanted = limit + len(erased)
        return listed

    def chart(self, limit: int) -> list[Artist] | Gap:
        with self._cache.about_artists():
            return self._provider.chart(limit)

    def details(self, artists: list[Artist]) -> dict[Artist, Details]:
        with self._cache.about_artists():
            return self._provider.details(artists)

    def similar(self, artist: Artist) -> dict[Artist, float]:
        with self._cache.about_artists():
            return self._provider.similar(artist)

    def has_met_erased(self) -> bool:
        return bool(self._erased(self._names_met))

    def _erased(self, names: Iterable[str]) -> set[str]:
        with self._database.read() as connection:
            erased = erased_among(connection, [self.id_prefix + name for name in names])
        return {user_id.removeprefix(self.id_prefix) for user_id in erased}


@contextmanager
def without_erased(provider: Provider, database: Database, cache: ResumeCache) -> Iterator[WithoutErased]:
    careful = WithoutErased(provider, database, cache)
    try:
        yield careful
    finally:
        # Asked afresh, because someone may have been erased while the sync ran.
        if careful.has_met_erased():
            cache.forget_people()
