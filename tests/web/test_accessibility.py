"""axe-core on every screen, and the keyboard."""

import re
from importlib.util import find_spec

import pytest
from playwright.sync_api import expect

from tests.needs import need
from tests.web.browser import open_tab, pick, press, settled, toast, took
from tests.web.findings import busy_month


@pytest.fixture(scope="module")
def audit():
    need(find_spec("axe_playwright_python"), "needs axe-playwright-python")
    from axe_playwright_python.base import AXE_SCRIPT

    def run(page, part="html"):
        """What lies outside `part` has been audited on another screen."""
        settled(page)
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE_SCRIPT)
        # Later cards and rows repeat the first ones, and preloading would only fetch the style sheets again.
        scope = {"include": [part], "exclude": [":is(.card, .column ol > li, .rules li):nth-child(n + 4)"]}
        options = {"resultTypes": ["violations"], "preload": False}
        found = page.evaluate("given => axe.run(...given).then(all => all.violations)", [scope, options])
        grave = [each for each in found if each["impact"] in ("serious", "critical")]
        assert [(each["id"], node["html"], node["failureSummary"]) for each in grave for node in each["nodes"]] == []

    return run


def test_no_screen_has_a_serious_violation(visit, audit, reader):
    """Each view is audited once. The list has every colour and control, so it is seen in both themes and widths."""
    page = visit("/")
    pick(page, "Search artists", "bjork")
    page.get_by_role("combobox", name="Search listeners").fill("listener")
    expect(page.get_by_role("listbox")).to_be_visible()
    audit(page)

    page.goto(f"/?user={reader}&tag=rock")
    page.get_by_role("switch", name="Popularity").click()
    expect(page.get_by_role("switch", checked=False)).to_have_count(1)
    settled(page)
    page.get_by_role("button", name="Adjust this reason").first.click()
    page.get_by_text("Score comes from").first.click()
    press(page, "Copy as curl")
    audit(page)
    page.set_viewport_size({"width": 390, "height": 900})
    page.emulate_media(color_scheme="dark")
    page.get_by_text("Likes and kinds of reason").click()
    audit(page)

    press(toast(page), "Dismiss")
    page.locator(".card .name a").first.click()
    audit(page, ".view")
    for view in ("Compare", "Tastes"):
        open_tab(page, view)
        audit(page, ".view")


def test_attributes_a_refused_filter_and_the_model_have_no_serious_violation(visit, audit, shop, failed_requests):
    page = visit("/?user=u1&view=why&item=i200", shop)
    audit(page, ".card-head")
    page.get_by_label("Filter", exact=True).fill("year <")
    press(page, "Apply")
    expect(page.locator("#where-problem")).not_to_be_empty()
    audit(page, ".results")
    took(failed_requests, "422")
    open_tab(page, "Model")
    audit(page, ".view")


def test_insights_have_no_serious_violation_in_either_theme_and_fit_a_phone(visit, audit, tab):
    tab.route("**/v1/insights", lambda route: route.fulfill(json=busy_month()))
    page = visit("/?user=u1&view=insights")
    expect(page.locator(".column-chart")).to_have_count(2)
    audit(page, ".view")
    page.set_viewport_size({"width": 390, "height": 900})
    page.emulate_media(color_scheme="dark")
    audit(page, ".view")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_key_form_has_no_serious_violation(visit, audit, keyed):
    audit(visit("/", keyed))


def test_the_keyboard_reaches_a_listener_and_their_results(visit):
    page = visit("/")
    search = page.get_by_role("combobox", name="Search listeners")
    search.fill("Listener 2")
    expect(page.get_by_role("option", selected=True)).to_contain_text("Listener 2")
    search.press("Escape")
    expect(search).to_have_attribute("aria-expanded", "false")
    search.press("ArrowDown")
    expect(search).to_have_attribute("aria-expanded", "true")
    search.press("ArrowDown")
    search.press("Enter")
    expect(page).to_have_title(re.compile("Listener 20"))
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.locator(".card .name a").first).to_be_focused()


def test_the_theme_follows_the_system_until_it_is_switched(visit):
    page = visit("/", color_scheme="dark")
    body, switch = page.locator("body"), page.get_by_role("button", name="Dark theme")
    dark = body.evaluate("body => getComputedStyle(body).backgroundColor")
    expect(switch).to_have_attribute("aria-pressed", "true")
    switch.click()
    page.reload()
    expect(switch).to_have_attribute("aria-pressed", "false")
    expect(body).not_to_have_css("background-color", dark)
