import json

import pytest

from dualdiv.core.errors import InvalidInputError
from dualdiv.sources import upload
from tests.sources import stored
from tests.sources.made import EXPECTED, HETREC, SAMPLES, spotify, zipped
from tests.sources.uploading import import_upload


def plays_by_name(database):
    return {name: plays for (_, name), plays in stored.plays(database, "name").items()}


@pytest.mark.parametrize("sample", EXPECTED)
def test_a_sample_is_known_by_its_content_and_counts_once(sample, store, load, write):
    content = (SAMPLES / sample).read_bytes()
    load(write("renamed.bin", content), user="me")
    assert plays_by_name(store) == EXPECTED[sample]
    assert stored.query(store, "SELECT id, public FROM users") == [("me", False)]
    before = stored.everything(store)
    load(write("again.zip", content if sample.endswith(".zip") else zipped({"x/y.txt": content})), user="me")
    assert stored.everything(store) == before


def test_exports_from_several_services_do_not_double(store, load):
    load(SAMPLES / "lastfm-to-csv.csv", user="me")
    load(*(SAMPLES / name for name in EXPECTED), user="me")
    assert plays_by_name(store) == EXPECTED["lastfm-to-csv.csv"] | {"Florence + the Machine": 2}


def test_a_newer_export_adds_only_its_new_plays(store, load, write):
    old, shared, new = [("Air", f"2024-0{month}-01 10:00") for month in (1, 2, 3)]
    load(write("a.json", spotify(old, shared)), user="me")
    assert stored.preferences(store, "name") == {("me", "Air"): ("seen", 2, None)}
    load(write("b.json", spotify(shared, new)), user="me")
    assert stored.preferences(store, "name") == {("me", "Air"): ("like", 3, None)}


def test_parts_that_meet_within_a_day_add_up(store, load, write):
    parts = [write(f"{hour}.json", spotify(("Air", f"2024-01-01 {hour}:00"))) for hour in (10, 11)]
    load(*parts, user="me")
    assert plays_by_name(store) == {"Air": 2}


def test_names_match_despite_case_unicode_form_and_commas(dualdiv, store, write):
    catalogue = 'item_id,name\n1,BJO\u0308RK\n2,"Crosby, Stills & Nash"\n3,Sigur Ros\n'
    dualdiv("import", write("items.csv", catalogue))
    assert "2 of 9 names matched" in dualdiv("import", SAMPLES / "lastfm-to-csv.csv", "--user", "me")
    plays = stored.plays(store)
    assert (plays["me", "1"], plays["me", "2"], plays["me", "name:Sigur Rós"]) == (4, 1, 2)


def history_of(*names):
    return spotify(*((name, f"2024-01-{day:02} 10:00") for day, name in enumerate(names, 1)))


def catalogue_of(*names):
    return "item_id,name\n" + "".join(f"{number},{name}\n" for number, name in enumerate(names, 1))


def test_names_match_however_they_are_punctuated_but_never_on_a_typo(store, load, write):
    spellings = {
        "N.W.A": "N.W.A.",
        "Toots and the Maytals": "Toots & The Maytals",
        "Guns N' Roses": "Guns N’ Roses",
        "Florence + the Machine": "Florence and the Machine",
        "AC/DC": "ACDC",
        "Eagles": "The Eagles",
    }
    others = {"Radiohead": "Radiohed", "!!!": "...", "Area 1.5": "Area 15"}
    load(write("items.csv", catalogue_of(*spellings, *others)))
    load(write("me.json", history_of(*spellings.values(), *others.values(), "NWA")), user="me")
    assert plays_by_name(store) == dict.fromkeys([*spellings, *others.values()], 1) | {"N.W.A": 2}


def test_two_artists_of_the_catalogue_stay_apart_and_neither_is_guessed(store, load, write):
    load(write("items.csv", catalogue_of("The Sweet", "Sweet")))
    load(write("me.json", history_of("Sweet", "Sweet", "the sweet", "Sweet!")), user="me")
    assert stored.plays(store) == {("me", "1"): 1, ("me", "2"): 2, ("me", "name:Sweet!"): 1}


def test_a_later_catalogue_takes_over_a_near_name_only_if_it_has_no_other_like_it(store, load, write):
    load(write("me.json", history_of("NWA", "Sweet", "Fun")), user="me")
    load(write("items.csv", catalogue_of("N.W.A", "The Sweet", "Sweet", "Fun.", "Fun!")))
    assert stored.plays(store) == {("me", "1"): 1, ("me", "3"): 1, ("me", "name:Fun"): 1}


def test_a_second_catalogue_keeps_its_own_near_names_apart(store, load, write):
    load(write("items.csv", catalogue_of("Sweet", "N.W.A")))
    load(write("shop.csv", catalogue_of("The Sweet", "Sweet", "NWA")), prefix="shop:")
    assert sorted(stored.names(store).values()) == ["N.W.A", "Sweet", "The Sweet"]


