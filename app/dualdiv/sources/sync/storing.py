"""Write what a sync gathered. Its users get ids such as `lastfm:lisa`, so they never merge with a namesake here."""

import polars as pl
from sqlalchemy import func, select, update

from dualdiv.core.events import clock, recorder_of
from dualdiv.sources.batch import MADE_UP, ImportBatch
from dualdiv.sources.sync.gathering import Gathered
from dualdiv.sources.sync.provider import Artist, Provider
from dualdiv.sources.writing import Written, write_within
from dualdiv.store import tables
from dualdiv.store.database import Database
from dualdiv.store.erasures import refuse_erased
from dualdiv.store.friends import end_links
from dualdiv.store.identity import OptOut
from dualdiv.store.transaction import Transaction


def store(database: Database, provider: Provider, found: Gathered) -> Written:
    with database.write(wait=30) as transaction:
        refuse_erased(transaction.connection, [provider.id_prefix + found.listener])
        written = write_within(transaction, [_batch(provider, found)], same_ids=True)
        _drop_former_friends(transaction, provider, found)
    return written


def make_private(database: Database, provider: Provider, name: str) -> None:
    """Someone who has closed or deleted their profile since an earlier sync is no longer named to strangers."""
    users = tables.users
    # A service that no longer knows a name cannot say how it was spelled.
    named = func.lower(users.c.id) == func.lower(provider.id_prefix + name)
    closing = update(users).where(named, users.c.public).values(public=False, opt_out=OptOut.PERSON.value)
    with database.write(wait=30) as transaction:
        transaction.changed_users(transaction.connection.scalars(closing.returning(users.c.key)).all())


def _batch(provider: Provider, found: Gathered) -> ImportBatch:
    prefix, labels, now = provider.id_prefix, _labels(found.artists), clock()
    links = [(found.listener, friend) for friend in found.friends]
    if provider.friendship_is_mutual:
        links += [(friend, found.listener) for friend in found.friends]
    totals = {
        artist: {"provider": provider.name, "listeners": details.listeners, "plays": details.plays}
        for artist, details in found.details.items()
        # Half a pair would leave another provider's figure standing under this one's name.
        if details.listeners is not None and details.plays is not None
    }
    players = {artist: prefix + name for name, plays in found.plays.items() for artist in plays}
    players = {artist: prefix + found.listener for artist, _ in found.recent} | players
    items = [
        {"item": label, "name": artist.name, "mbid": artist.mbid, **totals.get(artist, {})}
        | {"added_by": players.get(artist), "incidental": True}
        for artist, label in labels.items()
    ]
    return ImportBatch(
        domain="music",
        by_name=True,
        # As in a research set, new users are public, and whoever has been made private here stays so.
        research=True,
        users=pl.DataFrame([{"user": prefix + name, "name": name} for name in found.plays]),
        items=pl.DataFrame(items, infer_schema_length=None),
        preferences=pl.DataFrame(
            [
                {"user": prefix + name, "item": labels[artist], "summary": count, "summary_time": now}
                for name, plays in found.plays.items()
                for artist, count in plays.items()
            ]
        ),
        events=pl.DataFrame(
            [
                {
                    "user": prefix + found.listener,
                    "item": labels[artist],
                    "time": time,
                    "recorder": recorder_of(provider.name),
                }
                for artist, time in found.recent
            ]
        ),
        friends=pl.DataFrame([{"user": prefix + user, "friend": prefix + friend} for user, friend in links]),
        tags=pl.DataFrame(
            [
                {"item": labels[artist], "tag": tag, "weight": weight}
                for artist, details in found.details.items()
                for tag, weight in details.tags.items()
            ]
        ),
        similarities=pl.DataFrame(
            [
                {"item": labels[artist], "other": labels[other], "provider": provider.name, "score": float(score)}
                for artist, similar in found.similar.items()
                for other, score in similar.items()
                if other in labels
            ]
        ),
    )


def _labels(artists: list[Artist]) -> dict[Artist, str]:
    """The id to propose for each artist, should it be new. Namesakes need different ones."""
    by_label: dict[str, Artist] = {}
    for artist in artists:
        label = MADE_UP + artist.name
        if label in by_label:
            label = artist.mbid or f"{label} (no id)"
        by_label[label] = artist
    return {artist: label for label, artist in by_label.items()}


def _drop_former_friends(transaction: Transaction, provider: Provider, found: Gathered) -> None:
    if found.all_friends is None:
        return
    users, friends, prefix = tables.users, tables.friends, provider.id_prefix
    listener = select(users.c.key).where(users.c.id == prefix + found.listener).scalar_subquery()
    # Not LIKE, which on SQLite ignores case.
    from_service = func.substr(users.c.id, 1, len(prefix)) == prefix
    others = select(users.c.key).where(from_service, users.c.id.not_in([prefix + name for name in found.all_friends]))
    ended = (friends.c.user_key == listener) & friends.c.friend_key.in_(others)
    if provider.friendship_is_mutual:
        ended |= (friends.c.friend_key == listener) & friends.c.user_key.in_(others)
    end_links(transaction, ended)
