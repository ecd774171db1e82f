"""Small seeded data sets, in memory."""

import numpy as np

from dualdiv.core.vocabulary import Kind
from dualdiv.facts.dataset import FRIENDSHIP, PREFERENCE, UNRATED, Dataset, Item, Similarity, Tagging, User


def random_dataset(seed, users=30, items=50, likes=10):
    random = np.random.default_rng(seed)
    fame = 1 / np.arange(2, items + 2)

    def preferences(user):
        chosen = random.choice(items, random.integers(likes + 1), replace=False, p=fame / fame.sum())
        for item in sorted(chosen):
            kind = random.choice([Kind.LIKE] * 6 + [Kind.DISLIKE, Kind.SEEN])
            said = random.random() < 0.05, random.integers(200), random.choice([UNRATED] * 4 + [3, 5])
            yield user, item, kind, *said, 0, 0, 0

    def some(count, most):
        return sorted(random.choice(count, random.integers(most + 1), replace=False).tolist())

    return Dataset(
        users,
        items,
        [User(key, f"u{key}", None, bool(random.random() < 0.6)) for key in range(users)],
        [Item(key, f"i{key}", f"Item {key}", bool(random.random() < 0.05)) for key in range(items)],
        np.array([row for user in range(users) for row in preferences(user)], PREFERENCE),
        np.array([(user, friend) for user in range(users) for friend in some(users, 6)], FRIENDSHIP),
        [Tagging(item, f"t{tag}", float(random.integers(1, 9))) for item in range(items) for tag in some(12, 4)],
        [Similarity(item, other, "Radio", random.random()) for item in range(items) for other in some(items, 2)],
    )
