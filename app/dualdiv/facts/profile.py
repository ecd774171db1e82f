"""One reader's own facts, as of this request."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualdiv.core.events import KIND_BITS, UNSAID
from dualdiv.facts.dataset import PREFERENCE, UNRATED
from dualdiv.facts.facts import Facts
from dualdiv.facts.fatigue import Fatigue
from dualdiv.facts.levels import DISLIKE, IGNORED, LIKE, SEEN, weigh
from dualdiv.facts.people import as_columns
from dualdiv.facts.privacy import may_name
from dualdiv.sparse.arrays import NO_KEYS, NO_LIMIT, Keys, Values
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.rows import Rows, bounds

ANONYMOUS = -1
MAX_FRIENDS = 1000


# Not frozen, which would make every request set each field the slow way.
@dataclass(eq=False, slots=True)
class ReaderProfile:
    """`items` is everything that the reader likes, dislikes or has seen, sorted; the next eight arrays align with it.

    `friends` holds only those whom the reader may be told about: public people, and those who link back. `asker` is the
    stored user who will see the answer, if that is known. Their own likes never count towards a crowd.
    """

    user: int
    items: Keys
    kinds: NDArray[np.int8]
    plays: NDArray[np.int64]
    ratings: Values
    weights: Values
    moments: NDArray[np.int64]
    days: Keys
    levels: Values
    votes: Values
    friends: Keys
    muted: tuple[str, ...] = ()
    asker: int = ANONYMOUS
    # The list is of what the reader may have again, and not of what is new to them.
    wants_repeats: bool = False
    fatigue: Fatigue | None = None

    @classmethod
    def of_user(cls, facts: Facts, user: int) -> ReaderProfile:
        columns = facts.preferences
        kinds = columns["kind"]
        at = kinds.row(user)
        return cls(
            user,
            kinds.keys[at],
            kinds.values[at],  # type: ignore[arg-type]
            columns["plays"].values[at],  # type: ignore[arg-type]
            columns["rating"].values[at],
            columns["weight"].values[at],
            columns["moment"].values[at],  # type: ignore[arg-type]
            columns["days"].values[at],  # type: ignore[arg-type]
            columns["level"].values[at],
            columns["vote"].values[at],
            visible_friends(user, facts.friends, facts.public),
            (facts.user_labels[user] or ())[3:],
            user,
        )

    @classmethod
    def of_rows(cls, preferences: NDArray[Any], asker: int = ANONYMOUS) -> ReaderProfile:
        """From one person's rows of a `Dataset`, sorted by item."""
        rows = as_columns(preferences)
        weighed: Any = [rows[name] for name in ("kind", "plays", "rating", "weight")]
        aligned: Any = rows["keys"], *weighed, rows["moment"], rows["days"], *weigh(rows["user"], *weighed), NO_KEYS
        return replace(cls(ANONYMOUS, *aligned), asker=asker)

    @classmethod
    def anonymous(
        cls, likes: Keys, dislikes: Keys = NO_KEYS, asker: int = ANONYMOUS, recent: Keys = NO_KEYS, now: int = 0
    ) -> ReaderProfile:
        """`recent` has the oldest first. Those items speak for the reader's taste, but are not called likes."""
        items = np.unique(np.concatenate((likes, dislikes, recent)))
        rows = np.zeros(len(items), PREFERENCE)
        rows["item"], rows["kind"], rows["rating"], rows["weight"] = items, SEEN, UNRATED, 1
        rows["kind"][np.searchsorted(items, likes)] = LIKE
        rows["kind"][np.searchsorted(items, dislikes)] = DISLIKE
        rows["moment"][np.searchsorted(items, recent)] = (now + 1 + np.arange(len(recent))) << KIND_BITS | UNSAID
        return cls.of_rows(rows, asker)

    @property
    def likes(self) -> Keys:
        return self.items.compress(self.kinds == LIKE)

    def without_like(self, item: int) -> ReaderProfile:
        kinds = np.where(self.items == item, np.int8(IGNORED), self.kinds)
        levels, votes = weigh(np.zeros_like(self.items), kinds, self.plays, self.ratings, self.weights)
        return replace(self, kinds=kinds, levels=levels, votes=votes)

    def using_only(self, used: NDArray[np.bool_]) -> ReaderProfile:
        """The other items say nothing of the reader's taste, but are still not recommended."""
        kinds = np.where(used, self.kinds, np.int8(IGNORED))
        return replace(self, kinds=kinds, levels=self.levels * used, votes=self.votes * used)

    def as_taste(self, used: NDArray[np.bool_]) -> ReaderProfile:
        """One taste alone. Friends or the latest events would pull every taste the same way."""
        return replace(self.using_only(used).without_times(), friends=NO_KEYS)

    def without_times(self) -> ReaderProfile:
        return replace(self, moments=np.zeros_like(self.moments))

    def without_friend(self, friend: int) -> ReaderProfile:
        return replace(self, friends=self.friends[self.friends != friend])


@kernel
def visible_friends(user: int, friends: Rows, public: NDArray[np.bool_]) -> Keys:
    start, end = bounds(friends, user, NO_LIMIT)
    visible, count = np.empty(min(end - start, MAX_FRIENDS), np.int32), 0
    for friend in friends.keys[start:end]:
        if count < len(visible) and may_name(friend, user, friends, public):
            visible[count] = friend
            count += 1
    return visible[:count]
