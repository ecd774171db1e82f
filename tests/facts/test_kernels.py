"""Each kernel against the dense NumPy that it stands for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

from dualdiv.sparse import products
from dualdiv.sparse.arrays import NO_LIMIT
from dualdiv.sparse.blocks import all_nearest, run_in_threads
from dualdiv.sparse.nearest import Space, best
from dualdiv.sparse.rows import Rows
from dualdiv.sparse.vectors import Sparse, pull, pulled_parts, push, pushed_parts

seeds = st.integers(0, 2**32 - 1)
EVERY = np.arange(40, dtype=np.int32)


def sparse_matrix(seed):
    random = np.random.default_rng(seed)
    return (random.random((40, 40)) * (random.random((40, 40)) < 0.2)).astype(np.float32)


@given(seeds, st.booleans())
def test_products_match_dense_ones_and_leave_the_scratch_clean(seed, binary):
    matrix, vector, scratch = sparse_matrix(seed), sparse_matrix(seed + 1)[0], np.zeros(40, np.float32)
    sources = Sparse(EVERY[vector > 0], vector[vector > 0])
    rest = Rows.from_csr(csr_matrix(matrix)), NO_LIMIT, binary, scratch
    dense = matrix > 0 if binary else matrix
    keys, totals = push(sources, *rest)
    assert np.bincount(keys, totals, 40) == pytest.approx(vector @ dense, rel=1e-5)
    assert pull(EVERY, sources, *rest) == pytest.approx(dense @ vector, rel=1e-5)
    assert pushed_parts(EVERY, sources, *rest) == pytest.approx((dense.T * vector)[:, sources.keys])
    assert pulled_parts(EVERY, sources, *rest) == pytest.approx((dense * vector)[:, sources.keys])
    assert not scratch.any()


@given(st.lists(st.sampled_from([0, 0.5, 1, 1.01]) | st.floats(-2, 2, width=32), max_size=60), st.integers(0, 70))
def test_best_is_a_stable_sort_of_the_positive_values(values, k):
    values = np.array(values, np.float32)
    expected = sorted(np.flatnonzero(values > 0), key=lambda key: -values[key])[:k]
    keys, found = best(Sparse(np.arange(len(values), dtype=np.int32)[::-1].copy(), values[::-1].copy()), k)
    assert keys.tolist() == expected
    assert found.tolist() == values[expected].tolist()


@given(seeds, st.booleans(), st.sampled_from([1, NO_LIMIT]))
def test_neighbours_have_exact_similarities_and_are_the_best_when_the_budget_allows(seed, jaccard, budget):
    matrix = (sparse_matrix(seed) > 0).astype(np.float32) if jaccard else sparse_matrix(seed)
    overlaps = matrix @ matrix.T
    sizes = overlaps.diagonal().copy() if jaccard else np.sqrt(overlaps.diagonal())
    expected = overlaps / np.maximum(sizes[:, None] + sizes - overlaps if jaccard else np.outer(sizes, sizes), 1e-9)
    np.fill_diagonal(expected, 0)
    rows, postings = (Rows.from_csr(csr_matrix(each)) for each in (matrix, matrix.T))
    found = all_nearest(Space(rows, postings, sizes, jaccard, budget, False), 40, 5)
    for row in range(40):
        keys, values = found.keys[found.row(row)], found.values[found.row(row)]
        assert values == pytest.approx(expected[row, keys], rel=1e-4)
        if budget == NO_LIMIT:
            assert values == pytest.approx(np.sort(expected[row][expected[row] > 0])[::-1][:5], rel=1e-4)


def test_grouped_search_finds_most_of_the_largest_products(monkeypatch):
    random = np.random.default_rng(0)
    vectors = (np.repeat(random.normal(size=(30, 24)), 60, 0) + random.normal(0, 0.3, (1800, 24))).astype(np.float32)
    exact = vectors @ vectors.T
    np.fill_diagonal(exact, 0)
    truth = np.argsort(-exact)[:, :10]

    def recall():
        found = products.largest_products(vectors, 10, run_in_threads)
        return np.mean([np.isin(truth[row], found.keys[found.row(row)]).mean() for row in range(1800)])

    assert recall() > 0.999
    for name, value in {"_PAIRS": 1, "_LEAST_TRIED": 200, "_GROUP_SIZE": 50}.items():
        monkeypatch.setattr(products, name, value)
    assert recall() > 0.9
