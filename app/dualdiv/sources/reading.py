"""From paths to batches: read what the files hold, and apply the person's choices."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.events import MEANINGS, OPINIONS
from dualdiv.core.names import MAX_ID_LENGTH
from dualdiv.sources.batch import ITEM_COLUMNS, USER_COLUMNS, ImportBatch, with_frames
from dualdiv.sources.choices import LEAVE_OUT, ImportOptions
from dualdiv.sources.exporting import MANIFEST
from dualdiv.sources.formats import research
from dualdiv.sources.formats.attributes import years_in_titles
from dualdiv.sources.formats.columns import plain
from dualdiv.sources.formats.files import File, files_under
from dualdiv.sources.formats.histories import read_histories
from dualdiv.sources.formats.recognition import Found, recognise
from dualdiv.sources.formats.shaping import read_tables
from dualdiv.sources.report import ImportReport


def read_paths(
    paths: Sequence[Path], choices: ImportOptions, progress: Callable[[int, int], None] = lambda size, total: None
) -> tuple[list[ImportBatch], ImportReport]:
    """`progress` is told of each run of bytes read, and of how many there are in all."""
    report = ImportReport()
    with ExitStack() as opened:
        distinct = {path.resolve(): path for path in paths}.values()
        files = {file.label: file for path in distinct for file in files_under(path, path.as_posix(), opened)}
        total = sum(file.size for file in files.values())
        tracked = partial(replace, encoding=choices.encoding, advance=lambda size: progress(size, total))
        found = recognise(map(tracked, files.values()), choices, report)
        _refuse_misfits(found, choices, list(files.values()))
        choices = replace(choices, attribute_types={**found.attribute_types, **choices.attribute_types})
        batches = [_as_chosen(batch, choices) for batch in found.sets + read_tables(found.tables, choices, report)]
        batches += read_histories(found.histories, choices.user or "", report)
    report.refuse_if_empty(
        [label for label, file in files.items() if file.name in research.MAIN_FILES or _stands_alone(file)]
    )
    read = {file.label for file in report.files}
    report.left_alone = [label for label in files if label not in read and not label.endswith(MANIFEST)]
    named = sorted(
        filter(None, {choices.domain, *(each.domain for each in batches), *(each.domain for each in found.tables)})
    )
    if len(named) > 1:
        raise InvalidInputError(f"This import mixes {' and '.join(named)}, and a database holds only one domain.")
    suggested = {table.suggested_domain for table in found.tables} - {None}
    domain, suggestion = next(iter(named), None), suggested.pop() if len(suggested) == 1 else None
    if domain == "films" and choices.config.schema_of(choices.attribute_types).types.get("year") in (None, "number"):
        batches = list(map(_with_years, batches))
    return [
        replace(batch, publish=choices.public, domain=domain, suggested_domain=suggestion, meanings=found.meanings)
        for batch in batches
    ], report


def _with_years(batch: ImportBatch) -> ImportBatch:
    """A column of years comes later, and so overrules a title."""
    if batch.exported or batch.attribute_types.get("year", "number") != "number":
        return batch
    years = years_in_titles(batch.items.filter(pl.col("added_by").is_null()))
    return replace(batch, item_attributes=pl.concat([years, batch.item_attributes]))


def _stands_alone(file: File) -> bool:
    """The person named it, and it is not one of an export's tables, which may well be empty."""
    return file.named and not Path(file.label).with_name(MANIFEST).exists()


def _refuse_misfits(found: Found, choices: ImportOptions, files: list[File]) -> None:
    """A choice that applies to nothing is a mistake that the person would want to hear of."""
    if not (found.sets or found.tables or found.histories):
        if any(file.name == "[content_types].xml" for file in files):
            raise InvalidInputError("This is an Office document. Save the sheet as CSV and import that.")
        among = f" among {', '.join(file.label for file in files[:5])}" if files else ""
        raise InvalidInputError(f"There is no data set, table or listening history{among}.")
    if found.histories and choices.user is None:
        history = found.histories[0]
        raise InvalidInputError(f"{history.file.label} is one person's {history.format}. Say whose, with --user ID.")
    ownerless = [table for table in found.tables if table.content == "preferences" and "user" not in table.roles]
    if choices.user is not None and not (found.histories or ownerless):
        raise InvalidInputError("--user is for one person's history, and none of these files is one.")
    if choices.kinds and not any("kind" in table.roles for table in found.tables):
        raise InvalidInputError(
            "--kind is for a column of kinds, and no table has one. Name it with --column kind=HEADING."
        )
    known = [*MEANINGS, *OPINIONS, *choices.config.kinds, LEAVE_OUT]
    for name, meaning in choices.kinds.items():
        if meaning not in known:
            raise InvalidInputError(f"--kind {name}={meaning}: a meaning is one of {', '.join(known)}.")
    headings = {plain(heading) for table in found.tables for heading in table.headings}
    for role, heading in choices.columns.items():
        if heading and plain(heading) not in headings:
            raise InvalidInputError(f"--column {role}={heading}: no table has a column with that heading.")


def _as_chosen(batch: ImportBatch, choices: ImportOptions) -> ImportBatch:
    if choices.mutual_friends:
        back = batch.friends.select(user="friend", friend="user")
        batch = replace(batch, friends=pl.concat([batch.friends, back]))
    if not choices.prefix:
        return batch
    # Under new ids, an artist that both sources have would be two items, so items are matched by name.
    columns = USER_COLUMNS if batch.by_name else USER_COLUMNS + ITEM_COLUMNS
    ids = batch.mentioned(columns)
    renamed = choices.prefix + ids.cast(pl.String)
    if (renamed.str.len_chars() > MAX_ID_LENGTH).any():
        raise InvalidInputError(f"With --prefix, an id would be over {MAX_ID_LENGTH} characters.")
    renamed = renamed.cast(ids.dtype)
    frames = {
        table: frame.with_columns(pl.col(name).replace_strict(ids, renamed) for name in columns if name in frame)
        for table, frame in batch.frames().items()
        if frame.height
    }
    return replace(with_frames(batch, frames), by_name=True)
