"""PostgreSQL, reached directly or through a pooler, where nothing may outlast a transaction."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.errors import LockNotAvailable
from sqlalchemy import URL, Connection, create_engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from dualdiv.core.errors import DatabaseUnavailableError, InvalidInputError
from dualdiv.store import tables
from dualdiv.store.backend import Ask, Backend, Question
from dualdiv.store.failures import LOCKED
from dualdiv.store.pulse import Pulse, WatchedConnection
from dualdiv.store.statements import run

# The URL may set any of these otherwise. The last four notice, in about a minute, a host that has vanished.
_DEFAULTS = {
    "connect_timeout": 3,
    "keepalives_idle": 15,
    "keepalives_interval": 15,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}
_MIGRATION_LOCK = 0x6475616C  # Any number will do, so long as every replica uses the same one.
# A restore makes the tables anew, which gives them new OIDs.
_STAMP = "version_num || ' ' || state.tableoid"
_TABLES = ", ".join(["alembic_version", *tables.metadata.tables])

_WRITER = "dualdiv write"
_HEARTBEAT_SECONDS = 5.0
_ABANDONED_SECONDS = 60.0
# idle_in_transaction_session_timeout would miss a client that froze in the middle of a COPY or of a large result.
_END_ABANDONED_WRITES = f"""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = '{_WRITER}'
      AND wait_event IN ('ClientRead', 'ClientWrite') AND state_change < now() - make_interval(secs => %s)
"""


class Postgres(Backend):
    def __init__(self, url: str) -> None:
        self.engine = create_engine(_parse(url), creator=self._connect, max_overflow=15, pool_pre_ping=True)
        _, given = self.engine.dialect.create_connect_args(self.engine.url)
        # COPY sends UTF-8 whatever the database's encoding, and psycopg would read SQL_ASCII as bytes.
        options: dict[str, Any] = {**_DEFAULTS, **given, "client_encoding": "UTF8"}
        self._pulse = Pulse(lambda: WatchedConnection.connect(**options))
        self._heartbeat = _Heartbeat()

    def fail_fast(self) -> None:
        self._pulse.is_watching = True

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self.engine.connect() as connection, _dropped_if_lost(connection):
            yield connection.execution_options(isolation_level="REPEATABLE READ")
            # A rollback would make psycopg drop the statements that it has prepared.
            connection.connection.commit()

    @contextmanager
    def writing(self, wait: float) -> Iterator[Connection]:
        try:
            with self.engine.begin() as connection, _dropped_if_lost(connection):
                run(connection, f"SET LOCAL application_name = '{_WRITER}'")
                with self._heartbeat.during(connection.connection.driver_connection):
                    yield connection
        except (DBAPIError, LockNotAvailable) as error:
            if isinstance(getattr(error, "orig", error), LockNotAvailable):
                # If the lock's holder has frozen or vanished, the next write will find it free.
                with suppress(DBAPIError), self.engine.begin() as connection:
                    connection.exec_driver_sql(_END_ABANDONED_WRITES, (_ABANDONED_SECONDS,))
            raise

    def limit_waits(self, connection: Connection, wait: float) -> None:
        run(connection, _lock_timeout(wait))

    def exclude_migrations(self, connection: Connection) -> None:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")

    def pin_tables(self, connection: Connection, wait: float) -> str:
        driver: Any = connection.connection.driver_connection
        # No query of ours runs long enough to repay compiling, which a poor guess at a table's size would set off.
        locking = f"SET LOCAL jit = off; {_lock_timeout(wait)}; LOCK {_TABLES} IN ACCESS SHARE MODE"
        return str(_last_rows(driver.cursor(), f"{locking}; SELECT max({_STAMP}) FROM state, alembic_version")[0][0])

    def connect_probe(self, wait: float, question: Question) -> tuple[Any, Ask]:
        connection = self._connect()
        connection.autocommit = True
        cursor, query = connection.cursor(), question(_STAMP, "= ANY(%s)")
        # Without a limit, a probe that holds one table and waits for another can deadlock a restore.
        if connection.prepare_threshold is None:
            # A pooler shares the session, so the limit goes with each query, which takes binding on our side.
            cursor, query = psycopg.ClientCursor(connection), f"{_lock_timeout(wait)}; {query}"
        else:
            cursor.execute(_lock_timeout(wait, "SESSION"))
        return connection, lambda user_ids: _last_rows(cursor, query, (user_ids,))

    def close(self) -> None:
        self._pulse.stop()
        self.engine.dispose()

    def _connect(self) -> WatchedConnection:
        connection = self._pulse.connect()
        connection.autocommit = True
        # A pooler greets each client with a process id of its own making. It may run each transaction in another
        # session, where a statement that was prepared in this one is unknown.
        if connection.execute("SELECT pg_backend_pid()").fetchone() != (connection.info.backend_pid,):
            connection.prepare_threshold = None
        connection.autocommit = False
        return connection


class _Heartbeat:
    """Shows the server that a writer is alive, however long it computes between two statements."""

    def __init__(self) -> None:
        # A writer's connection gets a beat only under that writer's lock, so none comes after its write has ended.
        self._writers: dict[threading.Lock, Any] = {}
        self._starting = threading.Lock()
        self._is_beating = False

    @contextmanager
    def during(self, driver: Any) -> Iterator[None]:
        with self._starting:
            self._writers[own := threading.Lock()] = driver
            if not self._is_beating:
                threading.Thread(target=self._beat, daemon=True).start()
                self._is_beating = True
        try:
            yield
        finally:
            with own:
                del self._writers[own]

    def _beat(self) -> None:
        while True:
            time.sleep(_HEARTBEAT_SECONDS)
            with self._starting:
                self._is_beating = bool(writers := self._writers.copy())
            if not writers:
                return
            for own, driver in writers.items():
                # An empty statement cannot spoil the transaction, and the writer will meet any failure for itself.
                with own, suppress(psycopg.Error):
                    if own in self._writers:
                        driver.execute(";", prepare=False)


@contextmanager
def _dropped_if_lost(connection: Connection) -> Iterator[None]:
    """SQLAlchemy does not see what is sent straight to the driver, and would try to roll back a dead connection."""
    driver: Any = connection.connection.driver_connection
    try:
        yield
    except BaseException:
        if driver.closed:
            connection.invalidate()
        raise


def _last_rows(cursor: Any, statements: str, parameters: tuple[Any] | None = None) -> Any:
    """Several statements in one round trip, of which SQLAlchemy would show only the first one's result."""
    try:
        cursor.execute(statements, parameters)
    except LockNotAvailable as error:
        raise DatabaseUnavailableError(LOCKED) from error
    while cursor.nextset():
        pass
    return cursor.fetchall()


def _lock_timeout(wait: float, scope: str = "LOCAL") -> str:
    return f"SET {scope} lock_timeout = {max(1, int(wait * 1000))}"


def _parse(url: str) -> URL:
    expected = "DUALDIV_DATABASE_URL must look like postgresql://user:password@host/name."
    try:
        parsed = make_url(url)
    except ArgumentError, ValueError:
        raise InvalidInputError(expected) from None
    if parsed.get_backend_name() not in ("postgresql", "postgres"):
        raise InvalidInputError(expected)
    return parsed.set(drivername="postgresql+psycopg")
