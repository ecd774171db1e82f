"""Keep one process's recommender level with the database and with the newest snapshot."""

import threading
from typing import Any, NamedTuple

from sqlalchemy import select

from dualdiv.errors import NotReadyError
from dualdiv.explain.wording import load_wording
from dualdiv.facts.facts import Facts
from dualdiv.inference.model import Model
from dualdiv.inference.ranking import Solver
from dualdiv.recommender import Recommender
from dualdiv.replies import ModelSummary
from dualdiv.settings import Settings
from dualdiv.store import tables
from dualdiv.store.builds import knows_build
from dualdiv.store.changes import Position
from dualdiv.store.database import Database
from dualdiv.store.loading import load_changes, load_dataset, read_state
from dualdiv.store.snapshots import Snapshots
from dualdiv.training.train import uses_sizes

NOTHING_IMPORTED = (
    "Nothing has been imported yet. Run `dualdiv import PATH` and then `dualdiv build`, or try `dualdiv demo`."
)
_NOTHING_BUILT = "No model has been built for this data yet. Run `dualdiv build`."


class Current(NamedTuple):
    """A recommender that has seen every write up to `version`, and the snapshot that it started from."""

    recommender: Recommender
    version: int
    mark: int
    stamp: tuple[int, int] | None
    notes: dict[str, Any]


class Live:
    def __init__(self, settings: Settings, database: Database, solver: Solver) -> None:
        self._settings, self._database, self._solver = settings, database, solver
        self._snapshots = Snapshots(settings.snapshot_dir)
        self._lock = threading.Lock()
        self._current: Current | None = None

    def if_level(self, version: int) -> Current | None:
        """None if there is catching up to do."""
        current = self._current
        return current if current and current.mark == version and current.stamp == self._snapshots.stamp() else None

    def level_with(self, version: int) -> Current:
        if current := self.if_level(version):
            return current
        with self._lock:
            if current := self.if_level(version):
                return current
            stamp = self._snapshots.stamp()
            current = self._current
            if current is None or current.stamp != stamp:
                # If the files have gone or are damaged, what is already in memory still serves.
                current = self._open(stamp) or (current and current._replace(stamp=stamp))
            self._current = self._catch_up(current)
            return self._current

    def _open(self, stamp: tuple[int, int] | None) -> Current | None:
        snapshot = self._snapshots.load()
        if snapshot is None:
            return None
        facts = Facts(snapshot.arrays["facts"], snapshot.notes["facts"])
        model = Model.from_notes(snapshot.arrays["model"], snapshot.notes["model"])
        return Current(
            self._recommender(facts, model), snapshot.notes["version"], snapshot.notes["mark"], stamp, snapshot.notes
        )

    def _catch_up(self, current: Current | None) -> Current:
        with self._database.read() as connection:
            state = read_state(connection)
            if not (current and knows_build(connection, current.notes["build_id"])):
                self._current = None
                is_empty = connection.scalar(select(tables.items.c.key).limit(1)) is None
                raise NotReadyError(NOTHING_IMPORTED if is_empty else _NOTHING_BUILT)
            recommender = current.recommender
            if current.version != state.version:
                changes = load_changes(connection, state, Position(current.version, current.mark))
                if changes and recommender.facts.has_room_for(changes.rows):
                    recommender.facts.update(*changes)
                else:
                    recommender = self._recommender(Facts.from_dataset(load_dataset(connection)), recommender.model)
        return current._replace(recommender=recommender, version=state.version, mark=state.mark)

    def _recommender(self, facts: Facts, model: Model) -> Recommender:
        return Recommender(facts, model, load_wording(facts.domain, self._settings.templates), self._solver)


def summarise(model: Model, notes: dict[str, Any]) -> ModelSummary:
    styles = {rule.index: rule.style for rule in model.plan.rules}
    return {
        "name": model.program.name,
        "domain": notes["facts"]["domain"],
        "built_at": notes["built_at"],
        "build_seconds": notes["build_seconds"],
        "rules": [
            {"text": rule.text, "description": rule.description, "weight": rule.weight, "style": styles.get(index)}
            for index, rule in enumerate(model.program.rules)
        ],
        "needs_psl": model.plan.obstacles,
        "sizes": model.learned.sizes._asdict() if uses_sizes(model.program) else {},
        "validation": model.validation,
    }
