"""Shape the rows of plain tables into batches."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import polars as pl

from dualdiv.core.attributes import OF_USER, Type
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.names import MAX_TAG_LENGTH
from dualdiv.sources.batch import ID, SCHEMAS, ImportBatch, conform, with_frames
from dualdiv.sources.choices import ImportOptions
from dualdiv.sources.formats.attributes import MARK, read_attributes, read_exported
from dualdiv.sources.formats.cells import check, milliseconds, without_the_future
from dualdiv.sources.formats.feedback import Frames, read_feedback
from dualdiv.sources.formats.first_exports import completed
from dualdiv.sources.formats.tabular import Table
from dualdiv.sources.report import LINE, FileReport, ImportReport
from dualdiv.store.identity import OWN

_REQUIRED = ("user", "item", "friend", "other", "other_name", "tag", "event_id", "day", "score", *SCHEMAS["erasures"])
_NO_GENRE = "(no genres listed)"


class _Group(NamedTuple):
    by_name: bool
    exact: bool
    research: str | None
    # Two editions of a research set number their users alike.
    folder: PurePosixPath | None


def read_tables(tables: Sequence[Table], choices: ImportOptions, report: ImportReport) -> list[ImportBatch]:
    """Tables that refer to items in the same way share a batch, so that the parts of one table add up."""
    groups: defaultdict[_Group, list[Frames]] = defaultdict(list)
    types = dict(choices.attribute_types)
    for table in sorted(tables, key=lambda each: list(SCHEMAS).index(each.content)):
        frames = _read(table, choices, types, report.start(table.file.label, table.content))
        folder = PurePosixPath(table.file.label).parent if table.research else None
        groups[_Group(table.by_name, table.exact, table.research, folder)].append(frames)
    batches = []
    for group, read in groups.items():
        joined = {
            name: pl.concat(conform(frames[name], name) for frames in read if name in frames)
            for name in SCHEMAS
            if any(name in frames for frames in read)
        }
        empty = ImportBatch(
            by_name=group.by_name,
            exported=group.exact,
            research=group.research is not None,
            source=group.research or OWN,
            attribute_types=types,
        )
        batch = with_frames(empty, joined)
        batches.append(completed(batch) if group.exact else batch)
    return batches


def _read(table: Table, choices: ImportOptions, types: dict[str, Type], report: FileReport) -> Frames:
    """`types` gains those of the table's attributes."""
    blocks, named = [], []
    for block in table.read(report):
        rows = _labelled(_checked(block, table, choices, report), table, report)
        if table.content != "items" and (names := sorted({"name", "mbid"} & set(rows.columns))) and "item" in rows:
            named.append(rows.select("item", *names).unique("item", keep="first", maintain_order=True))
            rows = rows.drop(names)
            # Names repeat in every block, and would otherwise outweigh the rows.
            if len(named) > 16:
                named = [pl.concat(named).unique("item", keep="first", maintain_order=True)]
        blocks.append(rows)
    frames = {}
    if blocks:
        rows = pl.concat(blocks)
        blocks.clear()
        shape = {"preferences": read_feedback, "similarities": _similarities, "tags": _tags, "items": _items}
        frames = shape.get(table.content, _as_it_is)(rows, table, choices, report)
        if table.content in ("items", "users"):
            frames |= _attributes(frames[table.content], table, choices, types, report)
    is_personal = table.content == "preferences" and "user" not in table.roles
    if is_personal and not named:
        named = [rows.select("item") for rows in frames.values()]
    if named:
        items = pl.concat(named).unique("item", keep="first", maintain_order=True)
        frames["items"] = items.with_columns(incidental=True, added_by=pl.lit(choices.user if is_personal else None))
    if table.unread:
        report.note(f"columns not read: {', '.join(table.unread)}")
    report.refuse_if_mostly_bad()
    return frames


def _attributes(
    rows: pl.DataFrame, table: Table, choices: ImportOptions, types: dict[str, Type], report: FileReport
) -> Frames:
    owner, prefix = ("item", "") if table.content == "items" else ("user", OF_USER)
    if "attributes" in rows:
        return {f"{owner}_attributes": read_exported(rows, owner, report)}
    names = [name.removeprefix(MARK) for name in rows.columns if name.startswith(MARK)]
    # Several rows for most items are things that people did, under a heading for the user that we do not know.
    if names and 3 * rows.select(pl.exclude(LINE)).n_unique() > 4 * rows[owner].n_unique():
        if len(table.roles) == 1:
            raise InvalidInputError(
                f"{table.file.label} has several rows for each {owner}, so it is no table of {table.content}. Name its "
                "headings with --column, as in --column user=customer --column item=sku, and add --user ID if the rows "
                "are all one person's."
            )
        report.note(f"columns not read, since {table.content} repeat with other values: {', '.join(names)}")
        return {}
    declared = {name: each.type for name, each in choices.config.attributes.items() if each.type}
    known = {name: types[prefix + name] for name in names if prefix + name in types}
    frame, found = read_attributes(rows, owner, known, declared, report)
    types |= {prefix + name: kind for name, kind in found.items()}
    return {f"{owner}_attributes": frame}


