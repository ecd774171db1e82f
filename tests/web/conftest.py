"""A server with a small catalogue, and a page that fails its test on a console error or a request to anywhere else."""

import uuid

import pytest
from playwright.sync_api import expect

from dualdiv.core.settings import Settings
from tests.api.servers import Client, catalogue, fill_and_build, serving
from tests.web.browser import PATIENCE_MS, chromium, settled

expect.set_options(timeout=PATIENCE_MS)

EASILY_MISSED = [
    *("Guns N' Roses", "Simon & Garfunkel", "Eagles", "Howlin' Wolf"),
    *("Rema", "R.E.M.", "N.W.A", "Toots and the Maytals"),
]


@pytest.fixture(scope="session")
def music(tmp_path_factory):
    batch = catalogue()
    for item, name in zip(batch["items"], ["Radiohead", "Björk", "AC/DC", "Sigur Rós"], strict=False):
        item["name"] = name
    for item, name in zip(batch["items"][200:], EASILY_MISSED, strict=False):
        item["name"] = name
    settings = Settings(data_dir=tmp_path_factory.mktemp("web") / "data")
    fill_and_build(settings, batch)
    return settings


@pytest.fixture(scope="session")
def api(music):
    with serving(music, demo=True) as client:
        yield client


@pytest.fixture
def reader(api):
    """A user with two tastes and a friend, whom a test may change."""
    user = uuid.uuid4().hex
    likes = [{"user_id": user, "item_id": f"i{item}", "plays": 50 - item} for item in (0, 4, 8, 12, 1, 5, 9, 13)]
    friends = [{"user_id": user, "friend_id": "u0"}]
    api.ok("POST", "/v1/batch", {"users": [{"id": user, "name": "Maya"}], "preferences": likes, "friends": friends})
    yield user
    api.ok("DELETE", f"/v1/users/{user}")


@pytest.fixture
def with_secret_of(api):
    """A client that can reach a page's guest."""
    with Client(api.base_url) as client:

        def take_secret(page):
            client.headers["X-Guest-Secret"] = page.evaluate("localStorage.getItem('dualdiv.guest-secret')")
            return client

        yield take_secret


# Not for the session: while Playwright is open, no other test in the process can start an event loop.
@pytest.fixture(scope="module")
def window(api):
    with chromium() as browser:
        context = browser.new_context(base_url=str(api.base_url), permissions=["clipboard-read", "clipboard-write"])
        context.set_default_timeout(PATIENCE_MS)
        context.new_page()  # Keeps the window open between tests, since opening one costs far more than a tab.
        yield context


@pytest.fixture
def failed_requests():
    """A test that provokes failures takes them out of this list. Any that are left fail it."""
    return []


@pytest.fixture
def visit(window, api, failed_requests):
    """Opens an address in a new tab, with nothing stored."""
    page, origins, faults = window.new_page(), ["data:"], []

    def note(message):
        if message.type == "error":
            (failed_requests if message.text.startswith("Failed to load resource") else faults).append(message.text)

    page.on("console", note)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda sent: sent.url.startswith(tuple(origins)) or faults.append(sent.url))

    def open_page(address, server=api, width=1440, color_scheme="light", reduced_motion="reduce"):
        origins.append(str(server.base_url.join("/")))
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=color_scheme, reduced_motion=reduced_motion)
        page.goto(str(server.base_url.join(address)))
        if address != "/docs":
            settled(page)
        return page

    yield open_page
    page.evaluate("localStorage.clear()")
    page.close()
    assert faults + failed_requests == []
