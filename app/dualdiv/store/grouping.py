"""Writes that are waiting share one transaction, and so one wait for the disk."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

from dualdiv.core.errors import BusyError, DatabaseUnavailableError

# Well below a write that is large enough for workers to put off reading it.
_MOST_IN_A_GROUP = 256
# Even a write whose deadline has passed in a queue gets one real try.
LEAST_WAIT_SECONDS = 0.25
_IDLE_SECONDS = 2.0
# Those who were just answered tend to write again. A group waits this long for each of them, and no longer in all.
_GATHER_SECONDS_EACH, _GATHER_SECONDS = 0.0003, 0.01


class _Waiting(NamedTuple):
    write: Any
    deadline: float
    outcome: Future[Any]


class GroupCommit[Write]:
    """`commit` stores all of some writes or none, waiting so many seconds for its turn, and gives each one's result.

    A result that is an exception refuses that write alone. If `commit` raises, the group is tried again in halves.
    """

    def __init__(self, commit: Callable[[Sequence[Write], float], Sequence[Any]]) -> None:
        self._commit = commit
        self._waiting: deque[_Waiting] = deque()
        self._arrival = threading.Condition(threading.Lock())
        self._awaited = 1
        self._thread: threading.Thread | None = None

    def submit(self, write: Write, deadline: float) -> Future[Any]:
        """It is done once the write is on disk. `deadline` is the `time.monotonic` at which to stop waiting a turn."""
        outcome = Future[Any]()
        # Whoever stops waiting cannot take a write back out of its group.
        outcome.set_running_or_notify_cancel()
        with self._arrival:
            self._waiting.append(_Waiting(write, deadline, outcome))
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._serve, daemon=True)
                self._thread.start()
            if len(self._waiting) >= self._awaited:
                self._arrival.notify()
        return outcome

    def _serve(self) -> None:
        expected = 1
        while True:
            with self._arrival:
                if not self._await(1, _IDLE_SECONDS):
                    self._thread = None
                    return
                self._await(expected, min(_GATHER_SECONDS, (expected - len(self._waiting)) * _GATHER_SECONDS_EACH))
                group = [self._waiting.popleft() for _ in range(min(len(self._waiting), _MOST_IN_A_GROUP))]
            settled = self._settle(group)
            # Counted before anyone is answered, or a lone writer's next write would pass for a second writer's.
            expected = min(len(group) + len(self._waiting), _MOST_IN_A_GROUP)
            for outcome, result in settled:
                if isinstance(result, BaseException):
                    outcome.set_exception(result)
                else:
                    outcome.set_result(result)

    def _await(self, count: int, seconds: float) -> bool:
        self._awaited = count
        return self._arrival.wait_for(lambda: len(self._waiting) >= count, seconds)

    def _settle(self, group: list[_Waiting]) -> list[tuple[Future[Any], Any]]:
        until = max(min(each.deadline for each in group), time.monotonic() + LEAST_WAIT_SECONDS)
        try:
            results = self._commit([each.write for each in group], until - time.monotonic())
        except BusyError as error:
            with self._arrival:
                self._waiting.extendleft(each for each in reversed(group) if each.deadline > until)
            group = [each for each in group if each.deadline <= until]
            results = [error] * len(group)
        except BaseException as error:
            # When the database fails, the commit may have happened, so nothing can be sent again.
            if len(group) > 1 and not isinstance(error, DatabaseUnavailableError):
                return self._settle(group[: len(group) // 2]) + self._settle(group[len(group) // 2 :])
            results = [error] * len(group)
        return list(zip((each.outcome for each in group), results, strict=True))
