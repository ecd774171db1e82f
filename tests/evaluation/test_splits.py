from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.options import ListOptions
from dualdiv.evaluation.protocols.dualdiv import paper_split
from dualdiv.evaluation.splits import hold_out
from dualdiv.evaluation.trial import Trial
from dualdiv.facts.dataset import FRIENDSHIP
from dualdiv.inference.program import load_program
from tests.diversify.worlds import World, random_world


def items_of(dataset, user):
    return set(dataset.preferences["item"][dataset.preferences["user"] == user].tolist())


def test_each_user_hides_their_share_and_only_hidden_likes_are_relevant():
    world = random_world(0)
    split = hold_out(world.dataset, 0.2, seed=0, most_users=100)
    for user, rated in enumerate(world.ratings):
        hidden = rated.keys() - items_of(split.train, user)
        assert len(hidden) == round(0.2 * len(rated))
        assert set(split.hidden_likes(user).tolist()) == hidden & world.likes(user)
        assert (user in split.users) == bool(hidden & world.likes(user))


def test_a_seed_fixes_the_split_and_the_sample():
    dataset = random_world(0).dataset
    one, again, other = (hold_out(dataset, 0.2, seed, most_users=5) for seed in (1, 1, 2))
    assert one.train.preferences.tolist() == again.train.preferences.tolist() != other.train.preferences.tolist()
    assert one.users.tolist() == again.users.tolist() and len(one.users) == 5


def test_everyone_includes_users_who_hid_no_like():
    dataset = World([{}] * 2, [{0: 5, 1: 5}, {0: 1, 1: 1}, {0: 5}]).dataset
    assert [hold_out(dataset, 0.9, 0, 9, everyone).users.tolist() for everyone in (False, True)] == [[0], [0, 1]]


def test_too_little_data_is_refused():
    with pytest.raises(InvalidInputError, match="Too little data"):
        hold_out(World([{}], [{0: 5}]).dataset, 0.2, 0, 9)
    with pytest.raises(InvalidInputError, match="at least 25 likes"):
        paper_split(World([{}], [{0: 5}]).dataset, 0)


def test_no_list_depends_on_the_hidden_ratings(scenes_world):
    def lists(world):
        trial = Trial(hold_out(world.dataset, 0.2, 0, 40, everyone=True), 0)
        (served,) = trial.serve(trial.train(load_program("hybrid")), [ListOptions(diversify="cad")])
        return trial.split, [each.tolist() for each in (*served, trial.leading(trial.baseline_pools("MF"), 10).items)]

    split, before = lists(scenes_world)
    flipped = [
        {item: stars if item in items_of(split.train, user) else 6 - stars for item, stars in rated.items()}
        for user, rated in enumerate(scenes_world.ratings)
    ]
    other_split, after = lists(World(scenes_world.tags, flipped))
    assert other_split.relevant.keys.tolist() != split.relevant.keys.tolist()
    assert after == before


def test_the_papers_split_keeps_top_artists_and_twenty_friends():
    # Only user 0 has 25 likes. Users 1 to 30 are their friends, and 31 is a stranger.
    dataset = World([{}] * 40, [dict.fromkeys(range(40 if user == 0 else 22), 5) for user in range(32)]).dataset
    dataset.preferences["plays"] = 100 - dataset.preferences["item"]
    split = paper_split(replace(dataset, friends=np.array([(0, other) for other in range(1, 31)], FRIENDSHIP)), 0)

    hidden, friends = set(split.hidden_likes(0).tolist()), split.train.friends["friend"].tolist()
    assert split.users.tolist() == [0]
    assert len(hidden) == 5 and items_of(split.train, 0) == set(range(25)) - hidden
    assert len(friends) == 20 and items_of(split.train, friends[0]) == set(range(20))
    assert Counter(split.train.preferences["user"].tolist()) == dict.fromkeys([0, *friends], 20)
