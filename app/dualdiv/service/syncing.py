"""Fetch a listener from Last.fm or ListenBrainz, and store what was found."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from typing import Any, Literal

from dualdiv.core.settings import Settings
from dualdiv.sources.sync.erased import WithoutErased, without_erased
from dualdiv.sources.sync.gathering import Gathered, Gatherer, Limits
from dualdiv.sources.sync.lastfm import open_lastfm
from dualdiv.sources.sync.listenbrainz import open_listenbrainz
from dualdiv.sources.sync.resume import resume_cache
from dualdiv.sources.sync.settings import SyncSettings
from dualdiv.sources.sync.storing import make_private, store
from dualdiv.sources.writing import Written
from dualdiv.store.database import Database

Site = Literal["lastfm", "listenbrainz"]


def sync(
    settings: Settings, site: Site, name: str, limits: Limits, track: Callable[[Sequence[Any], str], Iterable[Any]]
) -> tuple[WithoutErased, Gathered, Written]:
    """`track` is given each stage's steps and its label, and passes the steps on."""
    access = SyncSettings()
    with closing(Database(settings)) as database:
        # Find out now, and not after the last request, if this database holds something other than music.
        with database.write(wait=30) as transaction:
            if transaction.domain:
                transaction.claim_domain("music")
        with (
            resume_cache(settings.data_dir, site, name) as cache,
            open_lastfm(access, cache) if site == "lastfm" else open_listenbrainz(access, cache, name) as opened,
            without_erased(opened, database, cache) as provider,
        ):
            found = Gatherer(provider, limits, track, partial(make_private, database, provider)).gather(name)
            return provider, found, store(database, provider, found)
