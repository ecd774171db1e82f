"""The Chromium on PATH, and the parts of the page that several tests look at."""

import shutil
import time
from contextlib import contextmanager, suppress

from playwright.sync_api import Error, expect, sync_playwright

from tests.needs import need

# Chromium would otherwise call its makers.
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
# This takes the place of Playwright's own list, so it repeats the features that call out or delay a page. The rest
# draw parts of a window that no one sees, or start a process for each page.
_NEEDLESS_FEATURES = [
    *("AimEnabled", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints", "PreconnectToSearch"),
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "LensOverlay", "PaintHolding"),
    *("InitialWebUI", "PreloadTopChromeWebUI", "WebUIReloadButton", "RenderDocument", "SpareRendererForSitePerProcess"),
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup"),
]

# The limit only keeps a failure from hanging. A method's first use compiles its kernel.
PATIENCE_MS = 60_000

# These are checked at every frame. An `expect` that fails at first waits 100 ms, and then longer, to look again.
_IS_SETTLED = """() => document.querySelector("main > :not(noscript)")?.checkVisibility()
    && !document.querySelector(".skeleton, [aria-busy]")"""
_HAS_TEXTS = """(wanted) => Object.entries(wanted).every(([selector, texts]) => {
    const found = [...document.querySelectorAll(selector)];
    return found.length === texts.length && found.every((each, place) => each.textContent === texts[place]);
})"""


@contextmanager
def chromium():
    program = need(shutil.which("chromium") or shutil.which("chromium-browser"), "needs chromium on PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", f"--disable-features={','.join(_NEEDLESS_FEATURES)}", *_OFFLINE]
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        yield browser
        browser.close()


def settled(page):
    page.wait_for_function(_IS_SETTLED)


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


def rewriting(edit):
    """A route's handler that edits the server's reply, or each list of a comparison."""

    def answer(route):
        reply = route.fetch().json()
        for part in reply.get("lists", [reply]):
            edit(part)
        route.fulfill(json=reply)

    return answer


def lose_reply(route):
    route.fetch()
    route.abort()


def took(failed_requests, cause):
    assert failed_requests and all(cause in each for each in failed_requests), failed_requests
    failed_requests.clear()


def items_of(api, user, **options):
    return api.ok("GET", f"/v1/users/{user}/recommendations", **options)["items"]


def said_of(items):
    """Each item's headline and then its explanations, beside the item."""
    return [(item, each) for item in items for each in (item["because"], *item["explanations"])]


def sentences_of(items):
    return [each["text"] for _, each in said_of(items)]


def expect_list(page, items):
    """The page shows just these items and sentences, in order."""
    assert items
    wanted = {".card .name": [item["name"] for item in items], ".card .sentence": sentences_of(items)}
    try:
        page.wait_for_function(_HAS_TEXTS, arg=wanted)
    except Error as error:
        error.add_note(f"Wanted {wanted}, and found {page.locator(', '.join(wanted)).all_text_contents()}")
        raise
