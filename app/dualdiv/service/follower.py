"""One snapshot's facts, kept level with the database at a cost in proportion to what changes.

An ordinary write is read whole before the next answer. A large one, or one to a very long profile, goes into a backlog,
so that no request waits for rows that it does not need.
"""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from dualdiv.facts.dataset import Dataset, Touched, owners_of
from dualdiv.facts.facts import Facts, Outline
from dualdiv.facts.revisions import Revisions
from dualdiv.inference.model import Model
from dualdiv.pipeline.recommender import Recommender
from dualdiv.service.backlog import PART, Backlog
from dualdiv.sparse.arrays import Keys
from dualdiv.sparse.rows import starts_and_lengths
from dualdiv.store.builds import knows_build
from dualdiv.store.changes import Change, ForkedError, Position, Subject, changes_since
from dualdiv.store.database import Database
from dualdiv.store.loading import load_touched, long_profiles, read_state
from dualdiv.store.snapshots import Snapshot

# A write of more rows than this is large, and so is any write to a profile that is longer than that.
LARGE_WRITE = 1000
_LONG_PROFILE = 5000

NOTHING = Touched()


class Current(NamedTuple):
    """A recommender that has heard of every write up to `position`, and has read all but the `backlog`."""

    recommender: Recommender
    position: Position
    backlog: Backlog | None


class Follower:
    """`has_withdrawals` says whether anyone has been erased or made private since the snapshot was built."""

    def __init__(self, snapshot: Snapshot, database: Database, serve: Callable[[Facts, Model], Recommender]) -> None:
        self.notes, self.size = snapshot.notes, snapshot.size
        self.has_withdrawals = False
        self._database, self._serve, self._lock = database, serve, threading.RLock()
        self._revisions: Revisions | None = Revisions(
            snapshot.arrays["facts"], Outline(**self.notes["facts"]), database.config
        )
        self._is_new, self._has_new_profiles = True, False
        model = Model.from_notes(snapshot.arrays["model"], self.notes["model"], tuple(database.config.persuasiveness))
        built_at = Position(self.notes["version"], self.notes["mark"])
        self.current = Current(serve(self._revisions.newest(), model), built_at, None)

    def level_with(self, mark: int) -> Current:
        if self.current.position.mark != mark:
            # Requests that arrive together wait here for one of them to catch up.
            with self._lock:
                if self.current.position.mark != mark:
                    return self.catch_up()
        return self.current

    def catch_up(self, wanted: Touched = NOTHING, more: int = 0, is_paced: bool = False) -> Current:
        """Hear of every write so far. From the backlog, read the `wanted` users and items, and about `more` others.

        Raises `ForkedError` if these facts can no longer be brought level, and must be opened afresh.
        """
        with self._lock, self._database.read() as connection:
            if (revisions := self._revisions) is None:
                raise ForkedError
            state, (recommender, _, backlog) = read_state(connection), self.current
            facts = recommender.facts
            touched, later = self._hear(connection, state, facts)
            # A failure from here on would leave a version half made.
            self._revisions = None
            if later:
                backlog = backlog or Backlog()
                for each in later:
                    backlog.add(each, state.next_user_key, state.next_item_key)
                    self._has_new_profiles |= len(each.profiles) > 0
            # One of those may be very long, and must be spelled out before a slice takes it whole.
            more = 0 if is_paced and self._has_new_profiles else more
            if backlog and (more or wanted is not NOTHING):
                touched = Touched.union([touched, backlog.take(facts.version.number + 1, wanted, more)])
            if later or not touched.is_empty:
                rows = load_touched(connection, state, touched)
                self.has_withdrawals |= _withdraws(rows, touched, facts)
                recommender = self._serve(revisions.revise(rows, touched), recommender.model)
            if backlog and (more or wanted is not NOTHING) and backlog.is_empty():
                backlog = None
            self._revisions, self._is_new = revisions, False
            self.current = Current(recommender, Position(state.version, state.mark), backlog)
            return self.current

    def spell_out_long_profiles(self) -> None:
        """List the items of each long profile that is new, while requests go on, so that it can be read in parts."""
        with self._lock:
            (recommender, _, backlog), is_due = self.current, self._has_new_profiles
            self._has_new_profiles = False
        if backlog and is_due:
            users = backlog.whole_profiles()
            with self._database.read() as connection:
                for user, pairs in long_profiles(
                    connection, users[_profile_lengths(recommender.facts, users) == 0], PART
                ):
                    with self._lock:
                        backlog.spell_out(user, pairs)

    def _hear(self, connection: Connection, state: Any, facts: Facts) -> tuple[Touched, list[Touched]]:
        """What has changed: that which is to be read now, and that which can wait."""
        changes = changes_since(connection, state, self.current.position)
        if changes is not None:
            return _triage(changes, facts)
        # The log no longer reaches back to us. Only a snapshot that the database knows of is sure to be of its past.
        if not (self._is_new and knows_build(connection, self.notes["build_id"])):
            raise ForkedError
        users = np.arange(state.next_user_key, dtype=np.int32)
        return NOTHING, [Touched(users, np.arange(state.next_item_key, dtype=np.int32), profiles=users)]


def _triage(changes: list[Change], facts: Facts) -> tuple[Touched, list[Touched]]:
    has_large_write = any(change.rows > LARGE_WRITE for change in changes)
    now: list[Touched] = []
    later: list[Touched] = []
    for subject, keys, rows in changes:
        due = later if rows > LARGE_WRITE else now
        if subject is Subject.ITEMS:
            due.append(Touched(items=keys.astype(np.int32)))
        elif subject is Subject.USERS:
            is_new = keys >= facts.user_count
            due.append(Touched(keys[~is_new].astype(np.int32)))
            # The log leaves out a new user's preferences, so any of them may be part of the large write.
            new = keys[is_new].astype(np.int32)
            (later if has_large_write else now).append(Touched(new, profiles=new))
        else:
            is_long = _profile_lengths(facts, owners_of(keys)) > _LONG_PROFILE
            due.append(Touched(pairs=keys[~is_long]))
            later.append(Touched(pairs=keys[is_long]))
    return Touched.union(now), [each for each in later if not each.is_empty]


def _profile_lengths(facts: Facts, users: Keys) -> NDArray[np.int64]:
    lengths, is_known = np.zeros(len(users), np.int64), users < facts.user_count
    lengths[is_known] = starts_and_lengths(facts.likes.spans[users[is_known]])[1]
    return lengths


def _withdraws(rows: Dataset, touched: Touched, facts: Facts) -> bool:
    closed = (user.key for user in rows.users if not user.public and user.key < facts.user_count)
    return len(rows.users) < len(touched.users) or any(facts.public[key] for key in closed)
