"""The `dualdiv` command as it is deployed: several processes, signals, and `kill -9`."""

import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from itertools import count

import httpx
import psutil

from dualdiv.core.errors import BusyError
from dualdiv.core.settings import Settings
from dualdiv.service.building import build
from dualdiv.store.database import Database
from tests.api.servers import KEY, Client, Command, eventually, fill_and_build, serving

SERVE = "serve", "--port", "0"
NO_REBUILDS = {"DUALDIV_REBUILD_INTERVAL": "0"}


def check_that_each_reads_the_others_writes(clients):
    for turn in range(6):
        writer = clients[turn % 2]
        best = writer.listed("u1")[0]
        writer.ok("PUT", f"/v1/users/u1/preferences/{best}")
        lists = [client.listed("u1") for client in clients]
        assert best not in lists[0]
        assert lists[0] == lists[1]


def check_that_counts_are_exact(clients):
    """Every list is served by one process, and then reported to both at once, with a response to every other one."""

    def report(client, reply, responds):
        path, source = f"/v1/users/{reply['user_id']}", {"list_id": reply["list_id"]}
        if responds:
            client.ok("POST", f"{path}/events", {"item_id": reply["items"][0]["id"], "kind": "click", **source})
        client.ok("POST", f"{path}/impressions", source)

    replies = [clients[turn % 2].ok("GET", f"/v1/users/u{10 + turn // 4}/recommendations") for turn in range(48)]
    assert len({(reply["user_id"], reply["experiment"]["arm"]) for reply in replies}) == 12

    def report_all(client):
        for turn, reply in enumerate(replies):
            report(client, reply, turn % 2)

    with ThreadPoolExecutor() as pool:
        list(pool.map(report_all, clients))
    for client in clients:
        insights = client.ok("GET", "/v1/insights")
        assert (insights["users"], insights["lists"], insights["impressions"]) == (12, 48, 480)
        arms = client.ok("GET", "/v1/experiments/trial")["arms"]
        assert [sum(arm[figure] for arm in arms) for figure in ("users", "lists", "successes")] == [12, 48, 24]


def fill_with_an_experiment(settings):
    fill_and_build(settings)
    (settings.data_dir / "dualdiv.toml").write_text("[experiments.trial]\narms.a = {}\narms.b = { explanations = 1 }")


def one_client_per_worker(server, url, opened):
    by_worker = {}

    def connect():
        client = opened.enter_context(Client(url, KEY))
        own_end = client.get("/health/live").extensions["network_stream"].get_extra_info("client_addr")
        for worker in psutil.Process(server.process.pid).children():
            if any(connection.raddr == own_end for connection in worker.net_connections()):
                by_worker[worker.pid] = client
        return len(by_worker) == 2

    eventually(connect)
    return list(by_worker.values())


def test_two_workers_on_sqlite(sqlite_settings):
    fill_with_an_experiment(sqlite_settings)
    with (
        Command(sqlite_settings, *SERVE, "--workers", 2, DUALDIV_API_KEY=KEY, **NO_REBUILDS) as server,
        ExitStack() as opened,
    ):
        clients = one_client_per_worker(server, server.url_when_ready(workers=2), opened)
        check_that_each_reads_the_others_writes(clients)

        token = clients[0].ok("POST", "/v1/tokens", {"user_id": "u1"})["token"]
        clients[1].get(f"/v1/users/u1?token={token}", headers={"Authorization": f"Bearer {token}"}).raise_for_status()
        counted = 'dualdiv_requests_total{method="GET",route="/v1/users/{user}/recommendations",status="200"} 18.0'
        assert all(counted in client.get("/metrics").text for client in clients)
        assert len({line["request_id"] for line in server.events("request")}) > 18
        assert not re.search(f"{KEY}|{token}|u1", server.output)
        check_that_counts_are_exact(clients)

        workers = psutil.Process(server.process.pid).children()
        server.process.kill()
        eventually(lambda: all(has_ended(worker) for worker in workers))


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_two_replicas_on_postgresql_and_a_graceful_stop(postgres_url, tmp_path):
    settings = Settings(data_dir=tmp_path / "data", database_url=postgres_url)
    fill_with_an_experiment(settings)
    with Command(settings, *SERVE, **NO_REBUILDS) as replica, serving(settings) as other:
        with Client(replica.url_when_ready()) as client:
            check_that_each_reads_the_others_writes([client, other])
            check_that_counts_are_exact([client, other])
        address = client.base_url.host, client.base_url.port

        with socket.create_connection(address) as slow:
            slow.sendall(
                b"PUT /v1/users/late HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
                b"Content-Length: 2\r\nExpect: 100-continue\r\n\r\n"
            )
            assert slow.recv(100).startswith(b"HTTP/1.1 100")
            replica.process.terminate()
            eventually(lambda: refuses_connections(address))
            slow.sendall(b"{}")
            assert slow.recv(100).startswith(b"HTTP/1.1 200")
        replica.process.wait()
        assert other.ok("GET", "/v1/users/late")["id"] == "late"


