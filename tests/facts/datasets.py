"""Small seeded data sets, in memory."""

import json

import numpy as np

from dualdiv.core.config import Config
from dualdiv.core.vocabulary import Kind
from dualdiv.facts.dataset import FRIENDSHIP, PREFERENCE, UNRATED, Dataset, Item, Similarity, Tagging, User

CONFIG = Config(
    conditions={"Recent": "year >= 2", "Local": "country = user.country", "Placed": "user.country is not null"}
)


def random_dataset(seed, users=30, items=50, likes=10):
    random = np.random.default_rng(seed)
    other = np.random.default_rng([seed, 1])
    fame = 1 / np.arange(2, items + 2)

    def preferences(user):
        chosen = random.choice(items, random.integers(likes + 1), replace=False, p=fame / fame.sum())
        for item in sorted(chosen):
            kind = random.choice([Kind.LIKE] * 6 + [Kind.DISLIKE, Kind.SEEN])
            said = random.random() < 0.05, random.integers(200), random.choice([UNRATED] * 4 + [3, 5])
            yield user, item, kind, *said, 0, 0, 0

    def some(count, most):
        return sorted(random.choice(count, random.integers(most + 1), replace=False).tolist())

    def values(name, most):
        return [f"{name} {number}" for number in other.choice(6, other.integers(most + 1), replace=False)] or None

    def described(**attributes):
        return json.dumps({name: value for name, value in attributes.items() if value is not None})

    return Dataset(
        users,
        items,
        [
            User(key, f"u{key}", None, bool(random.random() < 0.6), (), described(country=values("Land", 1)))
            for key in range(users)
        ],
        [
            Item(
                key,
                f"i{key}",
                f"Item {key}",
                bool(random.random() < 0.05),
                attributes=described(author=values("Pen", 2), country=values("Land", 1), year=int(other.integers(5))),
            )
            for key in range(items)
        ],
        np.array([row for user in range(users) for row in preferences(user)], PREFERENCE),
        np.array([(user, friend) for user in range(users) for friend in some(users, 6)], FRIENDSHIP),
        [Tagging(item, f"t{tag}", float(random.integers(1, 9))) for item in range(items) for tag in some(12, 4)],
        [Similarity(item, near, "Radio", random.random()) for item in range(items) for near in some(items, 2)],
        attribute_types={"author": "list", "country": "list", "year": "number", "user.country": "list"},
        config=CONFIG,
    )
