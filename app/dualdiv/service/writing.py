"""The transactions that writes run in: one that small writes share, or one of its own for a write of any size."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, NamedTuple

from dualdiv.service.callers import Caller, refusals
from dualdiv.service.follower import LARGE_WRITE
from dualdiv.store.database import Database
from dualdiv.store.grouping import LEAST_WAIT_SECONDS, GroupCommit
from dualdiv.store.transaction import Transaction
from dualdiv.store.users import admit_users

# Makes many writes of one kind at once, and gives each its result, or the exception that refuses it.
Apply = Callable[[Transaction, list[Any]], Sequence[Any]]

_WAIT_SECONDS = 30.0


class _Write(NamedTuple):
    caller: Caller
    apply: Apply
    row: Any
    subject: Hashable


class Writer:
    """A write is on disk by the time that it returns, or that its future is done."""

    def __init__(self, database: Database, after_large_write: Callable[[], None]) -> None:
        self._database, self._after_large_write = database, after_large_write
        self._group = GroupCommit(self._commit)

    def start(self, caller: Caller, apply: Apply, row: Any, subject: Hashable = None) -> Future[Any]:
        """Waiting rows with the same `apply` go to it together, but never two that have the same `subject`.

        It may be given a row again after a rollback.
        """
        return self._group.submit(_Write(caller, apply, row, subject), _deadline(caller))

    def for_user[T](
        self, caller: Caller, user_id: str, change: Callable[[Transaction], T], add_if_missing: bool = False
    ) -> T:
        """A small change to one user's data, by someone who may make it."""
        caller.require_access(user_id)

        def admit_and_change(transaction: Transaction) -> T:
            if add_if_missing:
                admit_users(transaction, [user_id])
            return change(transaction)

        result: T = self.start(caller, _each_in_turn, admit_and_change).result()
        return result

    def for_everyone[T](self, caller: Caller, change: Callable[[Transaction], T]) -> T:
        """A small change to the catalogue."""
        caller.require_trust()
        result: T = self.start(caller, _each_in_turn, change).result()
        return result

    @contextmanager
    def alone(self, caller: Caller) -> Iterator[Transaction]:
        """For a write that may be large. Those who wait behind it can then give up at their deadlines."""
        with self._database.write(max(_deadline(caller) - time.monotonic(), LEAST_WAIT_SECONDS)) as transaction:
            yield transaction
        if transaction.changed_rows > LARGE_WRITE:
            self._after_large_write()

    def _commit(self, writes: Sequence[_Write], wait: float) -> list[Any]:
        with self._database.write(wait) as transaction:
            results: list[Any] = refusals(transaction.connection, [each.caller for each in writes])
            rounds: defaultdict[tuple[Apply, int], list[int]] = defaultdict(list)
            earlier: Counter[Hashable] = Counter()
            for place, (_, apply, _, subject) in enumerate(writes):
                if results[place] is None:
                    rounds[apply, earlier[subject]].append(place)
                    earlier[subject] += subject is not None
            for (apply, _), places in rounds.items():
                for place, result in zip(places, apply(transaction, [writes[at].row for at in places]), strict=True):
                    results[place] = result
        return results


def _each_in_turn(transaction: Transaction, changes: list[Callable[[Transaction], Any]]) -> list[Any]:
    return [change(transaction) for change in changes]


def _deadline(caller: Caller) -> float:
    return time.monotonic() + _WAIT_SECONDS if caller.deadline is None else caller.deadline
