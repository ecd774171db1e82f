"""Tells a slow PostgreSQL from a frozen one.

A frozen server's kernel still accepts connections and acknowledges packets, so no TCP setting notices it, and a time
limit on statements would cut off honest work. But a server that is only slow with one statement still answers
another. So while a statement is quiet, a second connection asks, and the statement is given up only if that fails.
"""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

import psycopg
from psycopg.abc import PQGen

_QUIET_SECONDS = 0.5
_SECONDS_BETWEEN_CHECKS = 1.0
# Outside a transaction there are only pings and the probe, which have no reason to be slow.
_TRIVIAL_SECONDS = 2.0


class SilenceError(psycopg.OperationalError):
    def __init__(self) -> None:
        super().__init__("the server does not answer")


class WatchedConnection(psycopg.Connection[Any]):
    # None on the connection that takes the pulse.
    pulse: Pulse | None = None

    def wait[T](self, gen: PQGen[T], *arguments: Any, **options: Any) -> T:
        """psycopg does all of its waiting here, and wakes ten times a second."""
        if self.pulse is None or self.pulse.is_watching:
            gen = self._watched(gen)
        try:
            return super().wait(gen, *arguments, **options)
        except SilenceError:
            self.close()
            raise

    def _watched[T](self, exchange: PQGen[T]) -> PQGen[T]:
        quiet_since = None
        try:
            wanted = next(exchange)
            while True:
                if ready := (yield wanted):
                    quiet_since = None
                else:
                    quiet_since = quiet_since or time.monotonic()
                    self._bear_quiet(time.monotonic() - quiet_since)
                wanted = exchange.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result

    def _bear_quiet(self, seconds: float) -> None:
        if (self.pulse and self.pulse.is_lost) or (self.autocommit and seconds > _TRIVIAL_SECONDS):
            raise SilenceError
        if self.pulse and seconds > _QUIET_SECONDS:
            self.pulse.check()


class Pulse:
    """Whether the server answers. While it is lost, everything fails at once, and one thread keeps asking."""

    def __init__(self, connect: Callable[[], WatchedConnection]) -> None:
        self.is_watching = False
        self.is_lost = False
        self._connect = connect
        self._checking = threading.Lock()
        self._stopped = threading.Event()

    def connect(self) -> WatchedConnection:
        if self.is_lost:
            self.check()
            raise SilenceError
        try:
            connection = self._connect()
        except psycopg.errors.ConnectionTimeout:
            if self.is_watching:
                self.is_lost = True
                self.check()
            raise
        connection.pulse = self
        return connection

    def check(self) -> None:
        if self._checking.acquire(blocking=False):
            threading.Thread(target=self._ask_until_answered, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _ask_until_answered(self) -> None:
        try:
            while not (self._stopped.is_set() or self._is_answered()):
                self.is_lost = True
            self.is_lost = False
            self._stopped.wait(_SECONDS_BETWEEN_CHECKS)
        finally:
            self._checking.release()

    def _is_answered(self) -> bool:
        try:
            with closing(self._connect()) as connection:
                # A pooler lets clients in by itself, so only a query shows that the server is there.
                connection.autocommit = True
                connection.execute("SELECT 1")
        except psycopg.errors.ConnectionTimeout, SilenceError:
            return False
        except psycopg.Error:
            pass  # A refusal, such as "too many clients", is an answer too.
        return True
