"""An erased person stays erased, and takes with them the items that only they brought in."""

from contextlib import closing

import pytest

from dualdiv.core.settings import Settings
from dualdiv.sources.choices import ImportOptions
from dualdiv.sources.exporting import export_tables
from dualdiv.sources.reading import read_paths
from dualdiv.sources.writing import write_batches
from dualdiv.store import items, preferences, users
from dualdiv.store.database import Database
from tests.sources import stored
from tests.sources.made import spotify
from tests.sources.uploading import import_upload

SAM = "sam-who-left"


@pytest.fixture
def files(write):
    plays = write("plays.csv", f"user,artist,plays\n{SAM},Air,3\n{SAM},Rare,1\nann,Air,2\nbob,Air,1\n")
    return plays, write("friends.csv", f"user,friend\nann,{SAM}\n{SAM},ann\nann,bob\n")


def edit(database, change, *arguments):
    with database.write() as transaction:
        change(transaction, *arguments)


def load_into(database, *paths, **choices):
    return write_batches(database, read_paths(paths, ImportOptions(**choices))[0])


def history_of(write, *artists):
    return write("history.json", spotify(*((artist, "2024-01-01 10:00") for artist in artists)))


def test_an_import_skips_the_erased_and_says_so(store, dualdiv, write, files):
    edit(store, users.erase_user, SAM)
    assert "they name erased users: 4." in dualdiv("import", *files)
    assert "they name erased users: 1." in dualdiv("import", history_of(write, "Mine"), "--user", SAM)
    assert (set(stored.users(store)), stored.friends(store)) == ({"ann", "bob"}, {("ann", "bob")})
    assert list(stored.names(store)) == ["Air"]
    edit(store, users.start_user, {"id": SAM})
    assert "erased" not in dualdiv("import", *files)
    assert stored.plays(store)[SAM, "Air"] == 3


def test_erasures_and_opt_outs_survive_an_export_and_no_erased_id_is_on_disk(database, files, tmp_path):
    with closing(Database(Settings(data_dir=tmp_path / "first"))) as first:
        load_into(first, *files, public=True)
        edit(first, users.erase_user, SAM)
        edit(first, users.put_users, [{"id": "ann", "public": False}])
        export_tables(first, tmp_path / "out")
    for path in (*(tmp_path / "first").iterdir(), *(tmp_path / "out").iterdir()):
        assert SAM.encode() not in path.read_bytes(), path

    edit(database, users.erase_user, "bob")
    load_into(database, *files, tmp_path / "out")
    load_into(database, *files, public=True)
    assert stored.users(database) == {"ann": False}

    # An old record of an erasure must not cost the id's new owner their place in the next export.
    edit(database, users.start_user, {"id": SAM})
    load_into(database, tmp_path / "out")
    export_tables(database, tmp_path / "out")
    with closing(Database(Settings(data_dir=tmp_path / "last"))) as last:
        load_into(last, tmp_path / "out")
        assert set(stored.users(last)) == {"ann", SAM}


@pytest.mark.parametrize("moved", [False, True])
def test_personal_items_go_unless_they_are_more_than_that_by_now(database, write, tmp_path, moved):
    with closing(Database(Settings(data_dir=tmp_path / "first"))) as first:
        source = first if moved else database
        load_into(source, write("items.csv", "item_id,name\n1,Known\n"))
        artists = "Known", "Only mine", "Unliked", "Shared", "Listed", "Tagged", "Edited"
        import_upload(source, SAM, history_of(write, *artists), add_items=True)
        load_into(source, write("own.csv", "artist,plays\nFrom a table,4\n"), user=SAM)
        load_into(source, write("plays.csv", "user,artist\nann,Shared\n"))
        load_into(source, write("items.csv", "item_id,name\n2,Listed\n"), write("tags.csv", "artist,tag\nTagged,pop\n"))
        edit(source, items.put_items, [{"id": "name:Edited", "tags": []}])
        edit(source, preferences.delete_preference, SAM, "name:Unliked")
        export_tables(source, tmp_path / "out")
    load_into(database, tmp_path / "out")

    edit(database, users.erase_user, SAM)
    for _ in range(2):
        assert set(stored.names(database).values()) == {"Known", "Shared", "Listed", "Tagged", "Edited"}
        load_into(database, tmp_path / "out")
    edit(database, users.erase_user, "ann")
    assert "Shared" not in stored.names(database).values()
