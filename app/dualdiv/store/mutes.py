"""A user's muted styles are stored by name, so that adding a style or changing their order cannot alter them."""

from collections.abc import Collection

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.vocabulary import OF_A_RULE, OF_AN_ATTRIBUTE
lazy from dualdiv.predicates.registry import built_in_styles

_SEPARATOR = "|"


def split_mutes(stored: str) -> list[str]:
    return stored.split(_SEPARATOR) if stored else []


def join_mutes(names: Collection[str]) -> str:
    """The most persuasive first, and then any that this version does not have."""
    known = _style_names()
    return _SEPARATOR.join([*(name for name in known if name in names), *sorted(set(names).difference(known))])


def require_styles(names: Collection[str]) -> None:
    """Those of a model's own rules are known by their start, since the next build may add or drop one."""
    require_among([name for name in names if not name.startswith((OF_AN_ATTRIBUTE, OF_A_RULE))], _style_names())


def require_among(names: Collection[str], styles: Collection[str]) -> None:
    if unknown := set(names).difference(styles):
        raise InvalidInputError(f"There is no style {min(unknown)!r}. The styles are {', '.join(styles)}.")


def _style_names() -> list[str]:
    # This loads numba, which an import of tables without mutes should not wait for.
    return [style.name for style in built_in_styles()]
