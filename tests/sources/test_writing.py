import polars as pl
import pytest
from sqlalchemy import text

from dualdiv.core.errors import InvalidInputError
from dualdiv.facts.dataset import pair_keys
from dualdiv.sources import writing
from dualdiv.sources.batch import ImportBatch
from dualdiv.sources.writing import write_batches
from tests.sources import stored


def frame(columns, *rows):
    return pl.DataFrame(list(rows), schema=columns.split(), orient="row")


def whole_batch():
    return ImportBatch(
        users=frame("user name public", ("b", "Bea", True)),
        items=frame("item name", ("2", 'Say "Hi",\nthere'), ("1", "Björk")),
        preferences=frame("user item plays", ("a", "1", 3), ("a", "1", 4), ("b", "3", 1)),
        tags=frame("item tag weight", ("1", "Pop", 2.0), ("1", "pop ", 1.0)),
        friends=frame("user friend", ("a", "c"), ("a", "c"), ("a", "a")),
        similarities=frame("item other provider score", ("1", "2", "Us", 0.5)),
    )


def test_a_batch_is_stored_in_the_order_of_its_tables(database):
    write_batches(database, [whole_batch()])
    assert list(stored.names(database).items()) == [("2", 'Say "Hi",\nthere'), ("1", "Björk"), ("3", "3")]
    assert stored.query(database, "SELECT id, public FROM users ORDER BY key") == [("b", 1), ("a", 0), ("c", 0)]
    assert stored.preferences(database) == {("a", "1"): ("like", 7, None), ("b", "3"): ("like", 1, None)}
    assert stored.tags(database) == {("1", "pop"): 3}
    assert stored.friends(database) == {("a", "c")}
    assert stored.query(database, "SELECT provider, score FROM similarities") == [("Us", 0.5)]


@pytest.mark.parametrize("by_name", [False, True])
def test_the_keys_of_items_that_only_peoples_rows_mention_say_nothing_of_who_had_them(store, load, write, by_name):
    listed = write("items.csv", "item_id,name\nz,z\nm,m\n")
    load(listed, write("plays.csv", f"user,{'artist' if by_name else 'item'}\nann,d\nann,a\nann,m\nbob,c\nbob,b\n"))
    assert list(stored.names(store).values()) == list("zmabcd")


def test_only_real_changes_are_written_and_logged(database):
    write_batches(database, [whole_batch()])
    before = stored.everything(database)
    write_batches(database, [whole_batch()])
    assert stored.everything(database) == before

    written = write_batches(
        database, [ImportBatch(preferences=frame("user item plays", ("a", "1", 9), ("b", "3", None)))]
    )
    assert (+written.added, +written.altered) == ({}, {"preferences": 1})
    assert stored.plays(database)["a", "1"] == 9
    logged = f"SELECT touched FROM changes WHERE version > {before['state'][0][1]}"
    (pair,) = stored.query(database, "SELECT u.key, i.key FROM users u, items i WHERE u.id = 'a' AND i.id = '1'")
    assert [bytes(touched) for (touched,) in stored.query(database, logged)] == [pair_keys(*pair).tobytes()]


def test_rows_cut_into_parts_all_arrive(database, monkeypatch):
    monkeypatch.setattr(writing, "_ROWS_AT_ONCE", 150)
    rows = [(f"u{number % 7}", f"i{number}", number + 1) for number in range(500)]
    write_batches(database, [ImportBatch(preferences=frame("user item plays", *rows))])
    assert stored.plays(database) == {(user, item): plays for user, item, plays in rows}


def test_a_persons_own_choices_outlast_an_import(database):
    def imported(plays):
        rows = frame("user item plays", *[("a", item, plays) for item in "xyz"])
        write_batches(database, [ImportBatch(preferences=rows, research=True)])

    imported(5)
    with database.write() as transaction:
        for change in (
            "preferences SET kind = 2, opinion = 2 WHERE item_key = (SELECT key FROM items WHERE id = 'x')",
            "preferences SET ignored = true WHERE item_key = (SELECT key FROM items WHERE id = 'y')",
            "users SET public = false",
        ):
            transaction.connection.execute(text(f"UPDATE {change}"))
    imported(8)
    rows = stored.query(database, "SELECT kind, plays, ignored FROM preferences ORDER BY item_key")
    assert rows == [(2, 8, False), (1, 8, True), (1, 8, False)]
    assert stored.query(database, "SELECT public FROM users") == [(False,)]


