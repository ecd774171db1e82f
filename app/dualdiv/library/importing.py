"""Frames are imported as Parquet files, so that they are read exactly as `dualdiv import` reads a table."""

import os
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypedDict

from dualdiv.core.errors import DualDivError, InvalidInputError
from dualdiv.core.settings import Settings
from dualdiv.library.frames import as_polars
from dualdiv.library.keywords import Keywords
from dualdiv.service.transfers import import_files
from dualdiv.sources.choices import ImportOptions

_KEYWORDS = Keywords(ImportOptions, left_out=("config", "attribute_types"), same_ids=bool)


class ImportedTable(TypedDict):
    """`rows` were kept. `columns` has each heading's role, and `remarks` say which rows were `skipped` and why."""

    table: str
    holds: str
    rows: int
    skipped: int
    columns: dict[str, str]
    remarks: list[str]


class Imported(TypedDict):
    """`added` and `updated` count stored rows by their kind. `erased_rows` were skipped for naming erased users.

    A dry run gives `examples` of the rows that it would store.
    """

    tables: list[ImportedTable]
    not_read: list[str]
    added: dict[str, int]
    updated: dict[str, int]
    erased_rows: int
    dry_run: bool
    examples: dict[str, list[dict[str, Any]]]


def import_tables(settings: Settings, tables: Sequence[Any], keywords: Mapping[str, Any]) -> Imported:
    given = _KEYWORDS.checked(keywords)
    same_ids = given.pop("same_ids", False)
    with TemporaryDirectory(prefix="dualdiv-") as folder:

        def worded(message: str) -> str:
            named = re.sub(rf"{re.escape(Path(folder).as_posix())}/\d+/([\w -]+)\.parquet", r"\1", message)
            return _KEYWORDS.reworded(named)

        try:
            columns = dict(given.pop("columns", {}))
            paths = list(_as_files(tables, Path(folder), columns))
            options = ImportOptions(**given, columns=columns)
            report, written = import_files(settings, paths, options, same_ids, lambda *_: None)
        except DualDivError as error:
            error.args = (worded(str(error)),)
            raise
    read: list[ImportedTable] = []
    for file in report.files:
        label, remarks = worded(file.label), list(map(worded, (*file.reasons(), *file.notes)))
        skipped = sum(each.count for each in file.skipped.values())
        roles = {heading: role or "not read" for heading, role in file.columns.items()}
        read.append(
            {
                "table": label,
                "holds": file.content,
                "rows": file.kept,
                "skipped": skipped,
                "columns": roles,
                "remarks": remarks,
            }
        )
        # In the middle of a cell or a script, nobody sees the result.
        if any(each.is_fault for each in file.skipped.values()):
            warnings.warn(worded(f"{label}: {'; '.join(file.reasons())}."), stacklevel=4)
    return {
        "tables": read,
        "not_read": list(map(worded, report.left_alone)),
        "added": dict(+written.added),
        "updated": dict(+written.altered),
        "erased_rows": written.erased_rows,
        "dry_run": options.dry_run,
        "examples": written.examples,
    }


def _as_files(tables: Sequence[Any], folder: Path, columns: dict[str, str]) -> Iterator[Path]:
    """A mapping gives frames names, which count as the names of files do. `columns` follows any renamed heading."""
    chosen = set(columns.values())
    named = [
        pair
        for number, each in enumerate(tables, 1)
        for pair in (each.items() if isinstance(each, Mapping) else [(f"frame {number}", each)])
    ]
    if not named:
        raise InvalidInputError("Give a frame or a path to import.")
    for place, (name, table) in enumerate(named):
        if isinstance(table, str | os.PathLike):
            yield Path(table).expanduser()
            continue
        label = re.sub(r"[^\w -]", "_", str(name))[:50] or "frame"
        path = folder / str(place) / f"{label}.parquet"
        path.parent.mkdir()
        frame = as_polars(table, label, chosen)
        # pandas numbers headless columns from 0, and an import would take such a number for a position from 1.
        renamed = {heading: f"column_{heading}" for heading in frame.columns if heading.isdecimal()}
        columns.update({role: renamed[heading] for role, heading in columns.items() if heading in renamed})
        frame.rename(renamed).write_parquet(path, compression="lz4")
        yield path
