"""From paths to batches: work out what each file is, read it, and apply the person's choices."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import polars as pl

from dualdiv.errors import InvalidInputError
from dualdiv.names import MAX_ID_LENGTH
from dualdiv.sources import research
from dualdiv.sources.batch import ITEM_COLUMNS, USER_COLUMNS, Batch, with_frames
from dualdiv.sources.choices import Choices
from dualdiv.sources.columns import plain
from dualdiv.sources.exporting import MANIFEST, exported_domain
from dualdiv.sources.files import File, files_under
from dualdiv.sources.histories import History, read_histories, recognise_history
from dualdiv.sources.records import is_json, is_parquet, json_keys, parquet_headings
from dualdiv.sources.report import Report
from dualdiv.sources.shaping import read_tables
from dualdiv.sources.tabular import Table, recognise_table

_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet")
_LISTENBRAINZ_EXTRAS = ("feedback.jsonl", "pinned_recording.jsonl")


@dataclass
class _Found:
    sets: list[Batch] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    histories: list[History] = field(default_factory=list)


def read_paths(
    paths: Sequence[Path], choices: Choices, progress: Callable[[int, int], None] = lambda size, total: None
) -> tuple[list[Batch], Report]:
    """`progress` is told of each run of bytes read, and of how many there are in all."""
    report, found = Report(), _Found()
    with ExitStack() as opened:
        distinct = {path.resolve(): path for path in paths}.values()
        files = {file.label: file for path in distinct for file in files_under(path, path.as_posix(), opened)}
        total = sum(file.size for file in files.values())
        folders: defaultdict[PurePosixPath, list[File]] = defaultdict(list)
        for label, file in files.items():
            file = replace(file, encoding=choices.encoding, advance=lambda size: progress(size, total))
            folders[PurePosixPath(label).parent].append(file)
        for folder in folders.values():
            _recognise(folder, choices, found, report)
        _refuse_misfits(found, choices, list(files.values()))
        batches = [_as_chosen(batch, choices) for batch in found.sets + read_tables(found.tables, choices, report)]
        batches += read_histories(found.histories, choices.user or "", report)
    report.refuse_if_empty()
    read = {file.label for file in report.files}
    report.left_alone = [label for label in files if label not in read and not label.endswith(MANIFEST)]
    if choices.public:
        batches = [_made_public(batch) for batch in batches]
    domains = {choices.domain, *(each.domain for each in batches), *(each.domain for each in found.tables)} - {None}
    if len(domains) > 1:
        raise InvalidInputError("This import mixes music and films, and a database holds only one of the two.")
    return [replace(batch, domain=next(iter(domains), None)) for batch in batches], report


def _recognise(files: list[File], choices: Choices, found: _Found, report: Report) -> None:
    folder = {file.name: file for file in files}
    if read_set := research.find_reader(folder):
        before = len(report.files)
        found.sets.append(read_set(folder, report))
        read = {entry.label for entry in report.files[before:]}
        files = [file for file in files if file.named and file.label not in read]
    histories = [history for file in files if (history := recognise_history(file))]
    found.histories += histories
    files = [file for file in files if all(file is not each.file for each in histories)]
    exact = MANIFEST in folder and not folder[MANIFEST].named
    candidates = [(file, recognise_table(file, choices, exact)) for file in files if _may_be_a_table(file)]
    tables = [table for _, table in candidates if table]
    if exact:
        tables = [replace(table, domain=exported_domain(folder[MANIFEST])) for table in tables]
    if any(name.startswith("readme") and "MovieLens" in file.preview() for name, file in folder.items()):
        tables = [replace(table, research=table.domain == "films") for table in tables]
    found.tables += tables
    of_research = any(table.research for table in tables)
    for file, table in candidates:
        expected = file.size > 0 and file.name.endswith(_TABLE_SUFFIXES) and not (of_research or histories)
        if table is None and (file.named or expected):
            raise _unrecognised(file)


def _may_be_a_table(file: File) -> bool:
    # A personal export's other files, such as its account and payment details, are JSON too.
    tabular = file.name.endswith((*_TABLE_SUFFIXES, ".txt", ".dat")) and not file.name.startswith("readme")
    return file.named or (tabular and file.name not in _LISTENBRAINZ_EXTRAS)


def _unrecognised(file: File) -> InvalidInputError:
    if is_parquet(file) or is_json(file):
        headings = ", ".join(parquet_headings(file) if is_parquet(file) else json_keys(file))
        seen = f"Its fields are {headings[:200]!r}"
    elif "\0" in (text := file.preview()) or "\ufffd" in text[:4]:
        return file.wrong_encoding(file.encoding or "utf-8")
    elif not text.strip():
        return InvalidInputError(f"{file.label} is empty.")
    else:
        seen = f"It starts with {text.strip().splitlines()[0][:100]!r}"
    return InvalidInputError(
        f"{file.label} is not a known export, or a table with a header such as user_id,item_id,plays or item_id,tag. "
        f"{seen}. Name other headings with --column, as in --column user=customer --column item=sku, "
        "and add --user ID if the rows are all one person's."
    )


def _refuse_misfits(found: _Found, choices: Choices, files: list[File]) -> None:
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
    headings = {plain(heading) for table in found.tables for heading in table.headings}
    for role, heading in choices.columns.items():
        if heading and plain(heading) not in headings:
            raise InvalidInputError(f"--column {role}={heading}: no table has a column with that heading.")


def _as_chosen(batch: Batch, choices: Choices) -> Batch:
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


def _made_public(batch: Batch) -> Batch:
    # These rows go first, so that a users table which says otherwise wins.
    everyone = pl.DataFrame({"user": batch.mentioned(USER_COLUMNS)}).with_columns(public=True)
    return replace(batch, users=pl.concat([everyone, batch.users], how="diagonal"))
