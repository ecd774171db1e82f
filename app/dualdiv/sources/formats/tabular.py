"""Recognise a plain table in any file format, and say how to read its rows."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import polars as pl

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.events import OUR_OWN, recorder_of
from dualdiv.sources.choices import ImportOptions
from dualdiv.sources.formats import records
from dualdiv.sources.formats.attributes import MARK, attribute_columns
from dualdiv.sources.formats.columns import classify, find_header, plain
from dualdiv.sources.formats.delimited import Layout, read_delimited
from dualdiv.sources.formats.domains import named_domain, suggested_domain
from dualdiv.sources.formats.files import File
from dualdiv.sources.report import FileReport

Reader = Callable[[FileReport], Iterator[pl.DataFrame]]

_SHA1 = "[0-9a-f]{40}"
_LASTFM_360K = re.compile(rf"^{_SHA1}\t[^\t\n]*\t[^\t\n]*\t\d+\r?$", re.MULTILINE)
_LASTFM_1K = re.compile(r"^user_\d{6}\t\d{4}-\d\d-\d\dT", re.MULTILINE)


@dataclass(frozen=True)
class Table:
    file: File
    # A key of `columns.ROLES`.
    content: str
    roles: frozenset[str]
    read: Reader
    headings: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    domain: str | None = None
    suggested_domain: str | None = None
    # The research set that it is part of.
    research: str | None = None
    recorder: int = OUR_OWN
    # Written by `dualdiv export`, so nothing in it needs tidying.
    exact: bool = False

    @property
    def by_name(self) -> bool:
        return "other_name" in self.roles or ("item" not in self.roles and bool(self.roles & {"item_name", "mbid"}))


def recognise_table(file: File, choices: ImportOptions, exact: bool = False) -> Table | None:
    def understood(cells: list[str]) -> tuple[str, dict[str, int]] | None:
        has_owner = choices.user is not None and not exact
        return classify(cells, choices.columns, file.name, has_owner, choices.config.attributes)

    header = None
    if records.is_parquet(file):
        headings = records.parquet_headings(file)
    elif records.is_json(file):
        headings = records.json_keys(file)
    elif header := find_header(file, understood):
        headings = header.headings
    else:
        return _lastfm_dump(file)
    cells = [plain(heading) for heading in headings]
    if (found := understood(cells)) is None:
        return None
    content, columns = found
    named = {role: headings[position] for role, position in columns.items()}
    roles, used = frozenset(columns), [cells[position] for position in columns.values()]
    if content in ("items", "users") and not exact:
        others = [heading for heading in headings if heading not in named.values()]
        others = records.flat_headings(file, others) if records.is_parquet(file) else others
        # Those of people may be personal, so they are read only when they are asked for.
        for name, heading in attribute_columns(
            others, None if content == "items" else choices.config.attributes
        ).items():
            named[MARK + name], columns[MARK + name] = heading, headings.index(heading)
    read: Reader
    if header:
        for position in (columns[role] for role in roles):
            if cells.count(cells[position]) > 1:
                raise InvalidInputError(f"{file.label} has two columns headed {headings[position]!r}. Rename one.")
        layout = replace(header.layout(columns), exact=exact, newline="\n" if exact else None)
        read = partial(read_delimited, file, layout) if exact else partial(_read_below_header, file, layout, named)
    elif records.is_parquet(file):
        read = partial(records.read_parquet, file, headings=named)
    else:
        read = partial(_read_json, file, named)
    unread = [heading for heading in headings if heading and heading not in named.values()]
    return Table(
        file,
        content,
        roles,
        read,
        headings,
        unread,
        named_domain(used),
        suggested_domain(used),
        exact=exact,
    )


def _read_below_header(
    file: File, layout: Layout, headings: Mapping[str, str], report: FileReport
) -> Iterator[pl.DataFrame]:
    """Files that were joined end to end repeat their header, which is not a user called `user_id`."""
    cells = (pl.col(role).str.strip_chars(" \t\ufeff") == heading for role, heading in headings.items())
    is_header = pl.all_horizontal(cells)
    for rows in read_delimited(file, layout, report):
        yield report.without(rows, is_header, "the header again", is_fault=False)


def _read_json(file: File, keys: Mapping[str, str], report: FileReport) -> Iterator[pl.DataFrame]:
    for block in records.read_json(file, report):
        # As the REST API gives them.
        nested = ((line, row, row.get("attributes")) for line, row in block)
        yield records.as_frame([(line, more | row if type(more) is dict else row) for line, row, more in nested], keys)


def _lastfm_dump(file: File) -> Table | None:
    """Neither dump has a header or quoting, and their names hold stray quotes and carriage returns."""
    if _LASTFM_360K.search(file.preview()):
        layout = Layout("\t", 4, {"user": 0, "mbid": 1, "item_name": 2, "plays": 3}, quoted=False, newline="\n")
        read, name = partial(_read_360k, file, layout), "Last.fm-360K"
    elif _LASTFM_1K.search(file.preview()):
        layout = Layout("\t", 6, {"user": 0, "time": 1, "mbid": 2, "item_name": 3}, quoted=False, newline="\n")
        read, name = partial(read_delimited, file, layout), "Last.fm-1K"
    else:
        return None
    roles = frozenset(layout.columns)
    return Table(file, "preferences", roles, read, domain="music", research=name, recorder=recorder_of(name))


def _read_360k(file: File, layout: Layout, report: FileReport) -> Iterator[pl.DataFrame]:
    for rows in read_delimited(file, layout, report):
        yield report.without(rows, ~pl.col("user").str.contains(_SHA1), "user is not a SHA-1")
