"""The sentence templates of a domain, with any that the user has replaced."""

import tomllib
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from string import Formatter
from typing import Any

from dualdiv.errors import InvalidInputError
from dualdiv.vocabulary import Domain

# Templates by dotted name, such as `reader.friends.many`.
Wording = dict[str, str]


def load_wording(domain: Domain, replacements: Path | None = None) -> Wording:
    built_in = files("dualdiv.explain").joinpath("templates", f"{domain}.toml").read_text(encoding="utf-8")
    wording = dict(_flatten(tomllib.loads(built_in)))
    if replacements is not None:
        try:
            for name, template in _flatten(tomllib.loads(replacements.read_text(encoding="utf-8-sig"))):
                _check(name, template, wording)
                wording[name] = template
        except (OSError, ValueError) as error:
            raise InvalidInputError(f"The templates in {replacements} cannot be used: {error}") from error
    return wording


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _check(name: str, template: object, built_in: Wording) -> None:
    if name not in built_in:
        raise ValueError(f"there is no template {name}.")
    if not isinstance(template, str):
        raise ValueError(f"{name} must be text.")
    allowed = _blanks(built_in[name]) | (set() if name.startswith("words.") else {"item"})
    if unknown := _blanks(template) - allowed:
        raise ValueError(f"{name} has {{{min(unknown)}}}, but can only have: {', '.join(sorted(allowed)) or 'text'}.")


def _blanks(template: str) -> set[str]:
    """A blank with a conversion or a format is kept whole, so that it matches no allowed name."""
    return {
        field + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")
        for _, field, spec, conversion in Formatter().parse(template)
        if field is not None
    }
