"""Collect what the DualDiv paper did (section 3.1): a listener, their friends, the chart, and those artists' facts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from dualdiv.core.errors import NotFoundError, NotReadyError
from dualdiv.core.events import read_time
from dualdiv.core.names import MAX_ID_LENGTH, MAX_NAME_LENGTH
from dualdiv.sources.sync.client import Gap, KeepsFailingError, WithheldError
from dualdiv.sources.sync.provider import Artist, Details, Provider, is_storable

# Yields the steps that it is given, and may show progress under the label.
Track = Callable[[Sequence[Any], str], Iterable[Any]]

# Fewer failures in a row than this are put down to faulty records; this many, to an outage.
FAILURES_OF_AN_OUTAGE = 3


@dataclass(frozen=True)
class Limits:
    artists: int
    friends: int
    friend_artists: int
    chart: int


@dataclass
class Gathered:
    """`plays` has the listener first. `all_friends` is None unless the whole list was read."""

    listener: str
    plays: dict[str, dict[Artist, int]] = field(default_factory=dict)
    # The listener's latest plays, each with its time.
    recent: list[tuple[Artist, int]] = field(default_factory=list)
    all_friends: list[str] | None = None
    has_more_friends: bool = False
    artists: list[Artist] = field(default_factory=list)
    details: dict[Artist, Details] = field(default_factory=dict)
    similar: dict[Artist, dict[Artist, float]] = field(default_factory=dict)
    # For each thing left out and why, the names that it concerns.
    skipped: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def friends(self) -> list[str]:
        return list(self.plays)[1:]


class Gatherer:
    """`on_closed` hears at once of each profile that is private or gone, since the sync may never finish."""

    _found: Gathered

    def __init__(self, provider: Provider, limits: Limits, track: Track, on_closed: Callable[[str], None]) -> None:
        self._provider = provider
        self._limits = limits
        self._track = track
        self._on_closed = on_closed
        self._failures_in_a_row = 0

    def gather(self, typed_name: str) -> Gathered:
        listener = self._required(self._provider.user_name(typed_name), typed_name)
        self._found = found = Gathered(listener)
        top_artists = self._required(self._provider.top_artists(listener, self._limits.artists), listener)
        found.plays[listener] = _storable(top_artists)
        if not found.plays[listener]:
            raise NotReadyError(f"{self._provider.name} has no plays for {listener!r}, so there is nothing to sync.")
        self._add_recent()
        self._add_friends()
        chart = self._chart()

        played = list(dict.fromkeys(chain(*found.plays.values(), dict(found.recent))))
        self._add_similar(played)
        # The neighbours of the listener's own artists are worth recommending, so they join the catalogue. Everyone's
        # would make it ten times the size.
        neighbours = [other for artist in found.plays[listener] for other in found.similar.get(artist, ())]
        found.artists = list(dict.fromkeys([*played, *chart, *neighbours]))
        self._add_details()
        return found

    def _required[Value](self, answer: Value | Gap, name: str) -> Value:
        self._note_if_closed(answer, name)
        if answer is Gap.NOT_FOUND:
            raise NotFoundError(f"{self._provider.name} has no user called {name!r}.")
        if isinstance(answer, Gap):
            raise NotReadyError(f"{self._provider.name} cannot give the artists of {name!r}: {answer}.")
        return answer

    def _add_recent(self) -> None:
        """People can hide their recent listening alone, so a gap here does not mean that the profile is closed."""
        found = self._found
        recent = self._unless_faulty([found.listener], self._provider.recent_plays, found.listener)
        if isinstance(recent, Gap):
            found.skipped[f"recent plays ({recent})"].append(found.listener)
            return
        for artist, seconds in recent or ():
            with suppress(ValueError):
                if is_storable(artist.name, MAX_NAME_LENGTH):
                    found.recent.append((artist, read_time(seconds)))

    def _add_friends(self) -> None:
        found, limit = self._found, self._limits.friends
        if limit == 0:
            return
        # One more than is wanted shows whether the list goes on.
        listed = self._provider.friends(found.listener, limit + 1)
        if isinstance(listed, Gap):
            found.skipped[f"the list of friends ({listed})"].append(found.listener)
            return
        found.has_more_friends = len(listed) > limit
        found.all_friends = None if found.has_more_friends else listed
        longest_name = MAX_ID_LENGTH - len(self._provider.id_prefix)
        names = [name for name in listed[:limit] if name != found.listener and is_storable(name, longest_name)]
        for friend in self._track(names, "Friends"):
            plays = self._unless_faulty([friend], self._provider.top_artists, friend, self._limits.friend_artists)
            if isinstance(plays, Gap):
                found.skipped[f"friends ({plays})"].append(friend)
            elif plays is not None:
                found.plays[friend] = _storable(plays)
            self._note_if_closed(plays, friend)

    def _note_if_closed(self, answer: object, name: str) -> None:
        if answer is Gap.PRIVATE or answer is Gap.NOT_FOUND:
            self._on_closed(name)

    def _chart(self) -> list[Artist]:
        chart = self._provider.chart(self._limits.chart)
        if isinstance(chart, Gap):
            self._found.skipped[f"the chart ({chart})"].append(self._provider.name)
            return []
        return list(_storable(dict.fromkeys(chart)))

    def _add_similar(self, artists: list[Artist]) -> None:
        for artist in self._track(artists, "Similar artists"):
            similar = self._unless_faulty([artist.name], self._provider.similar, artist)
            self._found.similar[artist] = _storable(similar or {})

    def _add_details(self) -> None:
        found, size = self._found, self._provider.details_per_request
        groups = [found.artists[start : start + size] for start in range(0, len(found.artists), size)]
        for group in self._track(groups, "Tags and counts"):
            details = self._unless_faulty([artist.name for artist in group], self._provider.details, group)
            if details is not None:
                found.details |= details
                if unknown := [artist.name for artist in group if artist not in details]:
                    found.skipped[f"tags and counts ({Gap.NOT_FOUND})"] += unknown

    def _unless_faulty[Value](self, names: list[str], ask: Callable[..., Value], *arguments: Any) -> Value | None:
        """One record that a service always fails on must not keep the whole sync from ever finishing."""
        try:
            answer: Value | None = ask(*arguments)
        except WithheldError as withheld:
            self._found.skipped[str(withheld)] += names
            answer = withheld.rest
        except KeepsFailingError:
            self._failures_in_a_row += 1
            if self._failures_in_a_row == FAILURES_OF_AN_OUTAGE:
                raise
            self._found.skipped["look-ups that kept failing"] += names
            return None
        self._failures_in_a_row = 0
        return answer


def _storable[Value](by_artist: dict[Artist, Value]) -> dict[Artist, Value]:
    return {artist: value for artist, value in by_artist.items() if is_storable(artist.name, MAX_NAME_LENGTH)}
