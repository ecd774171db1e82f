"""The main flow in Firefox. Playwright drives only a Firefox of its own making, so this uses Selenium."""

import shutil
from pathlib import Path

import pytest
from selenium.webdriver import Firefox, FirefoxOptions, FirefoxService, Keys
from selenium.webdriver.common.by import By

from tests.api.servers import Client, eventually
from tests.needs import need
from tests.web.browser import PATIENCE_MS, items_of, sentences_of


@pytest.fixture
def firefox():
    program, driver = (need(shutil.which(name), f"needs {name} on PATH") for name in ("firefox", "geckodriver"))
    # conda-forge puts a link or a script on PATH, and geckodriver wants the program itself.
    packaged = Path(program).parent / "FirefoxApp" / "firefox"
    options = FirefoxOptions()
    options.binary_location = str(packaged) if packaged.exists() else program
    options.add_argument("--headless")
    # With the driver named, Selenium downloads nothing.
    with Firefox(options, FirefoxService(driver)) as browser:
        browser.set_window_size(1280, 900)
        browser.implicitly_wait(PATIENCE_MS / 1000)
        yield browser


def test_a_visitor_gets_a_list_likes_undoes_compares_goes_back_and_leaves(firefox, api):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def click(text):
        firefox.find_element(By.XPATH, f"//*[self::a or self::button][normalize-space() = '{text}']").click()

    def expect_texts(selector, wanted):
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
        eventually(lambda: firefox.execute_script(script, selector) == wanted, PATIENCE_MS / 1000)

    def expect_list(items):
        expect_texts(".view .card .sentence", sentences_of(items))

    firefox.get(str(api.base_url))
    find("[aria-label='Search artists you like']").send_keys("bjork", Keys.ENTER)
    click("Show my list")
    expect_texts("h1", ["Guest"])
    guest = firefox.current_url.rpartition("user=")[2]
    with Client(api.base_url) as own:
        own.headers["X-Guest-Secret"] = firefox.execute_script("return localStorage.getItem('dualdiv.guest-secret')")
        items = items_of(own, guest)
        expect_list(items)

        find(f"[aria-label='Like {items[0]['name']}']").send_keys(Keys.ENTER)
        expect_texts("#toast p", [f"Liked {items[0]['name']}."])
        liked = items_of(own, guest)
        assert liked != items
        expect_list(liked)
        assert firefox.switch_to.active_element.tag_name == "div"
        click("Undo")
        expect_list(items)

        click("Compare")
        lists = own.ok("GET", f"/v1/users/{guest}/comparison")["lists"]
        expect_texts(".column .title b", [item["name"] for listed in lists for item in listed["items"]])
        assert find(".columns").get_property("scrollWidth") == find(".columns").get_property("clientWidth")
        firefox.back()
        expect_list(items)

        click("Delete my guest profile")
        firefox.switch_to.alert.accept()
        expect_texts("#toast p", ["Your guest profile is deleted."])
        own.fails(404, "GET", f"/v1/users/{guest}")