def refuses_connections(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) != 0


def holds_the_write_lock(database):
    with suppress(BusyError), database.write(wait=0.001):
        return False
    return True


def test_kill_9_during_writes_or_an_import_loses_nothing_acknowledged(settings, tmp_path):
    fill_and_build(settings)
    acknowledged, impressions = [], []

    def write_until_killed(url, thread):
        with Client(url) as client, suppress(httpx.TransportError):
            for number in count():
                client.ok("POST", "/v1/users/u1/plays", {"event_id": f"{thread}-{number}", "item_id": "i239"})
                acknowledged.append(f"{thread}-{number}")
                shown = {"list_id": client.ok("GET", "/v1/users/u1/recommendations")["list_id"]}
                impressions.append(client.ok("POST", "/v1/users/u1/impressions", shown)["counted"])

    with ThreadPoolExecutor() as pool, Command(settings, *SERVE, **NO_REBUILDS) as server:
        streams = [pool.submit(write_until_killed, server.url_when_ready(), thread) for thread in range(3)]
        eventually(lambda: len(acknowledged) > 30 or any(stream.done() for stream in streams))
    assert [stream.result() for stream in streams] == [None] * 3

    table = tmp_path / "plays.csv"
    table.write_text("user_id,item_id,plays\n" + "".join(f"new{n // 200},i{n % 200},5\n" for n in range(300_000)))
    with closing(Database(settings)) as database, Command(settings, "import", table) as importer:
        eventually(lambda: holds_the_write_lock(database) or importer.process.poll() is not None)
    assert importer.process.returncode == -9, importer.output

    with serving(settings) as api:
        stored = api.ok("GET", "/v1/users/u1/export")
        receipts = {receipt["event_id"] for receipt in stored["play_receipts"]}
        assert receipts >= set(acknowledged)
        assert 0 < sum(impressions) <= sum(len(each["items"]) for each in stored["impressions"])
        assert {each["id"]: each["plays"] for each in stored["preferences"]}["i239"] == len(receipts)
        assert len(api.ok("GET", "/v1/users", limit=1000)["users"]) == 48
        assert len(api.listed("u1")) == 10


def test_kill_9_during_a_build_leaves_a_snapshot_that_serves(sqlite_settings):
    def snapshots():
        return set(sqlite_settings.snapshot_dir.glob("snapshot-*"))

    fill_and_build(sqlite_settings)
    before = snapshots()
    with Command(sqlite_settings, "build", "--again") as builder:
        # The worst moment is while the new snapshot is half written, and that is over in milliseconds.
        while snapshots() == before and builder.process.poll() is None:
            time.sleep(0.001)
    assert builder.process.returncode == -9, builder.output

    with serving(sqlite_settings) as api:
        assert len(api.listed("u1")) == 10
        assert build(sqlite_settings, keep_weights=True) == api.ok("GET", "/v1/model")
    assert len(snapshots()) == 1
