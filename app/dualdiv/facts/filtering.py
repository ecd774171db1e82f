"""Which items meet a condition. The answer is kept, and a later version looks only at the items that have changed."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualdiv.core.attributes import OF_USER, as_number, as_texts
from dualdiv.core.conditions import MISSING, Comparison, Condition, Constant, Name, Node
from dualdiv.core.names import normal_tag
from dualdiv.facts.catalogue import id_hash
from dualdiv.facts.facts import SHOWN_TAG, Facts
from dualdiv.sparse.arrays import NO_LIMIT, Keys, Values
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.rows import Rows, bounds, entries_of
from dualdiv.sparse.vectors import clear

Flags = NDArray[np.bool_]

LEADERS = 2048
# The answers that are kept take about this many bytes, at one for each item.
_MOST_KEPT, _MOST_BYTES = 1024, 2**25
_ORDERS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Selection(NamedTuple):
    """`meets` is by item. `leaders` are the best known of those that did when it was made, or if they are few, all."""

    meets: Flags
    leaders: Keys

    @classmethod
    def of(cls, meets: Flags, facts: Facts) -> Selection:
        return cls(meets, _leaders(facts.by_listeners, meets))


def select(condition: Condition, facts: Facts, user: int) -> Selection:
    """`user` is the one whose attributes `user.` reads."""
    own = _own_values(condition, facts, user)
    key = condition, repr(own) if own else None
    edition, kept = facts.selections.get(key, (-NO_LIMIT, None))
    if kept is not None and edition == facts.edition and len(kept.meets) == facts.item_count:
        return kept  # type: ignore[no-any-return]
    if kept is not None and 0 <= facts.edition - edition <= len(facts.item_changes):
        changed = np.concatenate((kept.leaders[:0], *facts.item_changes[: facts.edition - edition]))
        meets = np.zeros(facts.item_count, np.bool_)
        meets[: len(kept.meets)] = kept.meets[: facts.item_count]
        did_not = changed[~meets[changed]]
        meets[changed] = _meets(condition.tree, facts, own, changed)
        joined = did_not[meets[did_not]] if len(kept.leaders) < LEADERS else did_not[:0]
        found = Selection(meets, np.concatenate((kept.leaders, joined)))
    else:
        found = Selection.of(_meets(condition.tree, facts, own, np.arange(facts.item_count, dtype=np.int32)), facts)
    if edition <= facts.edition:
        if len(facts.selections) >= min(_MOST_KEPT, _MOST_BYTES // max(1, facts.item_count)):
            facts.selections.clear()
        facts.selections[key] = facts.edition, found
    return found


def meets(condition: Condition, facts: Facts, user: int, items: Keys) -> Flags:
    """For a few items, without keeping anything."""
    return _meets(condition.tree, facts, _own_values(condition, facts, user), items)


def attribute_of_user(facts: Facts, user: int, name: str) -> Any:
    label = facts.user_labels[user] if user >= 0 else None
    return label[2].get(name.removeprefix(OF_USER)) if label and label[2] else None


def holds_any(facts: Facts, name: str, items: Keys, keys: Keys) -> Flags:
    rows = facts.rows_of(name)
    return _holds_any(items, rows, keys, facts.scratch())


def _own_values(condition: Condition, facts: Facts, user: int) -> dict[str, Any]:
    return {name: attribute_of_user(facts, user, name) for name in condition.user_names}


def _meets(node: Node, facts: Facts, own: dict[str, Any], items: Keys) -> Flags:
    if isinstance(node, Comparison):
        found = _compare(node, facts, own, items)
        return found if np.ndim(found) else np.full(len(items), found)
    first, *rest = (_meets(part, facts, own, items) for part in node.parts)
    for other in rest:
        first = first & other if node.operator == "and" else first | other
    return ~first if node.operator == "not" else first


def _compare(test: Comparison, facts: Facts, own: dict[str, Any], items: Keys) -> Any:
    """One truth for all the items, or one for each. A missing value, on either side, matches no comparison."""

    def given(term: Name | Constant) -> Any:
        return term.value if isinstance(term, Constant) else own[term.name]

    def is_of_item(term: Name | Constant) -> bool:
        return isinstance(term, Name) and not term.is_of_user

    subject = test.subject
    if facts.attributes.is_text(subject.name) if isinstance(subject, Name) else isinstance(subject.value, str):
        wanted = [text for other in test.others if not is_of_item(other) for text in as_texts(given(other))]
        if isinstance(subject, Name) and is_of_item(subject):
            return _compare_texts(subject.name, test.operator, wanted, facts, items)
        if test.operator == MISSING:
            return given(subject) is None
        texts = as_texts(given(subject))
        return bool(texts and wanted) and set(texts).isdisjoint(wanted) == (test.operator == "!=")

    left, *rights = (
        facts.attributes.numbers(term[0], items) if is_of_item(term) else np.float64(as_number(given(term)))  # type: ignore[arg-type]
        for term in (subject, *test.others)
    )
    if test.operator == MISSING:
        return np.isnan(left)
    if test.operator in _ORDERS:
        return _ORDERS[test.operator](left, rights[0])
    is_equal = np.isin(left, rights) if len(rights) > 1 else left == rights[0]
    return is_equal if test.operator == "=" else ~(is_equal | np.isnan(left) | np.isnan(rights[0]))


def _compare_texts(name: str, operator: str, wanted: list[str], facts: Facts, items: Keys) -> Any:
    if name == "id":
        is_held = np.isin(facts.id_hashes.take(items), np.array(list(map(id_hash, wanted)), np.int64))
    elif name in ("tag", SHOWN_TAG):
        keys = [key for tag in wanted if (key := facts.tag_key(normal_tag(tag))) is not None]
        is_held = _holds_a_tag(facts, name, items, np.array(keys, np.int32))
    else:
        is_held = holds_any(facts, name, items, facts.attributes.keys_of(wanted))
    if operator == "=":
        return is_held
    has_value = np.ones(len(items), np.bool_) if name == "id" else _has_any(items, facts.rows_of(name))
    return ~has_value if operator == MISSING else has_value & ~is_held & bool(wanted)


def _holds_a_tag(facts: Facts, name: str, items: Keys, tags: Keys) -> Flags:
    """Only an item that had one of them at the build, or has changed since, need be looked at."""
    postings = facts.tagged.picked(tags)
    if postings.lengths().sum() + len(facts.changed_items) >= len(items):
        return holds_any(facts, name, items, tags)
    suspects = np.concatenate((postings.keys[entries_of(postings.spans)], facts.changed_items))
    is_held = np.zeros(facts.item_count, np.bool_)
    is_held[suspects] = holds_any(facts, name, suspects, tags)
    return is_held.take(items)


@kernel
def _holds_any(items: Keys, rows: Rows, wanted: Keys, scratch: Values) -> Flags:
    for key in wanted:
        scratch[key] = 1
    found = np.zeros(len(items), np.bool_)
    for index, item in enumerate(items):
        start, end = bounds(rows, item, NO_LIMIT)
        for at in range(np.uint64(start), np.uint64(end)):
            found[index] |= scratch[np.uint32(rows.keys[at])] * rows.values[at] > 0
    clear(wanted, scratch)
    return found


@kernel
def _has_any(items: Keys, rows: Rows) -> Flags:
    found = np.empty(len(items), np.bool_)
    for index, item in enumerate(items):
        start, end = bounds(rows, item, NO_LIMIT)
        found[index] = end > start
    return found


@kernel
def _leaders(by_listeners: Keys, meets: Flags) -> Keys:
    """Items that came after the build have no place in that order, and follow it."""
    leaders, count = np.empty(LEADERS + 1, np.int32), 0
    for place in range(len(meets)):
        leaders[count] = by_listeners[place] if place < len(by_listeners) else place
        count += meets[np.uint32(leaders[count])]
        if count == LEADERS:
            break
    return leaders[:count]
