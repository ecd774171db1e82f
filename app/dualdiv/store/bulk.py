"""Whole frames into and out of a table, by each database's quickest route."""

import io
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import orjson
import polars as pl
from sqlalchemy import BigInteger, Boolean, Connection, Double, Integer, SmallInteger, Table, Text

_DTYPES: dict[type, pl.DataType] = {
    SmallInteger: pl.Int8(),
    Integer: pl.Int32(),
    BigInteger: pl.Int64(),
    Double: pl.Float64(),
    Boolean: pl.Boolean(),
    Text: pl.String(),
}
_ROWS_PER_STATEMENT = 200
_ROWS_PER_SLICE = 100_000


def schema_of(table: Table) -> pl.Schema:
    return pl.Schema({column.name: _DTYPES[type(column.type)] for column in table.columns})


def read_rows(connection: Connection, table: Table, among: pl.Series | None = None) -> pl.DataFrame:
    """Rows in key order: all of them, or those whose column `among.name` holds one of its values."""
    return pl.concat([pl.DataFrame(schema=schema_of(table)), *read_slices(connection, table, among)])


def read_slices(connection: Connection, table: Table, among: pl.Series | None = None) -> Iterator[pl.DataFrame]:
    """As `read_rows`, a slice at a time, so that a table of any size fits in memory."""
    if among is not None and among.is_empty():
        return
    is_sqlite = connection.dialect.name == "sqlite"
    where, parameters = "", []
    if among is not None:
        values = among.unique().to_list()
        where = f'WHERE "{among.name}" ' + ("IN (SELECT value FROM json_each(?))" if is_sqlite else "= ANY(%s)")
        parameters = [orjson.dumps(values).decode() if is_sqlite else values]
    query = f"SELECT {_listed(table.columns)} FROM {table.name} {where} ORDER BY {_listed(table.primary_key)}"
    # A named cursor leaves the rows on the server until they are asked for.
    cursor = _driver(connection).cursor() if is_sqlite else _driver(connection).cursor(f"all_{table.name}")
    try:
        cursor.execute(query, parameters)
        while rows := cursor.fetchmany(_ROWS_PER_SLICE):
            yield pl.DataFrame(rows, schema=schema_of(table), orient="row")
    finally:
        cursor.close()


def merge_rows(
    connection: Connection, table: Table, rows: pl.DataFrame, stored: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Write those of `rows` that differ from `stored`, and return the ones added and the ones altered."""
    key = [column.name for column in table.primary_key]
    rows = rows.select(table.columns.keys()).cast(schema_of(table)).sort(key)
    if stored.is_empty():
        added, altered = rows, rows.clear()
    else:
        differing = rows.join(stored, on=rows.columns, how="anti", nulls_equal=True, maintain_order="left")
        added = differing.join(stored, on=key, how="anti", maintain_order="left")
        altered = differing.join(stored, on=key, how="semi", maintain_order="left")
    write_rows(connection, table, added, altered)
    return added, altered


def write_rows(connection: Connection, table: Table, added: pl.DataFrame, altered: pl.DataFrame) -> None:
    write: Callable[..., None] = _write_sqlite if connection.dialect.name == "sqlite" else _write_postgres
    # Alterations go first, because one may give up a unique id that an added row takes.
    for frame, replace in ((altered, True), (added, False)):
        if not frame.is_empty():
            write(_driver(connection), table, frame, replace)


def _write_sqlite(driver: Any, table: Table, rows: pl.DataFrame, replace: bool) -> None:
    # Binding values is most of the cost, so many rows share a statement and a column of one number is not bound.
    literals = ["?", *(_literal(column) for column in rows.get_columns()[1:])]
    bound = [name for name, literal in zip(rows.columns, literals, strict=True) if literal == "?"]
    marks = f"({', '.join(literals)})"
    start = f"{'REPLACE' if replace else 'INSERT'} INTO {table.name} ({_listed(table.columns)}) VALUES "
    step = _ROWS_PER_STATEMENT * len(bound)
    # The driver binds an int directly, but looks for an adapter for each bool.
    for part in rows.select(bound).cast({pl.Boolean: pl.Int8}).iter_slices(_ROWS_PER_SLICE):
        cells = np.empty(part.shape, object)
        for position, column in enumerate(part):
            cells[:, position] = column.to_list() if column.has_nulls() else column.to_numpy()
        values = cells.ravel().tolist()
        for first in range(0, len(values), step):
            group = values[first : first + step]
            driver.execute(start + ",".join([marks] * (len(group) // len(bound))), group)


def _literal(column: pl.Series) -> str:
    if not column.count():
        return "NULL"
    is_whole = column.dtype.is_integer() or column.dtype == pl.Boolean
    return str(int(column[0])) if is_whole and not column.has_nulls() and column.min() == column.max() else "?"


def _write_postgres(driver: Any, table: Table, rows: pl.DataFrame, replace: bool) -> None:
    target = "incoming" if replace else table.name
    with driver.cursor() as cursor:
        if replace:
            cursor.execute(f"CREATE TEMPORARY TABLE incoming (LIKE {table.name})")
        # A statement for each slice shows other writers that this one is making progress.
        for part in rows.iter_slices(_ROWS_PER_SLICE):
            part.write_csv(text := io.BytesIO(), include_header=False)
            with cursor.copy(f"COPY {target} ({_listed(table.columns)}) FROM STDIN (FORMAT csv)") as copy:
                copy.write(text.getvalue())
        if replace:
            updates = ", ".join(f'"{each.name}" = excluded."{each.name}"' for each in table.c if not each.primary_key)
            cursor.execute(
                f"INSERT INTO {table.name} SELECT * FROM incoming "
                f"ON CONFLICT ({_listed(table.primary_key)}) DO UPDATE SET {updates}"
            )
            cursor.execute("DROP TABLE incoming")


def _listed(columns: Any) -> str:
    return ", ".join(f'"{column.name}"' for column in columns)


def _driver(connection: Connection) -> Any:
    return connection.connection.driver_connection