def _checked(rows: pl.DataFrame, table: Table, choices: ImportOptions, report: FileReport) -> pl.DataFrame:
    # An unreadable time or attribute need not cost a row, so it is set aside here and judged with its whole column.
    aside = rows.select(name for name in rows.columns if name == "time" or name.startswith(MARK))
    kept = check(rows.drop(aside.columns), report, _REQUIRED, table.exact)
    if aside.width and kept.height < rows.height:
        aside = aside.filter(rows[LINE].is_in(kept[LINE].implode()))
    rows = kept.with_columns(aside.get_columns())
    if "time" in rows:
        rows = without_the_future(rows.with_columns(milliseconds(rows["time"].str.strip_chars())), "time", report)
    if table.content == "preferences" and "user" not in rows:
        rows = rows.with_columns(user=pl.lit(choices.user))
    return rows


def _labelled(rows: pl.DataFrame, table: Table, report: FileReport) -> pl.DataFrame:
    """With `item` and `other` as a batch wants them, whether the table gave ids or names."""
    if table.by_name:
        sources = [name for name in ("item", "mbid", "item_name") if name in rows]
        rows = report.without(rows.with_columns(item=pl.coalesce(sources)), pl.col("item").is_null(), "no item")
        if "other_name" in rows:
            rows = rows.with_columns(other="other_name").drop("other_name")
    rows = rows.rename({"item_name": "name"}, strict=False)
    return rows.cast({name: ID for name in ("user", "item", "friend", "other", "tag") if name in rows})


def _tags(rows: pl.DataFrame, table: Table, choices: ImportOptions, report: FileReport) -> Frames:
    if "weight" in rows and not table.exact:
        rows = report.without(rows, pl.col("weight") == 0, "weight is 0", is_fault=False)
    report.kept = rows.height
    if "tag" not in rows:
        rows = _one_row_per_tag(rows)
    if "user" in rows and "weight" not in rows:
        rows = rows.filter(
            pl.struct("user", "item", pl.col("tag").cast(pl.String).str.to_lowercase()).is_first_distinct()
        )
    is_a_list = not {"user", "weight"} & set(rows.columns) and rows.select("item", "tag").n_unique() == rows.height
    return {"tags": rows.with_columns(stated=is_a_list)}


def _items(rows: pl.DataFrame, table: Table, choices: ImportOptions, report: FileReport) -> Frames:
    if "name" in rows:
        is_total = pl.col("name").is_null() & pl.col("item").cast(pl.String).str.contains("(?i)^(grand )?total$")
        rows = report.without(rows, is_total, "a spreadsheet's total", is_fault=False)
    report.kept = rows.height
    if "listeners" in rows and not table.exact:
        provider = pl.col("provider") if "provider" in rows else pl.lit(None, pl.String)
        rows = rows.with_columns(
            provider=pl.coalesce(provider, pl.when(pl.col("listeners").is_not_null()).then(pl.lit(choices.provider)))
        )
    if "tags" not in rows:
        return {"items": rows}
    tags = _one_row_per_tag(rows.select("item", "tags")).unique(maintain_order=True)
    return {"items": rows, "tags": tags.with_columns(stated=True)}


def _one_row_per_tag(rows: pl.DataFrame) -> pl.DataFrame:
    # A tag may hold a comma, so commas separate tags only where nothing else does.
    cell, tag = pl.col("tags"), pl.col("tag")
    bars = pl.when(cell.str.contains("|", literal=True)).then(cell)
    semicolons = pl.when(cell.str.contains(";")).then(cell.str.replace_all(";", "|"))
    # pandas writes a list as ['a', 'b'].
    commas = cell.str.replace_all(r"""^\[['"]|['"]\]$|^\[\]$|['"], ?['"]|,""", "|")
    listed = rows.with_columns(tag=pl.coalesce(bars, semicolons, commas).str.split("|")).drop("tags").explode("tag")
    listed = listed.with_columns(tag.str.strip_chars().str.head(MAX_TAG_LENGTH))
    return listed.filter(~tag.is_in(["", _NO_GENRE]))


def _similarities(rows: pl.DataFrame, table: Table, choices: ImportOptions, report: FileReport) -> Frames:
    report.kept = rows.height
    provider = pl.col("provider").fill_null(choices.provider) if "provider" in rows else pl.lit(choices.provider)
    if "score" in rows and not table.exact and (rows["score"] > 1).any():
        report.note("scores go above 1, so they were divided by the largest")
        rows = rows.with_columns(pl.col("score") / pl.col("score").max())
    return {"similarities": rows.with_columns(provider=provider)}


def _as_it_is(rows: pl.DataFrame, table: Table, choices: ImportOptions, report: FileReport) -> Frames:
    if table.content == "receipts":
        rows = report.without(rows, pl.col("time").is_null(), "no time").with_columns(
            received_at=pl.col("time") // 1000
        )
    report.kept = rows.height
    return {table.content: rows}
