"""Sort the rows of a table about users and items into opinions, totals and events."""

import shlex

import numpy as np
import polars as pl

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.events import DAILY_COUNT, DAY, MEANINGS, OPINIONS
from dualdiv.core.vocabulary import STARS, Kind
from dualdiv.sources.choices import LEAVE_OUT, ImportOptions
from dualdiv.sources.formats.cells import A_TIME, FLAGS
from dualdiv.sources.formats.columns import plain
from dualdiv.sources.formats.tabular import Table
from dualdiv.sources.report import FileReport

Frames = dict[str, pl.DataFrame]

_ENOUGH_TO_TELL_A_SCALE = 20
_MOST_KINDS_LISTED = 20
# Beside a time, these count one event. `plays` beside a time is a running total.
_QUANTITIES = {"quantity", "qty"}
_COUNTS = {"count", *_QUANTITIES}


def read_feedback(rows: pl.DataFrame, table: Table, choices: ImportOptions, report: FileReport) -> Frames:
    if table.exact:
        report.kept = rows.height
        return _exported(rows)
    if "day" in rows:
        rows = rows.with_columns(time="day")
    if "kind" in rows:
        rows = _with_known_kinds(rows, choices, report)
    said = [name for name in ("plays", "rating", "kind") if name in table.roles]
    if said:
        rows = report.without(rows, pl.all_horizontal(pl.col(said).is_null()), f"no {' or '.join(said)}")
    if "rating" in rows:
        rows = _in_stars(rows, choices, report)
    if "plays" in rows:
        # A like with no plays is still a like, but no one played, viewed or bought anything no times.
        is_opinion = [pl.col(name).is_not_null() if name == "rating" else _is_opinion() for name in said[1:]]
        unplayed = (pl.col("plays") == 0) & ~pl.any_horizontal(False, *is_opinion)
        rows = report.without(rows, unplayed, "0 plays", is_fault=False)

    headings = set(map(plain, table.headings))
    if not said or (said == ["plays"] and "time" in rows and _are_events(rows, headings)):
        kind = "purchase" if headings & _QUANTITIES else "play"
        events = _events(rows.with_columns(kind=pl.lit(kind, pl.Categorical())), table, report)
        report.content, report.kept = "events", events.height
        return {"events": _with_counts_added(events)}
    report.kept = rows.height
    if "kind" not in rows:
        return {"preferences": _opinions(rows)}
    is_event = pl.col("kind").is_not_null() & ~_is_opinion()
    events = _events(rows.filter(is_event), table, report)
    report.kept -= rows.filter(is_event).height - events.height
    rest = rows.filter(~is_event | pl.col("rating").is_not_null() if "rating" in rows else ~is_event)
    if "plays" in rest:
        rest = rest.with_columns(pl.when(~is_event).then("plays"))
    return {"preferences": _opinions(rest), "events": _with_counts_added(events)}


def _is_opinion() -> pl.Expr:
    return pl.col("kind").is_in(OPINIONS).fill_null(False)


def _are_events(rows: pl.DataFrame, headings: set[str]) -> bool:
    return "day" in rows or bool(rows["time"].count() and (headings & _COUNTS or _repeats_a_pair(rows)))


def _with_known_kinds(rows: pl.DataFrame, choices: ImportOptions, report: FileReport) -> pl.DataFrame:
    known = [*MEANINGS, *OPINIONS, *choices.config.kinds]
    meanings = {word: "like" if is_liked else "seen" for word, is_liked in FLAGS.items()}
    meanings |= {name: name for name in known} | dict(choices.kinds)
    if "rating" in rows:
        meanings = {"rate": "rating", "rating": "rating"} | meanings
    found = dict(rows["kind"].drop_nulls().value_counts().sort("count", "kind", descending=True).iter_rows())
    if unknown := [name for name in found if name not in meanings]:
        listed = ", ".join(f"{name[:40]!r} ({count:,})" for name, count in list(found.items())[:_MOST_KINDS_LISTED])
        flags = " ".join(f"--kind {shlex.quote(name[:40] + '=MEANING')}" for name in unknown[:3])
        raise InvalidInputError(
            f"{report.label} has the kinds {listed}, of which {len(unknown):,} cannot be read. Say what each "
            f"means, as in {flags}, where MEANING is one of {', '.join(known)}, or {LEAVE_OUT} to skip its "
            "rows. If that column holds no kinds, add --column kind="
        )
    rows = rows.with_columns(pl.col("kind").replace_strict(meanings, default=None, return_dtype=pl.String))
    rows = report.without(rows, pl.col("kind") == LEAVE_OUT, "a kind to leave out", is_fault=False)
    return rows.with_columns(pl.col("kind").replace("rating", None))


def _opinions(rows: pl.DataFrame) -> pl.DataFrame:
    if "kind" in rows:
        rows = rows.with_columns(_opinion_numbers("kind"))
    if "time" in rows and (said := [name for name in ("rating", "kind") if name in rows]):
        rows = rows.with_columns(opinion_time=pl.when(pl.any_horizontal(pl.col(said).is_not_null())).then("time"))
    return rows


def _opinion_numbers(name: str) -> pl.Expr:
    numbers = {kind.name.lower(): kind.value for kind in Kind}
    return pl.col(name).replace_strict(numbers, default=None, return_dtype=pl.Int8)


def _events(rows: pl.DataFrame, table: Table, report: FileReport) -> pl.DataFrame:
    if "time" in rows and 2 * rows["time"].null_count() <= rows.height:
        rows = report.without(rows, pl.col("time").is_null(), f"time is not {A_TIME}")
    elif "time" in rows:
        report.note(f"time is not {A_TIME}, so the rows count as events with no time")
        rows = rows.drop("time")
    rows = rows.rename({"plays": "count"}, strict=False).with_columns(recorder=pl.lit(table.recorder, pl.Int32))
    return rows.select(name for name in ("user", "item", "time", "kind", "recorder", "count") if name in rows)


def _with_counts_added(events: pl.DataFrame) -> pl.DataFrame:
    """Two lines of one order add up, unless one merely repeats the other."""
    if "count" not in events or "time" not in events:
        return events
    events = events.with_columns(pl.col("count").fill_null(1).clip(upper_bound=10**6))
    distinct = events.filter(pl.struct(pl.all()).is_first_distinct() | (pl.col("time") % DAY == 0))
    return distinct.group_by(pl.exclude("count"), maintain_order=True).agg(pl.col("count").sum())


def _exported(rows: pl.DataFrame) -> Frames:
    """In this format, `kind` and `plays` are there for people to read. In the first, they were all that there was."""
    if "recorder" in rows:
        return {"events": rows.rename({"plays": "count"})}
    if "day" in rows:
        return {"events": rows.select("user", "item", time="day", count="plays", recorder=pl.lit(DAILY_COUNT))}
    if "total" in rows:
        return {"preferences": rows.with_columns(kind=_opinion_numbers("opinion"), plays="total")}
    return {"preferences": _opinions(rows)}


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
