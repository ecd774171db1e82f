"""A frozen server is given up and a slow one is not, and the same goes for a client that holds the writers' lock."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import psutil
import pytest

from dualdiv.core.errors import BusyError, DatabaseUnavailableError
from dualdiv.core.settings import Settings
from dualdiv.store.database import Database
from dualdiv.store.probe import Probe
from dualdiv.store.users import put_users
from tests.api.servers import eventually, fill_and_build, serving
from tests.store.own_servers import own_postgres, pgbouncer, stopped
from tests.store.people import add, stored

REQUESTS = ("GET /health/ready", "GET /v1/users/u1/recommendations", "GET /v1/items?q=band", "PUT /v1/users/late")


@pytest.fixture(scope="module")
def server():
    with own_postgres() as started:
        yield started


@pytest.fixture
def hasty(monkeypatch):
    monkeypatch.setattr("dualdiv.store.pulse._QUIET_SECONDS", 0)
    monkeypatch.setattr("dualdiv.store.pulse._TRIVIAL_SECONDS", 0.2)


def send(api, request):
    connection = socket.create_connection((api.base_url.host, api.base_url.port), timeout=30)
    connection.sendall(f"{request} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())
    return connection


def status(connection):
    with connection:
        return int(connection.recv(12).split()[1])


def test_a_hundred_requests_get_503_from_a_frozen_server_and_service_resumes(server, tmp_path):
    settings = Settings(data_dir=tmp_path, database_url=f"{server.url}?connect_timeout=2")
    fill_and_build(settings)
    with serving(settings) as api:
        before = api.listed("u1")
        with server.frozen():
            waiting = [send(api, request) for request in REQUESTS * 25]
            assert api.get("/health/live").status_code == 200
            assert [status(connection) for connection in waiting] == [503] * 100
        eventually(api.is_ready)
        assert api.listed("u1") == before
        api.fails(404, "GET", "/v1/users/late")
        api.ok("PUT", "/v1/users/late")


def test_a_commit_that_a_frozen_server_behind_a_pooler_never_answers_is_not_acknowledged(server, hasty):
    def commit_while_frozen(freeze):
        with database.write():
            freeze.enter_context(server.frozen())

    with pgbouncer(server.url) as url, closing(Database(Settings(database_url=url))) as database:
        database.fail_fast()
        with (
            ThreadPoolExecutor() as pool,
            ExitStack() as freeze,
            pytest.raises(DatabaseUnavailableError, match="does not answer"),
        ):
            pool.submit(commit_while_frozen, freeze).result(timeout=30)
        eventually(lambda: succeeds(add, database, "after", despite=DatabaseUnavailableError))


def test_the_probe_leaves_a_frozen_session_of_a_healthy_server(server, hasty):
    with closing(Database(Settings(database_url=server.url))) as database, closing(Probe(database)) as probe:
        answer = probe.read()
        with database.read() as connection:
            asking = "SELECT pid FROM pg_stat_activity WHERE starts_with(query, 'SELECT mark')"
            sessions = [psutil.Process(pid) for pid in connection.exec_driver_sql(asking).scalars()]
        assert sessions
        with ThreadPoolExecutor() as pool, stopped(sessions):
            assert pool.submit(probe.read).result(timeout=30) == answer


def test_a_slow_statement_is_not_cut_off(postgres_url, hasty):
    with closing(Database(Settings(database_url=postgres_url))) as database:
        database.fail_fast()
        with database.read() as connection:
            assert connection.exec_driver_sql("SELECT 1 FROM pg_sleep(0.6)").scalar() == 1


def succeeds(action, *arguments, despite):
    with suppress(despite):
        action(*arguments)
        return True


@pytest.fixture
def strict(monkeypatch):
    monkeypatch.setattr("dualdiv.store.postgres._ABANDONED_SECONDS", 0.3)
    monkeypatch.setattr("dualdiv.store.postgres._HEARTBEAT_SECONDS", 0.01)


def test_a_writer_that_froze_in_a_copy_loses_the_lock(postgres_url, strict):
    freezing = """
import os, signal, sys
from dualdiv.core.settings import Settings
from dualdiv.store.database import Database
with Database(Settings(database_url=sys.argv[1])).write() as transaction:
    with transaction.connection.connection.cursor().copy("COPY users (key, id, public) FROM STDIN") as copy:
        copy.write_row((99, "frozen", False))
        print(flush=True)
        os.kill(os.getpid(), signal.SIGSTOP)
"""
    with (
        closing(Database(Settings(database_url=postgres_url))) as database,
        subprocess.Popen([sys.executable, "-c", freezing, postgres_url], stdout=subprocess.PIPE) as writer,
    ):
        try:
            assert writer.stdout.readline()
            eventually(lambda: succeeds(add, database, "next", 0.05, despite=BusyError), seconds=30)
        finally:
            writer.kill()
        assert stored(database) == {"next"}


def test_a_writer_that_only_takes_its_time_keeps_the_lock(postgres_url, strict):
    settings = Settings(database_url=postgres_url)
    with closing(Database(settings)) as slow, closing(Database(settings)) as other:
        with slow.write() as transaction:
            with pytest.raises(BusyError):
                add(other, "other", wait=0.5)
            put_users(transaction, [{"id": "slow"}])
        assert stored(other) == {"slow"}


def test_no_plan_of_the_probe_looks_costly_enough_to_compile(postgres_url):
    with closing(Database(Settings(database_url=postgres_url))) as database, closing(Probe(database)) as probe:
        for _ in range(10):
            probe.read("someone")
        session = probe._connection
        asking = "SELECT name FROM pg_prepared_statements WHERE starts_with(statement, 'SELECT mark')"
        ((name,),) = session.execute(asking).fetchall()
        session.execute("SET plan_cache_mode = force_generic_plan")
        ((explained,),) = session.execute(f"EXPLAIN (FORMAT JSON) EXECUTE {name}('{{someone}}')").fetchall()
    assert explained[0]["Plan"]["Total Cost"] < 1000
