"""The two kinds of observed predicate, and what they work from."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from functools import wraps
from itertools import compress, product
from typing import Any, Literal, NamedTuple, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

from dualdiv.facts.dataset import BROWSED, EVENT
from dualdiv.facts.facts import Facts
from dualdiv.facts.privacy import likes_of, without_a_crowd
from dualdiv.facts.profile import ReaderProfile
from dualdiv.predicates.style import Sort, Style
from dualdiv.sparse.arrays import NO_KEYS, NO_LIMIT, Arrays, Keys, Values
from dualdiv.sparse.blocks import BlockRunner, run_in_threads
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.rows import Rows
from dualdiv.sparse.vectors import Sparse

PAPER_NEIGHBOURS = 20


class Hyperparameters(NamedTuple):
    """What a build tunes, besides the rules' weights. These values serve data too small to tune on."""

    factors: int = 128
    ridge: float = 20.0
    confidence: float = 8.0  # What a preference of full strength adds to its weight in the fit.
    sharpness: float = 2.0  # Strength is a preference's level to this power.
    damping: float = 0.3  # Confidence falls with an item's listeners and a profile's size, to this power.
    item_ridge: float = 50.0  # That of the regressions of one item on others.
    fame: float = 0.1  # Their weights grow with the count of the item that they lead to, to this power.
    contrast: float = 1.25  # Small weights are mostly noise, so each is raised to this power.
    memory: float = 3.2  # An event fades by a factor of e with this many later ones.
    pause: float = 0.5  # And by this factor if it was before the latest visit.


# When a signal can be true at all: for a reader with timed events or with browsed items, in a list of repeats, or in
# data with times, new items or providers. Its rules cost nothing at other times.
Scope = Literal["recent", "browsed", "repeats", "trends", "new_items", "providers"]


@dataclass(eq=False)
class Learned:
    """The parts that wait for a build. `scales` holds the raw value at which each soft predicate is fully true.

    `added_from` is the first item that came after the first build, and `young_from` the first that came lately.
    """

    arrays: Arrays
    hyperparameters: Hyperparameters
    scales: dict[str, float]
    item_count: int
    added_from: int = NO_LIMIT
    young_from: int = NO_LIMIT

    def __post_init__(self) -> None:
        names = [name.removesuffix(".spans") for name in self.arrays if name.endswith(".spans")]
        self.rows = {name: Rows.from_arrays(self.arrays, name) for name in names}

    @property
    def first_new_item(self) -> int:
        return min(self.item_count, self.added_from, self.young_from)


@dataclass(eq=False)
class Build:
    facts: Facts
    hyperparameters: Hyperparameters
    run: BlockRunner = run_in_threads
    events: NDArray[Any] = field(default_factory=lambda: np.empty(0, EVENT))
    memo: dict[Any, Any] = field(default_factory=dict)


class Query:
    """One reader's request. Predicates are asked through it, which is where they come under the rule of the crowd."""

    __slots__ = ("_bridging", "_checked", "facts", "learned", "memo", "profile", "scopes", "scratch")

    def __init__(self, facts: Facts, learned: Learned, profile: ReaderProfile) -> None:
        self.facts, self.learned, self.profile = facts, learned, profile
        self.scratch = facts.scratch()
        self.memo: dict[Any, Any] = {}
        of_data = facts.outline.now > 0, facts.item_count > learned.first_new_item, bool(facts.providers)
        self.scopes = _SCOPES[*_signs_of(profile.kinds, profile.moments), profile.wants_repeats, *of_data]
        self._checked = NO_KEYS, NO_KEYS
        self._bridging: Query | None = None
        if len(closed := without_a_crowd(facts, profile.items, profile.asker)):
            used = np.ones(len(profile.items), np.bool_)
            used[closed] = False
            self._bridging = copy(self)
            self._bridging.profile, self._bridging.memo = profile.using_only(used), {}

    def seen_by(self, predicate: Predicate) -> Query:
        """A collaborative predicate is not told of those of the reader's items that lack a crowd."""
        return self._bridging if self._bridging and predicate.collaborative else self

    def values(self, signal: Signal, items: Keys) -> Values:
        if not self.facts.outline.has_private_likes:
            return signal.values(self, items)
        return self.screened(signal, items, signal.values(self.seen_by(signal), items))

    def parts(self, predicate: Predicate, items: Keys) -> Parts:
        assert predicate.parts is not None
        return predicate.parts(self.seen_by(predicate), items)

    def screened(self, predicate: Predicate, items: Keys, values: Values) -> Values:
        """These items' values, but 0 where a collaborative predicate would speak of an item that lacks a crowd."""
        if predicate.collaborative and self.facts.outline.has_private_likes:
            if self._checked[0] is not items:
                self._checked = items, without_a_crowd(self.facts, items, self.profile.asker)
            if len(closed := self._checked[1]):
                values = values.copy()
                values[closed] = 0
        return values

    def through(self, sources: Sparse, rows: Rows) -> tuple[Sparse, Rows]:
        """What to multiply in order to sum these rows. In a sum of people's likes, no stranger stands out."""
        return likes_of(self.facts, sources, self.profile.asker) if rows is self.facts.likes else (sources, rows)


