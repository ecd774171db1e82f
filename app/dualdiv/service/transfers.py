"""Imports and exports. Neither needs a model, or waits for one to load."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from dualdiv.core.config import load_config
from dualdiv.core.settings import Settings
from dualdiv.sources.choices import ImportOptions
from dualdiv.sources.exporting import export_tables
from dualdiv.sources.reading import read_paths
from dualdiv.sources.report import ImportReport
from dualdiv.sources.writing import Written, write_batches
from dualdiv.store.attributes import read_types
from dualdiv.store.database import Database

# Told the name of a stage, how much more of it is done, and how much of it there is in all.
Progress = Callable[[str, int, int], None]


def import_files(
    settings: Settings, paths: Sequence[Path], options: ImportOptions, same_ids: bool, progress: Progress
) -> tuple[ImportReport, Written]:
    if options.domain is not None:
        load_config(settings).words_of(options.domain)
    with closing(Database(settings)) as database:
        with database.read() as connection:
            options = replace(options, config=database.config, attribute_types=read_types(connection))
        batches, report = read_paths(paths, options, partial(progress, "Reading"))
        total = sum(len(rows) for batch in batches for rows in batch.frames().values())
        written = write_batches(
            database, batches, same_ids=same_ids, advance=lambda rows: progress("Storing", rows, total)
        )
    return report, written


def export(settings: Settings, folder: Path) -> dict[str, int]:
    """How many rows each file got."""
    with closing(Database(settings)) as database:
        return export_tables(database, folder)
