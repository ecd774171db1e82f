"""A database saved by any earlier version opens with nothing lost, and one from a later version is refused."""

from contextlib import closing
from datetime import UTC, date, datetime
from importlib.resources import files
from pathlib import Path

import polars as pl
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from dualdiv.core.errors import DatabaseUnavailableError
from dualdiv.sources.batch import ImportBatch
from dualdiv.sources.writing import write_batches
from dualdiv.store import tables
from dualdiv.store.catalogue import read_item
from dualdiv.store.database import Database
from dualdiv.store.erasures import erased_among
from dualdiv.store.profiles import read_personal_data
from dualdiv.store.users import erase_user, put_users
from tests.sources import stored

MIGRATIONS = ScriptDirectory(str(files("dualdiv.migrations")))


def differences_from_the_tables(database):
    with database.read() as connection:
        return compare_metadata(MigrationContext.configure(connection), tables.metadata)


def test_the_migrations_make_the_tables(database):
    assert MIGRATIONS.get_current_head() == tables.SCHEMA_VERSION
    assert differences_from_the_tables(database) == []


def restore(settings, version, *more_statements):
    saved = (Path(__file__).parent / "saved" / f"{version}.sql").read_text(encoding="utf-8")
    with closing(Database(settings, migrate=False)) as empty, empty.engine.begin() as connection:
        if empty.is_sqlite:
            saved = saved.replace("DOUBLE PRECISION", "DOUBLE").replace("BYTEA", "BLOB")
        for statement in (*saved.split(";"), *more_statements):
            connection.exec_driver_sql(statement)


@pytest.mark.parametrize("version", [script.revision for script in MIGRATIONS.walk_revisions()])
def test_a_saved_database_opens_whole(settings, version):
    restore(settings, version)
    with closing(Database(settings)) as database:
        assert differences_from_the_tables(database) == []
        with database.write() as transaction:
            assert put_users(transaction, [{"id": "new"}]) == 1
            lisa = read_personal_data(transaction.connection, "lisa", private_links=True, shown=[])
            bjork = read_item(transaction.connection, "b")
            assert erased_among(transaction.connection, ["gone"]) == (set() if version == "0001" else {"gone"})
        assert stored.miscounted(database) == []

    assert lisa == {
        "id": "lisa",
        "name": "Lisa",
        "public": False,
        "muted_styles": ["friends"],
        "attributes": {},
        "friends": [{"id": "007", "name": None, "mutual": False}],
        "preferences": [
            {"id": "b", "name": "Björk", "kind": "like", "plays": 12, "rating": 4.5, "ignored": True},
            {"id": "ac/dc", "name": "AC/DC", "kind": "dislike", "plays": None, "rating": None, "ignored": False},
        ],
        "latest": {"id": "b", "name": "Björk"},
        "events": [{"item_id": "b", "kind": "play", "time": datetime(2024, 1, 1, tzinfo=UTC), "count": 12}],
        "history": [{"item_id": "b", "day": date(2024, 1, 1), "plays": 12}],
        "impressions": [],
        "play_receipts": [{"event_id": "e1", "received_at": datetime(2024, 1, 1, tzinfo=UTC)}],
    }
    assert bjork == {
        "id": "b",
        "name": "Björk",
        "tags": ["icelandic"],
        "attributes": {},
        "hidden": False,
        "tag_weights": {"icelandic": 3},
        "mbid": "an-mbid",
        "provider": "Last.fm",
        "listeners": 2_000_000,
        "plays": 5_000_000_000,
        "similar": [{"id": "ac/dc", "provider": "Last.fm", "score": 0.25}],
    }


def test_the_first_schemas_opt_outs_and_uploads_are_recognised(settings):
    restore(
        settings,
        "0001",
        "INSERT INTO items (key, id, name, search_name) VALUES (2, 'name:X', 'X', 'x'), (3, 'name:Y', 'Y', 'y')",
        "INSERT INTO history VALUES (0, 2, 1, 1), (0, 3, 1, 1)",
        "INSERT INTO item_tags VALUES (3, 'pop', 1)",
    )
    with closing(Database(settings)) as database:
        assert stored.query(database, "SELECT id FROM users WHERE opt_out = 2") == [("lisa",)]
        assert stored.query(database, "SELECT count(DISTINCT life) FROM users") == [(2,)]
        with database.write() as transaction:
            erase_user(transaction, "lisa")
        assert list(stored.names(database)) == ["b", "ac/dc", "name:Y"]


def test_a_newer_database_is_refused(settings, database):
    with database.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(DatabaseUnavailableError, match="newer dualdiv"):
        Database(settings)


def test_what_the_first_schema_held_is_not_counted_twice_when_it_comes_again(settings):
    restore(settings, "0001", "INSERT INTO preferences VALUES (1, 0, 1, 100, NULL, FALSE)")
    noon = 1_704_110_400_000
    listens = [{"user": "lisa", "item": "b", "time": noon + minute * 60_000, "recorder": 7} for minute in range(12)]
    again = ImportBatch(
        events=pl.DataFrame(listens), preferences=pl.DataFrame({"user": ["007"], "item": ["b"], "plays": [100]})
    )
    later = ImportBatch(events=pl.DataFrame({"user": ["lisa", "007"], "item": "b", "time": noon + 10**9}))
    with closing(Database(settings)) as database:
        for batch, more in ((again, 0), (later, 1), (again, 1)):
            write_batches(database, [batch], same_ids=True)
            assert (stored.plays(database)["lisa", "b"], stored.plays(database)["007", "b"]) == (12 + more, 100 + more)
