"""What a visitor does, checked against what the API says."""

import json
import os
import subprocess
from pathlib import Path

from playwright.sync_api import expect

from tests.api.servers import KEY
from tests.web.browser import (
    delete_guest,
    expect_list,
    guest_of,
    items_of,
    open_tab,
    pick,
    press,
    said_of,
    sentences_of,
    settled,
    toast,
)

EXPORT = Path(__file__).parents[1] / "sources/samples/spotify-extended.zip"


def run_copied_curl(page, **variables):
    press(page, "Copy as curl")
    expect(page.locator(".curl")).to_contain_text("Copied")
    command = page.evaluate("navigator.clipboard.readText()")
    assert KEY not in command
    environment = {"PATH": os.environ["PATH"], **variables}
    return json.loads(subprocess.run(command, shell=True, env=environment, capture_output=True, check=True).stdout)


def test_picking_a_listener_and_following_names(visit, api):
    page = visit("/")
    expect(page.get_by_text("The listeners are simulated. Tags and similar artists are model-labelled")).to_be_visible()
    expect_list(page, items_of(api, "u0", n=2))
    pick(page, "Search listeners", "listener 17")
    items = items_of(api, "u17")
    expect_list(page, items)

    first = page.locator(".card").first
    expect(first.locator(".chip")).to_have_text(items[0]["tags"])
    first.get_by_text("Score comes from").click()
    shares = sorted(items[0]["shares"].values(), reverse=True)
    expect(first.locator(".shares li b")).to_have_text(
        [f"{share:.0%}" if share >= 0.005 else "<1%" for share in shares]
    )

    said = said_of(items)
    named = [one for item, each in said for one in each["evidence"] if one["id"] != item["id"]]
    links = page.locator(".sentence a")
    expect(links).to_have_text([one["name"] for one in named])
    item, user, tag = (next(one for one in named if one["kind"] == kind) for kind in ("item", "user", "tag"))
    links.nth(named.index(item)).click()
    expect(page.locator(".verdict h2")).to_have_text(f"You already like {item['name']}.")
    page.go_back()
    links.nth(named.index(user)).click()
    expect_list(page, items_of(api, user["id"]))
    page.go_back()
    expect_list(page, items)
    links.nth(named.index(tag)).click()
    expect_list(page, items_of(api, "u17", tag=tag["id"]))


def test_typed_artists_make_a_private_guest_who_can_be_deleted(visit, api, with_secret_of):
    page = visit("/")
    for typed in ("BJORK", "sigur ros", "ac/dc"):
        pick(page, "Search artists", typed)
    press(page, "Remove AC/DC")
    expect_list(page, api.ok("POST", "/v1/recommendations", {"likes": ["i1", "i3"], "n": 2})["items"])
    assert api.ok("GET", "/v1/users", q="Guest")["users"] == []

    press(page, "Show my list")
    guest = guest_of(page)
    assert api.ok("GET", "/v1/users", q="gue")["users"] == []
    api.fails(403, "GET", f"/v1/users/{guest}")
    api = with_secret_of(page)
    profile = api.ok("GET", f"/v1/users/{guest}")
    assert not profile["public"]
    assert [each["name"] for each in profile["preferences"]] == ["Björk", "Sigur Rós"]
    pick(page, "Add an artist", "radioh")
    expect(toast(page)).to_contain_text("Liked Radiohead.")
    expect_list(page, items_of(api, guest))
    assert run_copied_curl(page)["items"] == items_of(api, guest)
    assert api.headers["X-Guest-Secret"] not in page.evaluate("navigator.clipboard.readText()") + page.url

    page.get_by_role("link", name="Change").click()
    page.get_by_role("link", name="Back to your list").click()
    delete_guest(page)
    api.fails(404, "GET", f"/v1/users/{guest}")


