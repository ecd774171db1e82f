"""The predicates and styles that dualdiv ships. Each module of this package that has `PREDICATES` adds its own."""

import pkgutil
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import import_module

from dualdiv import predicates
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.vocabulary import MAX_STYLES
from dualdiv.predicates.base import Predicate
from dualdiv.predicates.promoted import STYLE as PROMOTED
from dualdiv.predicates.style import Style

WANTS = Predicate(name="Wants", alias="Listens", sorts=("user", "item"), in_paper=True)
CANDIDATE = Predicate(name="Candidate", sorts=("user", "item"), in_paper=True)


@cache
def built_in_predicates() -> tuple[Predicate, ...]:
    modules = (
        import_module(f"{predicates.__name__}.{each.name}") for each in pkgutil.iter_modules(predicates.__path__)
    )
    return WANTS, CANDIDATE, *(each for module in modules for each in getattr(module, "PREDICATES", ()))


def styles_of(offered: Iterable[Predicate], first: Sequence[str] = ()) -> tuple[Style, ...]:
    """The most persuasive first. A style's place here is its bit in a mask."""
    styles = sorted(
        {PROMOTED, *(each.style for each in offered if each.style)},
        key=lambda style: ([*first, style.name].index(style.name), style.rank, style.name),
    )
    if len(styles) > MAX_STYLES:
        raise InvalidInputError(f"There are {len(styles)} explanation styles, and at most {MAX_STYLES} are allowed.")
    return tuple(styles)


@cache
def built_in_styles() -> tuple[Style, ...]:
    return styles_of(built_in_predicates())
