"""Frees versions of the facts that only garbage still refers to, and gives the memory back."""

import gc
import time
from collections.abc import Callable
from weakref import WeakSet, ref

from dualdiv.core.machine import release_free_memory
from dualdiv.sparse.ledger import Version

_LEAST_SECONDS_BETWEEN = 2


class Sweeper:
    """An error's traceback can hold a request's facts in a cycle, which a quiet process might not collect for days.

    That would keep a deleted snapshot mapped, with the ids of people who have since been erased.
    """

    def __init__(self) -> None:
        self._lingering: WeakSet[Version] = WeakSet()
        self._not_before = 0.0
        self._released_for: Callable[[], object] = lambda: None
        # What the libraries have made is here to stay, and looking through it would stop every request for a while.
        gc.collect()
        gc.freeze()
        # Commands collect seldom, which is quicker in all but makes each pause long.
        gc.set_threshold(3000)

    def sweep(self, newest: Version, snapshot: object) -> None:
        """Collect if a version that was old at the last call is still held. `snapshot` stands for the one in use."""
        if self._lingering and time.monotonic() >= self._not_before:
            gc.collect()
            self._not_before = time.monotonic() + _LEAST_SECONDS_BETWEEN
        # This holds up every thread that allocates, so it is done only once an old snapshot has been let go.
        if snapshot is not self._released_for() and not self._lingering:
            release_free_memory()
            self._released_for = ref(snapshot)
        self._lingering = WeakSet(version for version in Version.held if version is not newest)
