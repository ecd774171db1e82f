"""`dualdiv import`"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeElapsedColumn

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.names import printable
from dualdiv.sources.downloads import PUBLIC_SETS, download, public_set
lazy from dualdiv.core.settings import Settings
lazy from dualdiv.service.transfers import import_files
lazy from dualdiv.sources.choices import ImportOptions
lazy from dualdiv.sources.report import ImportReport
lazy from dualdiv.sources.writing import Written

_TABLE_TITLES = {"item_tags": "tags", "friends": "friend links", "play_receipts": "receipts"}
_MOST_LISTED = 8
_LONGEST_SHOWN = 200


def command(
    paths: Annotated[list[Path] | None, typer.Argument(help="Files, folders or archives.", show_default=False)] = None,
    user: Annotated[str | None, typer.Option(metavar="ID", help="Whose personal export this is.")] = None,
    fetch: Annotated[
        str | None, typer.Option("--download", metavar="NAME", help=f"A public set: {', '.join(PUBLIC_SETS)}.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ROLE=HEADING", help="Name or number a column, as in user=customer or user=1. Repeatable."
        ),
    ] = None,
    kind: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=MEANING", help="Say what a kind of event means, as in buy=purchase. Repeatable."),
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="The text encoding, if it is not UTF-8.")] = None,
    domain: Annotated[
        str | None, typer.Option(help="What the items are: music, films, books, shop, general or your own.")
    ] = None,
    public: Annotated[
        bool, typer.Option("--public", help="Let explanations name these users, but for opt-outs.")
    ] = False,
    mutual_friends: Annotated[bool, typer.Option("--mutual-friends", help="Each friend row counts both ways.")] = False,
    provider: Annotated[str, typer.Option(help="Who supplied the similarities and listener counts.")] = "our catalogue",
    top_rating: Annotated[float | None, typer.Option(help="The best rating on your scale, if it is not 5.")] = None,
    lowest_rating: Annotated[float | None, typer.Option(help="The worst rating, if it is 0 or less.")] = None,
    unrated: Annotated[float | None, typer.Option(help="The rating that stands for none, such as 0.")] = None,
    date_order: Annotated[
        str | None, typer.Option(metavar="dmy|mdy", help="Whether 4/5/2024 has its day or its month first.")
    ] = None,
    prefix: Annotated[str, typer.Option(help="Put this before each id, to keep two sources apart.")] = "",
    same_ids: Annotated[bool, typer.Option("--same-ids", help="Ids that seem to clash do mean the same.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show how it would be read, and store nothing.")] = False,
) -> None:
    """Read data sets, tables or a personal export. The format is recognised from the content.

    An import is all or nothing, and importing the same files again changes nothing.
    """
    if not paths and not fetch:
        raise InvalidInputError("Name a file or a folder to import, or try --download lastfm-2k.")
    columns = _pairs(column or [], "--column takes ROLE=HEADING, such as user=customer")
    kinds = _pairs(kind or [], "--kind takes NAME=MEANING, such as buy=purchase")
    choices = ImportOptions(
        user=user,
        encoding=encoding,
        columns=columns,
        domain=domain,
        prefix=prefix,
        public=public,
        mutual_friends=mutual_friends,
        provider=provider,
        top_rating=top_rating,
        kinds=kinds,
        lowest_rating=lowest_rating,
        unrated=unrated,
        date_order=date_order,
        dry_run=dry_run,
    )
    settings, paths = Settings(), list(paths or [])
    if fetch:
        typer.echo(public_set(fetch).licence)
    with progress_bars() as bars:
        stages: dict[str, TaskID] = {}

        def progress(stage: str, done: int, total: int | None) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage, total=total)
            bars.advance(stages[stage], done)

        if fetch:
            cache = settings.data_dir / "downloads"
            paths.insert(0, download(public_set(fetch).url, cache, partial(progress, "Downloading")))
        report, written = import_files(settings, paths, choices, same_ids, progress)
    for line in (*_what_was_read(report, dry_run), *_examples(written), *_what_was_stored(written, dry_run)):
        typer.echo(printable(line))


def progress_bars() -> Progress:
    console = Console(stderr=True)
    columns = (TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def _pairs(pairs: list[str], usage: str) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise InvalidInputError(f"{usage}, not {pair!r}.")
    return {name.strip().lower(): value for name, _, value in (pair.partition("=") for pair in pairs)}


def _what_was_read(report: ImportReport, with_columns: bool) -> list[str]:
    lines = []
    for file in report.files:
        lines.append(f"{file.label}: {file.kept:,} row{'s' * (file.kept != 1)} of {file.content}")
        if with_columns:
            width = max(map(len, file.columns), default=0)
            uses = ((heading, use.replace("@", "attribute ")) for heading, use in file.columns.items())
            lines += [f"  {heading:{width}}  ->  {use or 'not read'}" for heading, use in uses]
        lines += [f"  {remark}" for remark in (*file.reasons(), *file.notes)]
    if others := [Path(label).name for label in report.left_alone]:
        more = f" and {len(others) - _MOST_LISTED:,} more" if len(others) > _MOST_LISTED else ""
        lines.append(f"Not read: {', '.join(others[:_MOST_LISTED])}{more}.")
    return lines


def _examples(written: Written) -> list[str]:
    lines = []
    for table, rows in written.examples.items():
        lines.append(f"The first {_TABLE_TITLES.get(table, table)}, as they would be stored:")
        for row in rows:
            cells = (f"{name}: {str(value)[:_LONGEST_SHOWN]}" for name, value in row.items() if value is not None)
            lines.append(f"  {', '.join(cells)}")
    return lines


def _what_was_stored(written: Written, is_dry: bool) -> list[str]:
    verbs = ("Would add", "Would update") if is_dry else ("Added", "Updated")
    lines = [
        f"{verb}: {', '.join(f'{_TABLE_TITLES.get(table, table)} {count:,}' for table, count in counts.items())}."
        for verb, counts in zip(verbs, (+written.added, +written.altered), strict=True)
        if counts
    ]
    named = len(written.matched) + len(written.unmatched)
    remarks = [f"{len(written.matched):,} of {named:,} names matched the catalogue."] if named else []
    if written.erased_rows:
        remarks.append(f"Rows skipped because they name erased users: {written.erased_rows:,}.")
    if written.kept_private:
        remarks.append(f"Users who stay private because they opted out: {len(written.kept_private):,}.")
    if not lines:
        return [
            *remarks,
            f"Nothing changed: {'the rest' if written.erased_rows else 'all of this'} was already stored.",
        ]
    if known := len(written.known_users):
        public = sum(written.known_users.values())
        lines.append(f"Users who were already stored under these ids: {known:,} ({public:,} public).")
    return [
        *remarks,
        *lines,
        "This was a dry run: nothing was stored." if is_dry else "Run `dualdiv build` to learn from it.",
    ]