def test_a_new_rating_changes_the_kind(database):
    for rating, kind in [(1.0, "dislike"), (4.0, "like"), (3.5, "seen"), (2.0, "dislike")]:
        write_batches(database, [ImportBatch(preferences=frame("user item rating", ("a", "x", rating)))])
        assert stored.preferences(database) == {("a", "x"): (kind, None, rating)}


def test_names_match_by_musicbrainz_id_first(database):
    catalogue = frame("item name mbid", ("1", "Prince", "m1"), ("2", "TAFKAP", None), ("311", "Blur", None))
    write_batches(database, [ImportBatch(items=catalogue)])
    items = frame("item name mbid", ("a", "TAFKAP", "m1"), ("b", "BLUR", "m3"), ("311", "311", None))
    rows = frame("user item plays", ("u", "a", 1), ("u", "b", 2), ("u", "311", 3))
    written = write_batches(database, [ImportBatch(items=items, preferences=rows, by_name=True)])
    assert stored.plays(database) == {("u", "1"): 1, ("u", "311"): 2, ("u", "name:311"): 3}
    assert stored.names(database) == {"1": "Prince", "2": "TAFKAP", "311": "Blur", "name:311": "311"}
    assert (len(written.matched), written.added["items"]) == (2, 1)


@pytest.mark.parametrize(
    "catalogue", [[], [("1", "Nirvana", "us")], [("1", "Nirvana", None)], [("name:Nirvana", "Nirvana", "us")]]
)
def test_namesakes_with_different_musicbrainz_ids_stay_apart(database, catalogue):
    write_batches(database, [ImportBatch(items=frame("item name mbid", *catalogue))])
    items = frame("item name mbid", ("name:Nirvana (2)", "Nirvana", "us"), ("name:Nirvana", "nirvana", "uk"))
    rows = frame("user item plays", ("u", "name:Nirvana (2)", 9), ("u", "name:Nirvana", 4))
    for _ in range(2):
        write_batches(database, [ImportBatch(items=items, preferences=rows, by_name=True)])
        played = "SELECT mbid, p.plays FROM items LEFT JOIN preferences p ON key = item_key ORDER BY p.plays"
        assert stored.query(database, played) == [("uk", 4), ("us", 9)]


def test_a_catalogue_does_not_take_over_a_namesake_with_another_musicbrainz_id(database):
    write_batches(
        database, [ImportBatch(items=frame("item name mbid", ("name:Nirvana", "Nirvana", "uk")), by_name=True)]
    )
    write_batches(database, [ImportBatch(items=frame("item name mbid", ("1", "Nirvana", "us")))])
    assert stored.query(database, "SELECT id, mbid FROM items ORDER BY key") == [("name:Nirvana", "uk"), ("1", "us")]


def test_another_sources_ids_are_refused_and_nothing_changes(database):
    def catalogue(*names):
        return ImportBatch(items=frame("item name", *zip("123", names, strict=True)))

    write_batches(database, [catalogue("Abba", "Blur", "Cher")])
    before = stored.everything(database)
    with pytest.raises(InvalidInputError, match=r"'1' is 'Abba' in the database and 'X' here.*--prefix"):
        write_batches(database, [ImportBatch(friends=frame("user friend", ("a", "b"))), catalogue("X", "Y", "Z")])
    assert stored.everything(database) == before
    write_batches(database, [catalogue("X", "Y", "Z")], same_ids=True)
    assert stored.names(database) == {"1": "X", "2": "Y", "3": "Z"}


def test_a_research_set_does_not_take_over_someone_elses_id(database):
    write_batches(database, [ImportBatch(preferences=frame("user item", ("2", "x")))])
    with pytest.raises(InvalidInputError, match="user ids already belong"):
        write_batches(database, [ImportBatch(preferences=frame("user item", ("2", "y")), research=True)])
    assert list(stored.plays(database)) == [("2", "x")]
