from contextlib import closing

import numpy as np
import polars as pl
import pytest

from dualdiv.core.errors import DualDivError, InvalidInputError, NotFoundError, NotReadyError
from dualdiv.core.options import ListOptions
from dualdiv.core.vocabulary import Kind
from dualdiv.service.building import build
from dualdiv.service.callers import OPERATOR
from dualdiv.service.service import Service
from dualdiv.sources.batch import ImportBatch
from dualdiv.sources.writing import write_batches
from dualdiv.store.changes import KEY_TYPE
from dualdiv.store.users import erase_user
from tests.api.servers import serving
from tests.sources import stored
from tests.sync.fake_lastfm import BJORK


def write(home, domain="music", **frames):
    write_batches(
        home.database, [ImportBatch(domain=domain, **{name: pl.DataFrame(rows) for name, rows in frames.items()})]
    )


def kinds(home):
    return dict(home.rows("SELECT name, kind FROM preferences JOIN items ON key = item_key"))


def test_artists_join_the_catalogue_but_users_never_merge_with_namesakes(lastfm, home):
    catalogue = [{"item": "1", "name": "Bjork", "mbid": BJORK}, {"item": "2", "name": "portishead", "mbid": None}]
    write(home, items=catalogue, users=[{"user": "sam"}])
    assert "(2 already in the catalogue)" in home.sync("lastfm", "lisa")
    assert home.plays("lastfm:Lisa")["Bjork"] == 41
    assert home.plays("lastfm:sam") == {"portishead": 9}
    assert home.plays("sam") == {}
    assert home.users()["sam"] is False


def test_an_artist_played_twice_is_no_favourite(lastfm, home):
    home.sync("lastfm", "lisa")
    assert (kinds(home)["Low"], kinds(home)["Unheard Of"]) == (Kind.SEEN, Kind.LIKE)


def test_syncing_again_updates_plays_and_keeps_what_was_chosen_here(lastfm, home):
    home.sync("lastfm", "lisa")
    dislike = {"user": "lastfm:Lisa", "item": "name:Björk", "kind": Kind.DISLIKE.value}
    write(home, users=[{"user": "lastfm:Lisa", "public": False}], preferences=[dislike])
    lastfm.service.top["Lisa"]["Björk"] = 50
    home.sync("lastfm", "lisa")
    assert home.plays("lastfm:Lisa")["Björk"] == 50
    assert kinds(home)["Björk"] == Kind.DISLIKE
    assert home.users()["lastfm:Lisa"] is False


def test_syncing_again_follows_ended_friendships_and_closed_profiles(lastfm, home_on_each_database):
    home = home_on_each_database
    home.sync("lastfm", "lisa")
    write(home, users=[{"user": "local", "name": "Local"}], friends=[{"user": "lastfm:Lisa", "friend": "local"}])
    before = home.friends()
    lastfm.service.friends["Lisa"] = ["hermit", "sam"]
    home.sync("lastfm", "lisa", "--friends", "1")
    assert home.friends() == before

    lastfm.service.private.add("sam")
    ((version,),) = home.rows("SELECT version FROM state")
    home.sync("lastfm", "lisa")
    assert home.friends() == {("Lisa", "sam"), ("sam", "Lisa"), ("Lisa", "Local")}
    assert home.users()["lastfm:sam"] is False
    entries = home.rows("SELECT touched FROM changes WHERE subject = 1 AND version > :version", version=version)
    keys = {key for (touched,) in entries for key in np.frombuffer(touched, KEY_TYPE).tolist()}
    logged = [(name,) for key, name in home.rows("SELECT key, name FROM users") if key in keys]
    assert set(logged) == {("Lisa",), ("sam",), ("quiet",)}


def test_a_listener_whose_profile_has_closed_becomes_private(lastfm, home_on_each_database):
    home = home_on_each_database
    home.sync("lastfm", "lisa")
    before = home.users()
    lastfm.service.private.add("Lisa")
    with pytest.raises(NotReadyError, match="private"):
        home.sync("lastfm", "lisa")
    assert before["lastfm:Lisa"] and home.users() == before | {"lastfm:Lisa": False}


def test_a_listener_whose_account_is_gone_becomes_private(lastfm, home):
    home.sync("lastfm", "lisa")
    lastfm.answer_next((404, {"error": 6, "message": "User not found"}))
    with pytest.raises(NotFoundError):
        home.sync("lastfm", "lisa")
    assert home.users()["lastfm:Lisa"] is False


def test_names_that_cannot_be_stored_or_printed(lastfm, home):
    lastfm.service.top["sam"] |= {"nul\0": 5, "long" * 300: 5, " ": 5, "[red]\x1b[2J": 5}
    lastfm.service.tags["Portishead"] |= {"nul\0": 9, "long" * 300: 9}
    output = home.sync("lastfm", "sam")
    assert home.plays("lastfm:sam") == {"Portishead": 9, "[red]\x1b[2J": 5}
    assert home.tags("Portishead") == {"trip-hop": 100}
    assert "(not found): [red]" in output and "\x1b" not in output


def test_a_film_database_is_refused_before_any_request(lastfm, home):
    write(home, domain="films", items=[{"item": "1", "name": "Toy Story"}])
    with pytest.raises(InvalidInputError, match="holds films"):
        home.sync("lastfm", "lisa")
    assert lastfm.requests == []


def test_a_synced_listener_gets_recommendations_that_credit_the_service(lastfm, home):
    home.sync("lastfm", "lisa")
    build(home.settings, model="paper")
    with closing(Service(home.settings)) as service:
        reply = service.lists.recommend(OPERATOR, "lastfm:Lisa", ListOptions(explanations=8))
    (portishead,) = (item for item in reply["items"] if item["name"] == "Portishead")
    said = {each["style"]: each["text"] for each in portishead["explanations"]}
    assert "Last.fm" in said["provider_similarity"] and "Björk" in said["provider_similarity"]
    assert "sam" in said["friends"]


def erase(home, user):
    with home.database.write() as transaction:
        erase_user(transaction, user)


def kept_replies(home):
    return b"".join(reply.read_bytes() for reply in home.settings.data_dir.glob("sync-lastfm/*/*"))


def test_a_sync_asks_nothing_about_the_erased_and_stores_nothing_of_them(lastfm, home):
    home.sync("lastfm", "lisa")
    erase(home, "lastfm:sam")
    lastfm.requests.clear()
    assert "friends who were erased here: 1" in home.sync("lastfm", "lisa")
    assert all(request.query.get("user") != "sam" for request in lastfm.requests)
    with pytest.raises(NotFoundError, match="was erased"):
        home.sync("lastfm", "sam")
    assert "lastfm:sam" not in home.users()
    assert stored.miscounted(home.database) == []


def test_an_unfinished_sync_keeps_no_reply_that_names_the_erased(lastfm, home):
    def interrupted_sync():
        with pytest.raises(DualDivError, match="keeps failing"):
            home.sync("lastfm", "lisa")

    lastfm.interfere = lambda request: (503, b"Down") if "artist" in request.query else None
    interrupted_sync()
    assert b'"sam"' in kept_replies(home)
    with serving(home.settings, wait=False) as api:
        api.ok("DELETE", "/v1/users/lastfm:sam")
    assert b'"sam"' not in kept_replies(home)
    interrupted_sync()
    assert kept_replies(home) and b'"sam"' not in kept_replies(home)
