import numpy as np
import pytest
from scipy.sparse import csr_matrix

from dualdiv.predicates import ease
from dualdiv.sparse.blocks import run_in_threads


def dense(weights, count):
    return (weights.toward.to_csr((count, count)) - weights.against.to_csr((count, count))).toarray()


def textbook(matrix, ridge):
    inverse = np.linalg.inv(matrix.T @ matrix + ridge * np.eye(matrix.shape[1]))
    return np.eye(len(inverse)) - inverse / inverse.diagonal()


@pytest.mark.parametrize("users", [25, 90])
def test_exact_weights_are_stecks_from_either_side(users):
    matrix = (np.random.default_rng(0).random((users, 40)) < 0.3).astype(np.float32)
    matrix[3], matrix[:, 7] = 0, 0
    ridge = matrix.sum() / min(users - 1, 39)
    found = dense(ease.exact_weights(csr_matrix(matrix), run_in_threads), 40)
    assert found == pytest.approx(textbook(matrix, ridge), abs=1e-5)


def test_the_stand_in_follows_the_exact_weights_better_than_co_occurrence_does():
    random = np.random.default_rng(0)
    tastes = random.random((6, 40)) ** 4
    matrix = (random.random((600, 40)) < tastes[random.integers(6, size=600)]).astype(np.float32)
    directions = np.linalg.svd(matrix, full_matrices=False)[0][:, :12]
    found = dense(ease.approximate_weights(csr_matrix(matrix), directions, run_in_threads), 40)
    pairs, exact = found != 0, textbook(matrix, 100)
    agreement = np.corrcoef(found[pairs], exact[pairs])[0, 1]
    assert agreement > 0.9
    assert agreement > np.corrcoef((matrix.T @ matrix)[pairs], exact[pairs])[0, 1] + 0.1
