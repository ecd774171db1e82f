"""After a failure, one caller at a time checks the database, and the rest are refused without queueing."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from dualdiv.core.errors import BusyError, DatabaseUnavailableError
from dualdiv.store.failures import LOCKED

# A check that is going to pass is over by then, so it is worth waiting for.
_QUICK_CHECK_SECONDS = 0.4


class Breaker:
    def __init__(self, check: Callable[[], None]) -> None:
        self.resets = 0
        self._check = check
        self._fault: str | None = None
        self._checking = threading.Lock()
        self._check_began = 0.0

    def trip(self, failure: DatabaseUnavailableError) -> None:
        self._fault = str(failure)

    def refuse_if_tripped(self) -> None:
        """For a caller who has been in a queue, where the one before may have failed."""
        if fault := self._fault:
            raise DatabaseUnavailableError(fault)

    def call[T](self, action: Callable[[], T]) -> T:
        """`action` must be safe to repeat. Its first failure may be old news, such as a restart that is over."""
        if self._fault is None:
            try:
                return action()
            except DatabaseUnavailableError:
                pass
        self._reset()
        return action()

    @contextmanager
    def enter[T](self, begin: Callable[[], AbstractContextManager[T]]) -> Iterator[T]:
        """As `call`, for the start of a transaction. Its body and its commit are never repeated."""
        with ExitStack() as stack:
            yield self.call(lambda: stack.enter_context(begin()))

    def _reset(self) -> None:
        if not self._checking.acquire(timeout=max(0, self._check_began + _QUICK_CHECK_SECONDS - time.monotonic())):
            self.refuse_if_tripped()
            return
        try:
            if self._fault is not None:
                self._check_began = time.monotonic()
                self._check()
                self.resets += 1
                self._fault = None
        except BusyError as error:
            raise DatabaseUnavailableError(LOCKED) from error
        finally:
            self._checking.release()
