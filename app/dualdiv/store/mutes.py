"""A user's muted styles are stored by name, so that adding a style or changing their order cannot alter them."""

from collections.abc import Collection

from dualdiv.core.errors import InvalidInputError

_SEPARATOR = "|"


def split_mutes(stored: str) -> list[str]:
    return stored.split(_SEPARATOR) if stored else []


def join_mutes(names: Collection[str]) -> str:
    """The most persuasive first, and then any that this version does not have."""
    known = _style_names()
    return _SEPARATOR.join([*(name for name in known if name in names), *sorted(set(names).difference(known))])


def require_styles(names: Collection[str]) -> None:
    if unknown := set(names).difference(_style_names()):
        raise InvalidInputError(f"There is no style {min(unknown)!r}. The styles are {', '.join(_style_names())}.")


def _style_names() -> list[str]:
    # This loads numba, which an import of tables without mutes should not wait for.
    from dualdiv.predicates.registry import built_in_styles

    return [style.name for style in built_in_styles()]
