"""The Chromium on PATH, and the parts of the page that several tests look at."""

import shutil
import time
from contextlib import contextmanager, suppress

from playwright.sync_api import Error, expect, sync_playwright

from tests.needs import need

# Chromium would otherwise call its makers.
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]

# The limit only keeps a failure from hanging. A method's first use compiles its kernel.
PATIENCE_MS = 60_000


@contextmanager
def chromium():
    program = need(shutil.which("chromium") or shutil.which("chromium-browser"), "needs chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu", *_OFFLINE])
        yield browser
        browser.close()


def settled(page):
    expect(page.locator("main > :not(noscript)")).to_be_visible()
    expect(page.locator(".skeleton, [aria-busy]")).to_have_count(0)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def open_tab(page, name):
    page.get_by_role("navigation", name="Views").get_by_role("link", name=name).click()
    settled(page)


def pick(page, box, text):
    """Type in a search box and take its best match, by keyboard."""
    field = page.get_by_role("combobox", name=box)
    field.fill(text)
    field.press("Enter")
    expect(field.filter(visible=True).and_(page.locator(":not(:placeholder-shown)"))).to_have_count(0)


def toast(page):
    return page.locator("#toast")


def guest_of(page):
    expect(page.get_by_role("heading", level=1)).to_have_text("Guest")
    return page.url.rpartition("user=")[2]


def delete_guest(page):
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete my guest profile")
    expect(toast(page)).to_contain_text("deleted")


@contextmanager
def holding(page, pattern):
    """A slow link: the requests that match wait until the block ends. There must be at least one."""
    held, is_slow = [], True
    page.route(pattern, lambda route: held.append(route) if is_slow else route.fallback())
    yield held
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not held:
        assert time.monotonic() < deadline, f"nothing asked for {pattern}"
        page.wait_for_timeout(10)
    is_slow = False
    for route in held:
        with suppress(Error):  # The page may have given the request up.
            route.continue_()


def lose_reply(route):
    route.fetch()
    route.abort()


def took(failed_requests, cause):
    assert failed_requests and all(cause in each for each in failed_requests), failed_requests
    failed_requests.clear()


def items_of(api, user, **options):
    return api.ok("GET", f"/v1/users/{user}/recommendations", **options)["items"]


def expect_list(page, items):
    """The page shows just these items and sentences, in order."""
    assert items
    expect(page.locator(".card .name")).to_have_text([item["name"] for item in items])
    expect(page.locator(".card .sentence")).to_have_text(
        [each["text"] for item in items for each in item["explanations"]]
    )
