"""The options say what Compare really shows, and all of it can be read."""

from playwright.sync_api import expect

from tests.web.browser import open_tab, rewriting, settled

LONG_TITLE = "Dr. Strangelove or: How I Learned to Stop Worrying and Love the Bomb (1963)"
CUT_OFF = """parts => parts.filter((part) => {
    const [box, frame] = [part, part.closest(".columns")].map((each) => each.getBoundingClientRect());
    return box.right > frame.right || part.scrollWidth > part.clientWidth || part.scrollHeight > part.clientHeight + 1;
}).map((part) => part.textContent)"""


def test_compare_offers_only_the_options_that_it_follows(visit, api, reader):
    page = visit(f"/?user={reader}&diversify=none&styles=random")
    method, reasons = (page.get_by_label(name, exact=True) for name in ("Method", "Reasons"))
    amount = page.get_by_role("slider")
    expect(amount).to_have_attribute("aria-valuetext", "off")
    open_tab(page, "Compare")
    expect(page.locator(".controls")).to_contain_text("Compare sets aside “None: top scores” and “Random”")
    expect(amount).to_be_enabled()
    for menu, name in ((method, "diversify"), (reasons, "styles")):
        expect(menu).to_have_value("")
        offered = menu.locator("option:enabled").evaluate_all("options => options.map(each => each.value)")
        for value in filter(None, offered if name == "styles" else set(offered) & {"none", "mmr"}):
            assert api.ok("GET", f"/v1/users/{reader}/comparison", n=1, **{name: value})["lists"][-1][name] == value
    open_tab(page, "List")
    expect(method).to_have_value("none")
    expect(reasons).to_have_value("random")
    expect(page.get_by_text("Compare sets aside")).to_be_hidden()


def test_on_auto_the_slider_shows_the_amount_used_or_no_thumb(visit, reader):
    page = visit(f"/?user={reader}&view=model")
    amount = page.get_by_role("slider")
    page.route("**/recommendations", rewriting(lambda listed: listed.update(diversity=0.37)))
    open_tab(page, "List")
    expect(amount).to_have_value("0.37")
    expect(page.locator("[for=diversity]")).to_contain_text("auto · 0.37")
    expect(amount).not_to_have_css("--thumb-opacity", "0")

    page.route("**/comparison", rewriting(lambda each: each.update(diversity=0 if each["name"] == "NonDiv" else 0.82)))
    open_tab(page, "Compare")
    expect(amount).to_have_value("0.82")

    page.route("**/recommendations", rewriting(lambda listed: listed.pop("diversity", None)))
    open_tab(page, "List")
    expect(amount).to_have_attribute("aria-valuetext", "auto")
    expect(amount).to_have_css("--thumb-opacity", "0")
    amount.click()
    expect(amount).not_to_have_css("--thumb-opacity", "0")
    assert "diversity=" in page.url


def test_a_laptop_shows_every_figure_and_name_and_a_phone_stays_on_its_column(visit, reader):
    page = visit(f"/?user={reader}", width=1280)
    page.route("**/comparison", rewriting(lambda listed: listed["items"][0].update(name=LONG_TITLE)))
    open_tab(page, "Compare")
    expect(page.get_by_text(LONG_TITLE)).to_have_count(3)
    for width in (1280, 1024):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.locator(".column :is(dt, dd, .title, .matrix)").evaluate_all(CUT_OFF) == []

    page.set_viewport_size({"width": 390, "height": 800})
    last = page.get_by_role("heading", name="DualDiv")
    expect(last).not_to_be_in_viewport()
    page.locator(".columns").evaluate(
        "strip => new Promise(done => { strip.onscrollend = () => done(); strip.scrollLeft = strip.scrollWidth })"
    )
    with page.expect_response("**/comparison?*"):
        page.get_by_label("Method").select_option("mmr")
    settled(page)
    expect(last).to_be_in_viewport(ratio=1)
