"""The box for the `where` option."""

from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.web.browser import expect_list, items_of, open_tab, pick, press, settled, took


def apply(page, text):
    box = page.get_by_label("Filter", exact=True)
    box.fill(text)
    box.press("Enter")
    return box


def test_a_filter_stays_in_the_url_and_holds_in_every_view(visit, shop):
    page, where = visit("/?user=u1", shop), "year < 1900 and author != 'Jane Austen'"
    box = apply(page, where)
    expect(box).to_have_attribute("placeholder", "author = '…' and year >= 1990")
    expect(page.locator("#where-names")).to_have_text("by author, genres, in_stock, released, source, year, tag")
    items = items_of(shop, "u1", where=where)
    assert items != items_of(shop, "u1")
    expect_list(page, items)
    page.reload()
    expect(box).to_have_value(where)
    expect_list(page, items)

    sent = []
    page.on("request", lambda request: sent.append(urlsplit(request.url)))
    for view in ("Now", "Compare", "Tastes", "Why not"):
        open_tab(page, view)
    pick(page, "Ask about any artist", "Band 199")
    expect(page.locator(".verdict h2")).to_contain_text(where)
    filtered = {url.path.rpartition("/")[2] for url in sent if parse_qs(url.query).get("where") == [where]}
    assert filtered >= {"recommendations", "trending", "comparison", "tastes", "i199"}


def test_a_mistake_is_shown_at_the_box_and_an_empty_result_can_be_cleared(visit, shop, failed_requests):
    page, problem = visit("/?user=u1", shop), "#where-problem"
    box = apply(page, "yaer < 1900")
    message = shop.fails(422, "GET", "/v1/users/u1/recommendations", params={"where": "yaer < 1900"})
    expect(page.locator(problem)).to_contain_text(message.removeprefix("where: "))
    expect(box).to_have_value("yaer < 1900")
    expect(box).to_be_focused()
    expect(box).to_have_attribute("aria-invalid", "true")
    expect(page.locator(".card")).to_have_count(0)

    box.fill("year < ")
    page.get_by_label("Method").select_option("mmr")
    settled(page)
    expect(box).to_have_value("year < ")
    apply(page, "year < 1 or " * 200)
    expect(page.locator(problem)).to_contain_text("characters")

    apply(page, "year < 0")
    expect(page.locator(problem)).to_be_empty()
    took(failed_requests, "422")
    for view in ("Now", "Compare", "Tastes", "List"):
        open_tab(page, view)
        expect(page.locator(".notice h2")).to_have_text("The filter keeps nothing")
    press(page, "Clear the filter")
    expect(box).to_have_value("")
    expect_list(page, items_of(shop, "u1", diversify="mmr"))
