"""The closed sets of names, and the fixed numbers, that every layer shares."""

from enum import IntEnum
from typing import Literal

Engine = Literal["native", "psl"]

# Ratings are stored from 0 to this.
STARS = 5.0
LEAST_LIKED_RATING = 4
HIGHEST_DISLIKED_RATING = 2
# Nothing that anyone is told may rest on fewer private people than this. A setting can raise it.
LEAST_CROWD = 3
# A set of explanation styles is a mask in a signed 64-bit integer.
MAX_STYLES = 62
# The styles that a model's own rules add start with one of these.
OF_AN_ATTRIBUTE, OF_A_RULE = "same_", "rule_"


class Kind(IntEnum):
    """How a user stands to an item. The numbers are stored, so they never change."""

    LIKE = 1
    DISLIKE = 2
    SEEN = 3

    @classmethod
    def of_rating(cls, rating: float) -> Kind:
        if rating >= LEAST_LIKED_RATING:
            return cls.LIKE
        return cls.DISLIKE if rating <= HIGHEST_DISLIKED_RATING else cls.SEEN
