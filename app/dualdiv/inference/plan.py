"""Decide which rules the native engine can solve, and turn each into the steps that ground it.

A native rule is squared and has `Wants(U, A)` or its negation as its whole head, and nowhere else. Its body is a
conjunction of traits of U, signals of (U, A), and paths of links that lead from U without branching.
"""

from dataclasses import dataclass, replace

import numpy as np

from dualdiv.core.attributes import OF_USER, name_of_heading
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.vocabulary import OF_A_RULE
from dualdiv.inference.paths import Path
from dualdiv.inference.program import Program
from dualdiv.inference.saying import said_by
from dualdiv.inference.syntax import Literal, Rule
from dualdiv.predicates.base import Link, Predicate, Scope, Signal, Trait
from dualdiv.predicates.registry import CANDIDATE, WANTS, built_in_predicates, styles_of
from dualdiv.predicates.style import Style


@dataclass(frozen=True)
class NativeRule:
    """`index` is the rule's place in the program. The predicate that it is `explained_by` gives it a style."""

    index: int
    weight: float
    against: bool
    traits: tuple[tuple[Trait, bool], ...]
    signals: tuple[tuple[Signal, bool], ...]
    paths: tuple[Path, ...]
    explained_by: Predicate | None
    # It can fire only in a query that has all of these.
    scopes: frozenset[Scope]

    @property
    def style(self) -> Style | None:
        return self.explained_by.style if self.explained_by else None

    @property
    def is_prior(self) -> bool:
        return self.against and not (self.traits or self.signals or self.paths)


class Plan:
    """The native rules of a program. `obstacles` says, for each of the others, why it needs pslpython."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.rules: list[NativeRule] = []
        self.obstacles: list[str] = []
        for index, rule in enumerate(program.rules):
            try:
                native = _native_rule(index, rule)
                self.rules.append(native if rule.say is None else self._saying(native, rule))
            except (InvalidInputError, ValueError) as error:
                raise InvalidInputError(f"{program.name}, line {rule.line}: {error}") from None
            except _NotNativeError as obstacle:
                if rule.say is not None:
                    cause = f"say needs a rule that the native engine solves, and {obstacle}."
                    raise InvalidInputError(f"{program.name}, line {rule.line}: {cause}") from None
                self.obstacles.append(f"{program.name}, line {rule.line}: {obstacle}")
        if not any(rule.is_prior and rule.weight > 0 for rule in self.rules):
            self.obstacles.append(f"{program.name}: without the prior `w: !Wants(U, A) ^2` no answer is unique")
        suppliers = [rule.explained_by for rule in self.rules if rule.explained_by]
        self.styles = styles_of((*built_in_predicates(), *program.extra, *suppliers), program.persuasiveness)
        self.is_paper = all(predicate.in_paper for predicate in program.predicates)
        self.signed_weights = np.array([-rule.weight if rule.against else rule.weight for rule in self.rules])
        self.is_recent = np.array(["recent" in rule.scopes for rule in self.rules], np.bool_)
        self.traits = list(dict.fromkeys(trait for rule in self.rules for trait, _ in rule.traits))
        self.starts = list(dict.fromkeys(path.links[0] for rule in self.rules for path in rule.paths))

    def _saying(self, native: NativeRule, rule: Rule) -> NativeRule:
        """The style is named after the first attribute or condition in the rule, or else after its first predicate."""
        if native.against or not rule.say:
            raise InvalidInputError("say takes a sentence, for a rule that speaks for an item and not against it.")
        named = [each.about.removeprefix(OF_USER) for each, _, _ in rule.body if each.about]
        named += [name_of_heading(each.name.partition("_")[0]) for each, _, _ in rule.body if each is not CANDIDATE]
        stem, taken = OF_A_RULE + next(iter(named), "any"), {each.style.name for each in self.rules if each.style}
        name = next(each for each in (stem, *(f"{stem}_{number}" for number in range(2, 99))) if each not in taken)
        signals = [signal for signal, negated in native.signals if not negated]
        return replace(native, explained_by=said_by(name, rule.say, native.paths, signals, self.program.schema))


class _NotNativeError(Exception):
    pass


def _native_rule(index: int, rule: Rule) -> NativeRule:
    user, item = _target_of(rule)
    assert rule.weight is not None
    against = rule.head[0].negated
    traits, signals, links, guards = [], [], [], []
    for literal in dict.fromkeys(rule.body):
        predicate, variables, negated = literal
        on_target = variables in ((user, item), (item,), (user,))
        if isinstance(predicate, Link) and not negated:
            links.append(literal)
        elif isinstance(predicate, Trait) and on_target:
            traits.append((predicate, negated))
        elif isinstance(predicate, Signal) and on_target:
            signals.append((predicate, negated))
        elif isinstance(predicate, Signal) and not predicate.soft and variables[:-1] in ((), (user,)):
            guards.append(literal)
        elif not (predicate is CANDIDATE and on_target and not negated):
            atom = f"{'!' * negated}{rule.name_of(predicate)}({', '.join(variables)})"
            raise _NotNativeError(f"it has {atom} in its body")
    if against and any(signal.soft for signal, _ in signals):
        raise _NotNativeError("it has a soft body and a negated head")
    paths = _paths(links, guards, user, item)
    styled: list[Predicate] = [link for path in paths for link in path.links if link.path == path.names]
    styled += [signal for signal, negated in signals if signal.style and not negated]
    explained_by = styled[0] if styled and not against else None
    scopes = frozenset(signal.scope for signal, negated in signals if signal.scope and not negated)
    return NativeRule(index, rule.weight, against, tuple(traits), tuple(signals), paths, explained_by, scopes)


def _target_of(rule: Rule) -> tuple[str, ...]:
    if not rule.head:
        raise _NotNativeError("it is arithmetic")
    if rule.weight is None:
        raise _NotNativeError("it is a hard constraint")
    if not rule.squared:
        raise _NotNativeError("its hinge is linear (it lacks ^2)")
    if len(rule.head) > 1 or rule.head[0].predicate is not WANTS:
        raise _NotNativeError("its head is not Wants alone")
    if rule.compares_variables:
        raise _NotNativeError("it compares variables")
    return rule.head[0].variables


def _paths(links: list[Literal], guards: list[Literal], user: str, item: str) -> tuple[Path, ...]:
    starts = [literal for literal in links if literal.variables[0] == user]
    unused = [literal for literal in links if literal not in starts]
    visited = {user}
    paths = []
    for start in starts:
        steps, here, backwards = [start], start.variables[1], False
        while here != item:
            onward = [literal for literal in unused if here in literal.variables]
            if len(onward) > 1 or here in visited or backwards:
                raise _NotNativeError(f"its links do not form simple paths from {user} to {item}")
            visited.add(here)
            if not onward:
                break
            unused.remove(onward[0])
            steps.append(onward[0])
            backwards = onward[0].variables[0] != here
            here = onward[0].variables[0 if backwards else 1]
        chain = tuple(step.predicate for step in steps if isinstance(step.predicate, Link))
        after = [[each for each in guards if each.variables[-1] == step.variables[1]] for step in steps]
        met = tuple(tuple((each, negated) for each, _, negated in some if isinstance(each, Signal)) for some in after)
        paths.append(Path(chain, backwards, met, here != item))
    if unused or any(each.variables[-1] not in visited for each in guards):
        raise _NotNativeError(f"its links do not form simple paths from {user} to {item}")
    return tuple(paths)
