"""Where an item stands, what holds it up or back, and the buttons that act on that."""

import pytest
from playwright.sync_api import expect

from tests.web.browser import items_of, press, rewriting, settled, toast


@pytest.fixture
def page(visit, reader):
    return visit(f"/?user={reader}&view=why")


@pytest.fixture
def ask(page, api, reader):
    """Turns the page to an item, as a link does, and gives the API's verdict."""

    def about(item, **options):
        changes = {"item": item, "where": None, **options}
        page.evaluate("changes => import('/web/address.js').then(({ go, href }) => go(href(changes)))", changes)
        settled(page)
        return api.ok("GET", f"/v1/users/{reader}/explanations/{item}", **options)

    return about


def place_of(page):
    return page.locator(".figures div", has_text="Place in your list").locator("dd")


def test_the_place_is_a_number_or_a_depth_or_left_out(page, ask, api, reader):
    cursor = api.ok("GET", f"/v1/users/{reader}/recommendations")["next_cursor"]
    third_on_page_two = items_of(api, reader, cursor=cursor)[2]["id"]
    ask(third_on_page_two)
    expect(place_of(page)).to_have_text("13")

    for item, options in ((third_on_page_two, {"where": "tag = 'polka'"}), ("i0", {})):
        verdict = ask(item, **options)
        expect(page.locator(".verdict h2")).to_have_text(verdict["text"])
        expect(page.locator(".figures dt")).to_have_text(["Score"])

    page.route("**/explanations/*", rewriting(lambda verdict: verdict.update(position=None, rank=None, searched=40)))
    ask(third_on_page_two)
    expect(place_of(page)).to_have_text("Not in the first 40")
    expect(page.locator(".figures dt")).to_have_text(["Place in your list", "Score"])


def test_each_button_names_the_like_that_it_acts_on(page, ask, api, reader):
    def unused():
        return {each["id"] for each in api.ok("GET", f"/v1/users/{reader}")["preferences"] if each["ignored"]}

    api.ok("DELETE", f"/v1/users/{reader}/friends/u0")
    other = ask("i4")["most_influential"]["removed"]
    expect(page.locator(".influence p")).to_contain_text(f"your like of {other['name']}:")
    expect(page.locator(".verdict button")).to_have_text(
        ["Don’t use this like: Band 4", f"Don’t use this like: {other['name']}"]
    )
    page.locator(".influence button").click()
    expect(toast(page)).to_contain_text(f"No longer using your like of {other['name']}.")
    assert unused() == {other["id"]}
    press(page.locator(".verdict"), "Don’t use this like: Band 4")
    expect(page.locator(".verdict button").first).to_have_text("Use this like again: Band 4")
    assert unused() == {other["id"], "i4"}


def test_a_dislike_is_named_a_nameless_friend_is_not_and_no_reason_means_none(page, ask, api, reader):
    # These two have the same tags.
    api.ok("PUT", f"/v1/users/{reader}/preferences/i44", {"kind": "dislike"})
    assert ask("i16")["held_back_by"]["removed"]["id"] == "i44"
    expect(page.locator(".hindrance")).to_contain_text("Your dislike of Band 44 holds it back")
    expect(page.locator(".hindrance a")).to_have_text("Band 44")

    changes = {}
    page.route("**/explanations/*", rewriting(lambda verdict: verdict.update(changes)))
    for name, said in (("Ann", "is your friend Ann:"), ("User 1514", "is a friend:")):
        removal = {"removed": {"kind": "user", "id": "1514", "name": name}, "score": 0}
        changes.update(reason="ranked_lower", most_influential=removal)
        ask("i16")
        expect(page.locator(".influence")).to_contain_text(said)
        expect(page.locator(".influence button")).to_have_count(0)

    expect(page.locator(".influence, .reasons, .shares")).to_have_count(3)
    changes.update(reason="no_evidence")
    ask("i16")
    expect(page.locator(".influence, .reasons, .shares")).to_have_count(0)
    expect(page.get_by_role("button", name="Like Band 16", exact=True)).to_be_visible()
