"""Keep the counts of `store.counts` true through an import, and hold it to their limits."""

import polars as pl
from sqlalchemy import Connection, Table, select

from dualdiv.core.errors import InvalidInputError
from dualdiv.store import tables
from dualdiv.store.bulk import merge_rows


def count_imported(
    connection: Connection, counts: Table, stored: pl.DataFrame, added: pl.DataFrame, limit: int, exported: pl.DataFrame
) -> None:
    """`stored` has the counts of the users who own the `added` rows.

    A user who was past the limit in the database that `exported` came from may be as far past it here.
    """
    totals = (
        added.group_by("user_key")
        .len("added")
        .join(stored, on="user_key", how="left")
        .join(exported.group_by("user_key").len("exported"), on="user_key", how="left")
        .with_columns(total=pl.col("total").fill_null(0) + pl.col("added"))
    )
    over = totals.filter(pl.col("total") > pl.max_horizontal("exported", limit)).sort("user_key")
    if over.height:
        key, total = over.select("user_key", "total").row(0)
        user_id = connection.scalar(select(tables.users.c.id).where(tables.users.c.key == key))
        raise InvalidInputError(
            f"This would give user {user_id!r} {total:,} {counts.info['of']}, and a user can have at most {limit:,}. "
            "Nothing was imported. Leave out some of that user's rows."
        )
    merge_rows(connection, counts, totals, stored)
