"""The first screen as a newcomer and a returning guest meet it, and the way back to it."""

import json
from contextlib import closing

from playwright.sync_api import expect

from tests.web.browser import (
    delete_guest,
    expect_list,
    guest_of,
    holding,
    items_of,
    pick,
    press,
    settled,
    toast,
    took,
)


def become_guest(page, typed):
    pick(page, "Search artists", typed)
    press(page, "Show my list")
    guest = guest_of(page)
    settled(page)
    return guest


def upload(page, content):
    page.get_by_label("Choose a file").set_input_files({"name": "export", "mimeType": "", "buffer": content})


def test_the_artist_box_comes_first_and_finds_names_as_people_type_them(visit):
    page = visit("/", width=360)
    page.set_viewport_size({"width": 360, "height": 560})
    box = page.get_by_role("combobox", name="Search artists")
    expect(box).to_be_in_viewport(ratio=1)
    # The logo, the API docs and the theme come before it.
    for _ in range(4):
        page.keyboard.press("Tab")
    expect(box).to_be_focused()

    meant = {
        "guns and roses": "Guns N' Roses",
        "acdc": "AC/DC",
        "simon and garfunkel": "Simon & Garfunkel",
        "the eagles": "Eagles",
        "howlin’ wolf": "Howlin' Wolf",
        "rem": "R.E.M.",
        "radiohed": "Radiohead",
    }
    for typed in meant:
        pick(page, "Search artists", typed)
    expect(page.get_by_role("button", name="Remove")).to_have_text(list(meant.values()))


def test_back_and_forward_find_each_screen_as_it_was_left(visit, reader):
    page = visit("/")
    pick(page, "Search artists", "bjork")
    pick(page, "Search listeners", reader)
    settled(page)
    press(page, "More")
    expect(page.locator(".card")).to_have_count(20)
    name = page.locator(".card .name a").nth(16)
    name.scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    assert scrolled > 1000
    name.click()
    expect(page.locator(".verdict")).to_be_visible()

    def expect_the_long_list():
        expect(page.locator(".card")).to_have_count(20)
        settled(page)
        assert page.evaluate("scrollY") == scrolled

    page.go_back()
    expect_the_long_list()
    page.go_back()
    expect(page.get_by_role("button", name="Remove")).to_have_text(["Björk"])
    expect(page.get_by_text("Top picks for you")).to_be_visible()
    page.go_forward()
    expect_the_long_list()
    page.reload()
    expect_the_long_list()


def test_an_upload_accounts_for_every_artist_and_a_bad_one_gets_advice_for_a_visitor(visit, failed_requests):
    page = visit("/")
    problem = page.locator(".drop-zone + .problem")
    upload(page, b"")
    expect(problem).to_have_text("The upload is empty.")
    took(failed_requests, "422")
    upload(page, "Björk,Post,Isobel,19 Sep 2024 11:25\n".encode("cp1252"))
    expect(problem).to_contain_text("save it again as UTF-8")
    expect(problem).not_to_contain_text("--")

    lacking = [f"<b>Unknown {letter}" for letter in "ABCDEFGHIJKL"]
    artists = ["Radiohead"] * 3 + ["N.W.A.", "Toots & The Maytals", *lacking]
    plays = [
        {"artistName": name, "endTime": f"2024-01-{day:02} 10:00", "msPlayed": 99_000}
        for day, name in enumerate(artists, 1)
    ]
    upload(page, json.dumps(plays).encode())
    report = page.get_by_role("status", name="Your export")
    expect(report).to_contain_text("This catalogue has 3 of your 15 artists.")
    # After a refused file, the page finds that its guest was never stored.
    took(failed_requests, "status of 4")
    report.get_by_text("and 2 more").click()
    expect(report.locator("bdi:visible")).to_have_text(lacking)
    expect(page.locator(".preference a")).to_have_count(3)
    heard = page.locator(".groups section", has_text="Already heard").get_by_role("link")
    assert sorted(heard.all_inner_texts()) == ["N.W.A", "Toots and the Maytals"]
    press(report, "Close this report")
    expect(report).to_have_count(0)
    delete_guest(page)


def test_a_returning_guest_is_told_that_names_are_added_and_sees_no_dislike(visit, api, with_secret_of):
    page = visit("/")
    pick(page, "Search artists", "bjork")
    with holding(page, "**/v1/guests") as held:
        press(page, "Show my list")
        page.get_by_role("button", name="Saving…").dispatch_event("click")
    guest = guest_of(page)
    assert len(held) == 1
    own = with_secret_of(page)
    # What a visitor who typed these names would be shown, alone or with the stored like.
    tops = [api.ok("POST", "/v1/recommendations", {"likes": likes, "n": 2}) for likes in (["i0"], ["i0", "i1"])]
    disliked = sorted({item["id"] for top in [*tops, {"items": items_of(api, "u0", n=2)}] for item in top["items"]})
    for item in disliked:
        own.ok("PUT", f"/v1/users/{guest}/preferences/{item}", {"kind": "dislike"})

    page.get_by_role("link", name="Change").click()
    expect(page.get_by_text("Your profile has 1 like. What you add below joins it.")).to_be_visible()
    expect_list(page, items_of(own, guest, n=2))
    pick(page, "Search artists", "radiohead")
    joined = api.ok("POST", "/v1/recommendations", {"likes": ["i0", "i1"], "dislikes": disliked, "n": 2})
    expect_list(page, joined["items"])
    press(page, "Add to my list")
    expect(page.get_by_text("2 likes")).to_be_visible()

    page.go_back()
    delete_guest(page)
    own.fails(404, "GET", f"/v1/users/{guest}")
    expect(page.get_by_role("button", name="Show my list")).to_be_visible()


def test_a_stale_tab_neither_revives_its_guest_nor_deletes_a_newer_one(visit, window, with_secret_of):
    page = visit("/")
    old = become_guest(page, "bjork")
    old_secret = with_secret_of(page).headers["X-Guest-Secret"]
    with closing(window.new_page()) as stale, closing(window.new_page()) as awake:
        # A tab that the browser has put to sleep hears nothing from the others.
        stale.add_init_script("addEventListener('storage', (event) => event.stopImmediatePropagation())")
        for tab in (stale, awake):
            tab.goto(page.url)
            guest_of(tab)
        page.bring_to_front()
        delete_guest(page)
        expect(awake.locator(".notice[role=alert]")).to_contain_text("This guest profile has been deleted")
        new = become_guest(page, "radiohead")

        stale.bring_to_front()
        for control in (stale.locator(".votes button").first, stale.get_by_role("switch").first):
            control.click()
            expect(toast(stale)).to_contain_text("Not saved. This guest profile has been deleted")
            press(stale, "Dismiss")
        delete_guest(stale)
        expect(toast(stale)).to_contain_text("Your newer one is kept.")

    own = with_secret_of(page)
    assert [each["name"] for each in own.ok("GET", f"/v1/users/{new}")["preferences"]] == ["Radiohead"]
    own.fails(404, "GET", f"/v1/users/{old}", headers={"X-Guest-Secret": old_secret})
    delete_guest(page)
