"""The decorators that every numba kernel uses."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import xxhash
from numba.extending import register_jitable

from dualdiv.sparse.calling import CheckingCompiler, called_directly

# Sums may be reordered, which lets them use vector instructions.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}, "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from dualdiv\.?([\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, and cache on disk until its module changes, or any of ours that this imports.

    A compiled kernel holds the kernels and constants that it uses, but numba watches only the kernel's own file. It
    names its cache files after the function, so the function is named after all those sources.
    """
    file = Path(function.__code__.co_filename)
    function.__qualname__ += _suffix(file)
    compiled = numba.njit(function, cache=True, nogil=True, pipeline_class=CheckingCompiler, **_OPTIONS)
    # Otherwise each constant that another kernel passes to it would have it compiled again.
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda kinds, named: resolve(tuple(map(numba.types.unliteral, kinds)), named)
    _remove_outdated(compiled.stats.cache_path, file)
    return cast(Function, called_directly(compiled))


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of kernels that allocates nothing, and so need not count references. Python calls it uncompiled."""
    return cast(Function, register_jitable(_nrt=False, **_OPTIONS)(function))


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """A `helper` that allocates."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


@cache
def _suffix(file: Path) -> str:
    sources = [file]
    for source in sources:
        sources += [each for each in _read(source)[1] if each not in sources]
    return "_of_" + xxhash.xxh3_64_hexdigest(b"".join(_read(source)[0] for source in sources))


@cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    """Its digest, and the modules of this package that it imports."""
    text = file.read_text(encoding="utf-8")
    imported = []
    for module, names in _IMPORT.findall(text):
        place = _PACKAGE.joinpath(*module.split("."))
        imported += [place / name for name in re.findall(r"\w+", names)] if place.is_dir() else [place]
    modules = (each.with_suffix(".py") for each in imported)
    return xxhash.xxh3_64_digest(text.encode()), [each for each in modules if each.is_file()]


@cache
def _remove_outdated(folder: str, file: Path) -> None:
    for cached in Path(folder).glob(f"{file.stem}.*.nb[ic]"):
        if _suffix(file) not in cached.name:
            with suppress(OSError):
                cached.unlink()
