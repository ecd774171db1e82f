"""The shapes and limits of writes. A field that an edit leaves out keeps its stored value, and null clears it."""

from typing import Annotated, Literal, NotRequired

from pydantic import BeforeValidator, ConfigDict, Field, with_config
from typing_extensions import TypedDict

from dualdiv.core.names import MAX_NAME_LENGTH
from dualdiv.core.options import Id, Tag, at_most
from dualdiv.core.vocabulary import STARS

MAX_BATCH_ROWS = 10_000
MAX_PREFERENCES = 100_000
MAX_FRIENDS = 10_000
MAX_TAGS = 1000
MAX_SIMILAR = 1000


def whole(value: object) -> object:
    """JSON has one kind of number, so 12.0 is a count too."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


KindName = Literal["like", "dislike", "seen"]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH, pattern=r"^[^\x00]*$")]
StyleName = Annotated[str, Field(min_length=1, max_length=64, pattern=r"^[a-z0-9_]*$", examples=["friends"])]
Count = Annotated[int, Field(ge=0, le=10**12), BeforeValidator(whole)]
TagList = Annotated[list[Tag], at_most(MAX_TAGS)]
TagWeights = Annotated[dict[Tag, Annotated[float, Field(gt=0, le=10**9)]], at_most(MAX_TAGS)]

exact = with_config(ConfigDict(extra="forbid", strict=True, allow_inf_nan=False))


@exact
class UserEdit(TypedDict, total=False):
    """A new user is private: only their mutual friends see their name in a sentence."""

    name: Name | None
    public: bool
    muted_styles: Annotated[list[StyleName], at_most(100)]


@exact
class Similarity(TypedDict):
    """Another item that `provider` says is like this one."""

    id: Id
    provider: Id
    score: Annotated[float, Field(gt=0, le=1)]


@exact
class ItemEdit(TypedDict, total=False):
    """`tags` and `similar` replace the stored ones. `listeners` and `plays` are the figures that `provider` gives."""

    name: Name
    tags: TagList | TagWeights
    hidden: bool
    mbid: Id | None
    provider: Id | None
    listeners: Count | None
    plays: Count | None
    similar: Annotated[list[Similarity], at_most(MAX_SIMILAR)]


@exact
class PreferenceEdit(TypedDict, total=False):
    """`rating` is out of 5. An `ignored` like is kept, but neither scored nor named."""

    kind: KindName
    plays: Count | None
    rating: Annotated[float, Field(ge=0, le=STARS)] | None
    ignored: bool


@exact
class _Plays(TypedDict):
    item_id: Id
    plays: NotRequired[Annotated[int, Field(ge=1, le=10**6), BeforeValidator(whole)]]


@exact
class Play(_Plays):
    """`event_id` is any text that this user's other plays do not have. It makes a retry count for nothing."""

    event_id: NotRequired[Id]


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
class PlayRow(_Plays):
    user_id: Id
    event_id: Id


@exact
class Batch(TypedDict, total=False):
    """Applied in this order, so a preference may name a user or an item from the same batch."""

    users: Annotated[list[UserRow], at_most(MAX_BATCH_ROWS)]
    items: Annotated[list[ItemRow], at_most(MAX_BATCH_ROWS)]
    preferences: Annotated[list[PreferenceRow], at_most(MAX_BATCH_ROWS)]
    friends: Annotated[list[FriendRow], at_most(MAX_BATCH_ROWS)]
    plays: Annotated[list[PlayRow], at_most(MAX_BATCH_ROWS)]
