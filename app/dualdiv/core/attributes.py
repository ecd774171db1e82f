"""Attributes: a team's own facts about items and users, their types, their limits, and which may be shown."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainValidator

Type = Literal["text", "list", "number", "date", "boolean"]
Value = str | list[str] | int | float | bool

MAX_ATTRIBUTES = 64
MAX_NAMES = 256
MAX_VALUES = 250
MAX_TEXT_LENGTH = 2048
MAX_BYTES = 2**16

# Wherever both kinds are named together, a user's attributes start with this.
OF_USER = "user."
# What a condition can ask of any item.
BUILT_IN: dict[str, Type] = {"id": "text", "tag": "list"}
KEYWORDS = ("and", "or", "not", "in", "is", "null", "between", "true", "false")
RESERVED = (*BUILT_IN, *KEYWORDS, "user")
TEXTUAL = ("text", "list")
WORDS_FOR: dict[Type, str] = {
    "text": "text",
    "list": "a list of text",
    "number": "a number",
    "date": "a date, such as 2024-09-19",
    "boolean": "true or false",
}

_NAME = re.compile(r"[^\W\d_]\w{0,63}")
_DESCRIPTIVE = re.compile(r"((book|movie|film|product)_)?((author|director|artist|brand|genre)s?|categor(y|ies))")
_PICTURE = re.compile(r"(image|picture|cover|poster)(_url)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_LARGEST = 2**53


class Declared(BaseModel):
    """What `dualdiv.toml` says of a name, for items and users alike."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    shown: bool | None = Field(None, description="Whether a token may see it, and a sentence may name it.")
    type: Type | None = Field(None, description="Without this, its first values decide.")


@dataclass(frozen=True, eq=False)
class Schema:
    """The attributes that there are. One that is only declared has no type yet, and no value."""

    types: Mapping[str, Type | None] = field(default_factory=dict)
    shown: frozenset[str] = frozenset()
    conditions: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def only_shown(self) -> Schema:
        return Schema({name: kind for name, kind in self.types.items() if name in self.shown}, self.shown)

    def shown_of(self, values: Mapping[str, Value]) -> dict[str, Value]:
        """Of an item's. Lists are copied, since the caller may change them."""
        return {name: each[:] if type(each) is list else each for name, each in values.items() if name in self.shown}

    def may_show(self, name: str) -> bool:
        return name in self.shown or name in BUILT_IN


NO_SCHEMA = Schema()


def is_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None and name == name.lower() and name not in RESERVED


def name_of_heading(heading: str) -> str:
    """`Release Year` and `releaseYear` are `release_year`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", heading))
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def is_descriptive(name: str) -> bool:
    return _DESCRIPTIVE.fullmatch(name) is not None


def is_picture(name: str) -> bool:
    return _PICTURE.fullmatch(name) is not None


def is_address(name: str) -> bool:
    return is_picture(name) or name == "url" or name.endswith("_url")


def is_shown_by_default(name: str) -> bool:
    return is_descriptive(name) or is_picture(name) or name in ("year", "url")


def type_of(name: str, value: Value) -> Type:
    """The type that a first value gives its attribute."""
    if isinstance(value, bool | list):
        return "boolean" if isinstance(value, bool) else "list"
    if not isinstance(value, str):
        return "number"
    return "text" if is_descriptive(name) or as_time(value) is None else "date"


def fits(value: Value, kind: Type) -> bool:
    if kind == "date":
        return isinstance(value, str) and as_time(value) is not None
    given = "text" if isinstance(value, str) else type_of("", value)
    return given == kind or (given, kind) == ("text", "list")


def as_time(text: str) -> float | None:
    """Seconds since 1970. A time without a zone is in UTC."""
    try:
        moment = datetime.fromisoformat(text if _DATE.fullmatch(text) else "")
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def as_number(value: Any) -> float:
    """How a number, a date or a boolean is compared. Anything else is NaN, which matches nothing."""
    number = as_time(value) if isinstance(value, str) else value
    return float(number) if isinstance(number, int | float) else float("nan")


def as_texts(value: Any) -> list[str]:
    return value if isinstance(value, list) else [value] if isinstance(value, str) else []


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def did_you_mean(name: str, known: Collection[str], count: int = 1) -> str:
    by_lower = {each.lower(): each for each in known}
    nearest = [by_lower[each] for each in difflib.get_close_matches(name.lower(), by_lower, count)]
    return f" Did you mean {' or '.join(nearest)}?" if nearest else ""


def _checked_value(value: object) -> Value | None:
    """Blank text and an empty list are no value."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, list | tuple):
        if len(value) > MAX_VALUES or not all(isinstance(each, str) for each in value):
            raise ValueError(f"a list holds up to {MAX_VALUES} texts")
        return list(dict.fromkeys(filter(None, map(_checked_text, value)))) or None
    if isinstance(value, str):
        return _checked_text(value) or None
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float) and abs(value) <= _LARGEST:
        return int(value) if value == int(value) else float(value)
    raise ValueError("a value is text, a list of text, a number of up to 15 digits, a date, true, false or null")


def _checked_text(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH or re.search("[\0\ud800-\udfff]", text):
        raise ValueError(f"text has up to {MAX_TEXT_LENGTH} characters of valid Unicode, and no NUL")
    return tidy(text)


def _checked_name(name: str) -> str:
    if not is_name(name):
        raise ValueError(
            "an attribute's name has up to 64 lower-case letters, digits and underscores, starts with a letter, and is "
            f"none of {', '.join(RESERVED)}"
        )
    return name


_Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH)]
_GivenValue = _Text | Annotated[list[_Text], Field(max_length=MAX_VALUES)] | float | bool | None
AttributeName = Annotated[str, Field(min_length=1, max_length=64), AfterValidator(_checked_name)]
AttributeEdits = Annotated[
    dict[AttributeName, Annotated[Value | None, PlainValidator(_checked_value, json_schema_input_type=_GivenValue)]],
    Field(max_length=MAX_ATTRIBUTES, fail_fast=True, examples=[{"author": "Ursula K. Le Guin", "year": 1969}]),
]
