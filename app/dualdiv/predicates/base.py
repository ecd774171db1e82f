"""The two kinds of observed predicate, and what they work from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from dualdiv.facts.arrays import NO_LIMIT, Arrays, Keys, Values
from dualdiv.facts.blocks import BlockRunner, run_in_threads
from dualdiv.facts.facts import Facts
from dualdiv.facts.profile import Profile
from dualdiv.facts.rows import Rows
from dualdiv.facts.sparse import Sparse, push, pushed_parts, values_at
from dualdiv.vocabulary import Style

Sort = Literal["user", "item", "tag"]

PAPER_NEIGHBOURS = 20


class Sizes(NamedTuple):
    """What a build tunes, besides the rules' weights. These values serve data too small to tune on."""

    factors: int = 128
    ridge: float = 20.0
    confidence: float = 8.0  # What a preference of full strength adds to its weight in the fit.
    sharpness: float = 2.0  # Strength is a preference's level to this power.
    damping: float = 0.2  # Confidence falls with an item's listeners and a profile's size, to this power.


@dataclass(eq=False)
class Learned:
    """The parts that wait for a build. `scales` holds the raw value at which each soft predicate is fully true."""

    arrays: Arrays
    sizes: Sizes
    scales: dict[str, float]
    item_count: int

    def __post_init__(self) -> None:
        names = [name.removesuffix(".spans") for name in self.arrays if name.endswith(".spans")]
        self.rows = {name: Rows.from_arrays(self.arrays, name) for name in names}


@dataclass(eq=False)
class Build:
    facts: Facts
    sizes: Sizes
    run: BlockRunner = run_in_threads
    memo: dict[Any, Any] = field(default_factory=dict)


class Query:
    """One reader's request."""

    __slots__ = ("facts", "learned", "memo", "profile", "scratch")

    def __init__(self, facts: Facts, learned: Learned, profile: Profile) -> None:
        self.facts, self.learned, self.profile = facts, learned, profile
        self.scratch = facts.scratch()
        self.memo: dict[Any, Any] = {}


class _HasMemo(Protocol):
    memo: dict[Any, Any]


_Context = TypeVar("_Context", bound=_HasMemo)
_Result = TypeVar("_Result")


def once(function: Callable[[_Context], _Result]) -> Callable[[_Context], _Result]:
    """Work this out once for a query or a build, however many predicates ask."""

    @wraps(function)
    def remembered(context: _Context) -> _Result:
        result: _Result | None = context.memo.get(function)
        if result is None:
            result = context.memo[function] = function(context)
        return result

    return remembered


# The people, likes or tags behind a predicate, and what each added for each item, shaped (items, sources).
Parts = tuple[Keys, Values]


@dataclass(frozen=True, eq=False, kw_only=True)
class Predicate:
    name: str
    sorts: tuple[Sort, ...]
    style: Style | None = None
    parts: Callable[[Query, Keys], Parts] | None = None
    learn: Callable[[Build], Arrays] | None = None
    in_paper: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Link(Predicate):
    """A binary relation whose atoms are true or absent, which rules chain into paths from the reader to an item.

    `of_reader` lists the reader's own atoms, and `rows` anyone's, each row cut at `limit`. The link's style belongs to
    the one `path` that its sentence describes; a `<` marks a step taken from the second argument to the first.
    """

    of_reader: Callable[[Query], Sparse] | None = None
    rows: Callable[[Query], Rows] | None = None
    limit: int = NO_LIMIT
    path: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Signal(Predicate):
    """One truth for each of the reader's candidates: 0 or 1, or if `soft`, (raw value / scale) ** power, at most 1.

    `reach` is roughly where the signal is high, for those that can say so cheaply; they suggest the candidates.
    """

    values: Callable[[Query, Keys], Values]
    soft: bool = True
    power: int = 1
    reach: Callable[[Query], Sparse] | None = None
    reach_weight: float = 1


@dataclass(frozen=True, eq=False, kw_only=True)
class Trait(Predicate):
    """True or false of the reader."""

    holds: Callable[[Query], bool]
    sorts: tuple[Sort, ...] = ("user",)


def spread(
    name: str,
    style: Style,
    sources: Callable[[Query], Sparse],
    rows: Callable[[Query], Rows],
    *,
    nameable: Callable[[Query], Sparse] | None = None,
    adjust: Callable[[Query, Keys, Values], None] | None = None,
    limit: int = NO_LIMIT,
    learn: Callable[[Build], Arrays] | None = None,
) -> Signal:
    """A signal that sums its sources' rows. `nameable` narrows the evidence, and `adjust` rescales the totals."""

    @once
    def reach(query: Query) -> Sparse:
        found = sources(query)
        if len(found.keys):
            found = Sparse(*push(found, rows(query), limit, False, query.scratch))
            if adjust:
                adjust(query, *found)
        return found

    def values(query: Query, items: Keys) -> Values:
        return values_at(items, reach(query), query.scratch)

    def parts(query: Query, items: Keys) -> Parts:
        found = (nameable or sources)(query)
        return found.keys, pushed_parts(items, found, rows(query), limit, False, query.scratch)

    return Signal(name=name, sorts=("user", "item"), style=style, values=values, reach=reach, parts=parts, learn=learn)
