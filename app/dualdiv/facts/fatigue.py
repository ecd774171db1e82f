"""An item that is shown again and again, and never chosen, sinks for a while."""

from typing import NamedTuple

import numpy as np

from dualdiv.core.events import DAY, HOUR
from dualdiv.sparse.arrays import Keys, Scores

# An item's exposure grows by 1 with each visit that shows it, and by less each time that the same visit shows it again.
_BETWEEN_VISITS = HOUR // 2
_AGAIN = 1 / 3
_HALF_LIFE = 7 * DAY
# Each unit of exposure past the first two takes a quarter off what is left of the score. The limit bounds the recovery.
_HARMLESS, _KEPT, _MOST = 2.0, 0.75, 12.0
_FORGOTTEN = 0.1
_MOST_ITEMS = 500

# As stored for one user, sorted by item.
_EXPOSURE = np.dtype([("item", "<i4"), ("amount", "<f4"), ("time", "<i8")])


class Fatigue(NamedTuple):
    """The items that have sunk, sorted, and what their scores are multiplied by."""

    items: Keys
    factors: Scores

    def of(self, items: Keys) -> Scores:
        places = self.items.searchsorted(items)
        return np.where(self.items.take(places, mode="clip") == items, self.factors.take(places, mode="clip"), 1.0)


def after_showing(stored: bytes, items: list[int], now: int) -> bytes:
    rows = {item: (amount, time) for item, amount, time in np.frombuffer(stored, _EXPOSURE).tolist()}
    for item in items:
        amount, time = rows.get(item, (0.0, 0))
        added = 1.0 if now - time > _BETWEEN_VISITS else _AGAIN
        rows[item] = min(_MOST, amount * 0.5 ** (max(0, now - time) / _HALF_LIFE) + added), now
    kept = np.array([(item, *row) for item, row in sorted(rows.items())], _EXPOSURE)
    amounts = _amounts(kept, now)
    largest = np.sort(np.argsort(-amounts, stable=True)[:_MOST_ITEMS])
    return kept[largest[amounts[largest] > _FORGOTTEN]].tobytes()


def fatigue_of(stored: bytes, chosen: Keys, now: int) -> Fatigue | None:
    """None if nothing has sunk. `chosen` are the items that the user has done anything with, sorted."""
    rows = np.frombuffer(stored, _EXPOSURE)
    rows = rows[rows["amount"] > _HARMLESS + 0.01]
    if not len(rows):
        return None
    items, excess = rows["item"], _amounts(rows, now) - _HARMLESS
    has_sunk = (excess > 0) & (chosen.searchsorted(items) == chosen.searchsorted(items, "right"))
    return Fatigue(items[has_sunk], _KEPT ** excess[has_sunk]) if has_sunk.any() else None


def _amounts(rows: np.ndarray, now: int) -> Scores:
    amounts: Scores = rows["amount"] * np.exp2(np.minimum(rows["time"] - now, 0) / _HALF_LIFE)
    return amounts
