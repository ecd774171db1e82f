"""The decorator that every numba kernel uses."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import xxhash

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Sums may be reordered, which lets them use vector instructions.
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}


def _digest_of_sources() -> str:
    digest = xxhash.xxh3_64()
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()


_SUFFIX = f"_of_{_digest_of_sources()}"


def kernel(function: _Function, **more: Any) -> _Function:
    """Compile on first use, and cache on disk for as long as no source file of the package changes.

    A compiled kernel holds the kernels and constants that it uses, but numba watches only the kernel's own file. It
    names its cache files after the function, so the function is named after all the sources.
    """
    function.__qualname__ += _SUFFIX
    compiled = numba.njit(function, **_OPTIONS, **more)
    _remove_outdated(compiled.stats.cache_path)
    return cast(_Function, compiled)


def helper(function: _Function) -> _Function:
    """A small kernel that allocates nothing, and so need not count references to each array that it is handed."""
    return kernel(function, _nrt=False)


@cache
def _remove_outdated(folder: str) -> None:
    for file in Path(folder).glob("*.nb[ic]"):
        if _SUFFIX not in file.name:
            with suppress(OSError):
                file.unlink()