def test_a_dropped_export_leaves_the_catalogue_as_it_was(visit, api, with_secret_of):
    page = visit("/")
    drag = page.evaluate_handle(
        "bytes => { const drag = new DataTransfer(); drag.items.add(new File([new Uint8Array(bytes)], 'a.zip'));"
        "return drag }",
        list(EXPORT.read_bytes()),
    )
    page.locator(".drop-zone").dispatch_event("drop", {"dataTransfer": drag})
    guest = guest_of(page)
    expect(page.locator(".upload-report")).to_contain_text("This catalogue has 4 of your 9 artists.")
    expect(page.locator(".preference").first).to_contain_text("Radiohead")
    expect_list(page, items_of(with_secret_of(page), guest))
    assert api.ok("GET", "/v1/items", q="Daft Punk")["items"] == []
    delete_guest(page)


def test_each_kind_of_feedback_changes_the_list_and_can_be_undone(visit, api, reader):
    page = visit(f"/?user={reader}", reduced_motion="no-preference")
    stored, lists = [api.ok("GET", f"/v1/users/{reader}")], [items_of(api, reader)]

    def changed(message):
        expect(toast(page)).to_contain_text(message)
        stored.append(api.ok("GET", f"/v1/users/{reader}"))
        lists.append(items_of(api, reader))
        assert lists[-1] != lists[-2]
        expect_list(page, lists[-1])
        expect(page.locator(".sentence").last).to_be_visible()
        return {each["name"]: each for each in stored[-1]["preferences"]}

    name = lists[-1][0]["name"]
    page.get_by_role("button", name=f"Like {name}", exact=True).press("Enter")
    assert changed(f"Liked {name}.")[name]["kind"] == "like"
    name = lists[-1][0]["name"]
    expect(page.locator(".votes").first).to_be_focused()

    page.get_by_role("button", name=f"Dislike {name}", exact=True).dblclick(delay=150)
    assert changed(f"Disliked {name}.")[name]["kind"] == "dislike"

    place, name = next(
        (place, one["name"])
        for place, each in enumerate(each for item in lists[-1] for each in item["explanations"])
        for one in each["evidence"]
        if one["kind"] == "item"
    )
    page.get_by_role("button", name="Adjust this reason").nth(place).click()
    press(page, f"Don’t use this like: {name}")
    assert changed(f"No longer using your like of {name}.")[name]["ignored"]

    style = next(each["style"] for item in lists[-1] for each in item["explanations"])
    page.get_by_role("button", name="Adjust this reason").first.click()
    press(page.locator(".card"), "Mute this kind of reason")
    changed("Muted")
    assert stored[-1]["muted_styles"] == [style]
    expect(page.get_by_role("switch", checked=False)).to_have_count(1)

    for step in (3, 2, 1, 0):
        if step:
            page.get_by_role("button", name="Undo").click()
        else:
            page.keyboard.press("Control+z")
        expect_list(page, lists[step])
        assert api.ok("GET", f"/v1/users/{reader}") == stored[step]
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)


def test_more_pages_on_and_a_like_keeps_the_length(visit, api, reader):
    page = visit(f"/?user={reader}")
    first = api.ok("GET", f"/v1/users/{reader}/recommendations")
    second = items_of(api, reader, cursor=first["next_cursor"])
    press(page, "More")
    expect_list(page, first["items"] + second)
    expect(page.locator(".card .name a").nth(10)).to_be_focused()
    press(page, f"Like {second[-1]['name']}")
    expect(toast(page)).to_contain_text("Liked")
    expect_list(page, items_of(api, reader, n=20))

    page.goto(f"/?user={reader}&tag=rare")
    press(page, "More")
    expect(page.get_by_text("That is the end of the list.")).to_be_visible()
    expect(page.locator(".card")).to_have_count(12)


