"""Keep erased people out of an import, and carry an export's record of them in."""

from dataclasses import replace

import polars as pl
from sqlalchemy import Connection, select

from dualdiv.sources.batch import ITEM_COLUMNS, USER_COLUMNS, ImportBatch, with_frames
from dualdiv.store import tables
from dualdiv.store.bulk import merge_rows, read_rows
from dualdiv.store.erasures import erased_among, keyed_hash


def remember_erasures(connection: Connection, erasures: pl.DataFrame) -> int:
    """An import never deletes, so the erasure of an id that is in use here is passed over. Returns how many are new."""
    if erasures.is_empty():
        return 0
    ids = connection.scalars(select(tables.users.c.id)).all()
    in_use = {keyed_hash(hash_key, id_) for hash_key in erasures["hash_key"].unique() for id_ in ids}
    wanted = erasures.unique().filter(~pl.col("id_hash").is_in(in_use))
    added, _ = merge_rows(connection, tables.erasures, wanted, read_rows(connection, tables.erasures))
    return added.height


def without_erased(connection: Connection, batch: ImportBatch) -> tuple[ImportBatch, int]:
    """The batch less every row that names an erased user, and how many rows those were."""
    erased = list(erased_among(connection, batch.mentioned(USER_COLUMNS).to_list()))
    if not erased:
        return batch, 0
    kept = {
        table: frame.filter(~pl.col(name).is_in(erased) for name in USER_COLUMNS if name in frame)
        for table, frame in batch.frames().items()
        if "user" in frame
    }
    skipped = sum(getattr(batch, table).height - frame.height for table, frame in kept.items())
    rest = with_frames(batch, {**kept, "items": pl.DataFrame()})
    # An item that came in only with their rows would tell of them. One that others have passes to one of those.
    was_theirs = pl.col("added_by").is_in(erased).fill_null(False)
    is_wanted = pl.col("item").is_in(rest.mentioned(ITEM_COLUMNS).implode())
    holders = pl.concat(rows.select("item", heir="user") for rows in (rest.preferences, rest.events)).unique("item")
    items = (
        batch.items.filter(is_wanted | ~(was_theirs | pl.col("incidental").fill_null(False)))
        .join(holders, on="item", how="left", maintain_order="left")
        .with_columns(added_by=pl.when(was_theirs).then("heir").otherwise("added_by"))
    )
    return replace(rest, items=items.drop("heir")), skipped
