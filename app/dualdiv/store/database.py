"""Connections and transactions, alike on SQLite and PostgreSQL."""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from sqlalchemy import Connection, delete, func, select, update

from dualdiv.core.config import load_config
from dualdiv.core.errors import BusyError, DatabaseUnavailableError
from dualdiv.core.settings import Settings
from dualdiv.store import tables
from dualdiv.store.backend import Backend
from dualdiv.store.breaker import Breaker
from dualdiv.store.failures import BUSY, REPLACED, explaining
from dualdiv.store.schema import is_current, upgrade
from dualdiv.store.sqlite import Sqlite
from dualdiv.store.transaction import Transaction
lazy from dualdiv.store.postgres import Postgres

# How long to wait for tables that a restore or a migration holds. A request's wait is below PostgreSQL's
# deadlock_timeout, so that it is never the restore that gives way.
_COMMAND_WAIT_SECONDS = 30.0
_REQUEST_WAIT_SECONDS = 0.5
_SCRUB_SECONDS = 150


class Database:
    """Opening one creates its tables, or migrates them to this version."""

    def __init__(self, settings: Settings, migrate: bool = True) -> None:
        self.is_sqlite = settings.database_url is None
        self.config = load_config(settings)
        self.backend = _backend(settings)
        self.engine = self.backend.engine
        self.breaker = Breaker(self._check)
        # The stamp of the tables that were last found whole. Without `migrate`, nothing is asked of them.
        self.stamp: str | None = None
        self.table_wait = _COMMAND_WAIT_SECONDS
        # Threads queue here in turn. Waiting for a file's lock is a sleep and a retry, which starves some of them.
        self._writer = threading.Lock()
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            with self.clear_errors():
                self.backend.open(self.table_wait)
            while migrate and self.stamp is None:
                with suppress(BusyError):  # Another process's migration may take any time.
                    self._check(may_create=True)
            on_failure.pop_all()

    def fail_fast(self) -> None:
        """For a process that answers requests. A command would rather wait out a stall than lose its work."""
        self.table_wait = _REQUEST_WAIT_SECONDS
        self.backend.fail_fast()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection whose queries all see the same moment."""
        with self.breaker.enter(lambda: self._pinned(self._reading())) as connection:
            yield connection

    @contextmanager
    def write(self, wait: float = 2.0) -> Iterator[Transaction]:
        """An all-or-nothing write. Writers take turns, so versions commit in order; `wait` is in seconds."""
        with self.breaker.enter(lambda: self._pinned(self._writing(wait))) as connection:
            self.backend.limit_waits(connection, wait)
            transaction = Transaction(connection, self.config)
            yield transaction
            transaction.log_changes()

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        """A write that may change the tables. Workers may start together; the second finds nothing left to do."""
        with self._writing(self.table_wait) as connection:
            self.backend.limit_waits(connection, self.table_wait)
            self.backend.exclude_migrations(connection)
            yield connection

    def forget_changes(self, up_to: int) -> None:
        """Drop the log that a snapshot has made needless, and the old pages that may hold deleted rows."""
        with self.write(wait=30) as transaction:
            log_start = transaction.connection.scalar(select(func.max(tables.state.c.log_start)))
            transaction.connection.execute(delete(tables.changes).where(tables.changes.c.version <= up_to))
            transaction.connection.execute(update(tables.state).values(log_start=max(log_start or 0, up_to)))
        deadline = time.monotonic() + _SCRUB_SECONDS
        with self.clear_errors():
            while not self.backend.scrub() and time.monotonic() < deadline:
                time.sleep(0.25)  # Writers get their turn while a long read finishes.

    def close(self) -> None:
        self.backend.close()

    def clear_errors(self) -> AbstractContextManager[None]:
        return explaining(self.engine.dialect.loaded_dbapi, self._trip)

    def _trip(self, failure: DatabaseUnavailableError) -> None:
        if self.stamp is not None:
            self.breaker.trip(failure)

    def _check(self, may_create: bool = False) -> None:
        """Accept the tables as they now are, migrated if need be, or raise the reason why not."""
        with self.clear_errors():
            self.backend.open(self.table_wait)
        while True:
            with self._reading() as connection:
                self.backend.limit_waits(connection, self.table_wait)
                if is_current(connection):
                    self.stamp = self.backend.pin_tables(connection, self.table_wait)
                    return
            with self.migrating() as connection:
                upgrade(connection, may_create)

    @contextmanager
    def _pinned(self, begin: AbstractContextManager[Connection]) -> Iterator[Connection]:
        """A restore can come and go between two requests, or be half done, so each transaction looks."""
        with begin as connection:
            self.breaker.refuse_if_tripped()
            if self.stamp and self.stamp != self.backend.pin_tables(connection, self.table_wait):
                raise DatabaseUnavailableError(REPLACED)
            yield connection

    @contextmanager
    def _reading(self) -> Iterator[Connection]:
        with self.clear_errors(), self.backend.reading() as connection:
            yield connection

    @contextmanager
    def _writing(self, wait: float) -> Iterator[Connection]:
        if not self._writer.acquire(timeout=wait):
            raise BusyError(BUSY)
        try:
            with self.clear_errors(), self.backend.writing(wait) as connection:
                yield connection
        finally:
            self._writer.release()


def _backend(settings: Settings) -> Backend:
    if settings.database_url is None:
        return Sqlite(settings.data_dir)
    # Commands on SQLite start sooner without this driver.
    return Postgres(settings.database_url.get_secret_value())
