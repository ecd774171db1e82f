"""The closed sets of names that every layer shares."""

from enum import IntEnum
from typing import Literal, get_args

Domain = Literal["music", "films"]
Engine = Literal["native", "psl"]

# Ratings are stored from 0 to this.
STARS = 5.0
# Nothing that anyone is told may rest on fewer private people than this. A setting can raise it.
LEAST_CROWD = 3

# Most persuasive first (Kouki et al. 2019): a style's position is its tie-break and its bit in a mask.
Style = Literal[
    "provider_similarity",
    "co_listening",
    "similar_tags",
    "popularity",
    "shared_tags",
    "friends",
    "similar_users",
    "latent_taste",
]
STYLES: tuple[Style, ...] = get_args(Style)


class Kind(IntEnum):
    """How a user stands to an item. The numbers are stored, so they never change."""

    LIKE = 1
    DISLIKE = 2
    SEEN = 3
