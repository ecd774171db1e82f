"""How incoming rows combine with each other and with stored ones. Each function returns the rows to store."""

import polars as pl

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


def weighed_tags(rows: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """Votes add up. A stated tag then takes the weight of its item's heaviest, whether that is new or stays stored."""
    key = ["item_key", "tag"]
    rows = latest(rows.with_columns(pl.when("stated").then(True).alias("stated")), key, add_up="weight")
    staying = stored.join(rows.filter(pl.col("stated").is_null()), on=key, how="anti")
    heaviest = pl.concat(each.select("item_key", "weight") for each in (rows, staying)).group_by("item_key").max()
    rows = beside(rows, heaviest, ["item_key"])
    return rows.with_columns(weight=pl.when("stated").then("weight_stored").otherwise("weight"))


def overlay(rows: pl.DataFrame, stored: pl.DataFrame, **defaults: pl.Expr) -> pl.DataFrame:
    """The incoming value, or else the stored one, or else the default."""
    names = [name for name in rows.columns if name in stored.columns and name != "key"]
    return beside(rows, stored, ["key"]).select(
        "key", *(pl.coalesce(name, f"{name}_stored", defaults.get(name)) for name in names)
    )


def _last_given(name: str) -> pl.Expr:
    return pl.col(name).last(ignore_nulls=True)


def beside(rows: pl.DataFrame, stored: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    renamed = stored.rename({name: f"{name}_stored" for name in stored.columns if name not in key})
    return rows.join(renamed, on=key, how="left", maintain_order="left")
