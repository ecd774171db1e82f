import logging
from itertools import pairwise

import pytest
from pydantic import ValidationError

from dualdiv.core.errors import DualDivError, InvalidInputError, NotFoundError
from tests.sync.fake_lastfm import BJORK, FLORENCE, KEY, error


def calls(server, method):
    return [request.query for request in server.requests if request.query["method"] == method]


def test_gathers_the_listener_friends_chart_tags_counts_and_similar_artists(lastfm, home_on_each_database):
    home = home_on_each_database
    output = home.sync("lastfm", "lisa")

    assert home.users() == {"lastfm:Lisa": True, "lastfm:sam": True, "lastfm:quiet": True}
    assert home.plays("lastfm:Lisa") == {"Björk": 41, FLORENCE: 30, "Unheard Of": 5, "Low": 2}
    assert home.plays("lastfm:sam") == {"Portishead": 9}
    assert home.friends() == {("Lisa", "sam"), ("sam", "Lisa"), ("Lisa", "quiet"), ("quiet", "Lisa")}
    assert home.tags("Björk") == {"electronic": 100, "icelandic": 40}
    assert home.tags("Múm") == {"glitch": 100}
    assert home.totals() == {
        "Björk": ("Last.fm", 3_670_000, 99_000_000),
        "Radiohead": ("Last.fm", 3_670_000, 99_000_000),
        FLORENCE: ("Last.fm", 22, 2200),
        "Low": ("Last.fm", 3, 300),
        "Múm": ("Last.fm", 3, 300),
        "Portishead": ("Last.fm", 10, 1000),
        "Unheard Of": (None, None, None),
    }
    assert home.similar() == {
        ("Björk", "Múm", "Last.fm", 1),
        ("Björk", "Portishead", "Last.fm", 0.61),
        (FLORENCE, "Björk", "Last.fm", 0.5),
        ("Portishead", "Radiohead", "Last.fm", 0.4),
    }
    assert home.rows("SELECT name, mbid FROM items WHERE mbid IS NOT NULL") == [("Björk", BJORK)]
    assert "Data from Last.fm, https://www.last.fm" in output
    assert "Skipped friends (the profile is private): hermit" in output
    assert "Skipped tags and counts (not found): Unheard Of" in output
    assert "dualdiv recommend lastfm:Lisa" in output
    assert all(request.headers["User-Agent"].startswith("dualdiv/") for request in lastfm.requests)


@pytest.mark.parametrize("tags_decode_twice", [False, True])
def test_plus_and_percent_reach_the_right_artist(lastfm, home, tags_decode_twice):
    lastfm.service.top["Lisa"]["100%25 Pure"] = 4
    lastfm.service.tags["100%25 Pure"] = {"house": 100}
    if tags_decode_twice:
        lastfm.service.decodes_twice.add("artist.getTopTags")
    home.sync("lastfm", "lisa")
    assert home.tags(FLORENCE) == {"art pop": 100}
    assert home.tags("100%25 Pure") == {"house": 100}


@pytest.mark.parametrize("empty_list", [None, ""])
def test_other_forms_of_empty_and_unknown(lastfm, home, empty_list):
    lastfm.service.empty_list = empty_list
    lastfm.service.unknown_artist_status = 404
    output = home.sync("lastfm", "lisa")
    assert home.users()["lastfm:quiet"]
    assert home.totals()["Low"] == ("Last.fm", 3, 300)
    assert "(not found): Unheard Of" in output
    assert "kept failing" not in output


def test_no_such_page_means_no_friends(lastfm, home):
    assert "Friends: 0\n" in home.sync("lastfm", "sam")
    assert home.plays("lastfm:sam") == {"Portishead": 9}


def test_pages_to_the_end_of_a_user_but_not_of_the_chart(lastfm, home, monkeypatch):
    monkeypatch.setattr("dualdiv.sources.sync.lastfm.PAGE_SIZE", 3)
    lastfm.service.chart = [f"Hit {number}" for number in range(50)]
    home.sync("lastfm", "lisa", "--chart", "7", "--friends", "0")
    assert [query["page"] for query in calls(lastfm, "user.getTopArtists")] == ["1", "2"]
    assert len(home.plays("lastfm:Lisa")) == 4
    assert len(calls(lastfm, "chart.getTopArtists")) == 3
    assert sum(name.startswith("Hit") for name in home.totals()) == 7


def test_says_when_there_are_more_friends(lastfm, home):
    assert "see --friends" in home.sync("lastfm", "lisa", "--friends", "2")
    assert "see --friends" not in home.sync("lastfm", "lisa", "--friends", "3")


