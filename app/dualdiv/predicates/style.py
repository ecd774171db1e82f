"""An explanation style: one kind of reason, with all that is needed to check it, word it and draw it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from string import Formatter
from typing import Any, Literal

import numpy as np

from dualdiv.facts.facts import Facts
from dualdiv.sparse.arrays import Keys, Values, next_largest
from dualdiv.sparse.compiling import helper, kernel
lazy from dualdiv.predicates.base import Query

Sort = Literal["user", "item", "tag", "value"]

MAX_NAMES = 3
# What one sentence names is a row of integers: how many keys, a detail for the style's own use, and then the keys.
COUNT, DETAIL, FIRST_KEY = 0, 1, 2
ROW_LENGTH = FIRST_KEY + MAX_NAMES

# A second or third name must have added at least this much of what the first did.
_WORTH_NAMING = 0.25
_FORMS = ("counted", "one", "many", "many")


@helper
def next_source(parts: Values) -> int:
    """The place of the largest part that has not been tried, or -1. It is marked as tried by its sign."""
    top = next_largest(parts, -1)
    if top >= 0:
        parts[top] = -parts[top]
    return top


@helper
def name_source(named: Keys, sources: Keys, parts: Values, place: int) -> None:
    """Add the source that `next_source` gave to a sentence, and drop those that are not worth naming after it."""
    named[FIRST_KEY + named[COUNT]] = sources[place]
    named[COUNT] += 1
    floor = np.float32(np.inf if named[COUNT] == MAX_NAMES else _WORTH_NAMING * -parts[place])
    for other in range(len(parts)):
        parts[other] *= parts[other] > floor


@kernel
def _name_any(sources: Keys, parts: Values, named: Keys) -> None:
    for index in range(len(named)):
        while True:
            place = next_source(parts[index])
            if place < 0:
                break
            name_source(named[index], sources, parts[index], place)


def always_true(query: Query, items: Keys, sources: Keys, parts: Values, named: Keys) -> None:
    """The check for evidence that comes straight from the current facts."""
    _name_any(sources, parts, named)


def blanks_of(template: str) -> set[str]:
    """A blank with a conversion or a format is kept whole, so that it matches no allowed name."""
    return {
        field + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")
        for _, field, spec, conversion in Formatter().parse(template)
        if field is not None
    }


def by_count(facts: Facts, verbs: Mapping[str, str], item: int, count: int, detail: int) -> tuple[str, dict[str, Any]]:
    """With no one to name, the detail counts them."""
    return "counted_one" if (count, detail) == (0, 1) else _FORMS[count], {"count": detail}


@dataclass(frozen=True, eq=False, kw_only=True)
class Style:
    """A predicate that has this style gives it `parts`: what each source added to each item's score."""

    name: str
    # Its place in persuasiveness, which also breaks ties. Kouki et al. (2019) found the order of the first seven.
    rank: float
    # What its sources are.
    evidence: Sort
    # Templates by `reader.FORM`, and by `similar.FORM` if the style relates one item to another. `$word` is one of the
    # domain's words. `{item}` is the item, `{names}` lists the evidence, and `phrase` gives any other blank.
    sentences: Mapping[str, str]
    # The page's name for it, its icon as an SVG path on a grid of 24 by 24, and its colour on light and on dark.
    label: str
    icon: str = "M12 4l8 8-8 8-8-8z"
    colours: tuple[str, str] = ("#4a5a6a", "#aebfd0")
    # (query, items, sources, parts, named) fills in a row of `named` for each item of which a sentence is true.
    check: Callable[[Query, Keys, Keys, Values, Keys], None] = always_true
    # (facts, verbs, item, count, detail) gives the form of the sentence and its other blanks.
    phrase: Callable[[Facts, Mapping[str, str], int, int, int], tuple[str, dict[str, Any]]] = by_count
    # Its phrase pays no heed to the item.
    has_one_phrasing: bool = False
    # Its `counted` sentence, which names no one, is true of an item that owes it most of its score.
    is_last_resort: bool = False
    # Its sources as a headline may name them: the reader's own `items`, or their `friends`.
    causes: Literal["items", "friends"] | None = None
    # Whether its sentence may name a source that the headline has named. It `never` may if it says little else.
    names_again: Literal["freely", "if_need_be", "never"] = "freely"
    # It rests on a plain fact about the source and the item, so the two need no other likeness to be named together.
    links_the_pair: bool = False
    # When a headline has the style's own `because.NAME` clause: `always` that it outweighs each source, or only when
    # it would otherwise stand `alone`.
    because: Literal["always", "alone"] | None = None

    @property
    def describes_the_item(self) -> bool:
        """Otherwise its words are worked out once for all items."""
        return self.phrase is not by_count and not self.has_one_phrasing

    @property
    def relates_items(self) -> bool:
        return any(form.startswith("similar.") for form in self.sentences)
