"""A backup restored under a running process is refused while it is under way, and then used with no restart."""

import re
import sqlite3
import subprocess
from contextlib import closing, contextmanager, nullcontext

import psycopg
import pytest
from sqlalchemy import make_url

from dualdiv.core.errors import DatabaseUnavailableError
from dualdiv.core.settings import Settings
from dualdiv.store.database import Database
from dualdiv.store.probe import Probe
from dualdiv.store.users import put_users
from tests.store.own_servers import pgbouncer, program
from tests.store.people import FIRST_SCHEMA, add, stored
from tests.store.postgres import administer, new_postgres_database

# Behind a pooler the probe quotes this for itself.
NEW = "o'new;%s\\"


@contextmanager
def running(settings):
    with closing(Database(settings)) as database, closing(Probe(database)) as probe:
        add(database, "kept")
        probe.read()
        yield database, probe


def run(name, *arguments):
    return subprocess.run([program(name), *arguments], check=True, capture_output=True, text=True).stdout


def restore_all_but_the_last_keys(dump, url):
    """Runs what `pg_restore --clean` would, and returns the function that finishes it."""

    def apply(part):
        dump.with_suffix(".sql").write_text(part, encoding="utf-8")
        run("psql", "--set=ON_ERROR_STOP=1", "--file", dump.with_suffix(".sql"), url)

    script = re.sub(r"(?m)^\\(un)?restrict.*", "", run("pg_restore", "--clean", "--if-exists", "--file=-", dump))
    pause = re.search(r"ALTER TABLE ONLY \S+\s+ADD CONSTRAINT users_", script).start()
    apply(script[:pause])
    return lambda: apply(script[pause:])


def assert_refuses(database, probe, match=None):
    for use in (probe.read, lambda: stored(database), lambda: add(database, "early")):
        with pytest.raises(DatabaseUnavailableError, match=match):
            use()


def assert_serves(database, probe, restored):
    assert probe.read("lost")[1] is None
    add(database, NEW)
    assert probe.read(NEW)[1] is not None
    assert stored(database) == {*restored, NEW}


@pytest.fixture
def on_postgres(postgres_url, tmp_path):
    with running(Settings(database_url=postgres_url)) as (database, probe):
        run("pg_dump", "--format=custom", "--file", tmp_path / "dump", postgres_url)
        add(database, "lost")
        yield database, probe


@pytest.mark.parametrize("first_use", ["probe", "write"])
def test_a_restore_that_was_not_seen_to_start_is_noticed(on_postgres, postgres_url, tmp_path, first_use):
    database, probe = on_postgres
    finish = restore_all_but_the_last_keys(tmp_path / "dump", postgres_url)
    with pytest.raises(DatabaseUnavailableError, match="being restored"):
        probe.read() if first_use == "probe" else add(database, "early")
    assert_refuses(database, probe)
    finish()
    assert_serves(database, probe, {"kept"})


def test_a_database_that_is_dropped_and_created(on_postgres, postgres_url, tmp_path):
    name = make_url(postgres_url).database
    for step in (f"DROP DATABASE {name} WITH (FORCE)", f"CREATE DATABASE {name}"):
        administer(step)
        assert_refuses(*on_postgres)
    run("pg_restore", "--exit-on-error", "--dbname", postgres_url, tmp_path / "dump")
    assert_serves(*on_postgres, {"kept"})


@pytest.mark.parametrize("route", [nullcontext, pgbouncer])
def test_a_restore_in_one_transaction_is_neither_waited_for_nor_blocked(postgres_url, route, monkeypatch):
    monkeypatch.setattr("dualdiv.store.database._REQUEST_WAIT_SECONDS", 0.02)
    with route(postgres_url) as url, running(Settings(database_url=url)) as (database, probe):
        with psycopg.connect(postgres_url) as restore:
            restore.execute("LOCK users")
            assert_refuses(database, probe, match="locked")
            restore.execute("SET lock_timeout = '5s'; LOCK state")
        assert_serves(database, probe, {"kept"})


def test_an_older_backup_is_migrated_only_once_it_is_whole(on_postgres, postgres_url, tmp_path):
    with new_postgres_database() as old:
        administer(FIRST_SCHEMA, url=old)
        run("pg_dump", "--format=custom", "--file", tmp_path / "old", old)
    finish = restore_all_but_the_last_keys(tmp_path / "old", postgres_url)
    assert_refuses(*on_postgres)
    finish()
    assert_serves(*on_postgres, {"lisa", "007"})


@pytest.fixture
def on_sqlite(sqlite_settings, tmp_path):
    path = sqlite_settings.data_dir / "dualdiv.sqlite"
    with running(sqlite_settings) as (database, probe):
        run("sqlite3", path, f".backup '{tmp_path / 'backup'}'")
        add(database, "lost")
        yield database, probe, path


def test_sqlites_restore_of_this_schema_and_of_an_older_one(on_sqlite, tmp_path):
    database, probe, path = on_sqlite
    run("sqlite3", path, f".restore '{tmp_path / 'backup'}'")
    assert_serves(database, probe, {"kept"})
    with closing(sqlite3.connect(tmp_path / "old")) as old:
        old.executescript(FIRST_SCHEMA)
    run("sqlite3", path, f".restore '{tmp_path / 'old'}'")
    add(database, "first")
    assert_serves(database, probe, {"lisa", "007", "first"})


def test_a_file_renamed_into_place_is_used_by_every_worker_without_the_old_log(on_sqlite, sqlite_settings, tmp_path):
    database, probe, path = on_sqlite
    with closing(Database(sqlite_settings)) as other, closing(Probe(other)) as others_probe:
        assert others_probe.read("lost")[1] is not None
        path.rename(tmp_path / "aside")
        assert_refuses(database, probe)
        (tmp_path / "backup").rename(path)
        assert_serves(database, probe, {"kept"})
        assert_serves(other, others_probe, {"kept"})
    assert run("sqlite3", path, "PRAGMA integrity_check; SELECT id FROM users").split() == ["ok", "kept", NEW]
    assert run("sqlite3", tmp_path / "aside", "SELECT id FROM users").split() == ["kept", "lost"]


def test_a_write_during_which_the_file_was_replaced_is_not_acknowledged(on_sqlite, tmp_path):
    database, probe, path = on_sqlite
    with pytest.raises(DatabaseUnavailableError, match="replaced"), database.write() as transaction:
        put_users(transaction, [{"id": "unlinked"}])
        (tmp_path / "backup").rename(path)
    assert_serves(database, probe, {"kept"})