_SCOPES = {
    holding: frozenset(compress(get_args(Scope), holding))
    for holding in product((False, True), repeat=len(get_args(Scope)))
}


@kernel
def _signs_of(kinds: NDArray[np.int8], moments: NDArray[np.int64]) -> tuple[bool, bool]:
    is_timed = has_browsed = False
    for index, kind in enumerate(kinds):
        is_timed, has_browsed = is_timed or moments[index] > 0, has_browsed or kind == BROWSED
    return is_timed, has_browsed


class _HasMemo(Protocol):
    memo: dict[Any, Any]


def once[Context: _HasMemo, Result](function: Callable[[Context], Result]) -> Callable[[Context], Result]:
    """Work this out once for a query, a build or a version of the facts, however many predicates ask."""

    @wraps(function)
    def remembered(context: Context) -> Result:
        result: Result | None = context.memo.get(function)
        if result is None:
            result = context.memo[function] = function(context)
        return result

    return remembered


# The people, likes or tags behind a predicate, and what each added for each item, shaped (items, sources).
Parts = tuple[Keys, Values]


@dataclass(frozen=True, eq=False, kw_only=True)
class Predicate:
    """One that is `collaborative` may rest on what strangers like. Say otherwise only of one that cannot."""

    name: str
    sorts: tuple[Sort, ...]
    style: Style | None = None
    parts: Callable[[Query, Keys], Parts] | None = None
    # What its value would lose without each of the reader's items, where that is not simply its parts.
    effects: Callable[[Query, Keys, Parts], Parts] | None = None
    learn: Callable[[Build], Arrays] | None = None
    in_paper: bool = False
    # Another name that rules may use: the paper's, or one like it, which speaks of music.
    alias: str | None = None
    collaborative: bool = True
    # The attribute or the condition that it comes from.
    about: str | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Link(Predicate):
    """A binary relation whose atoms are true or absent, which rules chain into paths from the reader to an item.

    `of_reader` lists the reader's own atoms, and `rows` anyone's, each row cut at `limit`. The link's style belongs to
    the one `path` that its sentence describes; a `<` marks a step taken from the second argument to the first.
    `postings` are the rows transposed, as they were at the build.
    """

    of_reader: Callable[[Query], Sparse] | None = None
    rows: Callable[[Query], Rows] | None = None
    postings: Callable[[Query], Rows] | None = None
    limit: int = NO_LIMIT
    path: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Signal(Predicate):
    """One truth for each of the reader's candidates: 0 or 1, or if `soft`, (raw value / scale) ** power, at most 1.

    `reach` is roughly where the signal is high, for those that can say so cheaply; they suggest the candidates. One
    that `knows_new_items` needs nothing that a build learned of the item, and so can suggest those too.
    """

    values: Callable[[Query, Keys], Values]
    soft: bool = True
    power: Literal[1, 2] = 1
    reach: Callable[[Query], Sparse] | None = None
    reach_weight: float = 1
    knows_new_items: bool = False
    scope: Scope | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Trait(Predicate):
    """True or false of the reader."""

    holds: Callable[[Query], bool]
    sorts: tuple[Sort, ...] = ("user",)
