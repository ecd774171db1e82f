"""Connections and transactions, alike on SQLite and PostgreSQL."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Connection, create_engine, delete, event, func, make_url, select, update
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from dualdiv.errors import BusyError, DatabaseUnavailableError, DualDivError, InvalidInputError
from dualdiv.settings import Settings
from dualdiv.store import tables
from dualdiv.store.schema import ensure_schema
from dualdiv.store.transaction import Transaction

_POSTGRES_LOCK_NOT_AVAILABLE = "55P03"
_CHECKPOINT_TRIES = 5
_BUSY = "Another write, probably an import, holds the database. Try again shortly."


class Database:
    """Opening one creates its tables, or migrates them to this version."""

    def __init__(self, settings: Settings, migrate: bool = True) -> None:
        url = _url(settings)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        if self.is_sqlite:
            self.engine = create_engine(url, max_overflow=64)
            event.listen(self.engine, "connect", _configure_sqlite)
        else:
            self.engine = create_engine(url, max_overflow=15, pool_pre_ping=True, connect_args={"connect_timeout": 3})
        # Threads queue here in turn. SQLite's own waiting is a sleep and a retry, which starves some of them.
        self._writer = threading.Lock()
        if migrate:
            with self.clear_errors():
                ensure_schema(self.engine)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection whose queries all see the same moment."""
        with self.clear_errors(), self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self, wait: float = 2.0) -> Iterator[Transaction]:
        """An all-or-nothing write. Writers take turns, so versions commit in order; `wait` is in seconds."""
        if not self._writer.acquire(timeout=wait):
            raise BusyError(_BUSY)
        try:
            with self.clear_errors(), self.engine.begin() as connection:
                if self.is_sqlite:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout = {int(wait * 1000)}")
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                else:
                    connection.exec_driver_sql(f"SET LOCAL lock_timeout = {max(1, int(wait * 1000))}")
                transaction = Transaction(connection)
                yield transaction
                transaction.log_changes()
        finally:
            self._writer.release()

    def forget_changes(self, up_to: int) -> None:
        """Drop the log that a snapshot has made needless, and the old pages that may hold deleted rows."""
        with self.write(wait=30) as transaction:
            log_start = transaction.connection.scalar(select(func.max(tables.state.c.log_start)))
            transaction.connection.execute(delete(tables.changes).where(tables.changes.c.version <= up_to))
            transaction.connection.execute(update(tables.state).values(log_start=max(log_start or 0, up_to)))
        if self.is_sqlite:
            with self.clear_errors(), self.engine.connect() as connection:
                # Each try waits for readers as long as the busy timeout allows, and answers 1 if some remained.
                for _ in range(_CHECKPOINT_TRIES):
                    if not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                        break

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def clear_errors(self) -> Iterator[None]:
        """Turn the drivers' failures into ones that a user can act on."""
        driver = self.engine.dialect.loaded_dbapi
        try:
            yield
        except PoolTimeoutError as error:
            raise BusyError("Every database connection is in use. Try again shortly.") from error
        except (DBAPIError, driver.Error) as error:
            cause = getattr(error, "orig", error)
            if (
                isinstance(cause, driver.OperationalError | driver.InterfaceError)
                or type(cause) is driver.DatabaseError
            ):
                raise _explained(cause) from error
            raise


def _explained(cause: Any) -> DualDivError:
    sqlite_busy = getattr(cause, "sqlite_errorname", "").startswith("SQLITE_BUSY")
    if sqlite_busy or getattr(cause, "sqlstate", None) == _POSTGRES_LOCK_NOT_AVAILABLE:
        return BusyError(_BUSY)
    first_line = str(cause).partition("\n")[0]
    return DatabaseUnavailableError(f"The database cannot be used: {first_line}")


def _url(settings: Settings) -> URL:
    if settings.database_url is None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return URL.create("sqlite", database=str(settings.data_dir.resolve() / "dualdiv.sqlite"))
    expected = "DUALDIV_DATABASE_URL must look like postgresql://user:password@host/name."
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        raise InvalidInputError(expected) from None
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise InvalidInputError(expected)
    return url.set(drivername="postgresql+psycopg")


def _configure_sqlite(connection: Any, _: object) -> None:
    # We send BEGIN ourselves: the driver would delay it until the first change, and never send it for reads.
    connection.isolation_level = None
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
