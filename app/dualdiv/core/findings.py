"""What impressions add up to. A figure is None where it would describe fewer people than a crowd."""

from typing import Literal, TypedDict


class Estimate(TypedDict):
    """A value, and a 95% interval around it."""

    value: float
    low: float
    high: float


class ArmReport(TypedDict):
    """`rate` is the part of the shown `lists` that led to the goal. `gain` is over the first arm: 0.2 is 20% more."""

    name: str
    users: int | None
    lists: int | None
    successes: int | None
    rate: Estimate | None
    gain: Estimate | None


class Split(TypedDict):
    """Whether the arms are as even in users as chance would leave them."""

    is_as_planned: bool
    p_value: float | None


class ExperimentReport(TypedDict):
    """Its intervals and its `winner` hold however often it is read.

    `goal` is the kinds of event that count, and is empty if any positive one does. `users_needed` is how many more, in
    all arms together, would find a gain of `planned_gain`. `text` says all this in a sentence or two.
    """

    name: str
    scenario: str | None
    goal: list[str]
    planned_gain: float
    is_running: bool
    arms: list[ArmReport]
    split: Split
    winner: str | None
    users_needed: int | None
    text: str


class Day(TypedDict):
    """`responses` is how many of the lists of that date, in UTC, led to a positive event."""

    date: str
    lists: int | None
    responses: int | None


class PositionResponse(TypedDict):
    """Of the items shown at this position, from 1, the part that got a positive event."""

    position: int
    impressions: int
    rate: Estimate


class ScenarioResponse(TypedDict):
    """Of the lists of this scenario, or of none, the part that led to a positive event."""

    scenario: str | None
    lists: int
    rate: Estimate


class StyleResponse(TypedDict):
    """`rate` is of the items shown with this style. `lift` is that, less the rate of like items shown without it."""

    style: str
    label: str
    impressions: int
    rate: Estimate
    lift: Estimate | None


class StyleFindings(TypedDict):
    """Only styles that were drawn at random show a cause. Those alone give `persuasiveness`, the best first."""

    basis: Literal["correlation", "randomised"]
    styles: list[StyleResponse]
    persuasiveness: list[str] | None


class Coverage(TypedDict):
    """How many `items` of the `catalogue` were shown, and the part of impressions that went to its most shown 1%."""

    items: int
    catalogue: int
    top_share: float


class Insights(TypedDict):
    """`users`, `lists` and `impressions` count all that is kept, and `experiments` all of their own.

    The other figures are of the latest `sampled` lists. `variety` is their mean distance in tags, from 0 to 1.
    """

    users: int | None
    lists: int | None
    impressions: int | None
    sampled: int | None
    response: Estimate | None
    days: list[Day]
    positions: list[PositionResponse]
    scenarios: list[ScenarioResponse]
    coverage: Coverage | None
    variety: float | None
    styles: StyleFindings
    experiments: list[ExperimentReport]
