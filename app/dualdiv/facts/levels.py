"""How much each preference says about a user's taste."""

import numpy as np
from numpy.typing import NDArray

from dualdiv.core.vocabulary import STARS, Kind
from dualdiv.sparse.arrays import Keys, Values
from dualdiv.sparse.compiling import kernel

# The kind that a like has here once its owner asks for it not to be used.
IGNORED = 0
LIKE, DISLIKE, SEEN = int(Kind.LIKE), int(Kind.DISLIKE), int(Kind.SEEN)

_STARS_OF_AN_UNRATED_LIKE = 4.0
_LOWEST_LEVEL = 0.01
_WEAK_PLAYS = 0.5


@kernel
def weigh(
    users: Keys, kinds: NDArray[np.int8], plays: NDArray[np.int64], ratings: Values, weights: Values
) -> tuple[Values, Values]:
    """Each preference's level and vote. A user's rows lie together.

    A level runs from 0 to 1: the rating over five stars, or else log plays over the user's largest, or else 1 for a
    bare like. Plays too few to make a like count for half of that. A level is never below the row's weight, so no event
    can weaken its own item. Dislikes, and items merely marked as seen, have 0. A vote is the entry of a rating vector.
    """
    levels, votes = np.zeros(len(users), np.float32), np.zeros(len(users), np.float32)
    start = 0
    while start < len(users):
        end, most_plays = start, 1
        while end < len(users) and users[end] == users[start]:
            if kinds[end] == LIKE:
                most_plays = max(most_plays, plays[end])
            end += 1
        longest = np.log1p(most_plays)
        for at in range(start, end):
            if kinds[at] != IGNORED and ratings[at] >= 0:
                votes[at] = ratings[at]
                levels[at] = 0 if kinds[at] == DISLIKE else max(_LOWEST_LEVEL, ratings[at] / STARS)
            elif kinds[at] == LIKE:
                votes[at] = _STARS_OF_AN_UNRATED_LIKE
                levels[at] = max(weights[at], np.log1p(plays[at]) / longest) if plays[at] > 0 else 1
            elif kinds[at] != IGNORED and kinds[at] != DISLIKE and weights[at] > 0:
                levels[at] = max(weights[at], _WEAK_PLAYS * np.log1p(plays[at]) / max(longest, np.log1p(plays[at] + 1)))
                votes[at] = _STARS_OF_AN_UNRATED_LIKE * levels[at]
        start = end
    return levels, votes
