from itertools import pairwise

import pytest

from dualdiv.core.errors import DualDivError, NotFoundError
from tests.sync.fake_listenbrainz import error, mbid, played


def test_gathers_the_listener_follows_chart_genres_counts_and_similar_artists(listenbrainz, home):
    output = home.sync("listenbrainz", "lisa")

    assert home.users() == {"listenbrainz:lisa": True, "listenbrainz:dj a/b?": True}
    assert home.plays("listenbrainz:lisa") == {"Björk": 45, "Garage Band": 9, "No Id": 8, "Bad Id": 7, "Obscure": 6}
    assert home.plays("listenbrainz:dj a/b?") == {"Portishead": 12}
    assert home.friends() == {("lisa", "dj a/b?")}
    assert home.tags("Björk") == {"art pop": 7, "trip hop": 2}
    assert home.tags("múm") == {"glitch": 3}
    totals = home.totals()
    assert totals["Björk"] == ("ListenBrainz", 10, 70)
    assert totals["Radiohead"] == ("ListenBrainz", 30, 210)
    assert totals["Obscure"] == totals["Garage Band"] == (None, None, None)
    assert home.similar() == {("Björk", "múm", "ListenBrainz", 1), ("Björk", "Portishead", "ListenBrainz", 0.25)}
    assert "Data from ListenBrainz, https://listenbrainz.org" in output
    assert "Skipped friends (no statistics have been computed yet): newcomer" in output
    assert "Skipped friends (not found): deleted" in output


def test_pages_until_a_short_page_and_asks_for_details_in_groups(listenbrainz, home):
    listenbrainz.service.chart = [played(f"Hit {number}", mbid(100 + number), 50) for number in range(230)]
    home.sync("listenbrainz", "lisa")
    asked = listenbrainz.requests
    assert [each.query["offset"] for each in asked if "sitewide" in each.path] == ["0", "200"]
    assert [len(each.body["artist_mbids"]) for each in asked if each.body] == [47, 50, 50, 50, 37]
    assert sum(name.startswith("Hit") for name in home.totals()) == 230


def test_namesakes_with_different_ids_stay_apart(listenbrainz, home):
    listenbrainz.service.top["lisa"] = [played("Nirvana", mbid(7), 20), played("Nirvana", mbid(8), 10)]
    for _ in range(2):
        home.sync("listenbrainz", "lisa", "--friends", "0")
        stored = home.rows("SELECT mbid, p.plays FROM preferences p JOIN items ON key = item_key ORDER BY mbid")
        assert stored == [(mbid(7), 20), (mbid(8), 10)]


def test_a_chart_that_is_not_computed_is_skipped(listenbrainz, home):
    listenbrainz.service.chart = None
    assert "Skipped the chart (no statistics" in home.sync("listenbrainz", "lisa")


def test_waits_as_the_headers_say_and_retries_server_errors(listenbrainz, home):
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset-In": 7, "X-RateLimit-Reset": 1}
    following = {"user": "lisa", "following": []}
    listenbrainz.answer_next(
        (*error(429, "Too many requests"), {"X-RateLimit-Reset-In": 30}), (502, b"Bad Gateway"), (200, following, spent)
    )
    home.sync("listenbrainz", "lisa")
    waits = [later.time - earlier.time for earlier, later in pairwise(listenbrainz.requests[:5])]
    assert waits == pytest.approx([31, 2, 8, 0.1])


def test_stops_when_told_to_wait_for_hours(listenbrainz, home):
    listenbrainz.answer_next((*error(429, "Too many requests"), {"X-RateLimit-Reset-In": 7200}))
    with pytest.raises(DualDivError, match=r"wait of 120 minutes.*resume"):
        home.sync("listenbrainz", "lisa")


def token_needed_for(*paths):
    def ask_for_token(request):
        if any(path in request.path for path in paths) and request.headers.get("Authorization") != "Token s3cret":
            return error(401, "You need to provide an Authorization header.")

    return ask_for_token


def parts_stored(home):
    stored = {
        "the list of friends": home.friends(),
        "the chart": "Radiohead" in home.totals(),
        "tags": home.tags("Björk"),
        "counts": home.totals()["Björk"][1],
        "similar artists": home.similar(),
    }
    return {part for part, found in stored.items() if found}


