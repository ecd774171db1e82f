"""Readiness, automatic rebuilds, request ids, failures, the page, and uploads."""

import json
import re
import subprocess

import pytest
from filelock import FileLock
from sqlalchemy import make_url

from dualdiv.api.server import serve
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.settings import Settings
from dualdiv.service.building import build
from tests.api.servers import Client, catalogue, eventually, fill_and_build, serving
from tests.store.postgres import administer

on_sqlite = pytest.mark.parametrize("built", ["sqlite"], indirect=True)


def rebuilds(api, outcome):
    found = re.search(rf'dualdiv_rebuilds_total{{outcome="{outcome}"}} (\d+)', api.get("/metrics").text)
    return int(found[1]) if found else 0


def test_an_empty_server_takes_writes_and_serves_once_built(sqlite_settings):
    with serving(sqlite_settings, wait=False) as api:
        assert api.get("/health/live").status_code == 200
        assert "`dualdiv " in api.fails(503, "GET", "/health/ready")
        api.ok("POST", "/v1/batch", catalogue())
        assert "`dualdiv build`" in api.fails(503, "GET", "/v1/users/u1/recommendations")
        assert api.ok("GET", "/v1/items", q="band 7")["items"][0]["id"] == "i7"
        assert "dualdiv_ready 0" in api.get("/metrics").text

        summary = build(sqlite_settings, keep_weights=True)
        eventually(api.is_ready)
        assert len(api.listed("u1")) == 10
        assert api.ok("GET", "/v1/model") == summary
        assert "dualdiv_ready 1" in api.get("/metrics").text


