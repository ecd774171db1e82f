"""Weighted matrix factorisation by alternating least squares (Hu, Koren and Volinsky 2008), in blocks of rows.

Each half-step first whitens the fixed factors Y, so that YᵀY + λI is the identity. A row then needs only the factors
of its own entries, and its system is so well conditioned that a few steps of conjugate gradients solve it.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from dualdiv.sparse.arrays import NO_LIMIT, Values, add_scaled, dot
from dualdiv.sparse.blocks import BlockRunner, one_blas_thread, run_in_threads
from dualdiv.sparse.compiling import helper, kernel
from dualdiv.sparse.memory import FLOATS_PER_LINE, prefetch
from dualdiv.sparse.rows import Rows, bounds, spans_of
from dualdiv.sparse.vectors import Sparse

# A block has about this many entries at most, and so needs at most that many of the other side's factors.
_MOST_ENTRIES = 2**17
_LEAST_BLOCKS = 8
_ROWS_AT_ONCE = 8192
# The next half-step changes the problem by more than this.
_TOLERANCE = 0.03
_AHEAD = 3


class _Block(NamedTuple):
    rows: Rows
    fixed: Values

    def __reduce__(self) -> tuple[Any, ...]:
        """Threads share the fixed factors. Another machine is sent only those that these rows use."""
        used, keys = np.unique(self.rows.keys, return_inverse=True)
        return _Block, (self.rows._replace(keys=keys.astype(np.int32)), self.fixed[used])


@one_blas_thread()
def factorise(extra: Any, rank: int, ridge: float, iterations: int, run: BlockRunner) -> Values:
    """The columns' whitened factors, in a fit of 1 to each entry of `extra` and of 0 to every other cell.

    An entry weighs 1 + its value, and any other cell 1.
    """
    sides = _blocks(extra), _blocks(extra.T.tocsr())
    factors = [np.zeros((count, rank), np.float32) for count in extra.shape]
    # Empty columns draw nothing, so that keys which are no longer in use cannot change the result.
    used = np.flatnonzero(extra.getnnz(0))
    factors[1][used] = np.random.default_rng(0).standard_normal((len(used), rank), np.float32)
    whitening = _whiten(factors[1], np.eye(rank) * (ridge / max(1, len(used))) ** 0.5, ridge)
    for side in (0, 1) * iterations:
        _half_step(sides[side], factors[1 - side], factors[side], run)
        whitening = _whiten(factors[side], whitening.T, ridge)
    return factors[1]


def fold_in(extra: Any, whitened: Values, run: BlockRunner) -> Values:
    """The factors of these rows."""
    solved = np.zeros((extra.shape[0], whitened.shape[1]), np.float32)
    _half_step(_blocks(extra), whitened, solved, run)
    return solved


def _blocks(matrix: Any) -> list[Rows]:
    size = min(_MOST_ENTRIES, matrix.nnz // _LEAST_BLOCKS + 1)
    edges = np.unique([0, *np.searchsorted(matrix.indptr, np.arange(0, matrix.nnz, size)), matrix.shape[0]])
    whole, parts = Rows.from_csr(matrix), (slice(*pair) for pair in pairwise(matrix.indptr[edges]))
    lengths = np.split(whole.lengths(), edges[1:-1])
    return [Rows(spans_of(each), whole.keys[at], whole.values[at]) for each, at in zip(lengths, parts, strict=False)]


def _whiten(factors: Values, to_plain: Any, ridge: float) -> Any:
    """In place, where `factors @ to_plain` are the plain ones. Returns the matrix that whitens plain factors."""
    parts = np.array_split(factors, len(factors) // _ROWS_AT_ONCE + 1)
    gram = sum(run_in_threads(lambda _, part: part.T @ part, None, parts), np.zeros(to_plain.shape))
    whitening = np.linalg.inv(np.linalg.cholesky(to_plain.T @ gram @ to_plain + ridge * np.eye(len(gram)))).T
    list(run_in_threads(lambda both, part: np.copyto(part, part @ both), (to_plain @ whitening).astype("f4"), parts))
    return whitening


def _half_step(blocks: list[Rows], fixed: Values, solved: Values, run: BlockRunner) -> None:
    start = 0
    for part in run(_solve_block, None, [_Block(rows, fixed) for rows in blocks]):
        solved[start : start + len(part)] = part
        start += len(part)


def _solve_block(_: None, block: _Block) -> Values:
    solved = np.empty((len(block.rows.spans), block.fixed.shape[1]), np.float32)
    _solve_rows(*block, solved, np.empty((3, solved.shape[1]), np.float32))
    return solved


@kernel
def _solve_rows(rows: Rows, fixed: Values, solved: Values, work: Values) -> None:
    for row in range(len(solved)):
        start, end = bounds(rows, row, NO_LIMIT)
        for index in range(work.shape[1]):
            work[0, index] = 0
        for at in range(start, end):
            following = fixed[rows.keys[min(at + _AHEAD, len(rows.keys) - 1)]]
            for index in range(0, len(following), FLOATS_PER_LINE):
                prefetch(following, index)
            add_scaled(work[0], 1 + rows.values[at], fixed[rows.keys[at]])
        solve_ridge(Sparse(rows.keys[start:end], rows.values[start:end]), fixed, _TOLERANCE, work, solved[row])


@helper
def solve_ridge(extra: Sparse, fixed: Values, tolerance: float, work: Values, solution: Values) -> None:
    """(I + Σ d·zzᵀ) x = b by conjugate gradients, with each d and z from `extra`. `work` has three rows, b first."""
    residual, direction, image = work[0], work[1], work[2]
    for index in range(len(solution)):
        solution[index], direction[index] = 0, residual[index]
    error = dot(residual, residual)
    enough = tolerance * tolerance * error
    for _ in range(len(solution)):
        if error <= enough:
            break
        for index in range(len(solution)):
            image[index] = direction[index]
        for place in range(len(extra.keys)):
            vector = fixed[extra.keys[place]]
            add_scaled(image, extra.values[place] * dot(vector, direction), vector)
        step = error / dot(direction, image)
        add_scaled(solution, step, direction)
        add_scaled(residual, -step, image)
        previous, error = error, dot(residual, residual)
        for index in range(len(solution)):
            direction[index] = residual[index] + error / previous * direction[index]
