"""Hostile names, slow replies, wrong files, and servers that are empty or gone."""

import re
from contextlib import closing, suppress
from urllib.parse import quote

import pytest
from playwright.sync_api import Error, expect

from dualdiv.core.settings import Settings
from tests.api.servers import KEY, catalogue, fill_and_build, serving
from tests.web.browser import expect_list, items_of, open_tab, pick, press, said_of, settled, toast, took

HOSTILE = ["<script>alert(1)</script>", "\"'><img src=x onerror=alert(1)>", "\u202eفيروز (a+[\\ $&", "W" * 500]
ODD_ID = "a/b?c#d&e='%20 é"


@pytest.fixture(scope="module")
def hostile_films(tmp_path_factory):
    """Every name and tag is hostile."""
    batch = catalogue(user_count=24, item_count=96)
    for rows in (batch["items"], batch["users"]):
        for number, row in enumerate(rows):
            row["name"] = f"{HOSTILE[number // 4 % 4]} {number}"
    for number, item in enumerate(batch["items"]):
        item["tags"] = [HOSTILE[number % 4], HOSTILE[number // 4 % 4]]
    batch["users"].append({"id": ODD_ID, "name": HOSTILE[1] + HOSTILE[3]})
    batch["preferences"] += [{"user_id": ODD_ID, "item_id": f"i{number}"} for number in range(0, 20, 2)]
    batch["friends"] += [{"user_id": ODD_ID, "friend_id": f"u{number}"} for number in range(0, 16, 4)]
    settings = Settings(data_dir=tmp_path_factory.mktemp("films") / "data")
    fill_and_build(settings, batch | {"domain": "films"})
    with serving(settings) as client:
        yield client


def test_names_stay_text_and_inside_the_page_and_films_are_films(visit, hostile_films):
    def check():
        settled(page)
        expect(page.locator("main :is(script, img), #toast :is(script, img)")).to_have_count(0)
        for width in (390, 1440):
            page.set_viewport_size({"width": width, "height": 900})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        wording = page.locator("body").inner_text()
        assert not re.findall("artist|listen|music", wording, re.IGNORECASE)

    page = visit("/", hostile_films)
    pick(page, "Search films", "alert")
    page.get_by_role("combobox", name="Search viewers").fill(ODD_ID)
    expect(page.get_by_role("option")).to_contain_text([HOSTILE[1] + HOSTILE[3]])
    check()
    page.get_by_role("option").click()
    items = items_of(hostile_films, quote(ODD_ID, safe=""))
    expect_list(page, items)
    evidence = [(item, one) for item, each in said_of(items) for one in each["evidence"]]
    expect(page.locator(".sentence a bdi")).to_have_text([one["name"] for to, one in evidence if one["id"] != to["id"]])

    longest = max(items, key=lambda item: len(item["name"]))
    press(page, f"Like {longest['name']}")
    expect(toast(page)).to_contain_text(longest["name"])
    check()
    press(page, "Undo")
    expect_list(page, items)
    page.locator(".chip").first.click()
    check()
    page.locator(".card .name a").first.click()
    check()
    press(page, "Reset")
    for view in ("Compare", "Tastes", "Model"):
        open_tab(page, view)
        check()


def test_the_policy_stops_a_script_that_got_into_the_page(window):
    with closing(window.new_page()) as page:
        page.goto("/")
        with pytest.raises(Error, match="Content Security Policy"):
            page.add_script_tag(content="document.title = 'ran'")
        assert page.title() == "DualDiv"


def test_a_name_is_linked_where_it_is_named_and_not_inside_other_words(visit):
    marked = visit("/").evaluate(
        """async (cases) => {
            const [{ sentence }, { el }] = await Promise.all([import("/web/sentence.js"), import("/web/dom.js")]);
            return cases.map(([text, name, kind, style]) => {
                const evidence = [{ kind, id: "x", name }];
                const line = el("p", sentence({ text, style, evidence }, { id: "y", name: "All Time Low" }, "u0"));
                for (const link of line.querySelectorAll("a")) link.replaceWith(`[${link.textContent}]`);
                return line.textContent;
            });
        }""",
        [
            ["You like Low, and Lowly people play All Time Low.", "Low", "item", "co_listening"],
            ["You like You, and so on.", "You", "item", "co_listening"],
            ["It is tagged “music”, a tag found in music you like.", "music", "tag", "shared_tags"],
            ["According to Last.fm, it is similar to !!!.", "!!!", "item", "provider_similarity"],
        ],
    )
    assert marked == [
        "You like [Low], and Lowly people play All Time Low.",
        "You like [You], and so on.",
        "It is tagged “[music]”, a tag found in music you like.",
        "According to [Last.fm], it is similar to [!!!].",
    ]


def overtake(page, pattern, ask_slowly, ask_again):
    """Holds back the reply to one request until a later one has been answered."""
    held, ended = [], []
    page.route(pattern, lambda route: held.append(route))
    for event in ("requestfinished", "requestfailed"):
        page.on(event, lambda request: ended.append(request))
    ask_slowly()
    while not held:
        page.wait_for_timeout(10)
    ask_again()
    with suppress(Error):  # The page may have given the request up.
        held[0].continue_()
    while held[0].request not in ended:
        page.wait_for_timeout(10)
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def test_a_slow_reply_never_replaces_a_newer_one(visit, api, reader):
    page = visit(f"/?user={reader}")
    newer = items_of(api, reader, styles="persuasive")
    assert newer != items_of(api, reader, styles="random")
    reasons, search = page.get_by_label("Reasons", exact=True), page.get_by_role("combobox", name="Add an artist")

    def choose_again():
        reasons.select_option("persuasive")
        expect_list(page, newer)

    overtake(page, "**/*styles=random*", lambda: reasons.select_option("random"), choose_again)
    expect_list(page, newer)

    def type_on():
        search.fill("bjo")
        expect(page.locator("[role=option] > bdi")).to_have_text(["Björk"])

    overtake(page, "**/*q=b&*", lambda: search.fill("b"), type_on)
    expect(page.locator("[role=option] > bdi")).to_have_text(["Björk"])


def test_undoing_a_like_keeps_plays_that_came_since(visit, api, reader):
    page = visit(f"/?user={reader}")
    item = items_of(api, reader)[0]
    press(page, f"Like {item['name']}")
    expect(toast(page)).to_contain_text("Liked")
    api.ok("POST", f"/v1/users/{reader}/plays", {"event_id": "1", "item_id": item["id"], "plays": 99})
    press(page, "Undo")
    expect(toast(page)).to_contain_text("so it was kept")
    assert api.ok("GET", f"/v1/users/{reader}")["preferences"][0]["plays"] == 99


def test_a_wrong_file_gets_a_plain_message_and_stores_nothing(visit, api, failed_requests):
    page, users = visit("/"), api.ok("GET", "/v1/users", limit=1000)
    page.get_by_label("Choose a file").set_input_files({"name": "a.png", "mimeType": "", "buffer": b"\x89PNG\0\xff"})
    expect(page.locator(".drop-zone + .problem")).to_contain_text("not a listening history")
    assert api.ok("GET", "/v1/users", limit=1000) == users
    took(failed_requests, "422")


def test_a_bad_address_says_what_is_wrong_and_offers_a_way_out(visit, api, reader, failed_requests):
    page = visit("/?user=nobody")
    expect(page.locator(".notice[role=alert]")).to_contain_text("There is no user 'nobody'.")
    expect(page.get_by_role("link", name="Back to the start")).to_be_visible()
    took(failed_requests, "404")

    page.goto(f"/?user={reader}&diversity=lots&view=constructor")
    expect(page.locator(".notice[role=alert]")).to_contain_text("diversity")
    press(page, "Reset")
    expect_list(page, items_of(api, reader))
    took(failed_requests, "422")

    page.goto(f"/?user={reader}&tag=polka")
    press(page, "Show every tag")
    expect_list(page, items_of(api, reader))


def test_a_server_with_nothing_built_says_so(visit, sqlite_settings, failed_requests):
    with serving(sqlite_settings, wait=False) as empty:
        page = visit("/", empty)
        expect(page.get_by_text("There are no users yet.")).to_be_visible()
        expect(page.get_by_role("heading", name="Not ready yet")).to_be_visible()
    took(failed_requests, "503")


def test_a_server_that_is_down_gets_a_plain_message(visit, api, music, reader, failed_requests):
    with serving(music) as doomed:
        page = visit(f"/?user={reader}", doomed)
    items = items_of(api, reader)
    press(page, f"Like {items[0]['name']}")
    expect(toast(page)).to_contain_text("Not saved. The server cannot be reached.")
    press(page, "More")
    expect(page.locator(".list-end")).to_contain_text("The server cannot be reached.")
    expect_list(page, items)
    open_tab(page, "Compare")
    expect(page.locator(".notice[role=alert]")).to_contain_text("The server cannot be reached.")
    took(failed_requests, "net::ERR_")


def test_trying_again_recovers_and_a_lapsed_key_is_asked_for_again(visit, keyed, reader, failed_requests):
    page = visit(f"/?user={reader}", keyed)
    page.route("**/recommendations", lambda route: route.fulfill(status=502, body="<h1>Bad gateway"), times=1)
    page.get_by_label("API key or token").fill(KEY)
    press(page, "Continue")
    expect(page.locator(".notice[role=alert]")).to_contain_text("cannot be read (HTTP 502)")
    took(failed_requests, "502")
    press(page, "Try again")
    expect_list(page, items_of(keyed, reader))

    page.evaluate("sessionStorage.setItem('dualdiv.credential', 'an-old-key')")
    open_tab(page, "Model")
    expect(page.get_by_label("API key or token")).to_be_focused()
    took(failed_requests, "401")
