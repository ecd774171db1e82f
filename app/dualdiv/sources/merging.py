"""How incoming rows combine with each other and with stored ones. Each function returns the rows to store."""

import polars as pl

from dualdiv.core.vocabulary import Kind

PAIR = ["user_key", "item_key"]


def latest(rows: pl.DataFrame, key: list[str], add_up: str | None = None) -> pl.DataFrame:
    """One row per key, with each column's last value and the sum of `add_up`."""
    if rows.select(key).n_unique() == rows.height:
        return rows
    values = [
        pl.when(pl.col(name).count() > 0).then(pl.col(name).sum()) if name == add_up else _last_given(name)
        for name in rows.columns
        if name not in key
    ]
    return rows.group_by(key, maintain_order=True).agg(values).select(rows.columns)


def overlay(rows: pl.DataFrame, stored: pl.DataFrame, **defaults: pl.Expr) -> pl.DataFrame:
    """The incoming value, or else the stored one, or else the default."""
    names = [name for name in rows.columns if name in stored.columns and name != "key"]
    return beside(rows, stored, ["key"]).select(
        "key", *(pl.coalesce(name, f"{name}_stored", defaults.get(name)) for name in names)
    )


def history(rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """Two exports that cover a day hold the same plays, so the fuller one counts."""
    key = [*PAIR, "day"]
    return beside(latest(rows, key, add_up="plays"), stored, key).select(
        *key, plays=pl.max_horizontal("plays", "plays_stored")
    )


def history_totals(rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """All plays on record for the pairs in `rows`, which `history` returned."""
    earlier = stored.join(rows, on=[*PAIR, "day"], how="anti").join(rows, on=PAIR, how="semi")
    return pl.concat([rows, earlier]).group_by(PAIR).agg(logged=pl.col("plays").cast(pl.Int64).sum())


def preferences(rows: pl.DataFrame, totals: pl.DataFrame, stored: pl.DataFrame, like_from: int) -> pl.DataFrame:
    """A table's plays replace the stored ones. A history's only raise them: they may include plays it lacks."""
    rows = latest(rows, PAIR, add_up="plays").join(totals, on=PAIR, how="full", coalesce=True)
    logged = pl.when(pl.col("kind").is_null()).then("logged")
    rows = beside(rows, stored, PAIR).with_columns(
        plays=pl.coalesce("plays", pl.max_horizontal(logged, "plays_stored")),
        rating=pl.coalesce("rating", "rating_stored"),
    )
    plays, rating, stored_kind = pl.col("plays"), pl.col("rating"), pl.col("kind_stored")
    same_rating = rating.eq_missing(pl.col("rating_stored"))
    rated_low = _kind_of_rating(rows["rating_stored"]).eq_missing(Kind.DISLIKE.value)
    # What is stored may be the person's own word, so only news can change it: a new rating, or more plays of
    # something merely seen. A dislike that no rating explains stays in any case.
    no_news = same_rating & (plays.eq_missing(pl.col("plays_stored")) | (stored_kind != Kind.SEEN.value))
    stays = stored_kind.is_not_null() & (no_news | ((stored_kind == Kind.DISLIKE.value) & ~rated_low))
    implied = (
        pl.when(stays)
        .then(stored_kind)
        .when(rating.is_not_null())
        .then(_kind_of_rating(rows["rating"]))
        .when(plays < like_from)
        .then(Kind.SEEN.value)
        .otherwise(Kind.LIKE.value)
    )
    return rows.select(
        *PAIR, pl.coalesce("kind", implied), plays, rating, pl.coalesce("ignored", "ignored_stored", False)
    )


def _kind_of_rating(ratings: pl.Series) -> pl.Expr:
    distinct = ratings.drop_nulls().unique()
    kinds = pl.Series([Kind.of_rating(rating).value for rating in distinct], dtype=pl.Int8)
    return pl.col(ratings.name).replace_strict(distinct, kinds, default=None, return_dtype=pl.Int8)


def _last_given(name: str) -> pl.Expr:
    return pl.col(name).last(ignore_nulls=True)


def beside(rows: pl.DataFrame, stored: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    renamed = stored.rename({name: f"{name}_stored" for name in stored.columns if name not in key})
    return rows.join(renamed, on=key, how="left", maintain_order="left")
