"""Runs a piece of work on one consistent version of the facts, which holds every write acknowledged so far."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import numpy as np

from dualdiv.core.errors import DualDivError, NotReadyError, not_found
from dualdiv.facts.dataset import Touched
from dualdiv.facts.profile import ANONYMOUS, ReaderProfile
from dualdiv.pipeline.recommender import Recommender
from dualdiv.service.backlog import Watch
from dualdiv.service.follower import NOTHING, Follower
from dualdiv.service.live import Live
from dualdiv.sparse.arrays import NO_KEYS, Keys
from dualdiv.store import tables
from dualdiv.store.changes import ForkedError
from dualdiv.store.database import Database
from dualdiv.store.probe import Probe
from dualdiv.store.rows import find_keys


class Reader:
    def __init__(self, database: Database, live: Live) -> None:
        self._database, self._live, self._probe = database, live, Probe(database)

    @property
    def secret(self) -> str:
        """Every replica knows it once it has a model, and no reply holds it."""
        return self._live.database_id

    def answer[T](
        self, reader: str | ReaderProfile, work: Callable[[Recommender, ReaderProfile], T], items: Keys = NO_KEYS
    ) -> T:
        """Run `work` on one version of the facts, for a stored user or an anonymous profile. It may be run again.

        `items` are any other keys that it uses. They must have been looked up before this call.
        """
        with self._live.pace:
            return self._answer(reader, work, items)

    def _answer[T](
        self, reader: str | ReaderProfile, work: Callable[[Recommender, ReaderProfile], T], items: Keys
    ) -> T:
        mark, user = self._probe.read(reader if isinstance(reader, str) else "")
        wanted = read = NOTHING
        while True:
            recommender, _, backlog = self._live.level_with(mark, wanted)
            facts, asker = recommender.facts, found(user, "user", reader) if isinstance(reader, str) else reader.asker
            given = items if isinstance(reader, str) else np.concatenate((items, reader.items))
            if asker >= facts.user_count or (len(given) and given.max() >= facts.item_count):
                raise NotReadyError("The database was replaced during this request. Try again.")
            profile = ReaderProfile.of_user(facts, asker) if isinstance(reader, str) else reader
            if backlog is None:
                return work(recommender, profile)

            # While a large write is being read, the reader's own rows and all that the reply names must be current.
            people = np.append(facts.friends.keys[facts.friends.row(asker)], [asker] * (asker != ANONYMOUS))
            wanted = backlog.stale(facts.version.number, people, np.concatenate((given, profile.items)), read)
            if wanted.is_empty:
                watch = Watch(facts)
                reply = work(recommender.over(watch.facts), profile)
                wanted = backlog.stale(facts.version.number, list(watch.users), list(watch.items), read)
                if wanted.is_empty:
                    return reply
            read = Touched.union([read, wanted])

    def look_up(self, user_ids: list[str]) -> tuple[int, dict[str, int]]:
        """The database's mark, and the keys of those of these users that exist."""
        return self._probe.read_all(user_ids)

    def if_level(self, mark: int) -> Recommender | None:
        """None if anything would have to be read first."""
        current = self._live.if_level(mark)
        return current and current.recommender

    def serving(self) -> Recommender:
        """It may not yet have read all of a large write."""
        return self._live.level_with(self._probe.read()[0]).recommender

    def keep_level(self) -> None:
        """Read what has changed, if a snapshot is open. A failure here is left for the next request to meet."""
        with suppress(DualDivError, ForkedError):
            if follower := self._live.follower:
                follower.level_with(self._probe.read()[0])

    def tend(self) -> Follower:
        """On the newest snapshot, with every write read."""
        return self._live.tend(self._probe.read()[0])

    def asker_key(self, user_id: str | None) -> int:
        key = None if user_id is None else self._probe.read(user_id)[1]
        return ANONYMOUS if key is None else key

    def item_keys(self, ids: Iterable[str]) -> dict[str, int]:
        """The keys of those that exist. Ask before `answer`."""
        with self._database.read() as connection:
            return find_keys(connection, tables.items, ids)

    def keys_of(self, ids: Sequence[str]) -> Keys:
        return np.fromiter(self.item_keys(ids).values(), np.int32) if ids else NO_KEYS

    def close(self) -> None:
        self._probe.close()


def found(key: int | None, kind: str, outside_id: str) -> int:
    if key is None:
        raise not_found(kind, outside_id)
    return key
