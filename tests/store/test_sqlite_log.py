"""What keeps an acknowledged write in SQLite's log safe."""

import sqlite3
from contextlib import closing

from filelock import FileLock, Timeout

from dualdiv.store.database import Database
from tests.store.people import add


def test_macos_is_asked_to_flush_the_drives_cache(sqlite_settings):
    with closing(Database(sqlite_settings)) as database, database.read() as connection:
        flags = ("fullfsync", "checkpoint_fullfsync")
        assert [connection.exec_driver_sql(f"PRAGMA {flag}").scalar() for flag in flags] == [1, 1]


def test_commits_and_checkpoints_exclude_every_other_process(sqlite_settings, monkeypatch):
    """The WAL-reset race needs one of each at the same moment. An automatic checkpoint is part of its COMMIT."""
    seen, connect = set(), sqlite3.connect

    def note(statement):
        if statement == "COMMIT" or "wal_checkpoint" in statement:
            try:
                with FileLock(sqlite_settings.data_dir / "dualdiv.sqlite.lock").acquire(blocking=False):
                    seen.add((statement, "open to others"))
            except Timeout:
                seen.add((statement, "alone"))

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(note)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    with closing(Database(sqlite_settings)) as database:
        add(database, "lisa")
        database.forget_changes(1)
        assert (sqlite_settings.data_dir / "dualdiv.sqlite-wal").stat().st_size == 0
    assert seen == {("COMMIT", "alone"), ("PRAGMA wal_checkpoint(TRUNCATE)", "alone")}
