"""Fill in what export format 1 did not record, as the migrations from schema 0001 do for a database."""

from dataclasses import replace

import polars as pl

from dualdiv.core.events import DAY
from dualdiv.core.vocabulary import Kind
from dualdiv.sources.batch import MADE_UP, ImportBatch
from dualdiv.store.identity import UNRECORDED, OptOut


def completed(batch: ImportBatch) -> ImportBatch:
    """An export in a later format comes back as it is."""
    if not batch.users["source"].has_nulls():
        return batch
    # Where anyone has been made public, any private user may have asked to be.
    may_have_opted_out = ~pl.col("public") & pl.col("public").any()
    opt_out = pl.when(may_have_opted_out).then(OptOut.PERSON.value).otherwise(OptOut.NONE.value)
    users = batch.users.with_columns(pl.col("source").fill_null(UNRECORDED), pl.col("opt_out").fill_null(opt_out))
    # Writing takes the mark off again where tags, similar items or a provider describe the item.
    from_history = pl.col("item").cast(pl.String).str.starts_with(MADE_UP) & ~pl.col("hidden")
    players = batch.events.select("item", player="user").unique("item", keep="first")
    items = batch.items.join(players, on="item", how="left", maintain_order="left")
    items = items.with_columns(pl.col("added_by").fill_null(pl.when(from_history).then("player")))
    return replace(batch, users=users, items=items.drop("player"), preferences=_summarised(batch))


def _summarised(batch: ImportBatch) -> pl.DataFrame:
    """The plays include any total and history that come again. A kind that they explain was never an opinion."""
    kind, plays = pl.col("kind"), pl.col("plays")
    is_played = (kind == Kind.LIKE.value) & (plays > 0)
    is_explained = pl.col("rating").is_null() & (is_played | ((kind == Kind.SEEN.value) & plays.is_in([1, 2])))
    ends = batch.events.group_by("user", "item").agg(end=pl.col("time").max() + DAY - 1)
    rows = batch.preferences.join(ends, on=["user", "item"], how="left", maintain_order="left")
    return rows.with_columns(
        kind=pl.when(~is_explained.fill_null(False)).then(kind),
        kinds=pl.when(is_played).then(pl.lit("play")),
        summary=plays,
        summary_time=pl.col("end").fill_null(0),
        plays=None,
    ).drop("end")
