"""Lay a batch's attributes over those that are stored."""

from collections.abc import Mapping

import orjson
import polars as pl
from sqlalchemy import Table

from dualdiv.core.attributes import Type
from dualdiv.store.attributes import merged, proposed_types, settle_types, types_of
from dualdiv.store.transaction import Transaction


class IncomingAttributes:
    """Those of users, or of items. Making one may convert stored values, so do that before reading any."""

    def __init__(self, transaction: Transaction, table: Table, rows: pl.DataFrame, types: Mapping[str, Type]) -> None:
        self._edits = list(map(orjson.loads, rows["attributes"]))
        given = types_of(table, types)
        proposed = {name: given.get(name, kind) for name, kind in proposed_types(self._edits).items()}
        self._types = settle_types(transaction, table, proposed) if proposed else {}

    def over(self, rows: pl.DataFrame, keys: pl.Series) -> pl.DataFrame:
        """`rows` have their stored attributes, and `keys` says whose each incoming row is."""
        if not self._edits:
            return rows
        places = {key: place for place, key in enumerate(rows["key"])}
        ids, texts = rows["id"].to_list(), rows["attributes"].to_list()
        for place, edit in zip(map(places.__getitem__, keys), self._edits, strict=True):
            texts[place] = merged(texts[place], edit, self._types, ids[place])
        return rows.with_columns(pl.Series("attributes", texts, pl.String))
