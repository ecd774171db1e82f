from math import hypot

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualdiv.diversify.subprofiles import by_community, by_items, community_of, strongest_likes
from tests.diversify import equations
from tests.diversify.worlds import World, keys, random_world

seeds = st.integers(0, 10**6)


def as_sets(subprofiles):
    return sorted(subprofiles.likes[row].tolist() for row in subprofiles.matrix())


@given(seeds, st.integers(1, 30))
def test_spad_matches_equation_6(seed, k):
    world = random_world(seed)
    found = by_items(world.profile(0).likes, world.neighbours, k, world.facts.scratch())
    assert as_sets(found) == sorted(map(sorted, equations.spad(world, 0, k)))


@given(seeds, st.sampled_from([0, 1, 10, 64, 65, 139]), st.sampled_from([0.1, 0.3, 0.5, 0.7, 1.0]))
def test_cad_matches_equation_10(seed, size, quorum):
    world, neighbours = random_world(seed, users=140, items=30), range(1, size + 1)
    found = by_community(world.profile(0).likes, keys(neighbours), world.facts.likes, quorum, world.facts.scratch())
    assert as_sets(found) == sorted(map(sorted, equations.cad(world, 0, neighbours, quorum)))


def test_the_quorum_runs_from_a_union_to_an_intersection():
    world = World([{}] * 5, [dict.fromkeys(liked, 5) for liked in ([0, 1, 2, 3, 4], [0, 1, 2], [0, 1, 3])])

    def found(quorum):
        return as_sets(by_community(keys(range(5)), keys([1, 2]), world.facts.likes, quorum, world.facts.scratch()))

    assert found(0.5) == [[0, 1, 2, 3], [4]]
    assert found(1.0) == [[0, 1, 2], [0, 1, 3], [4]]


@given(seeds)
def test_the_community_is_the_nearest_by_cosine_on_all_ratings(seed):
    world = random_world(seed)
    assert community_of(world.facts, world.profile(0), 5).tolist() == equations.community(world, 0, 5)


@given(seeds)
def test_item_neighbours_are_the_nearest_by_cosine_on_all_ratings(seed):
    world = random_world(seed)
    columns = [[rated.get(item, 0) for rated in world.ratings] for item in range(60)]
    overlaps = [sum(one * other for one, other in zip(columns[0], column, strict=True)) for column in columns]
    cosines = {item: overlaps[item] / hypot(*columns[item]) for item in range(1, 60) if overlaps[item]}
    assert [cosines[item] for item in world.nearest(0, 10)] == pytest.approx(sorted(cosines.values())[::-1][:10])


def test_a_huge_profile_keeps_its_strongest_likes():
    world = World([{}] * 5, [{0: 4, 1: 5, 2: 1, 3: 4.2, 4: 4.5}])
    assert strongest_likes(world.profile(0), 2).tolist() == [1, 4]
