"""One id is one person: sources do not merge unasked, and no import undoes an opt-out or a limit."""

from contextlib import closing

import pytest
from sqlalchemy import text

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.settings import Settings
from dualdiv.sources import writing
from dualdiv.sources.choices import ImportOptions
from dualdiv.sources.exporting import export_tables
from dualdiv.sources.reading import read_paths
from dualdiv.store import preferences, tables, users
from dualdiv.store.database import Database
from tests.sources import stored
from tests.sources.made import HETREC, spotify, zipped
from tests.sources.uploading import import_upload

CLASH = r"already belong.*--prefix.*--same-ids"


@pytest.fixture
def hetrec(write):
    return write("hetrec.zip", zipped(HETREC))


@pytest.fixture
def customers(write):
    return write("shop/plays.csv", "customer_id,item_id,plays\n2,a,5\n3,b,5\n4,a,1\n")


@pytest.fixture
def edit(store):
    def run(change, *arguments):
        with store.write() as transaction:
            return change(transaction, *arguments)

    return run


def forget_sources(transaction):
    transaction.connection.execute(text("UPDATE users SET source = 'unrecorded'"))


@pytest.mark.parametrize("migrated", [False, True])
@pytest.mark.parametrize("research_first", [True, False])
def test_a_clash_is_refused_in_either_order(store, load, edit, dualdiv, hetrec, customers, research_first, migrated):
    first, second = (hetrec, customers) if research_first else (customers, hetrec)
    load(first)
    if migrated:
        edit(forget_sources)
    before = stored.everything(store)
    with pytest.raises(InvalidInputError, match=CLASH):
        load(second)
    assert stored.everything(store) == before
    load(first)
    load(second, prefix="other:")
    assert stored.users(store)["other:2"] is not research_first
    assert "already stored under these ids: 2" in dualdiv("import", second, "--same-ids")


@pytest.mark.parametrize("migrated", [False, True])
def test_names_and_histories_do_not_join_research_users(store, load, edit, write, hetrec, migrated):
    load(hetrec)
    if migrated:
        edit(forget_sources)
    history = write("history.json", spotify(("Air", "2024-01-01 10:00")))
    for path, choices in [(write("users.csv", "user_id,name\n2,Alice\n"), {}), (history, {"user": "2"})]:
        with pytest.raises(InvalidInputError, match=CLASH):
            load(path, **choices)
    load(history, user="me")
    assert stored.users(store)["me"] is False


def test_a_customer_with_no_plays_yet_is_not_taken_over(load, edit, hetrec):
    edit(users.put_users, [{"id": "9", "name": "Alice"}])
    for _ in range(2):
        with pytest.raises(InvalidInputError, match=CLASH):
            load(hetrec)
        edit(forget_sources)


def test_two_research_sets_clash_even_in_one_command(load, write):
    def edition(name, film):
        write(f"{name}/README.txt", "MovieLens")
        return write(f"{name}/ratings.csv", f"userId,movieId,rating\n1,{film},5\n").parent

    small, large = edition("small", 1), edition("large", 2)
    with pytest.raises(InvalidInputError, match=CLASH):
        load(small, large)
    load(small)
    for other in (large, write("1m/ratings.dat", "1::1::5::0\n")):
        with pytest.raises(InvalidInputError, match=CLASH):
            load(other)


def test_two_tables_of_different_people_clash(load, write):
    load(write("a/users.csv", "user_id,name\n1,Ann\n2,Bob\n3,Cy\n"))
    with pytest.raises(InvalidInputError, match=CLASH):
        load(write("b/users.csv", "user_id,name\n1,Di\n2,Ed\n3,Flo\n"))


@pytest.mark.parametrize("migrated", [False, True])
@pytest.mark.parametrize("public", [False, True])
def test_tomorrows_table_and_rest_writes_need_no_flag(store, load, edit, write, customers, public, migrated):
    load(customers, public=public)
    edit(users.put_users, [{"id": "5", "name": "Eve"}])
    if migrated:
        edit(forget_sources)
    load(write("tomorrow.csv", "customer_id,item_id,plays\n2,c,1\n5,c,1\n"), public=public)
    assert stored.plays(store).keys() >= {("2", "a"), ("2", "c"), ("5", "c")}


def test_rest_writes_reach_research_users_but_a_name_makes_one_private(store, load, edit, write, hetrec):
    load(hetrec)
    edit(preferences.put_preferences, [{"user_id": "3", "item_id": "1"}])
    import_upload(store, "3", write("h.json", spotify(("Björk", "2024-01-01 10:00"))), add_items=True)
    edit(users.put_users, [{"id": "2", "name": "Alice"}, {"id": "9", "name": "Nine", "public": True}])
    load(hetrec, public=True)
    assert stored.users(store) == {"2": False, "3": True, "9": True}


def test_no_import_overrides_an_opt_out(store, load, edit, write, dualdiv, customers):
    load(customers)
    load(customers, write("users.csv", "user_id,public\n4,false\n"), public=True)
    edit(users.put_users, [{"id": "2", "public": False}])
    assert "because they opted out: 2." in dualdiv("import", customers, "--public")
    assert stored.users(store) == {"2": False, "3": True, "4": False}
    load(write("users.csv", "user_id,public\n2,true\n3,false\n4,true\n"))
    assert stored.users(store) == {"2": False, "3": False, "4": True}
    edit(users.put_users, [{"id": "2", "public": True}])
    load(customers, public=True)
    assert stored.users(store)["2"] is True


def test_an_export_of_the_first_format_keeps_its_opt_outs_and_its_personal_items(store, load, edit, write):
    write("old/dualdiv.json", '{"format": 1, "domain": "music"}')
    write("old/users.csv", "user_id,name,public,muted\nann,,false,\n2,,true,\n")
    write("old/items.csv", "item_id,name,mbid,hidden,provider,listeners,plays\nname:X,X,,false,,,\nb,B,,false,,,\n")
    write("old/preferences.csv", "user_id,item_id,kind,plays,rating,ignored\nann,name:X,like,3,,false\n")
    old = write("old/history.csv", "user_id,item_id,day,plays\nann,name:X,2024-01-01,3\n").parent
    load(old)
    before = stored.everything(store)
    load(old)
    assert stored.everything(store) == before
    load(write("plays.csv", "user,item\nann,b\n"), public=True)
    assert stored.users(store) == {"ann": False, "2": True}
    edit(users.erase_user, "ann")
    assert list(stored.names(store)) == ["b"]


@pytest.mark.parametrize(("table", "heading"), [(tables.preferences, "item"), (tables.friends, "friend")])
def test_only_an_export_takes_a_user_past_a_limit(store, load, write, monkeypatch, tmp_path, table, heading):
    three = write("three.csv", f"user,{heading}\nann,a\nann,b\nann,c\n")
    load(three)
    export_tables(store, tmp_path / "out")
    monkeypatch.setitem(writing._LIMITS, table, (writing._LIMITS[table][0], 2))
    load(three)
    load(write("two.csv", f"user,{heading}\nbob,a\nbob,b\n"))
    for user in ("ann", "bob"):
        with pytest.raises(InvalidInputError, match=rf"'{user}' \d {table.name}, and a user can have at most 2"):
            load(write("more.csv", f"user,{heading}\n{user},d\n"))
    with closing(Database(Settings(data_dir=tmp_path / "new"))) as new:
        writing.write_batches(new, read_paths([tmp_path / "out"], ImportOptions())[0])
        assert stored.query(new, f"SELECT count(*) FROM {table.name}") == [(3,)]
        assert stored.miscounted(new) == stored.miscounted(store) == []
