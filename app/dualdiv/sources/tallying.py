"""Pass an import's preferences and events through `store.tally`, which works on plain arrays."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from dualdiv.core.events import DAY, KINDS, PLAY, RATING
from dualdiv.core.vocabulary import Kind
from dualdiv.facts.dataset import pair_keys
from dualdiv.sources.merging import PAIR
from dualdiv.store import tables, tally
from dualdiv.store.bulk import schema_of

KIND_SEPARATOR = "|"


class Changes(NamedTuple):
    """Rows in key order."""

    added: pl.DataFrame
    altered: pl.DataFrame


def tallied(
    stated: pl.DataFrame,
    events: pl.DataFrame,
    stored: pl.DataFrame,
    stored_events: pl.DataFrame,
    kind_keys: Mapping[str, int],
) -> tuple[Changes, Changes]:
    """What to write to `preferences` and to `events`. The first two frames are a batch's, with keys for ids."""
    merged = tally.merge(
        _columns(stored, tally.PREFERENCE, np.float64),
        _columns(stored_events, tally.EVENT[1:], np.int64),
        _columns(_statements(stated, kind_keys), tally.STATED, np.float64),
        _columns(_events(events, kind_keys), tally.EVENT[1:], np.int64),
    )
    rows, logged = (
        _frame(merged.preferences, schema_of(tables.preferences)),
        _frame(merged.events, schema_of(tables.events)),
    )
    grew = merged.events["is_stored"]
    return (
        Changes(rows.filter(merged.is_new), rows.filter(merged.differs & ~merged.is_new)),
        Changes(logged.filter(~grew), logged.filter(grew)),
    )


def _statements(rows: pl.DataFrame, kind_keys: Mapping[str, int]) -> pl.DataFrame:
    masks = {
        names: sum(1 << kind_keys[name] for name in set(names.split(KIND_SEPARATOR)))
        for names in rows["kinds"].drop_nulls().unique()
    }
    of_opinion = pl.col("kind").replace_strict(
        {each.value: KINDS.index(each.name.lower()) for each in Kind}, default=PLAY
    )
    implied = pl.when(pl.col("rating").is_not_null()).then(RATING).otherwise(of_opinion)
    return rows.with_columns(
        opinion="kind",
        total="plays",
        kinds=_looked_up(rows["kinds"], masks),
        last_kind=pl.coalesce(_looked_up(rows["last_kind"], kind_keys), implied) if rows["time"].count() else None,
    )


def _events(rows: pl.DataFrame, kind_keys: Mapping[str, int]) -> pl.DataFrame:
    """Rows that have only a date, or no time, are so many events. Those with one exact time are reports of one."""
    rows = rows.with_columns(pl.col("time", "recorder").fill_null(0), pl.col("count").fill_null(1))
    rows = rows.with_columns(kind=_looked_up(rows["kind"], kind_keys).fill_null(PLAY))
    is_vague = pl.col("time") % DAY == 0
    summed = rows.filter(is_vague).group_by(*PAIR, "time", "kind", "recorder").agg(pl.col("count").sum())
    return pl.concat([rows.filter(~is_vague).select(summed.columns), summed])


def _looked_up(names: pl.Series, numbers: Mapping[str, int]) -> pl.Series:
    if not names.count():
        return pl.select(pl.repeat(None, len(names), dtype=pl.Int64)).to_series()
    return names.cast(pl.String).replace_strict(numbers, default=None, return_dtype=pl.Int64)


def _columns(rows: pl.DataFrame, names: tuple[str, ...], dtype: type[np.number]) -> tally.Columns:
    as_type = pl.Int64 if dtype is np.int64 else pl.Float64
    return {"pair": pair_keys(*rows[PAIR])} | {name: rows[name].cast(as_type).to_numpy() for name in names}


def _frame(columns: tally.Columns, schema: pl.Schema) -> pl.DataFrame:
    columns = columns | {"user_key": columns["pair"] >> 32, "item_key": columns["pair"] & 2**32 - 1}
    return pl.DataFrame({name: columns[name] for name in schema}, nan_to_null=True).cast(schema)
