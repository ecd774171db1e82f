import random

import pytest

from tests.diversify.worlds import World


@pytest.fixture(scope="session")
def scenes_world():
    """Forty people, who each love most of one of four scenes of 40 items, and rate a few other items low."""
    chance = random.Random(0)
    ratings = [
        {item: chance.choice([1, 2, 3]) for item in chance.sample(range(160), 4)}
        | {item: chance.choice([4, 5]) for item in chance.sample(range(user % 4, 160, 4), 28)}
        for user in range(40)
    ]
    return World([{f"scene {item % 4}": 3, f"decade {item % 7}": 1} for item in range(160)], ratings)
