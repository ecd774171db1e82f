"""A build: from the database to a new current snapshot."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import UTC, datetime
from typing import Any

import psutil
from filelock import FileLock, Timeout
from sqlalchemy import Connection, func, select

from dualdiv.errors import BusyError, NotReadyError
from dualdiv.facts.blocks import BlockRunner, run_in_threads
from dualdiv.facts.facts import Facts
from dualdiv.inference.program import Program, load_program, parse_program
from dualdiv.live import NOTHING_IMPORTED, summarise
from dualdiv.predicates.base import Sizes
from dualdiv.replies import ModelSummary
from dualdiv.settings import Settings
from dualdiv.store import tables
from dualdiv.store.builds import record_build
from dualdiv.store.database import Database
from dualdiv.store.loading import load_dataset, read_state
from dualdiv.store.snapshots import Snapshot, Snapshots
from dualdiv.training.holdout import is_enough_to_learn_from
from dualdiv.training.train import train, uses_sizes

# A build reuses the sizes until the data has grown or shrunk by this factor since they were tuned.
_RETUNE_AT = 2
# About half of what a build of 17 million rows needed, so that only one that cannot fit is refused.
_BYTES_PER_PREFERENCE = 120
_BYTES_PER_ITEM = 1000


def build(
    settings: Settings,
    model: str | None = "hybrid",
    keep_weights: bool = False,
    retune: bool = False,
    run: BlockRunner = run_in_threads,
    report: Callable[[str], None] = lambda step: None,
) -> ModelSummary:
    """With no `model`, build the current snapshot's program again, in the same way."""
    started = time.monotonic()
    snapshots = Snapshots(settings.snapshot_dir)
    with closing(Database(settings)) as database, _lock(settings):
        previous = snapshots.notes() or {}
        program, keep_weights = _again(previous) if model is None else (load_program(model), keep_weights)
        report("Reading the database")
        build_id = record_build(database)
        with database.read() as connection:
            state = read_state(connection)
            _check_memory(connection, state.next_item_key)
            dataset = load_dataset(connection)
        if not (dataset.items or previous.get("database_id") == state.database_id):
            raise NotReadyError(NOTHING_IMPORTED)
        rows = len(dataset.preferences)
        tuned = None if retune else _reusable_tuning(previous, state.database_id, rows)
        facts = Facts.from_dataset(dataset)
        trained = train(dataset, facts, program, keep_weights, tuned and Sizes(**tuned["sizes"]), run, report)
        if tuned is None and uses_sizes(program) and is_enough_to_learn_from(dataset):
            tuned = {"sizes": trained.learned.sizes._asdict(), "preferences": rows}

        report("Writing the snapshot")
        fact_arrays, fact_notes = facts.to_arrays()
        notes = {
            "database_id": state.database_id,
            "build_id": build_id,
            "version": state.version,
            "mark": state.mark,
            "preferences": rows,
            "keep_weights": keep_weights,
            "tuned": tuned,
            "built_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "build_seconds": round(time.monotonic() - started, 1),
            "facts": fact_notes,
            "model": trained.to_notes(),
        }
        snapshots.publish(Snapshot({"facts": fact_arrays, "model": trained.learned.arrays}, notes))
        with suppress(BusyError):  # An import is running. The next build will prune the log.
            database.forget_changes(state.version)
    return summarise(trained, notes)


def _lock(settings: Settings) -> Any:
    settings.snapshot_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        return FileLock(settings.snapshot_dir / "build.lock").acquire(blocking=False)
    except Timeout:
        raise BusyError("Another build is running. Wait for it to finish.") from None


def _again(previous: dict[str, Any]) -> tuple[Program, bool]:
    if not previous:
        return load_program("hybrid"), False
    return parse_program(previous["model"]["source"], previous["model"]["name"]), previous["keep_weights"]


def _reusable_tuning(previous: dict[str, Any], database_id: str, rows: int) -> Any:
    tuned = previous.get("tuned") if previous.get("database_id") == database_id else None
    return tuned if tuned and 1 / _RETUNE_AT <= rows / tuned["preferences"] <= _RETUNE_AT else None


def _check_memory(connection: Connection, items: int) -> None:
    rows = connection.scalar(select(func.count()).select_from(tables.preferences)) or 0
    needed, free = rows * _BYTES_PER_PREFERENCE + items * _BYTES_PER_ITEM, psutil.virtual_memory().available
    if needed > free:
        raise NotReadyError(
            f"Building from {rows:,} preferences needs at least {needed / 1e9:.1f} GB of memory, and "
            f"{free / 1e9:.1f} GB is free. The current snapshot is unchanged."
        )
