"""Conditions on attributes, as `where` and `boost` take them: comparisons and logic, and nothing else.

The text becomes a tree of the tuples below, which `facts.filtering` walks. It is never run, and never reaches SQL.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

lazy from lark import Lark, UnexpectedInput

from dualdiv.core.attributes import (
    BUILT_IN,
    OF_USER,
    TEXTUAL,
    WORDS_FOR,
    Schema,
    Type,
    did_you_mean,
    fits,
    tidy,
    type_of,
)
from dualdiv.core.errors import InvalidInputError

MAX_LENGTH = 2000
MAX_DEPTH = 20
MAX_COMPARISONS = 50

_GRAMMAR = r"""
?start: any
?any: all (_OR all)*
?all: test (_AND test)*
?test: NOT test -> negation
     | "(" any ")" -> brackets
     | term OPERATOR term -> comparison
     | term [NOT] _IN "(" constant ("," constant)* ")" -> among
     | term [NOT] _IN name -> held
     | term [NOT] _BETWEEN term _AND term -> between
     | name _IS [NOT] _NULL -> missing
     | name -> flag
?term: name | constant
name: NAME
constant: TEXT | NUMBER | TRUTH

_OR.2: /or\b/i
_AND.2: /and\b/i
NOT.2: /not\b/i
_IN.2: /in\b/i
_IS.2: /is\b/i
_NULL.2: /null\b/i
_BETWEEN.2: /between\b/i
TRUTH.2: /(true|false)\b/i
NAME: /(user\.)?[^\W\d_]\w*/i
OPERATOR: /<=|>=|<>|!=|==|[<>=]/
TEXT: /'([^']|'')*'|"([^"]|"")*"/
NUMBER: /-?[0-9]{1,16}(\.[0-9]+)?(?![\w.-])/
%ignore /\s+/
"""
_SPELLINGS = {"==": "=", "<>": "!="}
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "=": "=", "!=": "!="}


class Name(NamedTuple):
    """`at` counts characters from 1."""

    name: str
    at: int = 1

    @property
    def is_of_user(self) -> bool:
        return self.name.startswith(OF_USER)


class Constant(NamedTuple):
    value: str | float | bool
    at: int = 1


class Comparison(NamedTuple):
    """`=` is true if the subject equals, or holds, any of the others, and `!=` if it has a value and none of them."""

    subject: Name | Constant
    operator: str
    others: tuple[Name | Constant, ...] = ()


class Logic(NamedTuple):
    operator: Literal["and", "or", "not"]
    parts: tuple[Node, ...]
    depth: int = 1


Node = Comparison | Logic
# The operator of `is null`.
MISSING = "missing"


@dataclass(frozen=True, eq=False)
class Condition:
    text: str
    tree: Node
    names: tuple[str, ...]
    user_names: tuple[str, ...]

    @classmethod
    def of(cls, tree: Node, text: str = "") -> Condition:
        terms = [term for each in comparisons(tree) for term in (each.subject, *each.others)]
        names = tuple(dict.fromkeys(term.name for term in terms if isinstance(term, Name)))
        return cls(text, tree, names, tuple(name for name in names if name.startswith(OF_USER)))

    @classmethod
    def holding(cls, name: str, *values: str) -> Condition:
        return cls.of(Comparison(Name(name), "=", tuple(map(Constant, values))))


@lru_cache(maxsize=512)
def parse_condition(text: str) -> Condition:
    if len(text) > MAX_LENGTH:
        raise InvalidInputError(f"a condition has at most {MAX_LENGTH:,} characters.")
    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        raise InvalidInputError(_describe(error, text)) from None
    if sum(1 for _ in comparisons(tree)) > MAX_COMPARISONS:
        raise InvalidInputError(f"a condition has at most {MAX_COMPARISONS} comparisons. `in (…)` counts as one.")
    return Condition.of(tree, text)


def comparisons(node: Node) -> Iterator[Comparison]:
    if isinstance(node, Comparison):
        yield node
    else:
        for part in node.parts:
            yield from comparisons(part)


def check_condition(condition: Condition, schema: Schema) -> None:
    """Refuse a name that the schema lacks, and a comparison of unlike types."""
    for subject, operator, others in comparisons(condition.tree):
        kind = _type(subject, schema)
        for other in others:
            other_kind = _type(other, schema)
            if not (kind and other_kind):
                continue
            if isinstance(other, Constant):
                is_alike = fits(other.value, kind)
            else:
                is_alike = kind == other_kind or (kind in TEXTUAL and other_kind in TEXTUAL)
            if not is_alike:
                found = f"{_written(other)} is {WORDS_FOR[other_kind]}"
                raise _mistake(other.at, f"{_written(subject)} is {WORDS_FOR[kind]}, but {found}.")
            if kind not in ("number", "date") and operator not in ("=", "!="):
                raise _mistake(subject.at, f"{_written(subject)} is {WORDS_FOR[kind]}, which takes only =, != and in.")
            if kind in TEXTUAL and isinstance(other, Name) and not other.is_of_user:
                raise _mistake(other.at, "an item's text can be compared only with a constant or a user's attribute.")


def require_attribute(name: str, schema: Schema) -> Type | None:
    if name not in schema.types and name not in BUILT_IN:
        known = [*schema.types, *BUILT_IN]
        hint = did_you_mean(name, known) or f" These are known: {', '.join(sorted(known)[:20])}."
        raise InvalidInputError(f"there is no attribute {name[:80]}.{hint}")
    return BUILT_IN.get(name) or schema.types[name]


def _type(term: Name | Constant, schema: Schema) -> Type | None:
    if isinstance(term, Constant):
        return "text" if isinstance(term.value, str) else type_of("", term.value)
    try:
        return require_attribute(term.name, schema)
    except InvalidInputError as error:
        advice = "" if "Did you mean" in str(error) else " Text needs quotes, as in 'DE'."
        raise _mistake(term.at, f"{error}{advice}") from None


def _written(term: Name | Constant) -> str:
    if isinstance(term, Name):
        return term.name
    return repr(term.value[:40]) if isinstance(term.value, str) else str(term.value).lower().removesuffix(".0")


def _mistake(at: int, cause: str) -> InvalidInputError:
    return InvalidInputError(f"at character {at}, {cause}")


def _describe(error: Any, text: str) -> str:
    example = "A condition looks like year < 1950 and licensed = 'DE'."
    if getattr(getattr(error, "token", None), "type", "") == "$END":
        return f"at character {len(text) + 1}, the condition ends too soon. {example}"
    rest = text[error.pos_in_stream :]
    hint = "This quote is never closed." if rest[:1] in "'\"" and rest.count(rest[0]) == 1 else example
    if rest.lower().startswith("null"):
        hint = "Write `is null` or `is not null`."
    return f"at character {error.pos_in_stream + 1}, {rest[:20]!r} is not expected. {hint}"


def _joined(operator: Literal["and", "or", "not"], parts: list[Any]) -> Logic:
    depth = 1 + max(getattr(part, "depth", 0) for part in parts)
    if depth > MAX_DEPTH:
        raise InvalidInputError(f"a condition nests at most {MAX_DEPTH} deep.")
    return Logic(operator, tuple(parts), depth)


def _compared(left: Name | Constant, operator: str, right: Name | Constant) -> Comparison:
    """An item's attribute goes first, or else a user's."""
    order = [0 if isinstance(each, Constant) else 1 if each.is_of_user else 2 for each in (left, right)]
    return (
        Comparison(right, _MIRRORED[operator], (left,)) if order[1] > order[0] else Comparison(left, operator, (right,))
    )


def _constant(token: Any) -> Constant:
    if token.type == "TEXT":
        return Constant(tidy(token[1:-1].replace(token[0] * 2, token[0])), token.start_pos + 1)
    return Constant(token.lower() == "true" if token.type == "TRUTH" else float(token), token.start_pos + 1)


def _between(subject: Name | Constant, is_negated: object, low: Name | Constant, high: Name | Constant) -> Logic:
    if is_negated:
        return _joined("or", [_compared(subject, "<", low), _compared(subject, ">", high)])
    return _joined("and", [_compared(subject, ">=", low), _compared(subject, "<=", high)])


class _Builder:
    """Lark calls the method named after each rule, with what that rule matched."""

    any = staticmethod(lambda parts: _joined("or", parts))
    all = staticmethod(lambda parts: _joined("and", parts))
    brackets = all
    negation = staticmethod(lambda parts: _joined("not", parts[1:]))
    comparison = staticmethod(lambda parts: _compared(parts[0], _SPELLINGS.get(parts[1], str(parts[1])), parts[2]))
    among = staticmethod(lambda parts: Comparison(parts[0], "!=" if parts[1] else "=", tuple(parts[2:])))
    held = staticmethod(lambda parts: _compared(parts[0], "!=" if parts[1] else "=", parts[2]))
    between = staticmethod(lambda parts: _between(*parts))
    flag = staticmethod(lambda parts: Comparison(parts[0], "=", (Constant(True, parts[0].at),)))
    name = staticmethod(lambda parts: Name(tidy(parts[0].lower()), parts[0].start_pos + 1))
    constant = staticmethod(lambda parts: _constant(parts[0]))

    @staticmethod
    def missing(parts: list[Any]) -> Node:
        test = Comparison(parts[0], MISSING)
        return _joined("not", [test]) if parts[1] else test


@cache
def _parser() -> Any:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Builder())
