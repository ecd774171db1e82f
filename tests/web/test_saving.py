"""Feedback over a link that is slow, or that loses replies."""

import pytest
from playwright.sync_api import expect

from tests.web.browser import expect_list, holding, items_of, lose_reply, press, toast, took

WRITES = "**/preferences/*"


@pytest.fixture
def page(visit, reader):
    return visit(f"/?user={reader}")


@pytest.fixture
def likes(api, reader):
    """The names that the reader has gained since the test began."""

    def names():
        return {each["name"] for each in api.ok("GET", f"/v1/users/{reader}")["preferences"]}

    at_first = names()
    return lambda: names() - at_first


def test_a_slow_save_shows_and_a_second_click_is_one_change_that_outlasts_the_toast(page, api, reader, likes):
    items = items_of(api, reader)
    name = items[0]["name"]
    with holding(page, "**/recommendations"):
        with holding(page, WRITES):
            press(page, f"Like {name}")
            expect(toast(page)).to_contain_text("Saving…")
            press(page, f"Like {name}")
        expect(toast(page)).to_contain_text(f"Liked {name}.")
        # The like is stored, but its card is still on screen.
        press(toast(page), "Dismiss")
        press(page, f"Like {name}")
        expect(toast(page)).to_contain_text(f"Liked {name}.")
    assert likes() == {name}

    press(toast(page), "Dismiss")
    with holding(page, WRITES):
        press(page, "Undo last change")
        expect(toast(page)).to_contain_text("Saving…")
    expect(toast(page)).to_contain_text(f"Undone: Liked {name}.")
    assert likes() == set()
    expect_list(page, items)
    press(toast(page), "Dismiss")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)


def test_a_second_enter_never_acts_on_the_item_that_takes_the_first_ones_place(page, api, reader, likes):
    first = items_of(api, reader)[0]["name"]
    with holding(page, WRITES):
        page.get_by_role("button", name=f"Like {first}", exact=True).press("Enter")
        page.keyboard.press("Enter")
    expect(toast(page)).to_contain_text(f"Liked {first}.")
    items = items_of(api, reader)
    expect_list(page, items)
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name=f"Like {items[0]['name']}", exact=True)).to_be_focused()
    # Saves take turns, so one that the last Enter began would be over before this one is.
    page.get_by_role("switch", name="Popularity").click()
    expect(page.get_by_role("switch", checked=False)).to_have_count(1)
    assert likes() == {first}

    page.get_by_role("button", name="Don’t use this like: Radiohead").press("Enter")
    expect(page.get_by_role("heading", name="Likes not used")).to_be_visible()
    page.keyboard.press("Enter")
    page.get_by_role("switch", name="Popularity").click()
    expect(page.get_by_role("switch", checked=False)).to_have_count(0)
    stored = api.ok("GET", f"/v1/users/{reader}")["preferences"]
    assert [each["name"] for each in stored if each["ignored"]] == ["Radiohead"]


def test_the_toast_tells_a_lost_reply_from_a_lost_request(page, api, reader, likes, failed_requests):
    name = items_of(api, reader)[0]["name"]
    page.route(WRITES, lambda route: route.abort(), times=1)
    press(page, f"Like {name}")
    expect(toast(page)).to_contain_text("Not saved.")
    assert likes() == set()

    page.route(WRITES, lose_reply, times=2)
    press(page, f"Like {name}")
    expect(toast(page)).to_contain_text(f"Liked {name}.")
    assert likes() == {name}
    press(page, "Undo")
    expect(toast(page)).to_contain_text(f"Undone: Liked {name}.")
    assert likes() == set()
    took(failed_requests, "net::ERR_FAILED")


def test_a_link_that_dies_during_a_save_leaves_it_in_doubt_until_it_is_tried_again(
    page, api, reader, likes, failed_requests
):
    def die(route):
        page.route(f"**/v1/users/{reader}", lambda check: check.abort(), times=1)
        lose_reply(route)

    name = items_of(api, reader)[0]["name"]
    page.route(WRITES, die, times=1)
    press(page, f"Like {name}")
    expect(toast(page)).to_contain_text("This may or may not be saved.")
    press(page, "Try again")
    expect(toast(page)).to_contain_text(f"Liked {name}.")
    press(page, "Undo")
    expect(toast(page)).to_contain_text("Undone")
    assert likes() == set()
    took(failed_requests, "net::ERR_FAILED")
