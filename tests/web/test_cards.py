"""A card's headline, attributes and picture."""

import re

from playwright.sync_api import expect

from tests.web.browser import expect_list, items_of, open_tab, press, rewriting, toast
from tests.web.shop import AUTHORS


def test_the_headline_leads_and_its_like_can_be_set_aside(visit, api, reader):
    page = visit(f"/?user={reader}")
    items = items_of(api, reader)
    expect(page.locator(".card .reasons > :first-child .sentence")).to_have_text(
        [item["because"]["text"] for item in items]
    )
    size = "text => parseFloat(getComputedStyle(text).fontSize)"
    headline, support = (page.locator(f"{part} .sentence").first.evaluate(size) for part in (".because", ".reason"))
    assert headline > support

    item, liked = next((item, one) for item in items for one in item["because"]["evidence"] if one["kind"] == "item")
    card = page.locator(f"[data-item={item['id']}]")
    press(card, "Adjust the main reason")
    press(card, f"Don’t use this like: {liked['name']}")
    expect(toast(page)).to_contain_text("No longer using")
    stored = api.ok("GET", f"/v1/users/{reader}")["preferences"]
    assert [each["id"] for each in stored if each["ignored"]] == [liked["id"]]
    expect_list(page, items_of(api, reader))


def test_only_likes_are_offered_and_a_headline_may_stand_alone(visit, api, reader):
    api.ok("PUT", f"/v1/users/{reader}/preferences/i2", {"kind": "seen"})
    # The friend has the id of a like, and the last person has no name.
    named = [("item", "i0", "Radiohead"), ("item", "i2", "AC/DC"), ("user", "i4", "Ann"), ("user", "7", "User 7")]
    because = {
        "text": "Because you like Radiohead, and you played AC/DC, and your friends Ann and 1 other like it.",
        "share": 0.5,
        "evidence": [dict(zip(("kind", "id", "name"), each, strict=True)) for each in named],
    }
    page = visit(f"/?user={reader}&view=why")
    lead = rewriting(lambda listed: listed["items"][0].update(because=because, explanations=[]))
    page.route(re.compile("/(recommendations|comparison)"), lead)
    for view, place in (("List", ".card"), ("Compare", ".column details")):
        open_tab(page, view)
        first = page.locator(place).first
        if view == "Compare":
            first.locator("summary").click()
        expect(first.locator(".reasons")).to_have_text(f"Main reason: {because['text']}")
        expect(first.locator(".sentence a")).to_have_text(["Radiohead", "AC/DC", "Ann"])
        press(first, "Adjust the main reason")
        expect(first.locator(".choices button")).to_have_text(["Don’t use this like: Radiohead"])


def test_attributes_are_text_and_a_value_filters_the_list(visit, shop):
    page = visit("/?user=u1&view=why&item=i200", shop)
    shown = page.locator(".attributes div").evaluate_all(
        "all => all.map(each => [...each.children].map(part => part.textContent))"
    )
    assert dict(shown) == {
        "author": AUTHORS[0],
        "genres": "<b>a</b>, b, c and 2 more",
        "year": "2000",
        "released": "2024-09-19",
        "in stock": "no",
        "link": "shop.example",
    }
    expect(page.get_by_role("link", name="shop.example")).to_have_attribute("href", "https://shop.example/200")

    page.locator(".attributes").get_by_role("link", name=AUTHORS[0]).click()
    where = "author = 'Flann O''Brien'"
    expect(page.get_by_label("Filter", exact=True)).to_have_value(where)
    items = items_of(shop, "u1", where=where)
    assert {item["attributes"]["author"] for item in items} == {AUTHORS[0]}
    expect_list(page, items)
    # Every other item's `url` is a script.
    assert any(item["attributes"]["url"].startswith("javascript:") for item in items)
    expect(page.locator(".attributes a:not([href^='/'], [href^='https://shop.example/'])")).to_have_count(0)


def test_a_picture_comes_only_from_an_allowed_host_and_a_failure_moves_nothing(visit, shop, pictures):
    page = visit("/?user=u1&where=id in ('i201', 'i202', 'i203')", shop, also=[pictures.origin])
    good, broken, foreign = (page.locator(f"[data-item=i{number}] .picture") for number in (201, 202, 203))
    good.scroll_into_view_if_needed()
    expect(good.locator("img")).to_have_js_property("naturalWidth", 20)
    expect(good.locator("img")).to_have_attribute("loading", "lazy")
    broken.scroll_into_view_if_needed()
    expect(broken.locator("img")).to_have_count(0)
    assert len({(box["width"], box["height"]) for box in (good.bounding_box(), broken.bounding_box())}) == 1
    expect(page.locator(".card")).to_have_count(3)
    expect(foreign).to_have_count(0)
    assert sorted(pictures.requests) == [("/broken.svg", None), ("/good.svg", None)]
    expect(page.locator(".view")).not_to_contain_text(".svg")

    allowed = ["https://covers.example/a", "https://COVERS.example:443/a", "https://a.b.cdn.example/a"]
    refused = ["http://covers.example/a", "https://covers.example:8443/a", "https://a.covers.example/a"]
    refused += ["https://cdn.example/a", "https://xcdn.example/a", "https://covers.example@other.example/a", "/a"]
    chosen = page.evaluate(
        """async ([hosts, addresses]) => {
            const { isAllowed, webAddress } = await import("/web/picture.js");
            return addresses.filter((each) => isAllowed(webAddress(each), hosts));
        }""",
        [["https://covers.example", "https://*.cdn.example"], allowed + refused],
    )
    assert chosen == allowed
