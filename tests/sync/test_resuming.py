import os

import pytest

from dualdiv.core.errors import BusyError, DualDivError
from dualdiv.sources.sync import client
from dualdiv.sources.sync.resume import MAX_AGE_SECONDS, resume_cache
from tests.sync.fake_lastfm import FLORENCE, error


def asked(server):
    return [(each.path, each.query, each.body) for each in server.requests]


def fail_after(server, count, home):
    server.interfere = lambda request: "hang up" if len(server.requests) > count else None
    with pytest.raises(DualDivError, match=r"cannot be reached at 127\.0\.0\.1.*again to resume"):
        home.sync("lastfm", "lisa")
    server.interfere = lambda request: None
    server.requests.clear()


@pytest.mark.parametrize("service", ["lastfm", "listenbrainz"])
def test_after_ctrl_c_nothing_is_fetched_twice(service, request, home, monkeypatch):
    server = request.getfixturevalue(service)

    def interrupt_every_third_request(seconds):
        if len(server.requests) == interrupt_at:
            raise KeyboardInterrupt

    monkeypatch.setattr(client, "sleep", interrupt_every_third_request)
    interrupt_at = 3
    while "Interrupted" in home.sync(service, "lisa"):
        assert home.users() == {}
        interrupt_at += 3
    in_pieces, version = asked(server), home.rows("SELECT version FROM state")
    assert interrupt_at > 9
    assert not (home.settings.data_dir / f"sync-{service}").exists()

    server.requests.clear()
    interrupt_at = None
    home.sync(service, "lisa")
    assert asked(server) == in_pieces
    assert home.rows("SELECT version FROM state") == version


def test_old_or_half_written_replies_are_fetched_again(lastfm, home):
    fail_after(lastfm, 5, home)
    old, cut, *_ = home.settings.data_dir.glob("sync-lastfm/*/*")
    long_ago = old.stat().st_mtime - MAX_AGE_SECONDS - 1
    os.utime(old, (long_ago, long_ago))
    cut.write_bytes(cut.read_bytes()[:5])
    home.sync("lastfm", "lisa")
    resumed = len(lastfm.requests)
    home.sync("lastfm", "lisa")
    assert resumed == (len(lastfm.requests) - resumed) - 3


@pytest.mark.parametrize("answer", [error(500, 8, "Operation failed"), (200, {"artist": {"stats": 1}})])
def test_one_artist_that_always_fails_does_not_block_the_rest(lastfm, home, answer):
    lastfm.interfere = lambda request: answer if request.query.get("artist") == "Múm" else None
    assert "Skipped look-ups that kept failing: Múm" in home.sync("lastfm", "lisa")
    assert home.tags(FLORENCE) == {"art pop": 100}


def test_an_outage_stops_the_sync_and_keeps_its_place(lastfm, home):
    lastfm.interfere = lambda request: (503, b"Down") if "artist" in request.query else None
    with pytest.raises(DualDivError, match="keeps failing"):
        home.sync("lastfm", "lisa")
    assert home.users() == {}
    lastfm.answer_next()
    lastfm.requests.clear()
    home.sync("lastfm", "lisa")
    assert all("artist" in request.query for request in lastfm.requests)
    assert ("Björk", "Múm", "Last.fm", 1) in home.similar()


def test_a_profile_that_was_private_is_asked_for_again(lastfm, home):
    lastfm.service.private.add("sam")
    with pytest.raises(DualDivError, match="private"):
        home.sync("lastfm", "sam")
    lastfm.service.private.clear()
    home.sync("lastfm", "sam")
    assert home.plays("lastfm:sam") == {"Portishead": 9}


def test_one_sync_at_a_time_per_service(lastfm, home):
    with resume_cache(home.settings.data_dir, "lastfm", "sam"), pytest.raises(BusyError, match="Another"):
        home.sync("lastfm", "lisa")
