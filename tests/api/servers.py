"""Real servers on a real socket, in a thread or as the `dualdiv` command, and a small catalogue for them."""

import json
import os
import random
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress

import httpx
import uvicorn

from dualdiv.api.app import create_app
from dualdiv.api.server import PROTOCOL
from dualdiv.api.settings import ServerSettings
from dualdiv.service.building import build
from dualdiv.store import friends as friend_links
from dualdiv.store import items, preferences, users
from dualdiv.store.database import Database

KEY = "a-key-for-tests"
GENRES = ("rock", "jazz", "folk", "techno")


def catalogue(user_count=48, item_count=240):
    """A batch of four scenes, in which each public listener likes mostly their own scene and has two friends."""
    chance = random.Random(0)
    batch = {"users": [], "items": [], "preferences": [], "friends": []}
    for number in range(item_count):
        tags = [GENRES[number % 4], f"{number % 7}0s", *(["rare"] if number >= item_count - 12 else [])]
        similar = [{"id": f"i{(number + 4) % item_count}", "provider": "Radio", "score": 0.8}]
        batch["items"].append({"id": f"i{number}", "name": f"Band {number}", "tags": tags, "similar": similar})
    for number in range(user_count):
        user = f"u{number}"
        batch["users"].append({"id": user, "name": f"Listener {number}", "public": True})
        liked = {*chance.sample(range(number % 4, item_count // 2, 4), item_count // 24), chance.randrange(item_count)}
        batch["preferences"] += [
            {"user_id": user, "item_id": f"i{item}", "plays": chance.randint(5, 99)} for item in sorted(liked)
        ]
        batch["friends"] += [{"user_id": user, "friend_id": f"u{(number + step) % user_count}"} for step in (4, -4)]
    return batch


def fill_and_build(settings, batch=None):
    batch = batch or catalogue()
    with closing(Database(settings)) as database, database.write() as transaction:
        transaction.claim_domain(batch.get("domain", "music"))
        users.put_users(transaction, batch["users"])
        items.put_items(transaction, batch["items"])
        preferences.put_preferences(transaction, batch["preferences"])
        friend_links.put_friends(transaction, batch["friends"])
    build(settings, keep_weights=True, tunes=False)


def eventually(check, seconds=180):
    """The first true value of `check()`. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.02)
    return result


class Client(httpx.Client):
    def __init__(self, url, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, trust_env=False, verify=False, timeout=120)

    def ok(self, method, path, body=None, **query):
        """The JSON of a reply that must be a success."""
        reply = self.request(method, path, json=body, params=query)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def fails(self, status, method, path, body=None, **arguments):
        """The message of a reply that must be an error with this status."""
        reply = self.request(method, path, json=body, **arguments)
        assert reply.status_code == status, reply.text
        assert reply.json()["error"].keys() == {"code", "message"}
        return reply.json()["error"]["message"]

    def listed(self, user, **options):
        return [item["id"] for item in self.ok("GET", f"/v1/users/{user}/recommendations", **options)["items"]]

    def is_ready(self):
        return self.get("/health/ready").status_code == 200


@contextmanager
def serving(settings, wait=True, demo=False, **server_settings):
    server_settings = {"access_log": False, "rebuild_interval": 0, **server_settings}
    app = create_app(settings, ServerSettings(**server_settings), demo=demo)
    config = uvicorn.Config(app, log_config=None, access_log=False, http=PROTOCOL, ws="none", timeout_keep_alive=600)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with Client(url, server_settings.get("api_key")) as client:
                if wait:
                    eventually(client.is_ready)
                yield client
        finally:
            server.should_exit = True
            thread.join()


class Command:
    """A running `dualdiv` command."""

    def __init__(self, settings, *arguments, **environment):
        url = settings.database_url.get_secret_value() if settings.database_url else ""
        self._log = settings.data_dir.parent / f"{time.monotonic_ns()}.log"
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "dualdiv", *map(str, arguments)],
                env={
                    **os.environ,
                    "DUALDIV_DATA_DIR": str(settings.data_dir),
                    "DUALDIV_DATABASE_URL": url,
                    **environment,
                },
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        """`kill -9`, for the command and its children."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    @property
    def output(self):
        return self._log.read_text()

    def events(self, name):
        return [line for line in map(json.loads, self.output.split("\n")[:-1]) if line["event"] == name]

    def url_when_ready(self, workers=1):
        eventually(lambda: self.process.poll() is not None or len(self.events("ready")) == workers)
        assert self.process.poll() is None, self.output
        return self.events("listening")[0]["url"]
