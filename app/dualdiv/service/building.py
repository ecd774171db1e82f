"""A build: from the database to a new current snapshot."""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache
from typing import Any

from filelock import FileLock, Timeout
from sqlalchemy import Connection, func, select

from dualdiv.core.attributes import Schema
from dualdiv.core.config import FILE_NAME, Config, config_path, load_config
from dualdiv.core.errors import BusyError, DualDivError, NotReadyError
from dualdiv.core.machine import available_memory
from dualdiv.core.replies import ModelSummary
from dualdiv.core.settings import Settings
from dualdiv.facts.revisions import facts_of, room_for_revisions
from dualdiv.inference.plan import Plan
from dualdiv.inference.program import Program, parse_program, read_source
from dualdiv.pipeline.recommender import Recommender
from dualdiv.pipeline.usage import rule_usage, sample_readers
from dualdiv.predicates.base import Hyperparameters
from dualdiv.service.recipe import DEFAULT_MODEL, Recipe, Tuning, is_empty, last_recipe
from dualdiv.service.summary import summarise
from dualdiv.sparse.blocks import BlockRunner, run_in_threads
from dualdiv.store import tables
from dualdiv.store.attributes import read_types
from dualdiv.store.builds import first_items_added, record_build, record_recipe
from dualdiv.store.database import Database
from dualdiv.store.events import fold_events
from dualdiv.store.impressions import ImpressionLog
from dualdiv.store.loading import load_dataset, read_state
from dualdiv.store.snapshots import Snapshots, Stamp
from dualdiv.training.holdout import is_enough_to_learn_from
from dualdiv.training.train import train, uses_hyperparameters

NOTHING_IMPORTED = (
    "Nothing has been imported yet. Run `dualdiv import PATH` and then `dualdiv build`, or try `dualdiv demo`."
)

# Some three fifths of what a build of 17 million rows needs, so that only one that cannot fit is refused.
_BYTES_PER_PREFERENCE = 120
_BYTES_PER_EVENT = 60
_BYTES_PER_ITEM = 1000
# At most one item in so many counts as new, and a few more.
_MOST_NEW_OF, _ALWAYS_ROOM = 20, 20


def build(
    settings: Settings,
    model: str | None = DEFAULT_MODEL,
    keep_weights: bool = False,
    retune: bool = False,
    run: BlockRunner = run_in_threads,
    report: Callable[[str], None] = lambda step: None,
    tunes: bool = True,
) -> ModelSummary:
    """With no `model`, build the last build's program again, in the same way.

    Unless it `tunes`, it takes the default hyperparameters where it would have searched.
    """
    recipe = None if model is None else Recipe.of(model, keep_weights)
    with closing(Database(settings)) as database, _lock(settings, wait=False):
        return _build(settings, database, recipe, retune, run, report, tunes)


def replace_snapshot(settings: Settings, database: Database, unusable: Stamp) -> None:
    """Repeat the last build, unless one that is already running replaces that snapshot first."""
    with _lock(settings, wait=True):
        if Snapshots(settings.snapshot_dir).stamp() == unusable:
            _build(settings, database, None, False, run_in_threads, lambda step: None)


def is_building(settings: Settings) -> bool:
    with suppress(BusyError), _lock(settings, wait=False):
        return False
    return True


