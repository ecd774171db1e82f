"""Shape the rows of plain tables into batches."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
import polars as pl

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.names import MAX_TAG_LENGTH
from dualdiv.core.vocabulary import STARS
from dualdiv.sources.batch import ID, SCHEMAS, ImportBatch, conform, with_frames
from dualdiv.sources.choices import ImportOptions
from dualdiv.sources.formats.cells import A_TIME, SECONDS_A_DAY, check, seconds
from dualdiv.sources.formats.first_exports import completed
from dualdiv.sources.formats.tabular import Table
from dualdiv.sources.report import LINE, FileReport, ImportReport
from dualdiv.store.identity import OWN

_REQUIRED = ("user", "item", "friend", "other", "other_name", "tag", "event_id", "day", "score", *SCHEMAS["erasures"])
_NO_GENRE = "(no genres listed)"
_ENOUGH_TO_TELL_A_SCALE = 20

Frames = dict[str, pl.DataFrame]


class _Group(NamedTuple):
    by_name: bool
    like_from: int
    exact: bool
    research: str | None
    # Two editions of a research set number their users alike.
    folder: PurePosixPath | None


def read_tables(tables: Sequence[Table], choices: ImportOptions, report: ImportReport) -> list[ImportBatch]:
    """Tables that refer to items in the same way share a batch, so that the parts of one table add up."""
    groups: defaultdict[_Group, list[Frames]] = defaultdict(list)
    for table in sorted(tables, key=lambda each: list(SCHEMAS).index(each.content)):
        frames = _read(table, choices, report.start(table.file.label, table.content))
        folder = PurePosixPath(table.file.label).parent if table.research else None
        groups[_Group(table.by_name, table.like_from, table.exact, table.research, folder)].append(frames)
    batches = []
    for group, read in groups.items():
        joined = {
            name: pl.concat(conform(frames[name], name) for frames in read if name in frames)
            for name in SCHEMAS
            if any(name in frames for frames in read)
        }
        empty = ImportBatch(
            by_name=group.by_name,
            like_from=group.like_from,
            exported=group.exact,
            research=group.research is not None,
            source=group.research or OWN,
        )
        batches.append(completed(with_frames(empty, joined)) if group.exact else with_frames(empty, joined))
    return batches


def _read(table: Table, choices: ImportOptions, report: FileReport) -> Frames:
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
        shape = {"preferences": _preferences, "similarities": _similarities, "tags": _tags, "items": _items}
        frames = shape.get(table.content, _as_it_is)(rows, table, choices, report)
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


def _checked(rows: pl.DataFrame, table: Table, choices: ImportOptions, report: FileReport) -> pl.DataFrame:
    # An unreadable time need not cost a row, so it is set aside here and judged with the whole column.
    if "time" in rows:
        times = rows.select(LINE, time=seconds(rows["time"].str.strip_chars()))
        kept = check(rows.drop("time"), report, _REQUIRED, table.exact)
        rows = kept.with_columns(times.filter(pl.col(LINE).is_in(kept[LINE].implode()))["time"])
    else:
        rows = check(rows, report, _REQUIRED, table.exact)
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


def _preferences(rows: pl.DataFrame, table: Table, choices: ImportOptions, report: FileReport) -> Frames:
    opinions = [name for name in ("plays", "rating", "kind") if name in rows]
    if not opinions or (opinions == ["plays"] and "day" in rows):
        return _events(rows, report)
    rows = report.without(rows, pl.all_horizontal(pl.col(opinions).is_null()), f"no {' or '.join(opinions)}")
    if "plays" in rows and not table.exact:
        unplayed = pl.all_horizontal(pl.col("plays") == 0, *(pl.col(name).is_null() for name in opinions[1:]))
        rows = report.without(rows, unplayed, "0 plays", is_fault=False)
    if "rating" in rows and not table.exact:
        rows = _in_stars(rows, choices, report)
        if "time" in rows and _repeats_a_pair(rows):
            rows = rows.sort("time", maintain_order=True)
    report.kept = rows.height
    return {"preferences": rows}


def _events(rows: pl.DataFrame, report: FileReport) -> Frames:
    """Dated plays go into the history, where files that overlap are not counted twice and later ones add."""
    rows = report.without(rows, pl.col("plays").fill_null(0) == 0, "no plays") if "plays" in rows else rows
    rows = rows if "plays" in rows else rows.with_columns(plays=pl.lit(1, pl.Int32))
    when = next((name for name in ("day", "time") if name in rows), None)
    if when and 2 * rows[when].null_count() <= rows.height:
        rows = report.without(rows, pl.col(when).is_null(), f"time is not {A_TIME}")
        report.kept = rows.height
        plays = pl.col("plays").clip(upper_bound=10**6)
        return {"history": rows.select("user", "item", plays, day=(pl.col(when) // SECONDS_A_DAY).cast(pl.Int32))}
    if when:
        report.note(f"time is not {A_TIME}, so the rows count as totals, which replace stored ones")
    report.kept = rows.height
    return {"preferences": rows}


def _in_stars(rows: pl.DataFrame, choices: ImportOptions, report: FileReport) -> pl.DataFrame:
    top, ratings = choices.top_rating or STARS, rows["rating"]
    if choices.top_rating is None and ratings.count():
        outside = (~ratings.is_between(0, STARS)).sum()
        wider_scale = outside > 1 and outside > ratings.count() / _ENOUGH_TO_TELL_A_SCALE
        lower_scale = (ratings <= 1).all() and (ratings < 1).any() and ratings.count() >= _ENOUGH_TO_TELL_A_SCALE
        if wider_scale or lower_scale:
            raise InvalidInputError(
                f"{report.label} has ratings from {ratings.min()!s} to {ratings.max()!s}, which is not a scale of "
                f"{STARS:g} stars. Give the scale's best rating with --top-rating."
            )
    rows = report.without(rows, ~pl.col("rating").is_between(0, top), f"rating is not from 0 to {top:g}")
    return rows if top == STARS else rows.with_columns(pl.col("rating") * STARS / top)


def _repeats_a_pair(rows: pl.DataFrame) -> bool:
    pairs = rows["user"].to_physical().to_numpy().astype(np.uint64) << np.uint64(32)
    pairs |= rows["item"].to_physical().to_numpy()
    pairs.sort()
    return bool((pairs[1:] == pairs[:-1]).any())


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
    return {"tags": rows}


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
    return {"items": rows, "tags": _one_row_per_tag(rows.select("item", "tags")).unique(maintain_order=True)}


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
        rows = report.without(rows, pl.col("time").is_null(), "no time").rename({"time": "received_at"})
    report.kept = rows.height
    return {table.content: rows}