def test_options_are_kept_in_the_url_and_copied_as_curl(visit, api, reader):
    page = visit(f"/?user={reader}")
    schema = api.ok("GET", "/openapi.json")["components"]["schemas"]["AnonymousProfile"]["properties"]
    offered = page.locator("#diversify option").evaluate_all("options => options.map(each => each.value)")
    assert set(offered) == {"", *schema["diversify"]["anyOf"][0]["enum"]}

    page.get_by_label("Method").select_option("mmr")
    page.get_by_label("Diversity").fill("0.9")
    page.get_by_label("Reasons", exact=True).select_option("persuasive")
    items = items_of(api, reader, diversify="mmr", diversity=0.9, styles="persuasive")
    expect_list(page, items)
    page.reload()
    expect_list(page, items)
    expect(page.get_by_label("Diversity")).to_have_value("0.9")
    assert run_copied_curl(page)["items"] == items
    press(page, "Reset")
    expect(page).to_have_url(f"/?user={reader}")
    expect_list(page, items_of(api, reader))


def test_compare_tastes_and_why_not(visit, api, reader):
    page = visit(f"/?user={reader}")
    open_tab(page, "Compare")
    expect(page.locator(".column h2")).to_have_text(["NonDiv", "ItemDiv", "DualDiv"])
    lists = api.ok("GET", f"/v1/users/{reader}/comparison")["lists"]
    for column, listed in zip(page.locator(".column").all(), lists, strict=True):
        expect(column.locator("dd")).to_have_text([f"{listed[key]:.3f}" for key in ("aild", "eild", "weild")])
        expect(column.locator(".title b")).to_have_text([item["name"] for item in listed["items"]])
    page.locator(".column summary").last.click()
    expect(page.locator(".sentence:visible")).to_have_text(sentences_of(listed["items"][-1:]))

    open_tab(page, "Tastes")
    tastes = api.ok("GET", f"/v1/users/{reader}/tastes", n=6)["tastes"]
    expect(page.locator(".shelf h2")).to_have_text([taste["label"] for taste in tastes])
    expect_list(page, [item for taste in tastes for item in taste["items"]])

    open_tab(page, "Why not")
    pick(page, "Ask about any artist", "sigur")
    verdict = api.ok("GET", f"/v1/users/{reader}/explanations/i3")
    expect(page.locator(".verdict h2")).to_have_text(verdict["text"])
    expect(page.locator(".figures dd").nth(1)).to_have_text(str(verdict["rank"]))
    press(page, "Like Sigur Rós")
    expect(page.locator(".verdict h2")).to_have_text("You already like Sigur Rós.")


def test_a_server_with_a_key_asks_for_it_or_for_a_token(visit, keyed, reader):
    def enter(credential):
        page.get_by_label("API key or token").fill(credential)
        page.keyboard.press("Enter")

    page = visit(f"/?user={reader}", keyed)
    expect(page.locator("#demo-note")).to_be_hidden()
    enter("wrong ключ")
    expect(page.get_by_role("alert")).to_have_text("That key or token is wrong, or has expired.")
    enter(KEY)
    items = items_of(keyed, reader)
    expect_list(page, items)
    assert run_copied_curl(page, DUALDIV_API_KEY=KEY)["items"] == items

    press(page, "Sign out")
    enter(keyed.ok("POST", "/v1/tokens", {"user_id": reader})["token"])
    expect(page.get_by_role("heading", name="Type a few artists")).to_be_visible()
    settled(page)
    expect(page.get_by_text("Pick a listener")).to_have_count(0)
    pick(page, "Search artists", "ac/dc")
    press(page, "Add to my list")
    expect(page.locator(".preference").first).to_have_text("AC/DC")
    expect_list(page, items_of(keyed, reader))
    expect(page.locator(".sentence a[href*='user=u']")).to_have_count(0)


def test_try_it_out_in_the_api_docs(visit, api):
    page = visit("/docs")
    route = page.locator(".opblock", has=page.locator("[data-path='/v1/users/{user}/recommendations']"))
    route.locator(".opblock-summary-control").click()
    press(route, "Try it out")
    route.locator("[data-param-name=user] input").fill("u1")
    press(route, "Execute")
    answer = route.locator(".live-responses-table .response")
    expect(answer.locator(".response-col_status")).to_have_text("200")
    expect(answer).to_contain_text(f'"name": "{items_of(api, "u1")[0]["name"]}"')
