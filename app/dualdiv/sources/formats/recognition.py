"""Work out what each file is, from its content and its neighbours."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from dualdiv.core.attributes import Type
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.events import Meaning
from dualdiv.sources.batch import ImportBatch
from dualdiv.sources.choices import ImportOptions
from dualdiv.sources.exporting import MANIFEST, read_manifest
from dualdiv.sources.formats import research
from dualdiv.sources.formats.files import File
from dualdiv.sources.formats.histories import History, recognise_history
from dualdiv.sources.formats.records import is_json, is_parquet, json_keys, parquet_headings
from dualdiv.sources.formats.tabular import Table, recognise_table
from dualdiv.sources.report import ImportReport

_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet")
# What lies beside the data in our export, in ListenBrainz's, and in MovieLens.
_NOT_TABLES = (MANIFEST, "feedback.jsonl", "pinned_recording.jsonl", "genome-scores.csv", "genome-tags.csv")


@dataclass
class Found:
    sets: list[ImportBatch] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    histories: list[History] = field(default_factory=list)
    meanings: dict[str, Meaning] = field(default_factory=dict)
    attribute_types: dict[str, Type] = field(default_factory=dict)


def recognise(files: Iterable[File], choices: ImportOptions, report: ImportReport) -> Found:
    """Research sets are read at once, since their files only make sense together."""
    found = Found()
    folders: defaultdict[PurePosixPath, list[File]] = defaultdict(list)
    for file in files:
        folders[PurePosixPath(file.label).parent].append(file)
    for folder in folders.values():
        _recognise_folder(folder, choices, found, report)
    return found


def _recognise_folder(files: list[File], choices: ImportOptions, found: Found, report: ImportReport) -> None:
    folder = {file.name: file for file in files}
    if read_set := research.find_reader(folder):
        before = len(report.files)
        found.sets.append(read_set(folder, report))
        read = {entry.label for entry in report.files[before:]}
        files = [file for file in files if file.named and file.label not in read]
    histories = [history for file in files if (history := recognise_history(file))]
    found.histories += histories
    files = [file for file in files if all(file is not each.file for each in histories)]
    exact = MANIFEST in folder
    candidates = [(file, recognise_table(file, choices, exact)) for file in files if _may_be_a_table(file)]
    tables = [table for _, table in candidates if table]
    if exact:
        manifest = read_manifest(folder[MANIFEST])
        found.meanings |= manifest.kinds
        found.attribute_types |= manifest.attributes
        tables = [replace(table, domain=manifest.domain, suggested_domain=None) for table in tables]
    # Anyone's own ratings may have MovieLens's headings, and those people are not public.
    if any(_marks_movielens(file) for file in folder.values()):
        tables = [replace(table, research="MovieLens" if table.domain == "films" else None) for table in tables]
    found.tables += tables
    of_research = any(table.research for table in tables)
    for file, table in candidates:
        expected = file.size > 0 and file.name.endswith(_TABLE_SUFFIXES) and not (of_research or histories)
        if table is None and (file.named or expected):
            raise _unrecognised(file)


def _marks_movielens(file: File) -> bool:
    if file.name == "links.csv":
        return "imdbId" in file.preview()
    return file.name.startswith("readme") and "MovieLens" in file.preview()


def _may_be_a_table(file: File) -> bool:
    # A personal export's other files, such as its account and payment details, are JSON too.
    tabular = file.name.endswith((*_TABLE_SUFFIXES, ".txt", ".dat")) and not file.name.startswith("readme")
    return (file.named or tabular) and file.name not in _NOT_TABLES and not _marks_movielens(file)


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