def _build(
    settings: Settings,
    database: Database,
    recipe: Recipe | None,
    retune: bool,
    run: BlockRunner,
    report: Callable[[str], None],
    tunes: bool = True,
) -> ModelSummary:
    started, config, snapshots = time.monotonic(), load_config(settings), Snapshots(settings.snapshot_dir)
    report("Reading the database")
    with database.read() as connection:
        previous = last_recipe(connection, snapshots)
        if previous is None and is_empty(connection):
            raise NotReadyError(NOTHING_IMPORTED)
        _check_memory(connection)
        config.words_of(config.domain_of(read_state(connection).domain))
        schema = config.schema_of(read_types(connection))
    recipe = recipe or previous or Recipe.of(DEFAULT_MODEL)
    # A mistake in the rules should come before anything is changed, and before any long wait.
    program = Plan(parse_program(recipe.source, recipe.name, schema=schema)).program
    rivals = _programs_of_arms(settings, config, schema)
    if config.keep_event_days:
        fold_events(database, config.keep_event_days)
    build_id = record_build(database)
    with database.read() as connection:
        state, dataset = read_state(connection), load_dataset(connection, settings.crowd, config)
        added_from, young_from = first_items_added(connection)
    rows, can_learn = len(dataset.preferences), is_enough_to_learn_from(dataset)
    tuned = previous.tuned if previous and not retune else None
    if tuned and not tuned.suits(rows):
        tuned = None
    known: Any = tuned.sizes if tuned else {}
    hyperparameters = None if tunes and not tuned else Hyperparameters(**known)
    get_facts = cache(lambda: facts_of(dataset))
    trained = train(dataset, get_facts, program, recipe.keep_weights, hyperparameters, run, report)
    for name, rival in rivals.items():
        report(f"Learning {name}, for an experiment")
        sizes = trained.learned.hyperparameters if uses_hyperparameters(program) else None
        trained.rivals[name] = train(dataset, get_facts, rival, recipe.keep_weights, sizes, run)
    # A whole catalogue that arrives after a first small build is not new to anyone.
    oldest = dataset.item_count - dataset.item_count // _MOST_NEW_OF - _ALWAYS_ROOM
    for each in (trained, *trained.rivals.values()):
        each.learned.added_from, each.learned.young_from = max(added_from, oldest), max(young_from, oldest)
    if tuned is None and uses_hyperparameters(program) and can_learn:
        tuned = Tuning.of(trained.learned.hyperparameters, rows)
    recipe = recipe.model_copy(update={"tuned": tuned})

    report("Writing the snapshot")
    facts = get_facts()
    notes = {
        "database_id": state.database_id,
        "build_id": build_id,
        "version": state.version,
        "mark": state.mark,
        "preferences": rows,
        **recipe.model_dump(include={"keep_weights", "tuned"}),
        "built_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "build_seconds": round(time.monotonic() - started, 1),
        "facts": asdict(facts.outline),
        "model": trained.to_notes(),
        "usage": rule_usage(Recommender(facts, trained), sample_readers(facts)),
    }
    snapshots.publish({"facts": facts.arrays, "model": trained.to_arrays()}, notes, room_for_revisions(facts))
    with suppress(BusyError):  # An import is running. The next build will do both.
        record_recipe(database, build_id, recipe.model_dump_json())
        database.forget_changes(state.version)
    with closing(ImpressionLog(database, settings.data_dir)) as log:
        try:
            log.tidy()
        except DualDivError as error:
            log.note_failure(error)
    return summarise(trained, notes, config, facts.domain)


def _programs_of_arms(settings: Settings, config: Config, schema: Schema) -> dict[str, Program]:
    programs, folder = {}, (config_path(settings) or settings.data_dir / FILE_NAME).parent
    for name in (arm.model for each in config.experiments.values() for arm in each.arms.values() if arm.model):
        source = read_source(str(folder / name) if (folder / name).is_file() else name)
        programs[name] = Plan(parse_program(source, name, schema=schema)).program
    return programs


def _lock(settings: Settings, wait: bool) -> Any:
    settings.snapshot_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        # Even without `wait`, long enough for `is_building` to let go.
        return FileLock(settings.snapshot_dir / "build.lock").acquire(timeout=-1 if wait else 0.1)
    except Timeout:
        raise BusyError("Another build is running. Wait for it to finish.") from None


def _check_memory(connection: Connection) -> None:
    rows = connection.scalar(select(func.count()).select_from(tables.preferences)) or 0
    events = connection.scalar(select(func.count()).select_from(tables.events)) or 0
    needed = (
        events * _BYTES_PER_EVENT
        + rows * _BYTES_PER_PREFERENCE
        + read_state(connection).next_item_key * _BYTES_PER_ITEM
    )
    if needed > (free := available_memory()):
        raise NotReadyError(
            f"Building from {rows:,} preferences needs at least {needed / 1e9:.1f} GB of memory, and "
            f"{free / 1e9:.1f} GB is free. The current snapshot is unchanged."
        )