def test_readiness_fails_while_the_database_is_away_and_recovers(postgres_url, tmp_path):
    settings, name = Settings(data_dir=tmp_path, database_url=postgres_url), make_url(postgres_url).database
    fill_and_build(settings)
    with serving(settings) as api:
        before = api.listed("u1")
        administer(
            f"ALTER DATABASE {name} ALLOW_CONNECTIONS false",
            f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'",
        )
        for request in ("GET /v1/users/u1/recommendations", "GET /health/ready", "PUT /v1/users/u1", "GET /v1/items"):
            assert name not in api.fails(503, *request.split())
        assert api.get("/health/live").status_code == 200

        administer(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        assert api.is_ready()
        assert api.listed("u1") == before


def test_an_erasure_brings_a_rebuild_that_leaves_nothing_on_disk(sqlite_settings):
    batch = catalogue()
    batch["users"].append({"id": "erased-id", "name": "Erased Name", "public": True})
    batch["preferences"].append({"user_id": "erased-id", "item_id": "i200"})
    batch["friends"].append({"user_id": "u1", "friend_id": "erased-id"})
    fill_and_build(sqlite_settings, batch)

    def traces():
        files = [path for path in sqlite_settings.data_dir.rglob("*") if path.is_file()]
        # Another process reads them: closing a SQLite file here would drop this process's locks on it.
        return subprocess.run(
            ["grep", "-l", "-e", "erased-id", "-e", "Erased Name", *files], capture_output=True
        ).stdout

    with serving(sqlite_settings, rebuild_interval=0.05) as api:
        api.ok("PUT", "/v1/users/erased-id/preferences/i201")
        assert "Erased Name" in api.get("/v1/users/u1/explanations/i200").text
        assert traces()
        api.ok("DELETE", "/v1/users/erased-id")
        assert "Erased Name" not in api.get("/v1/users/u1/explanations/i200").text
        # Every list asked for during the build and the swap must succeed.
        eventually(lambda: api.listed("u1") and rebuilds(api, "built"))
        assert "dualdiv_changes_since_build 0" in api.get("/metrics").text
        assert not traces()


def test_enough_changes_bring_a_rebuild_and_a_failed_one_keeps_the_snapshot(sqlite_settings, monkeypatch, capfd):
    fill_and_build(sqlite_settings)
    with serving(sqlite_settings, rebuild_interval=0.05) as api:
        model = api.ok("GET", "/v1/model")
        monkeypatch.setenv("PYTHONHASHSEED", "a value that stops the child from starting")
        api.ok("POST", "/v1/batch", {"preferences": [{"user_id": "u1", "item_id": f"i{200 + n}"} for n in range(40)]})
        eventually(lambda: rebuilds(api, "failed"))
        assert api.ok("GET", "/v1/model") == model
        assert len(api.listed("u1")) == 10
    assert "rows have changed" in capfd.readouterr().err


def test_a_rebuild_that_meets_a_manual_one_has_not_failed(sqlite_settings, capfd):
    fill_and_build(sqlite_settings)
    with FileLock(sqlite_settings.snapshot_dir / "build.lock"), serving(sqlite_settings, rebuild_interval=0.05) as api:
        api.ok("DELETE", "/v1/users/u2")
        outcome = eventually(lambda: re.search("rebuild (put off|failed|finished)", capfd.readouterr().err))
        assert (outcome[1], rebuilds(api, "failed"), rebuilds(api, "built")) == ("put off", 0, 0)


@on_sqlite
def test_a_bug_is_logged_under_the_request_id_and_not_shown(api, monkeypatch, capfd):
    monkeypatch.setattr("dualdiv.service.lists.Lists.similar", lambda *_: 1 / 0)
    reply = api.get("/v1/items/i1/similar", headers={"X-Request-ID": "trace-1"})
    assert (reply.status_code, reply.headers["x-request-id"]) == (500, "trace-1")
    assert "ZeroDivision" not in reply.text
    line = json.loads(eventually(lambda: capfd.readouterr().err))
    assert (line["request_id"], line["route"]) == ("trace-1", "/v1/items/{item}/similar")
    assert "ZeroDivisionError" in line["error"]
    assert api.get("/health/live", headers={"X-Request-ID": "<odd id>"}).headers["x-request-id"].isalnum()


@on_sqlite
def test_a_taken_port_is_a_plain_error(api, built):
    with pytest.raises(InvalidInputError, match="--port"):
        serve(built, port=api.base_url.port)


@on_sqlite
def test_the_pages_need_no_key_and_nothing_from_outside(api):
    with Client(api.base_url) as browser:
        docs = browser.get("/docs").text
        assert not re.search("https?://", docs)
        assets = re.findall(r'(?:src|href)="(.*?)"', docs)
        assert [browser.get(asset).status_code for asset in assets] == [200] * 3
        for path in ("/web/__init__.py", "/web/%2E%2E/settings.py", "/web/"):
            browser.fails(404, "GET", path)
        assert "default-src 'none'" in browser.get("/").headers["content-security-policy"]


def test_a_token_uploads_an_export_without_adding_to_the_catalogue(api, new_user):
    user = new_user()
    history = [
        {"endTime": f"2024-01-0{day} 10:00", "artistName": artist, "trackName": "Song", "msPlayed": 200_000}
        for artist in ("band 3", "Not In The Catalogue")
        for day in range(1, 8)
    ]
    with Client(api.base_url, api.ok("POST", "/v1/tokens", {"user_id": user})["token"]) as browser:
        summary = browser.ok("POST", f"/v1/users/{user}/imports", history)
        assert (summary["matched"], summary["new"], summary["unmatched"]) == (1, 0, 1)
        stored = browser.ok("GET", f"/v1/users/{user}/export")
        assert [(each["id"], each["plays"]) for each in stored["preferences"]] == [("i3", 7)]
        assert stored["history"][0] == {"item_id": "i3", "day": "2024-01-01", "plays": 1}
        assert "not a listening history" in browser.fails(422, "POST", f"/v1/users/{user}/imports", content=b"hello")
    api.ok("POST", f"/v1/users/{user}/imports", history, add_items=False)
    assert api.ok("GET", "/v1/items", q="not in the catalogue")["items"] == []

    api.ok("POST", f"/v1/users/{user}/imports", history)
    (added,) = api.ok("GET", "/v1/items", q="not in the catalogue")["items"]
    api.ok("DELETE", f"/v1/items/{added['id']}")
