"""A PSL program: the rules of a `.psl` file, with what its comments say of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

from dualdiv.core.attributes import NO_SCHEMA, Schema
from dualdiv.core.errors import InvalidInputError
from dualdiv.inference.syntax import QUOTED, Known, Rule, parse_rule
from dualdiv.predicates.base import Predicate
from dualdiv.predicates.of_data import default_rules, predicates_of
from dualdiv.predicates.registry import built_in_predicates

_LINE = re.compile(rf"(?P<rule>(?:{QUOTED}|.)*?)(?:(?:#|//)(?P<remark>.*))?")
_DIRECTIVE = re.compile(r"(say|include):\s*(.*)")
_OF_ATTRIBUTES = "attributes"


@dataclass(frozen=True)
class Program:
    """`extra` are the predicates that it could have used, besides the built-in ones and those of the `schema`."""

    name: str
    source: str
    rules: tuple[Rule, ...]
    schema: Schema
    extra: tuple[Predicate, ...]
    # Styles that the operator puts before the others.
    persuasiveness: tuple[str, ...] = ()

    @property
    def predicates(self) -> list[Predicate]:
        return list(dict.fromkeys(literal.predicate for rule in self.rules for literal in (*rule.body, *rule.head)))

    def with_weights(self, weights: list[float | None]) -> Program:
        rules = zip(self.rules, weights, strict=True)
        return replace(self, rules=tuple(replace(rule, weight=weight) for rule, weight in rules))


def load_program(model: str, schema: Schema = NO_SCHEMA) -> Program:
    return parse_program(read_source(model), model, schema=schema)


def read_source(model: str) -> str:
    """Of one of the programs that ship with dualdiv, by name, or else of a file."""
    if model in (shipped := _shipped()):
        return shipped[model]
    if not Path(model).is_file():
        raise InvalidInputError(
            f"There is no model {model!r}. Give the path of a .psl file, or one of: {', '.join(shipped)}."
        )
    try:
        return Path(model).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInputError(f"{model} is not UTF-8 text ({error.reason}). Save it as UTF-8.") from error


def parse_program(source: str, name: str, predicates: Sequence[Predicate] = (), schema: Schema = NO_SCHEMA) -> Program:
    known = Known((*built_in_predicates(), *predicates_of(schema), *predicates), schema)
    if not (rules := tuple(_rules(source, name, known, schema))):
        raise InvalidInputError(f"{name} holds no rules.")
    return Program(name, source, rules, schema, tuple(predicates))


def _rules(source: str, name: str, known: Known, schema: Schema) -> Iterator[Rule]:
    """One rule to a line. The comment just above a rule describes it, and its `say:` line speaks for it."""
    comment, say = list[str](), None
    for number, line in enumerate(source.splitlines(), 1):
        parts = _LINE.fullmatch(line)
        assert parts is not None
        text, remark = parts["rule"].strip(), (parts["remark"] or "").strip()
        directive = _DIRECTIVE.fullmatch(remark)
        try:
            if directive and directive[1] == "include":
                yield from _rules(_included(directive[2], schema), directive[2], known, schema)
            elif directive:
                say = directive[2]
            elif remark and not (text and comment):
                comment.append(remark)
            if text:
                yield replace(parse_rule(text, number, known), description=" ".join(comment), say=say)
                say = None
        except InvalidInputError as error:
            raise InvalidInputError(f"{name}, line {number}: {error}") from None
        if text or not remark or (directive and directive[1] == "include"):
            comment = []
    if say is not None:
        raise InvalidInputError(f"{name} ends with a `say:` comment. Put it above its rule.")


def _included(name: str, schema: Schema) -> str:
    sources = _shipped() | {_OF_ATTRIBUTES: default_rules(schema)}
    if name not in sources:
        raise InvalidInputError(f"include takes one of {', '.join(sources)}, and not {name!r}.")
    return sources[name]


def _shipped() -> dict[str, str]:
    entries = sorted(files("dualdiv.psl_models").iterdir(), key=lambda entry: entry.name)
    return {each.name[:-4]: each.read_text(encoding="utf-8") for each in entries if each.name.endswith(".psl")}
