"""The names that an earlier version stored for search."""

from contextlib import closing

from dualdiv.core.names import search_name
from dualdiv.store.database import Database
from tests.sources import stored
from tests.store.test_schema import restore


def test_an_upgrade_gives_each_item_the_name_that_a_write_would(settings):
    earlier = {"R.E.M.": "r.e.m.", "Mø & D’Ângelo": "mø & d’angelo", "!!!": "!!!", "C# (Live)": "c# (live)"}
    rows = ", ".join(f"({key}, '{key}', '{name}', '{old}')" for key, (name, old) in enumerate(earlier.items(), 2))
    restore(settings, "0005", f"INSERT INTO items (key, id, name, search_name) VALUES {rows}")
    with closing(Database(settings)) as database:
        names = dict(stored.query(database, "SELECT name, search_name FROM items"))
    assert names == {name: search_name(name) for name in ["Björk", "AC/DC", *earlier]}
