"""One set of sentence templates in a domain's words, with any that the user has replaced."""

import tomllib
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from string import Formatter, Template
from typing import Any

from dualdiv.core.domains import Words
from dualdiv.core.errors import InvalidInputError
from dualdiv.explain.typesetting import escaped
from dualdiv.predicates.style import Style, blanks_of


class Wording:
    """Templates by dotted name, such as `reader.friends.many`."""

    def __init__(self, words: Words, styles: Iterable[Style], replacements: Path | None = None) -> None:
        self._given, self._for_styles = (words, replacements), dict[tuple[Style, ...], Wording]()
        common = files("dualdiv.explain").joinpath("wording.toml").read_text(encoding="utf-8")
        templates = dict(_flatten(tomllib.loads(common)))
        for style in styles:
            templates |= {form.replace(".", f".{style.name}.", 1): text for form, text in style.sentences.items()}
        if replacements is not None:
            try:
                for name, template in _flatten(tomllib.loads(replacements.read_text(encoding="utf-8-sig"))):
                    _check(name, template, templates)
                    templates[name] = template
            except (OSError, ValueError) as error:
                raise InvalidInputError(f"The templates in {replacements} cannot be used: {error}") from error
        as_text = {name: word.replace("{", "{{").replace("}", "}}") for name, word in words}
        self._templates = {name: Template(text).safe_substitute(as_text) for name, text in templates.items()}
        self._parsed = {
            name: [(escaped(text), blank) for text, blank, _, _ in Formatter().parse(template)]
            for name, template in self._templates.items()
        }

    def __getitem__(self, name: str) -> str:
        return self._templates[name]

    def for_styles(self, styles: tuple[Style, ...]) -> Wording:
        """The same words, for another model."""
        if styles not in self._for_styles:
            self._for_styles[styles] = Wording(self._given[0], styles, self._given[1])
        return self._for_styles[styles]

    def under(self, prefix: str) -> dict[str, str]:
        return {name.removeprefix(prefix): text for name, text in self._templates.items() if name.startswith(prefix)}

    def as_json(self, name: str, /, **blanks: object) -> bytes:
        """The template filled in and escaped. A blank that is given as bytes is taken to be escaped already."""
        pieces: list[bytes] = []
        for text, blank in self._parsed[name]:
            value = blanks[blank] if blank else b""
            pieces += text, value if isinstance(value, bytes) else escaped(value)
        return b"".join(pieces)


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        yield from _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _check(name: str, template: object, built_in: dict[str, str]) -> None:
    if name not in built_in:
        raise ValueError(f"there is no template {name}.")
    if not isinstance(template, str):
        raise ValueError(f"{name} must be text.")
    allowed = blanks_of(built_in[name]) | (set() if name.startswith(("words.", "verbs.", "because.")) else {"item"})
    if unknown := blanks_of(template) - allowed:
        raise ValueError(f"{name} has {{{min(unknown)}}}, but can only have: {', '.join(sorted(allowed)) or 'text'}.")
