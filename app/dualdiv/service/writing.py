"""The transaction that every single write and batch runs in."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dualdiv.service.callers import Caller
from dualdiv.service.follower import LARGE_WRITE
from dualdiv.store.database import Database
from dualdiv.store.transaction import Transaction
from dualdiv.store.users import admit_users

_WAIT_SECONDS = 30.0
# Even a caller whose deadline has passed in a queue gets one real try.
_LEAST_WAIT_SECONDS = 0.25


class Writer:
    def __init__(self, database: Database, after_large_write: Callable[[], None]) -> None:
        self._database, self._after_large_write = database, after_large_write

    @contextmanager
    def transaction(self, caller: Caller) -> Iterator[Transaction]:
        """It is on disk by the time that the block is left."""
        wait = _WAIT_SECONDS if caller.deadline is None else caller.deadline - time.monotonic()
        with self._database.write(max(wait, _LEAST_WAIT_SECONDS)) as transaction:
            yield transaction
        if transaction.changed_rows > LARGE_WRITE:
            self._after_large_write()

    @contextmanager
    def for_user(self, caller: Caller, user_id: str, add_if_missing: bool = False) -> Iterator[Transaction]:
        """A change to one user's data, by someone who may make it."""
        caller.require_access(user_id)
        with self.transaction(caller) as transaction:
            caller.confirm(transaction.connection)
            if add_if_missing:
                admit_users(transaction, [user_id])
            yield transaction

    @contextmanager
    def for_everyone(self, caller: Caller) -> Iterator[Transaction]:
        """A change to the catalogue, or to any number of users."""
        caller.require_trust()
        with self.transaction(caller) as transaction:
            yield transaction
