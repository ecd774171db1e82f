from collections import Counter
from itertools import pairwise
from statistics import mean

import pytest

from dualdiv.core.names import normal_tag
from dualdiv.sources.demo.catalogue import slug
from dualdiv.sources.demo.simulation import simulate


def test_every_artist_has_its_own_id_tags_and_similar_artists(artists):
    names = {artist.name for artist in artists}
    assert len({slug(name) for name in names}) == len(artists) >= 500
    for artist in artists:
        assert 1 <= artist.fame <= 5
        assert 5 <= len(artist.tag_weights) <= 7
        assert all(tag == normal_tag(tag) for tag in artist.tags)
        assert len(artist.similarity_scores) == 5
        assert set(artist.similar) <= names - {artist.name}


def test_the_catalogue_spans_genres_and_decades(artists):
    assert len({artist.tags[0] for artist in artists}) > 100
    tags = Counter(tag for artist in artists for tag in artist.tags)
    assert all(tags[decade] >= 20 for decade in ["50s", "60s", "70s", "80s", "90s", "00s", "10s", "20s"])


@pytest.mark.parametrize(
    ("name", "expected"),
    [("Guns N' Roses", "guns-n-roses"), ("Björk", "bjork"), ("AC/DC", "ac-dc"), ("Altın Gün", "altin-gun")],
)
def test_ids_can_be_typed(name, expected):
    assert slug(name) == expected


def test_the_simulation_repeats(artists, listeners):
    assert simulate(artists) == listeners
    assert len({each.id for each in listeners}) == len({each.name for each in listeners}) == 2000


def test_every_artist_is_played_and_the_famous_by_more_people(artists, listeners):
    audience = Counter(name for listener in listeners for name in listener.plays)
    assert len(audience) == len(artists)
    by_fame = [mean(audience[artist.name] for artist in artists if artist.fame == fame) for fame in range(1, 6)]
    assert by_fame == sorted(by_fame)


def test_friendships_are_mutual_and_follow_taste(listeners):
    by_id = {listener.id: listener for listener in listeners}
    friends = [(listener, by_id[friend]) for listener in listeners for friend in listener.friends]
    assert all(one is not other and one.id in other.friends for one, other in friends)

    def shared_artists(pairs):
        return mean(len(one.plays.keys() & other.plays.keys()) for one, other in pairs)

    assert shared_artists(friends) > 2 * shared_artists(pairwise(listeners))
