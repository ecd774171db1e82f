"""The page reports what was seen and chosen, for its own user alone, and charts what that adds up to."""

import pytest
from playwright.sync_api import expect

from tests.api.servers import KEY, fill_and_build, serving
from tests.web.browser import open_tab, press, settled, toast, took
from tests.web.findings import MARKUP, busy_month

IMPRESSIONS = "**/impressions"
TRIAL = """[experiments.reasons]
arms.dualdiv = { styles = "dualdiv_sets" }
arms.itemdiv = { styles = "persuasive" }
"""


@pytest.fixture
def trial(sqlite_settings):
    """A demo of its own, so that its figures are of one test's clicks."""
    fill_and_build(sqlite_settings)
    (sqlite_settings.data_dir / "dualdiv.toml").write_text(TRIAL)
    with serving(sqlite_settings, demo=True) as client:
        yield client


def like_first(page):
    """The body that the like was sent with."""
    with page.expect_request("**/preferences/*") as sent:
        page.locator("[data-focus='card1.like']").click()
    expect(toast(page)).to_contain_text("Liked")
    return sent.value.post_data_json


def sign_in(page, credential):
    page.get_by_label("API key or token").fill(credential)
    press(page, "Continue")
    expect(page.get_by_role("navigation", name="Views")).to_be_visible()
    settled(page)


def test_three_listeners_clicks_fill_the_demos_insights(visit, trial):
    page = visit("/?user=u1&view=insights", trial)
    expect(page.locator(".notice")).to_contain_text("listeners are simulated")

    with page.expect_response(IMPRESSIONS) as report, page.expect_response("**/recommendations") as listed:
        open_tab(page, "List")
    reply, sent = listed.value.json(), report.value.request.post_data_json
    seen = len(sent["item_ids"])
    assert 0 < seen < len(reply["items"])
    assert sent == {"list_id": reply["list_id"], "item_ids": [item["id"] for item in reply["items"][:seen]]}
    assert report.value.json() == {"counted": seen}
    expect(page.locator(".view")).to_contain_text(f"in the arm “{reply['experiment']['arm']}”")
    assert like_first(page)["list_id"] == reply["list_id"]

    for user, action in (("u2", "like"), ("u3", "play")):
        visit(f"/?user={user}", trial)
        with page.expect_response(IMPRESSIONS):
            page.locator(f"[data-focus='card1.{action}']").click()
        expect(page.get_by_role("button", name="Dismiss")).to_be_visible()
        expect(page.locator(".saving")).to_have_count(0)
    page.get_by_label("Reasons", exact=True).select_option("dualdiv_sets")
    expect(page.get_by_text("in the arm")).to_have_count(0)

    open_tab(page, "Insights")
    expect(page.locator(".figures div", has_text="People").locator("dd")).to_have_text("3")
    expect(page.locator(".column-chart").first).to_contain_text("3 with a response")
    expect(page.get_by_role("heading", name="Experiment: reasons")).to_be_visible()


def test_staff_report_nothing_and_a_token_reports_but_has_no_insights(visit, keyed, reader, failed_requests):
    page, reports = visit(f"/?user={reader}", keyed), []
    page.route(IMPRESSIONS, lambda route: (reports.append(route.request.post_data_json), route.abort()))
    sign_in(page, KEY)
    expect(page.get_by_role("link", name="Insights")).to_be_visible()
    assert "list_id" not in like_first(page)
    assert reports == []

    page.evaluate("sessionStorage.clear()")
    visit(f"/?user={reader}&view=insights", keyed)
    sign_in(page, keyed.ok("POST", "/v1/tokens", {"user_id": reader})["token"])
    expect(page.get_by_role("link", name="Insights")).to_have_count(0)
    assert like_first(page)["list_id"] == reports[0]["list_id"]
    page.unroute(IMPRESSIONS)
    took(failed_requests, "net::ERR_FAILED")


def test_the_charts_say_their_figures_and_call_a_correlation_one(visit, tab):
    replies = [busy_month("randomised"), busy_month("correlation")]
    tab.route("**/v1/insights", lambda route: route.fulfill(json=replies.pop()))
    page = visit("/?user=u1&view=insights")
    won, skewed, days, _, styles, scenarios, _ = page.locator(".panel").all()
    expect(won.locator("li", has_text="Winner")).to_contain_text("23.0% 21.4% to 24.6%")
    expect(won).to_contain_text("+27.8% against itemdiv (+15.8% to +39.8%)")
    for text in ("needs 3,100 more users", "not split as planned", f"{MARKUP}Left out"):
        expect(skewed).to_contain_text(text)
    assert days.locator("li").all_text_contents()[:3] == [
        "Mar 1: 239 lists, 43 with a response",
        "Mar 2: fewer than three people",
        "Mar 3: fewer than three people",
    ]
    expect(scenarios).to_contain_text(MARKUP)
    expect(styles.get_by_role("heading")).to_contain_text("Correlation")
    expect(styles).not_to_contain_text("persuasiveness")

    page.reload()
    expect(styles.get_by_role("heading")).to_contain_text("Randomised")
    expect(styles.locator("code")).to_have_text('persuasiveness = ["friends", "popularity"]')
