"""Everything works through PgBouncer in transaction mode, and a direct connection still prepares its statements."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from dualdiv.core.settings import Settings
from dualdiv.service.building import build
from dualdiv.sources.choices import ImportOptions
from dualdiv.sources.exporting import export_tables
from dualdiv.sources.reading import read_paths
from dualdiv.sources.writing import write_batches
from dualdiv.store.database import Database
from tests.api.servers import serving
from tests.store.own_servers import pgbouncer
from tests.store.people import FIRST_SCHEMA
from tests.store.postgres import administer


def import_plays(database, path, plays):
    rows = [f"u{user},i{(user + step) % 30},{plays}\n" for user in range(20) for step in range(6)]
    path.write_text("user_id,item_id,plays\n" + "".join(rows))
    return write_batches(database, read_paths([path], ImportOptions())[0], same_ids=True)


def test_migration_import_export_build_writes_and_lists(postgres_url, tmp_path, monkeypatch):
    monkeypatch.setattr("dualdiv.store.bulk._ROWS_PER_SLICE", 50)
    administer(FIRST_SCHEMA, url=postgres_url)
    with pgbouncer(postgres_url) as url:
        settings = Settings(data_dir=tmp_path / "data", database_url=url)
        with closing(Database(settings)) as database:
            assert import_plays(database, tmp_path / "plays.csv", 5).added["preferences"] == 120
            assert import_plays(database, tmp_path / "plays.csv", 9).altered["preferences"] == 120
            assert export_tables(database, tmp_path / "export")["preferences.csv"] == 122
        build(settings, keep_weights=True)

        def like_and_list(number):
            user, item = f"u{number % 20}", f"i{(number + 10) % 25}"
            api.ok("PUT", f"/v1/users/{user}/preferences/{item}")
            return item not in api.listed(user)

        with serving(settings) as api, ThreadPoolExecutor(4) as pool:
            assert all(pool.map(like_and_list, range(24)))


def test_a_direct_connection_prepares_statements(postgres_url):
    with closing(Database(Settings(database_url=postgres_url))) as database, database.read() as connection:
        counts = [connection.exec_driver_sql("SELECT count(*) FROM pg_prepared_statements").scalar() for _ in range(9)]
    assert counts[-1] > counts[0]
