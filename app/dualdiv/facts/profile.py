"""One reader's own facts, as of this request."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualdiv.facts.dataset import UNRATED
from dualdiv.facts.facts import Facts
from dualdiv.facts.levels import DISLIKE, IGNORED, LIKE, weigh
from dualdiv.facts.privacy import may_name
from dualdiv.sparse.arrays import NO_KEYS, NO_LIMIT, Keys, Values
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.rows import Rows, bounds

ANONYMOUS = -1
MAX_FRIENDS = 1000


@dataclass(frozen=True, eq=False, slots=True)
class ReaderProfile:
    """`items` is everything that the reader likes, dislikes or has seen, sorted; the next five arrays align with it.

    `friends` holds only those whom the reader may be told about: public people, and those who link back. `asker` is the
    stored user who will see the answer, if that is known. Their own likes never count towards a crowd.
    """

    user: int
    items: Keys
    kinds: NDArray[np.int8]
    plays: NDArray[np.int64]
    ratings: Values
    levels: Values
    votes: Values
    friends: Keys
    muted: tuple[str, ...] = ()
    asker: int = ANONYMOUS

    @classmethod
    def of_user(cls, facts: Facts, user: int) -> "ReaderProfile":
        columns = facts.preferences
        kinds = columns["kind"]
        at = kinds.row(user)
        return cls(
            user,
            kinds.keys[at],
            kinds.values[at],  # type: ignore[arg-type]
            columns["plays"].values[at],  # type: ignore[arg-type]
            columns["rating"].values[at],
            columns["level"].values[at],
            columns["vote"].values[at],
            visible_friends(user, facts.friends, facts.public),
            (facts.user_labels[user] or ())[2:],
            user,
        )

    @classmethod
    def anonymous(cls, likes: Keys, dislikes: Keys = NO_KEYS, asker: int = ANONYMOUS) -> "ReaderProfile":
        items = np.union1d(likes, dislikes).astype(np.int32)
        kinds = np.where(np.isin(items, dislikes), DISLIKE, LIKE).astype(np.int8)
        plays, ratings = np.zeros(len(items), np.int64), np.full(len(items), UNRATED, np.float32)
        return cls(ANONYMOUS, items, kinds, plays, ratings, *_weigh(kinds, plays, ratings), NO_KEYS, asker=asker)

    @property
    def likes(self) -> Keys:
        return self.items.compress(self.kinds == LIKE)

    def without_like(self, item: int) -> "ReaderProfile":
        kinds = np.where(self.items == item, np.int8(IGNORED), self.kinds)
        levels, votes = _weigh(kinds, self.plays, self.ratings)
        return replace(self, kinds=kinds, levels=levels, votes=votes)

    def using_only(self, used: NDArray[np.bool_]) -> "ReaderProfile":
        """The other items say nothing of the reader's taste, but are still not recommended."""
        kinds = np.where(used, self.kinds, np.int8(IGNORED))
        return replace(self, kinds=kinds, levels=self.levels * used, votes=self.votes * used)

    def without_friend(self, friend: int) -> "ReaderProfile":
        return replace(self, friends=self.friends[self.friends != friend])


def _weigh(kinds: NDArray[Any], plays: NDArray[Any], ratings: Values) -> tuple[Values, Values]:
    return weigh(np.zeros(len(kinds), np.int32), kinds, plays, ratings)


@kernel
def visible_friends(user: int, friends: Rows, public: NDArray[np.bool_]) -> Keys:
    start, end = bounds(friends, user, NO_LIMIT)
    visible, count = np.empty(min(end - start, MAX_FRIENDS), np.int32), 0
    for friend in friends.keys[start:end]:
        if count < len(visible) and may_name(friend, user, friends, public):
            visible[count] = friend
            count += 1
    return visible[:count]
