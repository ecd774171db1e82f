"""Work that is split into blocks of rows, so that threads or a cluster can share it and memory stays bounded."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np
lazy from threadpoolctl import ThreadpoolController

from dualdiv.sparse.arrays import NO_LIMIT, Keys, Values, extend, scratch
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.nearest import Space, best, nearest
from dualdiv.sparse.rows import Rows, bounds, spans_of
from dualdiv.sparse.vectors import EMPTY, Sparse, vectors_of

# (function, what every block needs, blocks) -> each block's result, in order.
BlockRunner = Callable[[Callable[[Any, Any], Any], Any, list[Any]], Iterable[Any]]

_ROWS_PER_BLOCK = 2048


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Blocks are the parallel part. BLAS's own threads would spin against them, and NumPy's against SciPy's."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


@cache
def _thread_pools() -> Any:
    """Finding the loaded libraries takes longer than a small fit. SciPy's must be among them."""
    import_module("scipy.linalg")
    return ThreadpoolController()


def run_in_threads(function: Callable[[Any, Any], Any], shared: Any, blocks: list[Any]) -> Iterable[Any]:
    if len(blocks) == 1:
        yield function(shared, blocks[0])
        return
    with ThreadPoolExecutor(usable_cores()) as pool:
        yield from pool.map(partial(function, shared), blocks)


def blocks_of(count: int, size: int = _ROWS_PER_BLOCK) -> list[range]:
    return [range(start, min(start + size, count)) for start in range(0, max(count, 1), size)]


def all_nearest(space: Space, count: int, k: int, run: BlockRunner = run_in_threads) -> Rows:
    """The k nearest of each of the first `count` rows, best first."""
    return join_rows(run(_nearest_block, (space, k), blocks_of(count)))


def join_rows(blocks: Iterable[tuple[Keys, Keys, Values]]) -> Rows:
    """Stack blocks of (row lengths, keys, values)."""
    lengths, keys, values = joined = np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.float32)
    for block in blocks:
        for whole, part in zip(joined, block, strict=True):
            extend(whole, part)
    return Rows(spans_of(lengths), keys, values)


def best_of_each(rows: Iterable[Sparse], k: int) -> tuple[Keys, Keys, Values]:
    """A block for `join_rows`."""
    keys, values = zip(EMPTY, *(best(row, k) for row in rows), strict=True)
    return np.array([len(each) for each in keys[1:]], np.int32), np.concatenate(keys), np.concatenate(values)


def best_of_rows(rows: Rows, k: int) -> Rows:
    return join_rows([best_of_each(vectors_of(rows), k)])


def _nearest_block(shared: tuple[Space, int], block: range) -> tuple[Keys, Keys, Values]:
    space, k = shared
    lengths, (keys, values) = np.zeros(len(block), np.int32), (np.empty(len(block) * k, t) for t in ("i4", "f4"))
    work = scratch(max(len(space.rows.spans), len(space.postings.spans)))
    used = _fill_nearest(space, block.start, k, lengths, keys, values, work)
    return lengths, keys[:used].copy(), values[:used].copy()


@kernel
def _fill_nearest(space: Space, first: int, k: int, lengths: Keys, keys: Keys, values: Values, work: Values) -> int:
    used = 0
    for index in range(len(lengths)):
        start, end = bounds(space.rows, first + index, NO_LIMIT)
        own = Sparse(space.rows.keys[start:end], space.rows.values[start:end])
        found, similarities = nearest(own, first + index, k, space, work)
        lengths[index] = len(found)
        for place in range(len(found)):
            keys[used], values[used] = found[place], similarities[place]
            used += 1
    return used