def test_keeps_to_two_requests_a_second(lastfm, home):
    home.sync("lastfm", "lisa")
    assert min(later.time - earlier.time for earlier, later in pairwise(lastfm.requests)) == 0.5


def test_retries_passing_faults_with_longer_and_longer_waits(lastfm, home):
    faults = [error(200, 8, "Operation failed"), error(200, 11, "Offline"), error(500, 16, "Temporary")]
    lastfm.answer_next(*faults, (200, b"<html>Oops</html>"), "hang up")
    home.sync("lastfm", "sam")
    assert [later.time - earlier.time for earlier, later in pairwise(lastfm.requests[:6])] == [1, 2, 4, 8, 16]
    assert home.plays("lastfm:sam") == {"Portishead": 9}


def test_waits_out_the_rate_limit(lastfm, home):
    lastfm.answer_next(error(429, 29, "Rate limit exceeded"), (429, b"Slow down", {"Retry-After": 60}))
    home.sync("lastfm", "sam")
    assert [later.time - earlier.time for earlier, later in pairwise(lastfm.requests[:3])] == [4, 61]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (error(403, 10, f"Invalid API key {KEY}"), "DUALDIV_LASTFM_API_KEY: Invalid API key"),
        (error(403, 26, "Suspended \x1b[2JAPI key"), r"Suspended [^\x1b]*API key"),
        (error(400, 6, "Invalid parameters"), "refused artist.getSimilar.*Invalid parameters"),
    ],
)
def test_a_refusal_stops_all_calls_and_changes_nothing(lastfm, home, answer, message):
    lastfm.interfere = lambda request: answer if request.query["method"].startswith("artist.") else None
    with pytest.raises(DualDivError, match=message) as raised:
        home.sync("lastfm", "lisa")
    assert KEY not in str(raised.value)
    assert sum(request.query["method"].startswith("artist.") for request in lastfm.requests) == 1
    assert home.users() == {}


@pytest.mark.parametrize(
    ("name", "failure", "message"),
    [
        ("nobody", NotFoundError, "no user called 'nobody'"),
        ("hermit", DualDivError, "the profile is private"),
        ("quiet", DualDivError, "no plays"),
        (" ", InvalidInputError, "A user name has"),
    ],
)
def test_a_listener_who_cannot_be_synced(lastfm, home, name, failure, message):
    with pytest.raises(failure, match=message):
        home.sync("lastfm", name)
    assert home.users() == {}


def test_a_missing_or_mangled_key_is_named_before_any_request(lastfm, home, monkeypatch):
    monkeypatch.delenv("DUALDIV_LASTFM_API_KEY")
    with pytest.raises(InvalidInputError, match="Set DUALDIV_LASTFM_API_KEY"):
        home.sync("lastfm", "lisa")
    monkeypatch.setenv("DUALDIV_LASTFM_API_KEY", f"{KEY}\nmore")
    with pytest.raises(ValidationError, match="only letters") as raised:
        home.sync("lastfm", "lisa")
    assert KEY[:8] not in str(raised.value)
    assert lastfm.requests == []


def test_the_key_is_in_no_log_error_or_file(lastfm, home, caplog):
    caplog.set_level(logging.DEBUG)
    lastfm.interfere = lambda request: error(503, 11, f"Down: {request.query}") if len(lastfm.requests) > 3 else None
    with pytest.raises(DualDivError, match=r"keeps failing.*api_key") as raised:
        home.sync("lastfm", "lisa")
    assert KEY not in str(raised.value) + caplog.text
    assert len(list(home.settings.data_dir.glob("sync-lastfm/*/*"))) == 3
    for path in home.settings.data_dir.rglob("*"):
        assert path.is_dir() or KEY.encode() not in path.read_bytes()


def test_recent_plays_become_events_that_the_totals_already_hold(lastfm, home):
    lastfm.service.recent["Lisa"] = [("Low", None), ("Björk", 1_700_000_300), ("Tricky", 1_700_000_000)]
    for _ in range(2):
        home.sync("lastfm", "lisa")
        assert home.rows("SELECT time, count FROM events ORDER BY time") == [
            (1_700_000_000_000, 1),
            (1_700_000_300_000, 1),
        ]
        assert home.plays("lastfm:Lisa").items() >= {"Björk": 41, "Tricky": 1}.items()


def test_hidden_recent_plays_do_not_close_the_profile(lastfm, home):
    home.sync("lastfm", "lisa")
    lastfm.service.recent["Lisa"] = None
    assert "Skipped recent plays" in home.sync("lastfm", "lisa")
    assert home.users()["lastfm:Lisa"] is True
