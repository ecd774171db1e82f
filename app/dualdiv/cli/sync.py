"""`dualdiv sync`: fetch a listener from Last.fm or ListenBrainz."""

import shlex
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import track

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.names import printable
from dualdiv.core.settings import Settings
from dualdiv.service.syncing import Site, sync
from dualdiv.sources.sync.client import RESUME_HINT
from dualdiv.sources.sync.erased import WithoutErased
from dualdiv.sources.sync.gathering import Gathered, Limits
from dualdiv.sources.sync.provider import is_storable
from dualdiv.sources.writing import Written

_LONGEST_USER_NAME = 255
_NAMES_SHOWN = 3


def command(
    service: Annotated[Site, typer.Argument(help="Where the profile is.")],
    name: Annotated[str, typer.Argument(help="The user name there.")],
    artists: Annotated[int, typer.Option(min=1, max=1000, help="How many of the listener's top artists.")] = 50,
    friends: Annotated[int, typer.Option(min=0, max=1000, help="How many friends.")] = 20,
    friend_artists: Annotated[int, typer.Option(min=1, max=1000, help="How many of each friend's top artists.")] = 20,
    chart: Annotated[int, typer.Option(min=0, max=1000, help="How many artists from the popular chart.")] = 1000,
) -> None:
    """Fetch a public profile, its friends, the chart, and those artists' tags, counts and similar artists.

    Last.fm needs a key in DUALDIV_LASTFM_API_KEY. An interrupted sync resumes when you run it again.
    """
    if not (is_storable(name, _LONGEST_USER_NAME) and name.isprintable()):
        raise InvalidInputError(f"A user name has 1 to {_LONGEST_USER_NAME} printable characters.")
    limits = Limits(artists, friends, friend_artists, chart)
    try:
        provider, found, written = sync(Settings(), service, name.strip(), limits, _progress)
    except KeyboardInterrupt:
        typer.echo(f"Interrupted. {RESUME_HINT}", err=True)
        raise
    for line in _summary(provider, found, written):
        typer.echo(printable(line))


def _progress(steps: Sequence[Any], label: str) -> Iterable[Any]:
    console = Console(stderr=True)
    return track(steps, f"{label:<15}", console=console, disable=not (steps and console.is_terminal))


def _summary(provider: WithoutErased, found: Gathered, written: Written) -> Iterable[str]:
    user = provider.id_prefix + found.listener
    yield f"Synced {found.listener} from {provider.name} as the user {user}."
    yield f"  Top artists: {len(found.plays[found.listener]):,}"
    yield f"  Friends: {len(found.friends):,}" + (" (there are more; see --friends)" if found.has_more_friends else "")
    yield f"  Artists in all: {len(found.artists):,} ({len(written.matched):,} already in the catalogue)"
    yield f"  New tags: {written.added['item_tags']:,}; new pairs of similar artists: {written.added['similarities']:,}"
    if provider.erased_friends:
        yield f"  Skipped friends who were erased here: {provider.erased_friends:,}"
    for what, names in found.skipped.items():
        rest = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
        yield f"  Skipped {what}: {', '.join(names[:_NAMES_SHOWN])}{rest}"
    yield f"Data from {provider.name}, {provider.url}. Credit it wherever you show these recommendations."
    yield f"Next: dualdiv build && dualdiv recommend {shlex.quote(user)}"