@pytest.mark.parametrize(
    ("paths", "parts"),
    [
        (["following"], ["the list of friends"]),
        (["sitewide"], ["the chart"]),
        (["metadata"], ["tags"]),
        (["popularity"], ["counts"]),
        (["metadata", "popularity"], ["tags", "counts"]),
        (["labs"], ["similar artists"]),
    ],
)
def test_an_optional_part_that_needs_a_token_is_skipped_and_nothing_is_lost(
    listenbrainz, home, monkeypatch, paths, parts
):
    listenbrainz.interfere = token_needed_for(*paths)
    assert f"Skipped {' and '.join(parts)} (DUALDIV_LISTENBRAINZ_TOKEN must" in home.sync("listenbrainz", "lisa")
    assert sum(paths[0] in each.path for each in listenbrainz.requests) == 1
    without_token = parts_stored(home)

    monkeypatch.setenv("DUALDIV_LISTENBRAINZ_TOKEN", "s3cret\n")
    assert "s3cret" not in home.sync("listenbrainz", "lisa")
    everything = parts_stored(home)
    assert everything - without_token == set(parts)

    monkeypatch.setenv("DUALDIV_LISTENBRAINZ_TOKEN", "expired")
    home.sync("listenbrainz", "lisa")
    assert parts_stored(home) == everything


def test_a_resumed_sync_asks_again_for_what_needed_a_token(listenbrainz, home, monkeypatch):
    refuse = token_needed_for("labs")
    listenbrainz.interfere = lambda request: error(403, "No") if "metadata" in request.path else refuse(request)
    with pytest.raises(DualDivError, match="403"):
        home.sync("listenbrainz", "lisa")
    listenbrainz.interfere = refuse
    monkeypatch.setenv("DUALDIV_LISTENBRAINZ_TOKEN", "s3cret")
    home.sync("listenbrainz", "lisa")
    assert home.similar()


def test_a_sync_stops_if_the_listeners_own_artists_need_a_token(listenbrainz, home):
    listenbrainz.interfere = token_needed_for("stats/user")
    with pytest.raises(DualDivError, match="DUALDIV_LISTENBRAINZ_TOKEN"):
        home.sync("listenbrainz", "lisa")
    assert home.users() == {}


def test_the_token_does_not_go_to_labs_on_another_host(listenbrainz, home, http_server, monkeypatch):
    monkeypatch.setenv("DUALDIV_LISTENBRAINZ_TOKEN", "s3cret")
    monkeypatch.setenv("DUALDIV_LISTENBRAINZ_LABS_URL", f"http://localhost:{http_server.server_port}/labs")
    monkeypatch.setenv("DUALDIV_CONTACT", "me@example.org")
    home.sync("listenbrainz", "lisa")
    seen = {("labs" in each.path, "Authorization" in each.headers) for each in listenbrainz.requests}
    assert seen == {(True, False), (False, True)}
    assert all(each.headers["User-Agent"].endswith(" ( me@example.org )") for each in listenbrainz.requests)


def test_an_unknown_algorithm_names_its_setting(listenbrainz, home, monkeypatch):
    monkeypatch.setenv("DUALDIV_LISTENBRAINZ_ALGORITHM", "retired")
    with pytest.raises(DualDivError, match="DUALDIV_LISTENBRAINZ_ALGORITHM"):
        home.sync("listenbrainz", "lisa")


@pytest.mark.parametrize(
    ("name", "failure", "message"),
    [("..", NotFoundError, "no user called"), ("newcomer", DualDivError, "no statistics have been computed")],
)
def test_a_listener_who_cannot_be_synced(listenbrainz, home, name, failure, message):
    with pytest.raises(failure, match=message):
        home.sync("listenbrainz", name)
    assert home.users() == {}


def test_recent_listens_become_events_that_the_totals_already_hold(listenbrainz, home):
    credited = {"artists": [{"artist_credit_name": "Björk", "artist_mbid": mbid(1)}]}
    listenbrainz.service.listens = [
        {"listened_at": 1_700_000_300, "track_metadata": {"artist_name": "Björk & Arca", "mbid_mapping": credited}},
        {"listened_at": 1_700_000_000, "track_metadata": {"artist_name": "Garage Band", "mbid_mapping": None}},
    ]
    home.sync("listenbrainz", "lisa")
    named = "SELECT i.name FROM events e JOIN items i ON i.key = e.item_key ORDER BY time"
    assert home.rows(named) == [("Garage Band",), ("Björk",)]
    assert home.plays("listenbrainz:lisa").items() >= {"Björk": 45, "Garage Band": 9}.items()
