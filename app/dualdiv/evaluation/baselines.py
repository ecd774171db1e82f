"""What the model is measured against: popularity, and the MF and pLSA of Kaya and Bridge (2019).

Each gives factors whose product scores every item for every user. The two factorisations follow RankSys, which the
paper used, and their sizes are its choices for MovieLens.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dualdiv.facts.facts import Facts
from dualdiv.facts.profile import ReaderProfile
from dualdiv.sparse.arrays import NO_LIMIT, Keys, Scores, Values, dot
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.nearest import best
from dualdiv.sparse.rows import Rows, bounds
from dualdiv.sparse.vectors import Sparse

ITERATIONS = 100
RIDGE = 0.2
# Each half of an iteration starts from the last one's answer, so a few steps of conjugate gradients keep up with it.
_SOLVER_STEPS = 3


class Factors(NamedTuple):
    users: Values
    items: Values

    def pool(self, facts: Facts, profile: ReaderProfile, size: int) -> tuple[Keys, Scores]:
        """The best items that the reader has not met, and their scores over the highest."""
        scores = self.items @ self.users[profile.user] * facts.available[: len(self.items)]
        scores[profile.items] = 0
        items, found = best(Sparse(np.arange(len(scores), dtype=np.int32), scores), size)
        return items, found.astype(np.float64) / found.max(initial=1e-30)


def popularity(facts: Facts, seed: int) -> Factors:
    listeners = facts.listeners[: facts.item_count, None].astype(np.float32)
    return Factors(np.ones((facts.user_count, 1), np.float32), listeners)


def mf(facts: Facts, seed: int, size: int = 30) -> Factors:
    """Alternating least squares, with the rating as the target (0 if there is none) and confidence 1 + rating."""
    ratings = _ratings(facts)
    by_user, by_item = Rows.from_csr(ratings), Rows.from_csr(ratings.T.tocsr())
    # Vector instructions want whole blocks, and columns of zeros stay zero.
    users, items = (np.pad(each, ((0, 0), (0, -size % 32))) for each in _random_factors(facts, seed, size))
    for _ in range(ITERATIONS):
        _least_squares(items, users, users.T @ users, by_item)
        _least_squares(users, items, items.T @ items, by_user)
    return Factors(users, items)


def plsa(facts: Facts, seed: int, size: int = 50) -> Factors:
    """p(topic | user) and p(item | topic), by expectation maximisation with each pair weighted by its rating."""
    ratings = Rows.from_csr(_ratings(facts))
    users, items = _random_factors(facts, seed, size)
    for _ in range(ITERATIONS):
        # The floor keeps dying topics out of the subnormal range, where arithmetic is many times slower.
        users, items = (counts.clip(min=1e-9) for counts in _expected_counts(users, items, ratings))
        users /= users.sum(axis=1, keepdims=True)
        items /= items.sum(axis=0)
    return Factors(users, items)


BASELINES: dict[str, Callable[[Facts, int], Factors]] = {"popularity": popularity, "MF": mf, "pLSA": plsa}


def _ratings(facts: Facts) -> Any:
    return facts.votes.to_csr((facts.user_count, facts.item_count))


def _random_factors(facts: Facts, seed: int, size: int) -> Factors:
    random = np.random.default_rng(seed)
    counts = facts.user_count, facts.item_count
    return Factors(*(random.random((count, size), np.float32) / size**0.5 for count in counts))


@kernel
def _least_squares(own: Values, others: Values, gram: Values, ratings: Rows) -> None:
    """Move each row x of `own` towards the solution of (gram + ridge + Σ r·y·yᵀ)·x = Σ (1 + r)·r·y."""
    size = own.shape[1]
    residual, direction, image = np.empty(size, np.float32), np.empty(size, np.float32), np.empty(size, np.float32)
    for row in range(len(own)):
        _apply(own[row], 1, image, others, gram, ratings, row)
        for at in range(size):
            residual[at] = direction[at] = -image[at]
        error = dot(residual, residual)
        for _ in range(_SOLVER_STEPS):
            if error < 1e-15:
                break
            _apply(direction, 0, image, others, gram, ratings, row)
            step = error / dot(direction, image)
            for at in range(size):
                own[row, at] += step * direction[at]
                residual[at] -= step * image[at]
            error, before = dot(residual, residual), error
            for at in range(size):
                direction[at] = residual[at] + error / before * direction[at]


@kernel
def _apply(vector: Values, targets: int, image: Values, others: Values, gram: Values, ratings: Rows, row: int) -> None:
    """The left side of the equation at `vector`, less `targets` times the right side."""
    for at in range(len(vector)):
        image[at] = dot(gram[at], vector) + RIDGE * vector[at]
    start, end = bounds(ratings, row, NO_LIMIT)
    for entry in range(start, end):
        other, rating = others[ratings.keys[entry]], ratings.values[entry]
        weight = np.float32(rating * (dot(other, vector) - targets * (1 + rating)))
        for at in range(len(vector)):
            image[at] += weight * other[at]


@kernel
def _expected_counts(users: Values, items: Values, ratings: Rows) -> tuple[Values, Values]:
    of_users, of_items = np.zeros(users.shape, np.float32), np.zeros(items.shape, np.float32)
    for user in range(len(users)):
        start, end = bounds(ratings, user, NO_LIMIT)
        for entry in range(start, end):
            item = np.uint32(ratings.keys[entry])
            weight = ratings.values[entry] / dot(users[user], items[item])
            for topic in range(users.shape[1]):
                count = weight * users[user, topic] * items[item, topic]
                of_users[user, topic] += count
                of_items[item, topic] += count
    return of_users, of_items
