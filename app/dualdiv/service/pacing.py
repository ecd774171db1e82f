"""Read a backlog in slices between requests, so that a request waits for one slice at most."""

import math
import threading
import time
from collections.abc import Callable

# A slice grows or shrinks until it takes about this long, or twice as long as the quickest one did, since the fixed
# cost of a slice can be more than that on a remote database.
_SLICE_SECONDS = 0.006
_FIRST_KEYS, _MOST_KEYS = 10, 5000
# Busy requests make every slice slow, and tiny ones would then keep the backlog, and its cost to them, for minutes.
# The floor rises to this slowly, since the first slices also copy arrays.
_FEWEST_KEYS = 40
# Requests that never leave a gap must not keep the backlog for good.
_LONGEST_WAIT = 0.03
# Even then a slice waits for one of them to end, since it may be a single slow request, which a slice would slow more.
_ONE_REQUEST = 0.2
# One very long profile cannot be cut up, so its slice is followed by a rest of this many times what it overran.
_REST = 4


class Pace:
    """Requests run inside it, as a context. A request may catch up several times, and no slice comes in between."""

    def __init__(self) -> None:
        self._requests, self._gap, self._one_reader = 0, threading.Condition(), threading.Lock()

    def __enter__(self) -> None:
        with self._gap:
            self._requests += 1

    def __exit__(self, *_: object) -> None:
        with self._gap:
            self._requests -= 1
            self._gap.notify()

    def read_all(self, has_more: Callable[[], object], read: Callable[[int], object]) -> None:
        """`read` takes about how many keys to read."""
        keys, fewest, quickest = _FIRST_KEYS, float(_FIRST_KEYS), math.inf
        with self._one_reader:
            while has_more():
                with self._gap:
                    if not self._gap.wait_for(lambda: not self._requests, _LONGEST_WAIT):
                        self._gap.wait(_ONE_REQUEST)
                started = time.perf_counter()
                read(keys)
                quickest = min(quickest, taken := time.perf_counter() - started)
                budget, fewest = max(_SLICE_SECONDS, 2 * quickest), min(fewest + 0.25, _FEWEST_KEYS)
                keys = min(2 * keys, max(int(fewest), int(keys * budget / taken)), _MOST_KEYS)
                time.sleep(0.001 + _REST * max(0, taken - 2 * budget))
