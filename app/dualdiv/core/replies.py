"""What the recommender answers: plain dictionaries, the same from Python, the CLI and REST."""

from typing import Literal, NotRequired, TypedDict

from dualdiv.core.attributes import Value


class Evidence(TypedDict):
    """A person, item or tag that a sentence names."""

    kind: Literal["user", "item", "tag"]
    id: str
    name: str


class Explanation(TypedDict):
    """One true reason, with the part of the score that its style supplied."""

    style: str
    text: str
    share: float
    evidence: list[Evidence]


class Because(TypedDict):
    """The main causes of an item's place. `share` is about how much of its score would go without them."""

    text: str
    share: float
    evidence: list[Evidence]


class RecommendedItem(TypedDict):
    """`score` is what the model infers. `relevance` is its odds over the best candidate's. `shares` sums to 1."""

    id: str
    name: str
    tags: list[str]
    attributes: dict[str, Value]
    score: float
    relevance: float
    shares: dict[str, float]
    because: Because
    explanations: list[Explanation]


class Enrolment(TypedDict):
    """The experiment that a list is part of, and the user's arm of it."""

    name: str
    arm: str


class Recommendations(TypedDict):
    """One page. An anonymous profile has no `user_id`, and `unknown` lists its ids that match no item.

    `diversity` is the amount that was used, which the default method works out for each request.
    """

    user_id: str | None
    list_id: str
    experiment: NotRequired[Enrolment]
    next_cursor: str | None
    diversity: float
    items: list[RecommendedItem]
    unknown: NotRequired[list[str]]


class SimilarItems(TypedDict):
    item_id: str
    list_id: str
    next_cursor: str | None
    items: list[RecommendedItem]


Reason = Literal["recommended", "already_liked", "disliked", "already_seen", "filtered_out", "no_evidence",
                 "ranked_lower", "moved_down_for_variety", "fatigued"]  # fmt: skip


class Removal(TypedDict):
    """The one like or friend that holds a score up most, or dislike that holds it down, and the score without it."""

    removed: Evidence
    score: float


class Verdict(TypedDict):
    """Why an item is in a user's list, or why not. `rank` is by score and `position` is in the list; both from 1.

    The list was `searched` for so many places. In a very large catalogue, a rank below the top 100 is not worked out.
    """

    user_id: str
    item: RecommendedItem
    reason: Reason
    text: str
    rank: int | None
    position: int | None
    searched: int
    most_influential: Removal | None
    held_back_by: Removal | None


class RuleSummary(TypedDict):
    """Over a sample of users: `share` is the rule's part of the average listed item's score, or for a rule `against`,
    how much of the score it takes away. It `fires` on this part of their listed items, and `reaches` a candidate of
    this part of them.
    """

    text: str
    description: str
    weight: float | None
    style: str | None
    against: bool
    share: float | None
    fires: float | None
    reaches: float | None


class StyleSummary(TypedDict):
    """How to show a style: `icon` is an SVG path on a grid of 24 by 24, and `colours` are for light and dark."""

    name: str
    label: str
    icon: str
    colours: tuple[str, str]


class Vocabulary(TypedDict):
    """What the items are, the `words` for them, and the explanation `styles`, the most persuasive first.

    `attributes` gives the type of each one of items that is shown, and `picture_hosts` where pictures may come from.
    """

    domain: str
    attributes: dict[str, str]
    picture_hosts: list[str]
    words: dict[str, str]
    styles: list[StyleSummary]


class ModelSummary(TypedDict):
    """The model being served.

    `needs_psl` says which rules the native engine cannot solve. `validation` is nDCG@10 on likes that the build hid.
    """

    name: str
    domain: str
    built_at: str
    build_seconds: float
    rules: list[RuleSummary]
    needs_psl: list[str]
    sizes: dict[str, float]
    validation: dict[str, float]
