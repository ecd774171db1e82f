import pytest
from playwright.sync_api import expect

from tests.api.servers import fill_and_build, serving
from tests.web.browser import expect_list, items_of, lose_reply, open_tab, press, toast, took


@pytest.fixture
def timed(sqlite_settings):
    """A server of its own, since one play gives the data times."""
    fill_and_build(sqlite_settings)
    with serving(sqlite_settings) as client:
        yield client


def test_play_changes_the_list_and_fills_the_rows_even_if_its_reply_is_lost(visit, timed, failed_requests):
    reader = "u1"
    page = visit(f"/?user={reader}", timed)
    played = items_of(timed, reader)[0]
    page.route("**/events", lose_reply)
    press(page, f"Play {played['name']}")
    expect(toast(page)).to_contain_text(f"You played {played['name']}.")
    took(failed_requests, "net::ERR_FAILED")
    items = items_of(timed, reader)
    expect_list(page, items)
    assert played["id"] not in [item["id"] for item in items]
    assert any(
        f"You played {played['name']} this week" in each["text"] for item in items for each in item["explanations"]
    )

    open_tab(page, "Now")
    expect(page.locator(".shelf h2")).to_have_text([f"Because you played {played['name']}", "Play it again"])
    similar = timed.ok("GET", f"/v1/items/{played['id']}/similar", user=reader, n=6)["items"]
    expect(page.locator(".shelf").first.locator(".name")).to_have_text([item["name"] for item in similar])
