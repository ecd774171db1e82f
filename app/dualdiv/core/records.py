"""What is stored about users and items, and what a write did, as every interface gives it."""

from datetime import date, datetime
from typing import NotRequired, TypedDict

from dualdiv.core.attributes import Value
from dualdiv.core.edits import KindName, Similarity
from dualdiv.core.replies import Enrolment


class Preference(TypedDict):
    """`id` and `name` are the item's."""

    id: str
    name: str
    kind: KindName
    plays: int | None
    rating: float | None
    ignored: bool


class Friend(TypedDict):
    """`name` is given only for a public user or a mutual friend."""

    id: str
    name: str | None
    mutual: bool


class LatestPlay(TypedDict):
    id: str
    name: str


class Profile(TypedDict):
    """A user, with their most played preferences first. `latest` is there if a play of theirs has a time."""

    id: str
    name: str | None
    public: bool
    muted_styles: list[str]
    attributes: dict[str, Value]
    friends: list[Friend]
    preferences: list[Preference]
    latest: NotRequired[LatestPlay]


class DailyPlays(TypedDict):
    item_id: str
    day: date
    plays: int


class StoredEvent(TypedDict):
    """`time` is null for rows that were imported without one."""

    item_id: str
    kind: str
    time: datetime | None
    count: int


class PlayReceipt(TypedDict):
    event_id: str
    received_at: datetime


class ShownItem(TypedDict):
    """`events` are the kinds of those that it led to. `item_id` is null if the item has been deleted."""

    item_id: str | None
    position: int
    styles: list[str]
    events: list[str]


class ShownList(TypedDict):
    time: datetime
    scenario: str | None
    experiment: Enrolment | None
    items: list[ShownItem]


class PersonalData(Profile):
    """Everything stored about one user. `history` adds up the plays among the `events` by day."""

    events: list[StoredEvent]
    history: list[DailyPlays]
    play_receipts: list[PlayReceipt]
    impressions: list[ShownList]


class ListedUser(TypedDict):
    id: str
    name: str | None
    public: bool
    likes: int


class UserPage(TypedDict):
    users: list[ListedUser]
    next_cursor: str | None


class ListedItem(TypedDict):
    """`tags` has the heaviest first. A token gets only the `attributes` that are shown."""

    id: str
    name: str
    tags: list[str]
    attributes: dict[str, Value]
    hidden: bool


class Item(ListedItem):
    """`listeners` and `plays` are the figures that `provider` gives, not counts of this service's users."""

    tag_weights: dict[str, float]
    mbid: str | None
    provider: str | None
    listeners: int | None
    plays: int | None
    similar: list[Similarity]


class ItemPage(TypedDict):
    items: list[ListedItem]
    next_cursor: str | None


class BatchResult(TypedDict):
    """How many rows of each list changed something and, if any did, how many were `skipped` for naming erased users."""

    users: int
    items: int
    preferences: int
    friends: int
    plays: int
    events: NotRequired[int]
    skipped: NotRequired[int]


class ImpressionResult(TypedDict):
    """How many of the items had not been counted before. It is 0 for a forged, expired or other user's `list_id`."""

    counted: int


class PlayResult(TypedDict):
    """`counted` is false for an event that had been counted before."""

    counted: bool
