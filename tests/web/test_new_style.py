"""One module is all that a new style needs."""

from playwright.sync_api import expect

from tests.api.servers import Client, Command, fill_and_build
from tests.web.browser import expect_list, items_of, press

MODULE = """
from dualdiv.predicates.spreading import spread
from dualdiv.predicates.preferences import liked_strengths
from dualdiv.predicates.style import Style

STYLE = Style(
    name="double_bill",
    rank=0.5,
    evidence="item",
    sentences={"reader.one": "Put {item} on after {names}.", "reader.many": "Put {item} on after the $items {names}."},
    label="Double bill",
    icon="M4 4h16v16z",
    colours=("#123456", "#abcdef"),
)
PREDICATES = (spread("DoubleBill", STYLE, liked_strengths, lambda query: query.facts.similarities["match"]),)
"""
RULES = """
1: Candidate(U, A) & DoubleBill(U, A) -> Wants(U, A) ^2
1: Candidate(U, A) & TagProfile(U, A) -> Wants(U, A) ^2
1: Candidate(U, A) & FriendsLike(U, A) -> Wants(U, A) ^2
1: Candidate(U, A) & LatentTaste(U, A) -> Wants(U, A) ^2
10: !Wants(U, A) ^2
"""


def test_a_ninth_style_is_selected_worded_drawn_and_muted(visit, sqlite_settings, tmp_path):
    for folder in ("predicates", "site"):
        (tmp_path / folder).mkdir()
    (tmp_path / "predicates" / "double_bill.py").write_text(MODULE)
    (tmp_path / "mine.psl").write_text(RULES)
    # This has the effect of saving the module in the package.
    (tmp_path / "site" / "sitecustomize.py").write_text(
        f"import dualdiv.predicates; dualdiv.predicates.__path__.append({str(tmp_path / 'predicates')!r})"
    )
    extended = {"PYTHONPATH": str(tmp_path / "site")}
    fill_and_build(sqlite_settings)
    with Command(sqlite_settings, "build", "--model", tmp_path / "mine.psl", "--keep-weights", **extended) as built:
        assert built.process.wait() == 0, built.output

    with Command(sqlite_settings, "serve", "--port", 0, **extended) as server, Client(server.url_when_ready()) as api:
        api.ok("PUT", "/v1/users/u1/muted/friends")
        items = items_of(api, "u1", styles="persuasive", explanations=1)
        item = next(item for item in items if "double_bill" in item["shares"])
        (reason,) = item["explanations"]
        first, second = (each["name"] for each in reason["evidence"])
        assert reason["text"] == f"Put {item['name']} on after the artists {first} and {second}."

        page = visit("/?user=u1", api)
        expect_list(page, items_of(api, "u1"))
        badge = page.locator(".card .badge[data-style=double_bill]").first
        expect(badge.locator("path")).to_have_attribute("d", "M4 4h16v16z")
        assert "#123456" in badge.evaluate("badge => badge.style.getPropertyValue('--hue')")

        press(page, "Adjust this reason: Double bill")
        press(page, "Mute this kind of reason")
        expect(page.locator(".card .sentence", has_text="on after")).to_have_count(0)
        assert api.ok("GET", "/v1/users/u1")["muted_styles"] == ["double_bill", "friends"]
        assert not [each for item in items_of(api, "u1") for each in item["explanations"] if "on after" in each["text"]]
