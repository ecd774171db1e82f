"""Keep one process's recommender level with the database and with the newest snapshot."""

import logging
import threading
from functools import cache, partial
from typing import Any

from dualdiv.core.config import Config
from dualdiv.core.errors import NotReadyError
from dualdiv.core.settings import Settings
from dualdiv.explain.wording import Wording
from dualdiv.facts.dataset import Touched
from dualdiv.facts.facts import Facts
from dualdiv.inference.model import Model
from dualdiv.inference.ranking import Solver
from dualdiv.pipeline.recommender import Recommender
from dualdiv.predicates.registry import built_in_styles
from dualdiv.predicates.style import Style
from dualdiv.service.building import NOTHING_IMPORTED, replace_snapshot
from dualdiv.service.follower import NOTHING, Current, Follower
from dualdiv.service.pacing import Pace
from dualdiv.service.recipe import is_empty, last_recipe
from dualdiv.store.changes import ForkedError
from dualdiv.store.database import Database
from dualdiv.store.snapshots import Snapshots, Stamp

_NOTHING_BUILT = "No model has been built for this data yet. Run `dualdiv build`."
_BEING_REBUILT = "The model's snapshot is missing, damaged or out of date, and is being built again."
# A snapshot of up to this many bytes opens so quickly that a request may as well wait for it.
_SMALL_SNAPSHOT = 64 * 2**20
_KEYS_AT_ONCE = 20_000


class Live:
    """If `is_tended`, someone calls `tend` in the background and builds when `needs_build` says so, and requests leave
    the slow work to them. Otherwise each request does whatever is needed, even a build.
    """

    def __init__(self, settings: Settings, config: Config, database: Database, solver: Solver, is_tended: bool) -> None:
        self._settings, self._database, self._solver, self._is_tended = settings, database, solver, is_tended
        self._snapshots = Snapshots(settings.snapshot_dir)
        self._wording = cache(partial(_wording, settings, config))
        self._opening = threading.Lock()
        self.follower: Follower | None = None
        # The snapshot that was last tried, in a tuple since a stamp may itself be None.
        self._tried: tuple[Stamp] | None = None
        self.needs_build, self.pace = False, Pace()
        self.database_id = ""

    @property
    def styles(self) -> tuple[Style, ...]:
        """Those of the model that is open, if one is."""
        return follower.current.recommender.styles if (follower := self.follower) else built_in_styles()

    def if_level(self, mark: int) -> Current | None:
        """None if there is anything to do first."""
        follower = self.follower
        if follower is None or (self._tried != (self._snapshots.stamp(),) and self._must_switch(follower)):
            return None
        current = follower.current
        return current if current.position.mark == mark and current.backlog is None else None

    def level_with(self, mark: int, wanted: Touched = NOTHING) -> Current:
        """Only a tended one leaves a backlog, and then not the `wanted` users and items."""
        while True:
            follower = self.follower
            if follower is None or self._must_switch(follower):
                follower = self._newest()
            try:
                current = follower.level_with(mark) if wanted is NOTHING else follower.catch_up(wanted)
                return current if self._is_tended else self._finish(follower)
            except ForkedError:
                self._drop(follower)

    def tend(self, mark: int) -> Follower:
        """Switch to the newest snapshot beside the one that serves, and read all that has changed."""
        while True:
            follower = self._newest()
            try:
                follower.level_with(mark)
                self._finish(follower)
                return follower
            except ForkedError:
                self._drop(follower)

    def _must_switch(self, follower: Follower) -> bool:
        return not self._is_tended or follower.size <= _SMALL_SNAPSHOT

    def _newest(self) -> Follower:
        if (follower := self.follower) and self._tried == (self._snapshots.stamp(),):
            return follower
        with self._opening:
            stamp = self._snapshots.stamp()
            if self._tried != (stamp,):
                self._open(stamp)
            if self.follower is None:
                with self._database.read() as connection:
                    self.needs_build = last_recipe(connection, self._snapshots) is not None
                    if not self.needs_build:
                        raise NotReadyError(NOTHING_IMPORTED if is_empty(connection) else _NOTHING_BUILT)
            if self.follower is None and not self._is_tended:
                logging.getLogger("dualdiv").warning(_BEING_REBUILT)
                replace_snapshot(self._settings, self._database, stamp)
                self._open(self._snapshots.stamp())
            if self.follower is None:
                raise NotReadyError(_BEING_REBUILT)
            return self.follower

    def _open(self, stamp: Stamp) -> None:
        """If the snapshot cannot be used, what is already in memory still serves."""
        snapshot = self._snapshots.load()
        self.needs_build = snapshot is None or self._tells_too_much(snapshot.notes["facts"])
        if snapshot and not self.needs_build:
            follower = Follower(snapshot, self._database, self._recommender)
            try:
                follower.catch_up()
                self._finish(follower)
                self.database_id, self.follower = snapshot.notes["database_id"], follower
            except ForkedError:
                pass
        self._tried = (stamp,)

    def _tells_too_much(self, outline: dict[str, Any]) -> bool:
        """A snapshot that was built for smaller crowds, or before a tag was blocked, holds what we may not tell."""
        blocked = self._database.config.blocked_tags
        return outline["crowd"] < self._settings.crowd or not set(blocked).issubset(outline["blocked_tags"])

    def _drop(self, follower: Follower) -> None:
        with self._opening:
            if self.follower is follower:
                self.follower = self._tried = None

    def _finish(self, follower: Follower) -> Current:
        if self._is_tended and self.follower is not None:

            def has_more() -> object:
                follower.spell_out_long_profiles()
                return follower.current.backlog

            self.pace.read_all(has_more, lambda keys: follower.catch_up(more=keys, is_paced=True))
        else:
            while follower.current.backlog:
                follower.catch_up(more=_KEYS_AT_ONCE)
        return follower.current

    def _recommender(self, facts: Facts, model: Model) -> Recommender:
        return Recommender(facts, model, self._wording(facts.domain, model.plan.styles), self._solver)


def _wording(settings: Settings, config: Config, stored_domain: str, styles: tuple[Style, ...]) -> Wording:
    return Wording(config.words_of(config.domain_of(stored_domain)), styles, settings.templates)
