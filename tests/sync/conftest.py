"""A local HTTP server that stands in for a service, and a clock that lets its waits pass at once."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
import typer
from sqlalchemy import text
from typer.testing import CliRunner

from dualdiv.cli.sync import command
from dualdiv.sources.sync import client
from dualdiv.store.database import Database
from tests.sync.fake_lastfm import KEY, FakeLastFm
from tests.sync.fake_listenbrainz import FakeListenBrainz


@dataclass
class Clock:
    now: float = 1000.0

    def sleep(self, seconds):
        self.now += seconds


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    body: object
    time: float


@dataclass
class Server:
    """`interfere` may answer a request in the service's place, with (status, body) or (status, body, headers)."""

    service: object
    interfere: object = lambda request: None
    requests: list = field(default_factory=list)

    def answer_next(self, *answers):
        queue = list(answers)
        self.interfere = lambda request: queue.pop(0) if queue else None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        fake, url = self.server.fake, urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(
            url.path, dict(parse_qsl(url.query)), dict(self.headers), json.loads(sent or "null"), self.server.clock.now
        )
        fake.requests.append(request)
        answer = fake.interfere(request) or fake.service.answer(request)
        if answer == "hang up":
            return
        status, body, headers = (*answer, {})[:3]
        content = body if isinstance(body, bytes) else json.dumps(body, ensure_ascii=False).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def http_server(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.clock = Clock()
    monkeypatch.setattr(client, "sleep", server.clock.sleep)
    monkeypatch.setattr(client, "monotonic", lambda: server.clock.now)
    url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("DUALDIV_LASTFM_URL", f"{url}/2.0/")
    monkeypatch.setenv("DUALDIV_LISTENBRAINZ_URL", url)
    monkeypatch.setenv("DUALDIV_LISTENBRAINZ_LABS_URL", f"{url}/labs")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def lastfm(http_server, monkeypatch):
    monkeypatch.setenv("DUALDIV_LASTFM_API_KEY", KEY)
    http_server.fake = Server(FakeLastFm())
    return http_server.fake


@pytest.fixture
def listenbrainz(http_server):
    http_server.fake = Server(FakeListenBrainz())
    return http_server.fake


class Home:
    """Runs `dualdiv sync` on one database, and reads back what it holds, by name."""

    def __init__(self, settings):
        self.settings = settings
        self.database = Database(settings)

    def sync(self, *arguments):
        url = self.settings.database_url
        environment = {
            "DUALDIV_DATA_DIR": str(self.settings.data_dir),
            "DUALDIV_DATABASE_URL": url and url.get_secret_value(),
        }
        app = typer.Typer()
        app.command()(command)
        return CliRunner().invoke(app, arguments, env=environment, catch_exceptions=False).output

    def rows(self, query, **values):
        with self.database.read() as connection:
            return [tuple(row) for row in connection.execute(text(query), values)]

    def users(self):
        return {user: bool(public) for user, public in self.rows("SELECT id, public FROM users")}

    def plays(self, user):
        joined = "preferences p JOIN users u ON u.key = user_key JOIN items i ON i.key = item_key"
        return dict(self.rows(f"SELECT i.name, p.plays FROM {joined} WHERE u.id = :user", user=user))

    def friends(self):
        joined = "friends JOIN users a ON a.key = user_key JOIN users b ON b.key = friend_key"
        return set(self.rows(f"SELECT a.name, b.name FROM {joined}"))

    def totals(self):
        return {name: tuple(rest) for name, *rest in self.rows("SELECT name, provider, listeners, plays FROM items")}

    def tags(self, artist):
        joined = "item_tags JOIN items ON key = item_key"
        return dict(self.rows(f"SELECT tag, weight FROM {joined} WHERE name = :artist", artist=artist))

    def similar(self):
        joined = "similarities s JOIN items a ON a.key = item_key JOIN items b ON b.key = other_key"
        return set(self.rows(f"SELECT a.name, b.name, s.provider, score FROM {joined}"))


@pytest.fixture
def home(sqlite_settings):
    opened = Home(sqlite_settings)
    yield opened
    opened.database.close()


@pytest.fixture
def home_on_each_database(settings):
    opened = Home(settings)
    yield opened
    opened.database.close()
