import random
from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualdiv.core.options import ListOptions
from dualdiv.core.vocabulary import MAX_STYLES
from dualdiv.diversify.variety import variety
from dualdiv.explain.selection import choose_styles
from tests.diversify.worlds import World, keys, random_world
from tests.styles import STYLES

# The paper numbers its styles e1 to e7 by their rules.
E = ("similar_users", "co_listening", "similar_tags", "provider_similarity", "shared_tags", "friends", "popularity")


def mask(*numbers):
    return sum(1 << STYLES.index(E[number - 1]) for number in numbers)


def choose(world, items, offered, earlier_items=(), earlier=(), count=None, **options):
    offered, earlier = np.array(offered, np.int64), np.array(earlier, np.int64)
    options = ListOptions(**options)
    return choose_styles(
        world.facts, keys(items), offered, count or len(STYLES), (keys(earlier_items), earlier), options
    ).tolist()


def test_figure_2():
    """a3 is like a1 and unlike a2, and gets e2, then e6, then e1."""
    world = World([{"rock": 1, "80s": 1}, {"pop": 1, "90s": 1}, {"rock": 1, "80s": 1, "90s": 1}], [{}])
    earlier = [mask(1, 4, 7), mask(4, 6, 7)]
    chosen = [
        choose(world, [2], [mask(1, 2, 4, 6, 7)], [0, 1], earlier, styles="dualdiv", explanations=count)
        for count in (1, 2, 3)
    ]
    assert chosen == [[mask(2)], [mask(2, 6)], [mask(2, 6, 1)]]


@pytest.mark.parametrize(
    ("sets", "eild"),
    [
        ([(2, 3, 4), (3, 4, 5), (2, 3, 4), (2, 3, 4), (2, 4, 5)], 0.350),
        ([(2, 3, 4), (3, 4, 5), (2, 3, 4), (3, 4, 7), (3, 4, 7)], 0.400),
        # The paper prints 0.700 here, which its own sets do not give.
        ([(2, 3, 4), (3, 4, 5), (2, 5, 6), (4, 5, 7), (3, 5, 7)], 0.680),
    ],
)
def test_table_4(sets, eild):
    facts = World([{}] * 5, [{}]).facts
    styles = np.array([[mask(*each) for each in sets]], np.int64)
    assert variety(keys(range(5))[None], styles, facts.tags, facts.scratch())["EILD"] == pytest.approx([eild])


def test_persuasive_follows_the_papers_order():
    world, order = World([{}], [{}]), (4, 2, 3, 7, 5, 6, 1)
    for count in range(8):
        assert choose(world, [0], [mask(*order)], styles="persuasive", explanations=count) == [mask(*order[:count])]
    assert choose(world, [0], [mask(1, 3, 5, 6)], styles="persuasive") == [mask(3, 5, 6)]


def overlap(one, other):
    return Fraction(len(one & other), len(one | other) or 1)


def plain_choice(selection, offered, weights, shown, count):
    """Styles are numbered by persuasiveness, and `max` keeps the first of equals."""
    pairs = list(zip(weights, shown, strict=True))
    if selection == "dualdiv":
        return set(sorted(offered, key=lambda style: -sum(w for w, other in pairs if style not in other))[:count])
    sets = map(set, combinations(offered, min(count, len(offered))))
    return max(sets, key=lambda styles: sum(w * (1 - overlap(styles, other)) for w, other in pairs))


@pytest.mark.parametrize("selection", ["dualdiv", "dualdiv_sets"])
@pytest.mark.parametrize(("styles", "most_offered"), [(8, 8), (MAX_STYLES, 12)])
@given(st.integers(0, 10**6), st.sampled_from([0, 0.25, 0.5, 1]), st.integers(0, 5), st.integers(0, 7))
def test_selection_matches_exact_arithmetic_on_any_page(selection, styles, most_offered, seed, beta, count, first):
    world, chance = random_world(seed, users=1, items=8), random.Random(seed)
    in_use = [styles - 1, *chance.sample(range(styles - 1), most_offered - 1)]
    offers = [sorted(chance.sample(in_use, chance.randint(0, most_offered))) for _ in range(8)]
    shown = []
    for item, offered in enumerate(offers):
        similarities = [overlap(set(world.top_tags(item)), set(world.top_tags(other))) for other in range(item)]
        weights = [Fraction(beta) * similarity + 1 - Fraction(beta) for similarity in similarities]
        shown.append(plain_choice(selection, offered, weights, shown, count))
    offers, shown = ([sum(1 << style for style in chosen) for chosen in each] for each in (offers, shown))

    options = {"styles": selection, "beta": beta, "explanations": count, "count": styles}
    assert choose(world, range(first, 8), offers[first:], range(first), shown[:first], **options) == shown[first:]


def test_random_is_seeded_and_differs_between_seeds_lists_and_pages():
    world = World([{}] * 30, [{}])

    def draw(items, earlier=(), seed=0):
        return tuple(choose(world, items, [255] * 10, earlier, [7] * len(earlier), styles="random", seed=seed))

    draws = [draw(range(10)), draw(range(10), seed=1), draw(range(1, 11)), draw(range(10), range(20, 30))]
    assert draw(range(10)) == draws[0]
    assert len(set(draws)) == 4


def test_random_draws_evenly_from_what_is_offered():
    world = World([{}] * 2000, [{}])
    counts = Counter(choose(world, range(2000), [mask(1, 2, 5, 7)] * 2000, styles="random"))
    assert counts.keys() == {mask(*three) for three in combinations((1, 2, 5, 7), 3)}
    assert min(counts.values()) > 440
    assert choose(world, [0, 1], [mask(6), 0], styles="random") == [mask(6), 0]
