"""What a person can say about the files that they import."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, field

from dualdiv.core.attributes import Type
from dualdiv.core.config import NO_CONFIG, Config
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.names import MAX_ID_LENGTH, printable
from dualdiv.sources.formats.columns import HEADINGS

_LONGEST_PREFIX = 32
LEAVE_OUT = "ignore"


@dataclass(frozen=True)
class ImportOptions:
    user: str | None = None
    encoding: str | None = None
    # Role to heading, for headings that are not the usual ones. An empty heading leaves the role unread.
    columns: Mapping[str, str] = field(default_factory=dict)
    domain: str | None = None
    prefix: str = ""
    public: bool = False
    mutual_friends: bool = False
    provider: str = "our catalogue"
    top_rating: float | None = None
    # What the names in a column of kinds mean.
    kinds: Mapping[str, str] = field(default_factory=dict)
    config: Config = NO_CONFIG
    # The types of the attributes that are stored.
    attribute_types: Mapping[str, Type] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for flag, text in (("--user", self.user), ("--provider", self.provider)):
            if text is not None and not (text.strip() and len(text) <= MAX_ID_LENGTH and printable(text) == text):
                raise InvalidInputError(f"{flag} must be 1 to {MAX_ID_LENGTH} characters of text.")
        if len(self.prefix) > _LONGEST_PREFIX or printable(self.prefix) != self.prefix:
            raise InvalidInputError(f"--prefix must be at most {_LONGEST_PREFIX} characters of text.")
        if unknown := set(self.columns) - set(HEADINGS):
            raise InvalidInputError(f"--column has no role {min(unknown)!r}. The roles are {', '.join(HEADINGS)}.")
        if self.top_rating is not None and not 0 < self.top_rating < float("inf"):
            raise InvalidInputError("--top-rating must be a number above 0.")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise InvalidInputError(f"--encoding {self.encoding} is unknown. Try utf-8, cp1252 or utf-16.") from None
