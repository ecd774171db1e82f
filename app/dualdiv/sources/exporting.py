"""Write the whole database as CSV tables that `import` reads back."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import polars as pl
from pydantic import BaseModel
from sqlalchemy import Connection, Table, exists, select

from dualdiv.core.attributes import Type
from dualdiv.core.domains import DomainName
from dualdiv.core.errors import InvalidInputError, NotReadyError
from dualdiv.core.events import Meaning
from dualdiv.core.vocabulary import Kind
from dualdiv.sources.formats.columns import OF_EXPORTS
from dualdiv.sources.formats.files import File
from dualdiv.sources.spreadsheet import as_text
from dualdiv.sources.tallying import KIND_SEPARATOR
from dualdiv.store import tables
from dualdiv.store.attributes import read_types
from dualdiv.store.bulk import read_rows, read_slices, schema_of
from dualdiv.store.database import Database
from dualdiv.store.identity import OptOut
from dualdiv.store.kinds import kind_names, stored_meanings

MANIFEST = "dualdiv.json"
_FILES = {
    "users.csv": tables.users,
    "items.csv": tables.items,
    "preferences.csv": tables.preferences,
    "events.csv": tables.events,
    "tags.csv": tables.item_tags,
    "friends.csv": tables.friends,
    "similarities.csv": tables.similarities,
    "receipts.csv": tables.play_receipts,
    "erasures.csv": tables.erasures,
}
_READABLE = {
    "muted": pl.col("muted").replace("", None),
    "time": pl.col("time").replace(0, None).cast(pl.Datetime("ms")).dt.strftime("%Y-%m-%dT%H:%M:%S%.3fZ"),
    "received_at": pl.col("received_at").alias("time"),
    # Under headings that no one's own table has, so that an import never takes another column for them.
    **{
        name: pl.col(name).alias(f"dualdiv_{name}")
        for name in ("source", "hash_key", "id_hash", "attributes", *OF_EXPORTS)
    },
    "opt_out": pl.col("opt_out")
    .replace_strict({each.value: each.name.lower() for each in OptOut}, return_dtype=pl.String)
    .alias("dualdiv_opt_out"),
}


class Manifest(BaseModel):
    format: Literal[1, 2, 3]
    domain: str | None
    kinds: dict[DomainName, Meaning] = {}
    attributes: dict[str, Type] = {}


def export_tables(database: Database, folder: Path) -> dict[str, int]:
    """One moment's data, in key order, so that keys keep their order when it is imported. Returns rows per file."""
    if folder.exists() and not (folder / MANIFEST).exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InvalidInputError(f"{folder} is in use. Export into a new or empty folder, or over an earlier export.")
    with database.read() as connection:
        domain = connection.scalar(select(tables.state.c.domain))
        users, items = (read_rows(connection, table).select("key", "id") for table in (tables.users, tables.items))
        if users.is_empty() and items.is_empty() and connection.scalar(select(~exists(tables.erasures.select()))):
            raise NotReadyError("There is nothing to export yet. Run `dualdiv import` first.")
        ids = {"user": users, "friend": users, "added_by": users, "item": items, "other": items}
        kinds = kind_names(connection)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # An earlier export stays whole until this one is.
        with TemporaryDirectory(prefix=".", dir=folder) as scratch:
            counts = dict.fromkeys(_FILES, 0)
            for name, table in _FILES.items():
                with open(Path(scratch, name), "wb", opener=_for_owner_only) as stream:
                    _readable(pl.DataFrame(schema=schema_of(table)), table.name, ids).write_csv(stream)
                    for rows in _slices(connection, table):
                        as_text(_readable(_with_names(rows, table, kinds), table.name, ids)).write_csv(
                            stream, include_header=False
                        )
                        counts[name] += rows.height
            manifest = Manifest(
                format=3, domain=domain, kinds=stored_meanings(connection), attributes=read_types(connection)
            )
            Path(scratch, MANIFEST).write_bytes(manifest.model_dump_json().encode())
            for name in (MANIFEST, *_FILES):
                Path(scratch, name).replace(folder / name)
            # An export of the first format had this table.
            (folder / "history.csv").unlink(missing_ok=True)
    return counts


def read_manifest(file: File) -> Manifest:
    try:
        return Manifest.model_validate_json(file.preview())
    except ValueError:
        raise InvalidInputError(f"{file.label} is damaged, or was written by a newer dualdiv.") from None


def _slices(connection: Connection, table: Table) -> Iterator[pl.DataFrame]:
    yield from read_slices(connection, table)
    if table is tables.friends:
        # A request is a one-way link to a private user, which has no effect until they link back.
        for requests in read_slices(connection, tables.friend_requests):
            yield requests.filter(pl.col("friend_key") != tables.NOBODY).drop("id_hash")


def _with_names(rows: pl.DataFrame, table: Table, kinds: dict[int, str]) -> pl.DataFrame:
    def named(column: str, names: dict[int, str]) -> pl.Expr:
        return pl.col(column).replace_strict(names, default=None, return_dtype=pl.String)

    if table is tables.events:
        return rows.with_columns(named("kind", kinds))
    if table is not tables.preferences:
        return rows
    opinions = {kind.value: kind.name.lower() for kind in Kind}
    masks = {
        mask: KIND_SEPARATOR.join(name for key, name in kinds.items() if mask >> key & 1)
        for mask in rows["kinds"].unique()
        if mask
    }
    return rows.with_columns(
        named("kind", opinions), named("opinion", opinions), named("kinds", masks), named("last_kind", kinds)
    )


def _readable(rows: pl.DataFrame, table_name: str, ids: dict[str, pl.DataFrame]) -> pl.DataFrame:
    columns: list[pl.Expr] = []
    for name in rows.columns:
        if (role := name.removesuffix("_key")) in ids:
            heading = "dualdiv_added_by" if role == "added_by" else f"{role}_id"
            columns.append(pl.col(name).replace_strict(*ids[role], return_dtype=pl.String).alias(heading))
        elif name == "id":
            columns.append(pl.col(name).alias(f"{table_name.removesuffix('s')}_id"))
        elif name not in ("key", "search_name", "life", "days"):
            columns.append(_READABLE.get(name, pl.col(name)))
    return rows.select(columns)


def _for_owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
