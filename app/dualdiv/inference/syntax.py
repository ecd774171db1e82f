"""One rule of a PSL program, and how its text is read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dualdiv.core.attributes import Schema, did_you_mean, name_of_heading
from dualdiv.core.errors import InvalidInputError
from dualdiv.predicates.base import Link, Predicate
from dualdiv.predicates.of_data import check_named_condition, with_constant
from dualdiv.predicates.registry import CANDIDATE, WANTS

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""

_MAX_WEIGHT = 1e9
_NEAREST_NAMES = 3
_FRAME = re.compile(r"(?:(?P<weight>[^:(]*):)?(?P<formula>.*?)(?:\^\s*(?P<power>[^\s'\")]*)|(?P<stop>\.))?")
_ATOM = re.compile(r"(?P<negations>[!~\s]*)(?P<name>[A-Za-z]\w*)\s*\((?P<terms>[^()]*)\)\s*")
_WITH_CONSTANT = re.compile(rf"([A-Za-z]\w*)\s*\(\s*([A-Za-z]\w*)\s*,\s*({QUOTED})\s*\)")
_COMPARISON = re.compile(r"\s*\(?\s*[A-Za-z]\w*\s*(!=|~=|==|-|%)\s*[A-Za-z]\w*\s*\)?\s*")
_PREDICATE_NAME = re.compile(r"[A-Za-z]\w*(?=\s*\()")
_VARIABLE = re.compile(r"[A-Za-z]\w*")


class Literal(NamedTuple):
    predicate: Predicate
    variables: tuple[str, ...]
    negated: bool


@dataclass(frozen=True)
class Rule:
    """A hard constraint has no weight. An arithmetic rule has no head, and its atoms are all in `body`."""

    line: int
    weight: float | None
    formula: str
    # The same, after `Known.without_constants`.
    plain: str
    squared: bool
    body: tuple[Literal, ...]
    head: tuple[Literal, ...]
    compares_variables: bool = False
    description: str = ""
    say: str | None = None

    @property
    def text(self) -> str:
        if self.weight is None:
            return f"{self.formula} ."
        return f"{np.format_float_positional(self.weight, trim='0')}: {self.formula}{' ^2' * self.squared}"

    def name_of(self, predicate: Predicate) -> str:
        """The one of its names that this rule uses."""
        written = _PREDICATE_NAME.findall(self.plain.lower())
        return predicate.alias if predicate.alias and predicate.alias.lower() in written else predicate.name

    @property
    def for_psl(self) -> Rule:
        """With each predicate under its own name, and `Candidate` added for each atom that the rule could infer.

        PSL knows nothing of aliases, and refuses to infer an atom that is not a target.
        """
        names = {each.alias.lower(): each.name for each, _, _ in (*self.body, *self.head) if each.alias}
        formula = _PREDICATE_NAME.sub(lambda name: names.get(name[0].lower(), name[0]), self.plain)
        inferred = [each.variables for each in self.head if each.predicate is WANTS and not each.negated]
        guards = [f"Candidate({', '.join(each)})" for each in inferred if (CANDIDATE, each, False) not in self.body]
        if guards and self.body:
            formula = " & ".join([formula, *guards] if "<-" in formula or "<<" in formula else [*guards, formula])
        return replace(self, formula=formula)


class Known:
    """The predicates that rules may name. As in PSL, case does not matter."""

    def __init__(self, offered: Iterable[Predicate], schema: Schema) -> None:
        self._by_name = {name.lower(): each for each in offered for name in (each.name, each.alias) if name}
        self._names, self._schema = {each.name for each in self._by_name.values()}, schema

    def find(self, name: str) -> Predicate:
        if (predicate := self._by_name.get(name.lower())) is None:
            hint = did_you_mean(name, self._names, _NEAREST_NAMES)
            if (attribute := name_of_heading(name)) in self._schema.types:
                hint = f" To use {attribute}, name a condition on it under [conditions] in dualdiv.toml."
            raise InvalidInputError(f"there is no predicate {name}.{hint} `dualdiv predicates` lists them.")
        if predicate.name in self._schema.conditions:
            check_named_condition(predicate.name, self._schema)
        return predicate

    def without_constants(self, formula: str) -> str:
        """Each atom that has one becomes an atom of a predicate made for it."""

        def replaced(atom: re.Match[str]) -> str:
            made = with_constant(self.find(atom[1]), re.sub(r"\\(.)", r"\1", atom[3][1:-1]))
            return f"{self._by_name.setdefault(made.name.lower(), made).name}({atom[2]})"

        formula = _WITH_CONSTANT.sub(replaced, formula)
        if re.search("['\"]", formula):
            raise InvalidInputError(
                "a constant goes in quotes, as an atom's second argument: Author(A, 'Jane Austen')."
            )
        return formula


def parse_rule(text: str, line: int, known: Known) -> Rule:
    frame = _FRAME.fullmatch(text)
    assert frame is not None
    weight = None if frame["weight"] is None else _parse_weight(frame["weight"].strip())
    if (weight is None) != bool(frame["stop"]):
        raise InvalidInputError("a rule either starts with a weight, as in `1.0:`, or ends with ` .` to be hard.")
    if frame["power"] not in (None, "1", "2"):
        raise InvalidInputError(f"the exponent must be ^1 or ^2, not ^{frame['power']}.")
    formula = frame["formula"].strip()
    plain = known.without_constants(formula)
    if plain.count("(") != plain.count(")"):
        raise InvalidInputError("its brackets do not match.")
    rule = Rule(line, weight, formula, plain, frame["power"] == "2", *_parse_formula(plain, known))
    _check_variables(rule)
    _check_people(rule)
    return rule


def _parse_weight(text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d+)?([eE][-+]?\d+)?", text) or float(text) > _MAX_WEIGHT:
        raise InvalidInputError(f"the weight must be a number from 0 to {_MAX_WEIGHT:,.0f}, not {text!r}.")
    return float(text)


def _parse_formula(formula: str, known: Known) -> tuple[tuple[Literal, ...], tuple[Literal, ...], bool]:
    sides = re.split(r"(->|>>|<-|<<)", formula)
    if len(sides) > 3:
        raise InvalidInputError("it has more than one arrow.")
    if len(sides) == 1 and re.search(r"<=|>=|(?<![!~=])=(?![=>])", formula):
        return tuple(_parse_literal(atom[0].replace("+", ""), known) for atom in _ATOM.finditer(formula)), (), False
    body, arrow, head = sides if len(sides) == 3 else (None, "->", formula)
    if arrow.startswith("<"):
        body, head = head, str(body)
    conjuncts = [] if body is None else re.split(r"&&?", body)
    atoms = [text for text in conjuncts if not _COMPARISON.fullmatch(text)]
    disjuncts = re.split(r"\|\|?", head)
    premises, conclusions = (tuple(_parse_literal(text, known) for text in side) for side in (atoms, disjuncts))
    return premises, conclusions, len(atoms) < len(conjuncts)


def _parse_literal(text: str, known: Known) -> Literal:
    atom = _ATOM.fullmatch(text)
    if atom is None:
        found = repr(text.strip()) if text.strip() else "nothing"
        raise InvalidInputError(f"expected one atom, such as Prefers(U, A), but found {found}.")
    predicate = known.find(atom["name"])
    terms = [term.strip() for term in atom["terms"].split(",")]
    if len(terms) != len(predicate.sorts):
        raise InvalidInputError(f"{predicate.name} takes ({', '.join(predicate.sorts)}), not ({atom['terms']}).")
    if not all(map(_VARIABLE.fullmatch, terms)):
        raise InvalidInputError(
            f"the arguments of {predicate.name} must be variables or quoted constants, not ({atom['terms']})."
        )
    negated = len("".join(atom["negations"].split())) % 2 == 1
    return Literal(predicate, tuple(terms), negated)


def _check_variables(rule: Rule) -> None:
    literals = (*rule.body, *rule.head)
    if not any(literal.predicate is WANTS for literal in literals):
        raise InvalidInputError("it does not mention Wants (or Listens), the only predicate that is inferred.")
    sorts: dict[str, str] = {}
    for literal in literals:
        for variable, sort in zip(literal.variables, literal.predicate.sorts, strict=True):
            if sorts.setdefault(variable, sort) != sort:
                raise InvalidInputError(f"{variable} stands for both {sorts[variable]}s and {sort}s.")
    binders = [each for each in rule.body if not each.negated] + [each for each in rule.head if each.negated]
    if unbound := sorted(set(sorts).difference(*(literal.variables for literal in binders))):
        raise InvalidInputError(f"nothing in the body binds {unbound[0]}. Start the body with Candidate(U, A).")


def _check_people(rule: Rule) -> None:
    """A request knows all about its reader, but only the likes of their friends and neighbours."""
    literals = (*rule.head, *rule.body)
    reader = next(literal.variables[0] for literal in literals if literal.predicate is WANTS)
    known = {each.variables[1] for each in rule.body if each.predicate.sorts == ("user", "user") and not each.negated}
    for predicate, (first, *_), _ in literals:
        if predicate.sorts[0] != "user" or first == reader:
            continue
        if not (predicate in (WANTS, CANDIDATE) or (isinstance(predicate, Link) and predicate.rows)):
            raise InvalidInputError(f"{predicate.name} is known only for the reader, {reader}, and not for {first}.")
        if first not in known:
            raise InvalidInputError(
                f"{first} must come from SimFriends({reader}, {first}) or SimUsersCF({reader}, {first})."
            )
