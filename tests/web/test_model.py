"""What drives the scores, and the styles that a model brings with it."""

import pytest
from playwright.sync_api import expect

from dualdiv.service.building import build
from tests.api.servers import eventually, fill_and_build, serving
from tests.web.browser import expect_list, items_of, open_tab, press, rewriting, took
from tests.web.shop import shop_catalogue

RULES = """
# say: {item} is by {value}, like {names}.
1: Candidate(U, A) & Author(A, X) & Author(B, X) & Prefers(U, B) -> Wants(U, A) ^2
10: !Wants(U, A) ^2
"""
FILLED = "bars => bars.map(bar => Number(bar.style.getPropertyValue('--filled')))"


def test_rules_are_sorted_by_share_and_the_unused_are_put_away(visit, shop):
    rules = shop.ok("GET", "/v1/model")["rules"]
    used = sorted((rule for rule in rules if rule["reaches"]), key=lambda rule: -rule["share"])
    groups = {
        "What raises scores": [rule for rule in used if not rule["against"]],
        "What lowers scores": [rule for rule in used if rule["against"]],
        "Not measured": [rule for rule in rules if rule["share"] is None],
        "unused rules": [rule for rule in rules if rule["reaches"] == 0],
    }
    assert all(groups.values()) and sum(map(len, groups.values())) == len(rules)
    page = visit("/?user=u1&view=model", shop)
    expect(page.locator(".rules h2")).to_contain_text(list(groups))
    for section, group in zip(page.locator(".rules").all(), groups.values(), strict=True):
        expect(section.locator(".description")).to_have_text([rule["description"] for rule in group])
        expect(section.locator("code")).to_have_text([rule["text"] for rule in group])
        expect(section.locator(".weight")).to_have_text([f"Weight {rule['weight']:.3g}" for rule in group])
        assert section.locator(".meter").evaluate_all(FILLED) == [rule["share"] for rule in group if rule["reaches"]]
        expect(section.get_by_text("Counts against")).to_have_count(sum(rule["against"] for rule in group))
    expect(page.locator(".unused li:visible, .rules code:visible")).to_have_count(0)
    page.get_by_text("unused rules").click()
    expect(page.get_by_text("Unused", exact=True).filter(visible=True)).to_have_count(len(groups["unused rules"]))

    def with_figures(model):
        model["rules"] = [{**used[0], "share": 0.25, "fires": 0.5, "reaches": 0.75, "against": True}]

    page.route("**/v1/model", rewriting(with_figures))
    open_tab(page, "Model")
    expect(page.locator(".usage > :not(.meter)")).to_have_text(
        ["−25% of the score", "Touches 50% of listed artists", "Applies to 75% of listeners"]
    )
    page.get_by_text("The rule as written").click()
    expect(page.locator(".rules code")).to_be_visible()


@pytest.fixture
def unbuilt(sqlite_settings):
    with serving(sqlite_settings, wait=False) as client:
        yield client


def test_a_models_own_styles_arrive_with_it(visit, unbuilt, sqlite_settings, tmp_path, failed_requests):
    def labels():
        return {style["name"]: style["label"] for style in unbuilt.ok("GET", "/v1/server")["styles"]}

    page = visit("/", unbuilt)
    expect(page.get_by_role("heading", name="Not ready yet")).to_be_visible()
    took(failed_requests, "503")
    # The page gets this answer once more below, as if the model had opened just after it was given.
    early = unbuilt.ok("GET", "/v1/server")
    fill_and_build(sqlite_settings, shop_catalogue("http://127.0.0.1"))
    eventually(lambda: unbuilt.is_ready() and "same_author" in labels())
    press(page, "Try again")
    expect(page.locator(".segment[data-style=same_author]").first).to_contain_text(labels()["same_author"])

    page.route("**/v1/server", lambda route: route.fulfill(json=early), times=1)
    page.get_by_role("link", name="See the whole list").click()
    expect(page.get_by_role("switch")).to_have_text(list(labels().values()))
    for style in ("same_author", "promoted"):
        page.get_by_role("switch", name=labels()[style]).click()
        expect(page.get_by_role("switch", name=labels()[style])).not_to_be_checked()
    assert sorted(unbuilt.ok("GET", "/v1/users/u0")["muted_styles"]) == ["promoted", "same_author"]

    (tmp_path / "mine.psl").write_text(RULES)
    build(sqlite_settings, str(tmp_path / "mine.psl"), keep_weights=True)
    eventually(lambda: unbuilt.is_ready() and "rule_author" in labels())
    open_tab(page, "List")
    expect(page.get_by_role("switch")).to_have_text(list(labels().values()))
    expect_list(page, items_of(unbuilt, "u0"))
    press(page, f"Adjust this reason: {labels()['rule_author']}")
    press(page, "Mute this kind of reason")
    expect(page.locator(".reason[data-style=rule_author]")).to_have_count(0)
    assert "rule_author" in unbuilt.ok("GET", "/v1/users/u0")["muted_styles"]
