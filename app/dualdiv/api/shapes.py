"""Holds raw JSON to its schema's types, sizes and field names, before a parser builds an object for each value.

It stops at the first fault and keeps nothing, so a refusal costs only the reading that led up to it. Regular
expressions, made from the schema, pass over what is in order. Python steps in where they stop, to find out why.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from pydantic_core import from_json

from dualdiv.core.errors import InvalidInputError

Schema = dict[str, Any]
Location = tuple[str | int, ...]

UNKNOWN_FIELD = "There is no such field or option; /docs lists them"
HOLDS_NUL = "Text cannot hold a NUL character"
# For text whose schema needs no limit, because it lists every value.
_MAX_CHARACTERS = 4096
_BLOCK = 64

# One character of a string, in UTF-8 or escaped, other than NUL.
_CHARACTER = rb'[^"\\\x80-\xbf][\x80-\xbf]{0,3}+|\\u[dD][89abAB]..\\u....|\\u(?!0000)....|\\[^u]'
_NUMBER = rb"-?+\d[-+.\deE]*+"
_SCALARS = {"integer": _NUMBER, "number": _NUMBER, "boolean": b"true|false", "null": b"null"}
_TYPE_NAMES = {
    "array": "an array",
    "object": "an object",
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
    "null": "null",
}
_START = re.compile(rb'\s*+(["\[{]|-?\d|true|false|null)')
_GAP = re.compile(rb"\s*+[,:]?+\s*+")


class _NotJsonError(Exception):
    """The parser will stop at the same place, and has better words for it."""


class Shape:
    """What one value may be. Whatever else its schema asks, such as a range, is left to validation."""

    def __init__(self, schema: Schema, definitions: Schema) -> None:
        forms = _alternatives(schema, definitions)
        self._forms = {form["type"]: form for form in forms}
        if len(self._forms) < len(forms):
            raise TypeError(f"The alternatives of a field must differ in their JSON type: {schema}")
        text = self._forms.get("string", {})
        self._lengths = text.get("minLength", 0), text.get("maxLength", _MAX_CHARACTERS)
        self._containers = {
            opening: kind(self._forms[name], definitions)
            for name, opening, kind in (("array", b"[", _Array), ("object", b"{", _Object))
            if name in self._forms
        }
        patterns = [_SCALARS[name] for name in self._forms if name in _SCALARS]
        if text:
            # The first is quicker, and enough for ASCII without escapes.
            patterns += [rb'"[ !#-\[\]-~]{%d,%d}+"' % self._lengths, b'"%s"' % _repeated(_CHARACTER, *self._lengths)]
        self.pattern = b"(?>%s)" % b"|".join([*patterns, *(each.pattern for each in self._containers.values())])

    @cached_property
    def _whole(self) -> re.Pattern[bytes]:
        return re.compile(self.pattern)

    def check(self, body: bytes) -> None:
        """Raises `InvalidInputError` at the first value that is out of shape. It says nothing about syntax."""
        with suppress(_NotJsonError):
            self._look_into(body, 0, ())

    def skip(self, body: bytes, at: int, location: Location) -> int:
        """Where the value that starts at `at` ends."""
        whole = self._whole.match(body, at)
        return whole.end() if whole else self._look_into(body, at, location)

    def _look_into(self, body: bytes, at: int, location: Location) -> int:
        start = _START.match(body, at)
        if start is None:
            raise _NotJsonError
        if start[1] in self._containers:
            return self._containers[start[1]].skip_members(body, start.end(), location)
        if start[1] != b'"' or "string" not in self._forms:
            raise _fault(location, f"Input should be {' or '.join(_TYPE_NAMES[name] for name in self._forms)}")
        shortest, longest = self._lengths
        text = re.compile(b'(%s)("?)' % _repeated(_CHARACTER, 0, longest + 1)).match(body, start.end())
        if text and body.startswith(rb"\u0000", text.end(1)):
            raise _fault(location, HOLDS_NUL)
        if text and (text[2] or len(re.findall(_CHARACTER, text[1])) > longest):
            raise _fault(location, f"String should have {shortest} to {longest} characters")
        raise _NotJsonError


class _Container:
    def __init__(self, brackets: bytes, member: bytes, limit: int, required: Sequence[str] = ()) -> None:
        self._closing, self._limit, self._required = brackets[1:], limit, required
        self._member = member + _GAP.pattern
        # Counting the required fields is enough to keep out a million empty objects.
        self.pattern = rb"\%c\s*+%s\%c" % (brackets[0], _repeated(self._member, len(required), limit), brackets[1])

    @cached_property
    def _block(self) -> re.Pattern[bytes]:
        return re.compile(_repeated(self._member, _BLOCK, _BLOCK))

    def skip_members(self, body: bytes, at: int, location: Location) -> int:
        at, count, missing = _after_gap(body, at), 0, dict.fromkeys(self._required)
        while not missing and count + _BLOCK <= self._limit and (block := self._block.match(body, at)):
            at, count = block.end(), count + _BLOCK
        while not body.startswith(self._closing, at):
            key, shape, at = self._next_member(body, at, location, count)
            at, count = _after_gap(body, shape.skip(body, at, (*location, key))), count + 1
            if count > self._limit:
                raise _fault(location, f"Input should have at most {self._limit} entries")
            missing.pop(str(key), None)
        if missing:
            raise _fault((*location, next(iter(missing))), "Field required")
        return at + 1

    def _next_member(self, body: bytes, at: int, location: Location, index: int) -> tuple[str | int, Shape, int]:
        """Its index or name, its shape, and where its value starts."""
        raise NotImplementedError


class _Array(_Container):
    def __init__(self, schema: Schema, definitions: Schema) -> None:
        self._element = Shape(schema["items"], definitions)
        super().__init__(b"[]", self._element.pattern, schema["maxItems"])

    def _next_member(self, body: bytes, at: int, location: Location, index: int) -> tuple[int, Shape, int]:
        return index, self._element, at


class _Object(_Container):
    """Either fields with fixed names, or a mapping whose values are all alike."""

    def __init__(self, schema: Schema, definitions: Schema) -> None:
        self._name = Shape({**schema.get("propertyNames", {}), "type": "string"}, definitions)
        self._fields = {name: Shape(field, definitions) for name, field in schema.get("properties", {}).items()}
        # pydantic lists the values of a mapping under the pattern of its keys, if they have one.
        value = next(iter(schema.get("patternProperties", {}).values()), schema.get("additionalProperties"))
        self._value = Shape(value, definitions) if value else None
        pairs = [(b'"%s"' % re.escape(name).encode(), shape) for name, shape in self._fields.items()]
        pairs += [(self._name.pattern, self._value)] if self._value else []
        member = b"(?>%s)" % b"|".join(rb"%s\s*+:\s*+%s" % (name, shape.pattern) for name, shape in pairs)
        limit = schema["maxProperties"] if value else len(self._fields)
        super().__init__(b"{}", member, limit, schema.get("required", ()))

    def _next_member(self, body: bytes, at: int, location: Location, index: int) -> tuple[str, Shape, int]:
        if not body.startswith(b'"', at):
            raise _NotJsonError
        end = self._name.skip(body, at, (*location, "(a name)"))
        try:
            name = from_json(body[at:end])
        except ValueError:
            raise _NotJsonError from None
        shape = self._fields.get(name, self._value)
        if shape is None:
            raise _fault((*location, name), UNKNOWN_FIELD)
        return name, shape, _after_gap(body, end)


def _alternatives(schema: Schema, definitions: Schema) -> list[Schema]:
    if "$ref" in schema:
        return _alternatives(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return [form for option in schema["anyOf"] for form in _alternatives(option, definitions)]
    return [schema]


def _repeated(pattern: bytes, least: int, most: int) -> bytes:
    """Possessive, so that the matcher remembers nothing of the repeats behind it."""
    return b"(?:%s){%d,%d}+" % (pattern, least, most)


def _after_gap(body: bytes, at: int) -> int:
    gap = _GAP.match(body, at)
    return gap.end() if gap else at


def _fault(location: Location, message: str) -> InvalidInputError:
    return InvalidInputError(f"{'.'.join(str(part)[:100] for part in location) or 'body'}: {message}")
