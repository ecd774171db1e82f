"""The predicates that a team's own data and configuration add, and those that a constant in a rule makes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xxhash

from dualdiv.core.attributes import OF_USER, TEXTUAL, Schema, as_texts, is_address, name_of_heading, tidy
from dualdiv.core.conditions import Condition, check_condition, parse_condition
from dualdiv.core.errors import InvalidInputError
from dualdiv.facts.catalogue import id_hash
from dualdiv.facts.filtering import attribute_of_user, meets, select
from dualdiv.predicates.base import Link, Predicate, Query, Signal, Trait
from dualdiv.predicates.registry import built_in_predicates
from dualdiv.predicates.same_value import predicates_of_text
from dualdiv.sparse.arrays import Keys, Values
from dualdiv.sparse.vectors import Sparse, pull

_MOST_DEFAULT_RULES = 20
_SUGGESTED = 30
_ANY_ITEM = np.zeros(1, np.int32)


def predicates_of(schema: Schema) -> list[Predicate]:
    """A name that is taken stays with its first holder: a built-in predicate, and then a condition."""
    taken = {name.lower() for each in built_in_predicates() for name in (each.name, each.alias) if name}
    found: list[Predicate] = []
    for name, text in schema.conditions.items():
        if name.lower() in taken:
            raise InvalidInputError(f"conditions.{name}: there is a predicate of that name already. Choose another.")
        found.append(_of_condition(name, parse_condition(text), name_of_heading(name)))
        taken.add(name.lower())
    for predicate in _of_attributes(schema):
        if predicate.name.lower() not in taken:
            found.append(predicate)
            taken.add(predicate.name.lower())
    return found


def check_named_condition(name: str, schema: Schema) -> None:
    try:
        check_condition(parse_condition(schema.conditions[name]), schema)
    except InvalidInputError as error:
        raise InvalidInputError(f"conditions.{name}: {error}") from None


def default_rules(schema: Schema) -> str:
    """Two for each text attribute that is shown."""
    signals = [each for each in predicates_of(schema) if isinstance(each, Signal) and each.style]
    return "".join(
        f"# It has the same {noun} as something that you like.\n"
        f"1.0: Candidate(U, A) & {signal.name}(U, A) -> Wants(U, A) ^2\n"
        f"# It is too new to have fans, so its {noun} must speak for it.\n"
        f"2.0: Candidate(U, A) & NewItem(A) & {signal.name}(U, A) -> Wants(U, A) ^2\n"
        for signal in signals[:_MOST_DEFAULT_RULES]
        if signal.style and (noun := signal.style.label.removeprefix("Same "))
    )


def with_constant(predicate: Predicate, constant: str) -> Predicate:
    """The predicate of one argument that is left when the second is fixed."""
    name = f"{predicate.name}_{xxhash.xxh3_64_hexdigest(constant.encode())}"
    if isinstance(predicate, Link) and predicate.about:
        return _of_condition(name, Condition.holding(predicate.about, tidy(constant)), predicate.about)
    if not (isinstance(predicate, Link) and predicate.sorts[1] == "item"):
        raise InvalidInputError(f"{predicate.name} takes only variables.")
    link, digest = predicate, id_hash(constant)

    def is_it(query: Query, items: Keys) -> Any:
        return query.facts.id_hashes.take(items) == digest

    def values(query: Query, items: Keys) -> Values:
        assert link.rows is not None
        rows = link.rows(query)
        near = np.unique(rows.listed(items)[1])
        it = near[is_it(query, near)]
        return pull(items, Sparse(it, query.screened(link, *Sparse.ones(it))), rows, link.limit, True, query.scratch)

    if (own := link.of_reader) is not None:
        return Trait(name=name, holds=lambda query: bool(is_it(query, own(query).keys).any()))
    return Signal(
        name=name, sorts=("item",), values=values, soft=False, learn=link.learn, collaborative=link.collaborative
    )


def _of_attributes(schema: Schema) -> Iterator[Predicate]:
    for name, kind in schema.types.items():
        title = name.replace(".", "_").title().replace("_", "")
        if not title.isascii() or is_address(name):
            continue
        if kind == "boolean":
            yield _of_condition(title, parse_condition(name), name)
        elif kind in TEXTUAL and name.startswith(OF_USER):
            yield _of_user(name, title)
        elif kind in TEXTUAL:
            yield from predicates_of_text(name, title, schema.may_show(name))


def _of_user(name: str, title: str) -> Link:
    def own(query: Query) -> Sparse:
        texts = as_texts(attribute_of_user(query.facts, query.profile.asker, name))
        return Sparse.ones(query.facts.attributes.keys_of(texts))

    return Link(name=title, sorts=("user", "value"), of_reader=own, about=name, collaborative=False)


def _of_condition(name: str, condition: Condition, about: str) -> Predicate:
    """Of the user, of the item or of both, as the condition is."""
    if len(condition.user_names) == len(condition.names) > 0:
        return Trait(
            name=name,
            about=about,
            holds=lambda query: meets(condition, query.facts, query.profile.asker, _ANY_ITEM).item(),
        )

    def values(query: Query, items: Keys) -> Values:
        return select(condition, query.facts, query.profile.asker).meets.take(items).astype(np.float32)

    return Signal(
        name=name,
        sorts=("user", "item") if condition.user_names else ("item",),
        about=about,
        values=values,
        soft=False,
        reach=lambda query: Sparse.ones(select(condition, query.facts, query.profile.asker).leaders[:_SUGGESTED]),
        reach_weight=0.5,
        collaborative=False,
    )
