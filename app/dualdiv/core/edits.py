"""The shapes and limits of writes. A field that an edit leaves out keeps its stored value, and null clears it."""

from typing import Annotated, Any, Literal, NotRequired, TypedDict, cast

from pydantic import BeforeValidator, ConfigDict, Field, PlainValidator, with_config

from dualdiv.core.attributes import AttributeEdits
from dualdiv.core.events import read_time
from dualdiv.core.names import MAX_NAME_LENGTH
from dualdiv.core.options import Id, Tag, bounded
from dualdiv.core.vocabulary import STARS

MAX_BATCH_ROWS = 10_000
MAX_PREFERENCES = 100_000
MAX_FRIENDS = 10_000
MAX_MUTES = 100
MAX_TAGS = 1000
MAX_SIMILAR = 1000


def whole(value: object) -> object:
    """JSON has one kind of number, so 12.0 is a count too."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


KindName = Literal["like", "dislike", "seen"]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH, pattern=r"^[^\x00]*$")]
StyleName = Annotated[str, Field(min_length=1, max_length=80, pattern=r"^[a-z0-9_]*$", examples=["friends"])]
Count = Annotated[int, Field(ge=0, le=10**12), BeforeValidator(whole)]
Repeats = Annotated[int, Field(ge=1, le=10**6), BeforeValidator(whole)]
EventKind = Annotated[str, Field(min_length=1, max_length=64, pattern=r"^[a-z0-9_-]*$", examples=["play"])]
_GivenTime = Annotated[str, Field(max_length=64)] | float
Time = Annotated[int, PlainValidator(read_time, json_schema_input_type=_GivenTime)]
# Any text of this length will do, because an event with a wrong one is still stored.
ListId = Annotated[str, Field(max_length=4096, description="The `list_id` of the list that the item was shown in.")]
TagList = Annotated[list[Tag], bounded(MAX_TAGS)]
TagWeights = Annotated[dict[Tag, Annotated[float, Field(gt=0, le=10**9)]], bounded(MAX_TAGS)]

exact = with_config(ConfigDict(extra="forbid", strict=True, allow_inf_nan=False))


@exact
class UserEdit(TypedDict, total=False):
    """A new user is private: only their mutual friends see their name in a sentence."""

    name: Name | None
    public: bool
    muted_styles: Annotated[list[StyleName], bounded(MAX_MUTES)]
    attributes: AttributeEdits | None


@exact
class Similarity(TypedDict):
    """Another item that `provider` says is like this one."""

    id: Id
    provider: Id
    score: Annotated[float, Field(gt=0, le=1)]


@exact
class ItemEdit(TypedDict, total=False):
    """`tags` and `similar` replace the stored ones, and `attributes` change only those named.

    `listeners` and `plays` are the figures that `provider` gives.
    """

    name: Name
    tags: TagList | TagWeights
    attributes: AttributeEdits | None
    hidden: bool
    mbid: Id | None
    provider: Id | None
    listeners: Count | None
    plays: Count | None
    similar: Annotated[list[Similarity], bounded(MAX_SIMILAR)]


@exact
class PreferenceEdit(TypedDict, total=False):
    """`rating` is out of 5. An `ignored` like is kept, but neither scored nor named."""

    kind: KindName
    plays: Count | None
    rating: Annotated[float, Field(ge=0, le=STARS)] | None
    ignored: bool
    list_id: ListId | None


@exact
class _Happening(TypedDict):
    item_id: Id
    time: NotRequired[Time]
    list_id: NotRequired[ListId | None]


@exact
class Play(_Happening):
    """An event of the kind `play`."""

    plays: NotRequired[Repeats]
    event_id: NotRequired[Id]


@exact
class Event(_Happening):
    """`kind` is `play` unless it is given, and `time` is now. A retry counts for nothing if it has the same `time`, or
    the same `event_id`, which is any text that this user's other events do not have.
    """

    kind: NotRequired[EventKind]
    count: NotRequired[Repeats]
    event_id: NotRequired[Id]


@exact
class Impression(TypedDict):
    """Without `item_ids`, the whole list was shown."""

    list_id: ListId
    item_ids: NotRequired[Annotated[list[Id], bounded(1000)]]


@exact
class UserRow(UserEdit):
    id: Id


@exact
class ItemRow(ItemEdit):
    id: Id


@exact
class PreferenceRow(PreferenceEdit):
    user_id: Id
    item_id: Id


@exact
class FriendRow(TypedDict):
    user_id: Id
    friend_id: Id


@exact
class PlayRow(_Happening):
    user_id: Id
    plays: NotRequired[Repeats]
    event_id: Id


@exact
class EventRow(Event):
    user_id: Id


@exact
class Batch(TypedDict, total=False):
    """Applied in this order, so a preference may name a user or an item from the same batch."""

    users: Annotated[list[UserRow], bounded(MAX_BATCH_ROWS)]
    items: Annotated[list[ItemRow], bounded(MAX_BATCH_ROWS)]
    preferences: Annotated[list[PreferenceRow], bounded(MAX_BATCH_ROWS)]
    friends: Annotated[list[FriendRow], bounded(MAX_BATCH_ROWS)]
    plays: Annotated[list[PlayRow], bounded(MAX_BATCH_ROWS)]
    events: Annotated[list[EventRow], bounded(MAX_BATCH_ROWS)]


def as_event(user_id: str, play: Play | PlayRow) -> EventRow:
    fields: Any = {"count" if name == "plays" else name: value for name, value in play.items()}
    return cast(EventRow, fields | {"user_id": user_id})
