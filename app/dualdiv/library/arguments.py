"""Arguments as Python and numpy have them, checked against the shapes that REST takes."""

import difflib
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
from pydantic import TypeAdapter, ValidationError

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.options import Id

# A whole number stands for its digits.
GivenId = str | int | np.integer[Any]
GivenIds = GivenId | Iterable[GivenId]
FrameKind = Literal["pandas", "polars"]

_IDS = frozenset({"id", "user", "user_id", "item_id", "friend_id", "event_id"})
# One value stands for a list of it. These are read only as far as their limits, since they may be endless.
_OPTIONS_OF_SEVERAL = frozenset({"likes", "dislikes", "recent", "exclude", "tag", "exclude_tag"})
# What these hold is the caller's own, whatever it is called.
_FREE_FORM = frozenset({"attributes", "tags"})


def checked[T](shape: type[T], given: Mapping[str, Any]) -> T:
    return validated(shape, _plain(given))


def checked_id(**argument: object) -> str:
    """One id, given by keyword so that an error can name it."""
    (text,) = validated(dict[str, Id], {name: as_id(value) for name, value in argument.items()}).values()
    return text


def validated[T](shape: type[T], given: object, name: str = "") -> T:
    try:
        value: T = _validator(cast(Any, shape))(given)
    except ValidationError as error:
        raise InvalidInputError("; ".join(_cause(each, name, shape) for each in error.errors())) from None
    return value


def unknown_keyword(name: str, known: Collection[str]) -> str:
    nearest = difflib.get_close_matches(name, known, 1)
    return f"{name}: There is no such keyword." + "".join(f" Did you mean `{each}`?" for each in nearest)


def as_id(value: object) -> object:
    """A row of a frame with any floats in it has its ids as floats too. One too large for that has lost digits."""
    if isinstance(value, float | np.floating):
        return str(int(value)) if value.is_integer() and abs(np.spacing(value)) <= 1 else value
    return str(value) if isinstance(value, int | np.integer) and not isinstance(value, bool) else value


def several(value: object) -> Iterable[Any]:
    return value if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]


def scored(candidates: Any) -> Iterable[dict[str, Any] | None]:
    """From a mapping, a Series with ids as its index, a frame of two columns, or pairs."""
    if hasattr(candidates, "columns"):
        pairs = candidates.iter_rows() if hasattr(candidates, "iter_rows") else candidates.itertuples(index=False)
    else:
        pairs = candidates.items() if hasattr(candidates, "items") else several(candidates)
    for pair in pairs:
        parts = list(several(pair))
        yield {"id": as_id(parts[0]), "score": _plain(parts[1])} if len(parts) == 2 else None


def _plain(value: Any, field: str = "", is_free: bool = False) -> Any:
    """Python's own types in place of numpy's, and text in place of whole-number ids."""
    if field in _IDS:
        return as_id(value)
    if field in _OPTIONS_OF_SEVERAL:
        return map(as_id, several(value))
    if field == "item_ids":
        return list(map(as_id, several(value)))
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.generic):
        return (value.astype("datetime64[us]") if isinstance(value, np.datetime64) else value).item()
    if isinstance(value, Mapping):
        is_free = is_free or field in _FREE_FORM
        return {name: _plain(each, "" if is_free else name, is_free) for name, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(each) for each in value]
    return str(value) if isinstance(value, Path) else value


def _cause(problem: Mapping[str, Any], name: str, shape: Any) -> str:
    place = ".".join(filter(None, (name, *map(str, problem["loc"]))))
    if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
        return unknown_keyword(place, getattr(shape, "model_fields", shape.__annotations__))
    message: str = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "string_type" and not (_IDS | _OPTIONS_OF_SEVERAL).isdisjoint(problem["loc"]):
        message = "Input should be text or a whole number"
    if problem["type"] == "model_type" and place.startswith("candidates"):
        message = "Give ids with their scores: a dict, a pandas Series indexed by id, a frame of two columns, or pairs"
    return f"{place}: {message}".removeprefix(": ")


@cache
def _validator(shape: Any) -> Callable[[object], Any]:
    return TypeAdapter(shape).validator.validate_python