def test_a_catalogue_that_comes_later_takes_over_the_names(store, load, write):
    load(SAMPLES / "lastfmstats.json", user="me")
    load(write("set.zip", zipped(HETREC)))
    load(SAMPLES / "lastfmstats.json", user="me")
    plays = stored.plays(store)
    assert (plays["me", "1"], plays["me", "3"], plays["2", "1"]) == (4, 5, 130)
    assert list(stored.names(store).values()).count("Björk") == 1


def test_listenbrainz_duets_and_namesakes(store, load, write):
    first, second = (f"{digit * 8}-0000-0000-0000-000000000000" for digit in "ab")
    load(write("items.csv", f"item_id,name,mbid\nus,Nirvana,{first}\nuk,Nirvana,{second}\n"))
    duet = [{"artist_credit_name": "Nirvana", "artist_mbid": first}, {"artist_credit_name": "Cher"}]
    tracks = [
        {"artist_name": "Nirvana & Cher", "mbid_mapping": {"artists": duet}},
        {"artist_name": "Nirvana", "mbid_mapping": {"artist_mbids": [second]}},
        {"artist_name": "Nirvana", "mbid_mapping": {"artist_mbids": [second]}},
        "not an object",
    ]
    listens = [{"listened_at": 1_700_000_000 + number, "track_metadata": each} for number, each in enumerate(tracks)]
    report = load(write("listens.json", json.dumps(listens)), user="me")
    assert stored.plays(store) == {("me", "us"): 1, ("me", "uk"): 2, ("me", "name:Cher"): 1}
    assert report.files[0].reasons() == ["1 skipped, no item name (record 4)"]


def test_a_track_that_was_still_playing_is_not_a_play(store, load, write):
    load(write("me.csv", "Air,Moon Safari,Talisman,\nAir,,Remember,19 Sep 2024 11:25\n"), user="me")
    assert plays_by_name(store) == {"Air": 1}


def test_private_fields_are_neither_stored_nor_printed(dualdiv, sqlite_settings, write):
    history = json.loads((SAMPLES / "spotify-extended.json").read_bytes())
    history[0]["ts"] = "broken"
    account = json.dumps({"username": "secret-name", "name": "secret-name"})
    archive = write("my.zip", zipped({"a/Audio.json": json.dumps(history), "Userdata.json": account}))
    printed = dualdiv("import", archive, "--user", "me")
    assert "time is not a Unix time or a date like 2024-09-19 (record 1)" in printed
    kept = b"".join(path.read_bytes() for path in sqlite_settings.data_dir.iterdir()) + printed.encode()
    assert b"Radiohead" in kept
    for private in (history[0]["ip_addr"], "secret-name", "Hyperballad"):
        assert private.encode() not in kept


def test_an_export_needs_an_owner(load):
    with pytest.raises(InvalidInputError, match="--user ID"):
        load(SAMPLES / "listenbrainz.zip")


def test_an_upload_may_be_kept_from_the_catalogue(store, load, write):
    load(write("set.zip", zipped(HETREC)))
    items = stored.everything(store)["items"]
    summary = import_upload(store, "me", SAMPLES / "lastfm-ghan.csv", add_items=False)
    left_out = summary.pop("unmatched_names")
    assert summary == {"format": "Last.fm history", "plays": 19, "matched": 2, "new": 0, "unmatched": 7, "skipped": 0}
    assert len(left_out) == 7 and "Sigur Rós" in left_out and "Björk" not in left_out
    assert stored.everything(store)["items"] == items
    assert {item: plays for (user, item), plays in stored.plays(store).items() if user == "me"} == {"1": 4, "3": 5}
    summary = import_upload(store, "me", SAMPLES / "spotify-account.zip", add_items=True)
    assert (summary["new"], summary["unmatched"], summary["skipped"]) == (7, 0, 3)
    assert summary["unmatched_names"] == []


def test_an_upload_names_the_most_played_first_and_may_be_utf16(store, write):
    history = "".join(f"{name},,x,1{day} Sep 2024 11:25\n" for day, name in enumerate(["Air", "Múm", "Múm"]))
    summary = import_upload(store, "me", write("a", history.encode("utf-16")), add_items=False)
    assert summary["unmatched_names"] == ["Múm", "Air"]


def test_an_upload_cannot_write_to_other_users_or_unpack_without_end(store, write, monkeypatch):
    with pytest.raises(InvalidInputError, match="not a listening history"):
        import_upload(store, "me", write("a", "user,artist,track,date\nann,Air,x,19 Sep 2024 11:25\n"), add_items=True)
    monkeypatch.setattr(upload, "MAX_UNPACKED_UPLOAD_BYTES", 2**20)
    with pytest.raises(InvalidInputError, match=r"^The upload unpacks to more than the limit of 1 MB"):
        import_upload(store, "me", write("b", zipped({"a.json": " " * 2**21})), add_items=True)
    assert stored.query(store, "SELECT * FROM users") == []
