"""The kinds of event, what each says about someone's taste, and the time of one."""

import re
import time
import zlib
from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict, Field

# Times are milliseconds since 1970, and 0 is no time at all.
HOUR = 3_600_000
DAY = 24 * HOUR
# Clocks drift, and a time without a zone is read as UTC. Anything later than this from now is a mistake.
FURTHEST_AHEAD = DAY
# A Unix time above this is in milliseconds. One below the other is a spreadsheet's count of days, or a placeholder.
MOST_SECONDS, LEAST_SECONDS = 1e11, 1e5

# Who recorded an event. Each format of personal export is a further recorder, with a number of its own.
OUR_OWN, DAILY_COUNT = 0, 1


class Meaning(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    weight: float = Field(0.5, ge=0, le=1, description="How much it says about taste. A like is 1.")
    consumes: bool = Field(False, description="Whether the item leaves the user's lists.")


# A kind's key is its place here, or else from `FIRST_CUSTOM` up. Keys are stored, so they never change.
KINDS = ("play", "watch", "purchase", "read", "view", "click", "cart", "skip", "like", "dislike", "seen", "rating")
PLAY, PURCHASE, SKIP, RATING = map(KINDS.index, ("play", "purchase", "skip", "rating"))
FIRST_CUSTOM, MAX_KINDS = 16, 48
# These add to a preference's plays, which then say how strong it is.
COUNTED = KINDS[: PURCHASE + 1]
OPINIONS = ("like", "dislike", "seen")
MEANINGS = {
    "play": Meaning(weight=0.0, consumes=True),
    "watch": Meaning(weight=0.0, consumes=True),
    "purchase": Meaning(weight=1.0, consumes=True),
    "read": Meaning(weight=0.5, consumes=True),
    "view": Meaning(weight=0.25),
    "click": Meaning(weight=0.25),
    "cart": Meaning(weight=0.6),
    "skip": Meaning(weight=0.0, consumes=True),
}
# A moment is a time and a kind in one number, which sorts as the time does.
KIND_BITS = 6
# The kind of a visitor's recent items, of which nothing more is known.
UNSAID = 2**KIND_BITS - 1

_NUMBER = re.compile(r"\d+(\.\d+)?")


def recorder_of(service: str) -> int:
    return zlib.crc32(service.encode()) % 2**30 + 2


def clock() -> int:
    return time.time_ns() // 10**6


def read_time(given: object) -> int:
    """From ISO 8601, with or without a zone, or from Unix seconds or milliseconds."""
    if isinstance(given, str):
        given = float(given) if _NUMBER.fullmatch(given) and len(given) != len("20240919") else _from_iso(given)
    if isinstance(given, datetime):
        milliseconds = (given if given.tzinfo else given.replace(tzinfo=UTC)).timestamp() * 1000
    elif isinstance(given, int | float) and not isinstance(given, bool):
        milliseconds = given if given > MOST_SECONDS else given * 1000
    else:
        raise ValueError("a time is ISO 8601 text, or Unix seconds or milliseconds")
    if not milliseconds >= LEAST_SECONDS * 1000:
        raise ValueError("it is no real time. Leave it out for an event that is happening now")
    if milliseconds > clock() + FURTHEST_AHEAD:
        raise ValueError("it is more than a day in the future")
    return round(milliseconds)


def _from_iso(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None
