"""A server with a small catalogue, and a page that fails its test on a console error or a request to anywhere else."""

import uuid

import pytest
from playwright.sync_api import expect

from dualdiv.core.settings import Settings
from dualdiv.facts import fatigue
from tests.api.servers import KEY, Client, catalogue, fill_and_build, serving
from tests.web.browser import PATIENCE_MS, chromium, settled
from tests.web.shop import CONFIG, serving_pictures, shop_catalogue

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


@pytest.fixture(scope="session")
def keyed(music):
    with serving(music, api_key=KEY) as client:
        yield client


@pytest.fixture(scope="session")
def pictures():
    with serving_pictures() as server:
        yield server


@pytest.fixture(scope="session")
def shop(tmp_path_factory, pictures):
    """Items with attributes, and two listeners with a dislike. No test changes it."""
    settings = Settings(data_dir=tmp_path_factory.mktemp("shop"))
    (settings.data_dir / "dualdiv.toml").write_text(CONFIG.format(origin=pictures.origin))
    fill_and_build(settings, shop_catalogue(pictures.origin))
    with serving(settings) as client:
        yield client


@pytest.fixture(autouse=True)
def tireless(monkeypatch):
    """Otherwise a list would depend on how long the earlier ones of the visit happened to stay on screen."""
    monkeypatch.setattr(fatigue, "_AGAIN", 0.0)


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
@pytest.fixture(scope="package")
def window(api):
    with chromium() as browser:
        context = browser.new_context(base_url=str(api.base_url), permissions=["clipboard-read", "clipboard-write"])
        context.set_default_timeout(PATIENCE_MS)
        yield context


@pytest.fixture(scope="package")
def tab(window):
    """The tests take turns in it, since a new tab starts a process and compiles every script again."""
    return window.new_page()


@pytest.fixture
def failed_requests():
    """A test that provokes failures takes them out of this list. Any that are left fail it."""
    return []


@pytest.fixture
def visit(tab, api, failed_requests):
    """Opens an address with nothing stored. It may `also` ask the origins that are listed."""
    page, origins, faults = tab, ["data:"], []

    def note(message):
        if message.type == "error":
            (failed_requests if message.text.startswith("Failed to load resource") else faults).append(message.text)

    listeners = {
        "console": note,
        "pageerror": lambda error: faults.append(error),
        "request": lambda sent: sent.url.startswith(tuple(origins)) or faults.append(sent.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)

    def open_page(address, server=api, width=1440, color_scheme="light", reduced_motion="reduce", also=()):
        origins.extend([str(server.base_url.join("/")), *also])
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=color_scheme, reduced_motion=reduced_motion)
        page.goto(str(server.base_url.join(address)))
        if address != "/docs":
            settled(page)
        return page

    yield open_page
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    page.evaluate("location.protocol === 'http:' && [localStorage.clear(), sessionStorage.clear()]")
    page.goto("about:blank")
    page.unroute_all(behavior="ignoreErrors")
    assert faults + failed_requests == []
