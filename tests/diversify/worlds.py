"""Small data sets, both as plain dictionaries and as the arrays that the product reads."""

import random
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dualdiv.core.vocabulary import Kind
from dualdiv.facts.dataset import PREFERENCE, Dataset, Item, Tagging, User
from dualdiv.facts.facts import TOP_TAGS
from dualdiv.facts.profile import ReaderProfile
from dualdiv.facts.revisions import facts_of
from dualdiv.training.neighbours import item_neighbours


def keys(values):
    return np.array(list(values), np.int32)


def kind_of(rating):
    return Kind.LIKE if rating >= 4 else Kind.DISLIKE if rating <= 2 else Kind.SEEN


@dataclass
class World:
    """`tags[item]` maps tags to weights, and `ratings[user]` maps items to stars."""

    tags: list
    ratings: list

    @cached_property
    def dataset(self):
        rows = [
            (user, item, kind_of(stars), False, 0, stars, 0, 0, 0)
            for user, rated in enumerate(self.ratings)
            for item, stars in sorted(rated.items())
        ]
        return Dataset(
            len(self.ratings),
            len(self.tags),
            [User(user, f"u{user}") for user in range(len(self.ratings))],
            [Item(item, f"i{item}", f"Item {item}") for item in range(len(self.tags))],
            np.array(rows, PREFERENCE),
            tags=[Tagging(item, *pair) for item, tags in enumerate(self.tags) for pair in tags.items()],
        )

    @cached_property
    def facts(self):
        return facts_of(self.dataset)

    @cached_property
    def neighbours(self):
        return item_neighbours(self.facts)

    def profile(self, user):
        return ReaderProfile.of_user(self.facts, user)

    def likes(self, user):
        return {item for item, stars in self.ratings[user].items() if stars >= 4}

    def top_tags(self, item):
        return dict(sorted(self.tags[item].items(), key=lambda pair: (-pair[1], pair[0]))[:TOP_TAGS])

    def nearest(self, item, k):
        return self.neighbours.keys[self.neighbours.row(item, k)].tolist()


def random_world(seed, users=25, items=60, tagged=0.8):
    chance = random.Random(seed)
    vocabulary = [f"t{number}" for number in range(chance.choice([3, 10, 40]))]

    def some(population, most):
        return chance.sample(population, chance.randint(1, min(most, len(population))))

    tags = [
        {tag: chance.randint(1, 9) for tag in some(vocabulary, 25)} if chance.random() < tagged else {}
        for _ in range(items)
    ]
    ratings = [{item: min(5, chance.uniform(1, 8)) for item in some(range(items), 25)} for _ in range(users)]
    return World(tags, ratings)


def jaccard(one, other):
    one, other = set(one), set(other)
    return len(one & other) / len(one | other) if one | other else 0.0
