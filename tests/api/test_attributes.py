"""Attributes and scenarios over REST, for the key holder and for a browser's token."""

import pytest

from dualdiv.core.settings import Settings
from tests.api.servers import KEY, Client, catalogue, fill_and_build, serving

CONFIG = """
picture_hosts = ["covers.example"]

[attributes]
label = { shown = true }

[scenarios.home]
default = true
where = "licensed = user.country"
n = 4

[scenarios.jazz]
tag = ["jazz"]
at_most = ["label:2"]

[scenarios.typo]
where = "margins > 1"
"""
LIST = "/v1/users/u0/recommendations"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    settings, batch = Settings(data_dir=tmp_path_factory.mktemp("shop")), catalogue()
    (settings.data_dir / "dualdiv.toml").write_text(CONFIG)
    for number, item in enumerate(batch["items"]):
        item["attributes"] = {"label": f"L{number % 5}", "licensed": ["FR" if number % 3 else "DE"], "margin": number}
    batch["users"][0]["attributes"] = {"country": "DE"}
    fill_and_build(settings, batch)
    with serving(settings, api_key=KEY) as client:
        yield client


@pytest.fixture(scope="module")
def browser(shop):
    with Client(shop.base_url, shop.ok("POST", "/v1/tokens", {"user_id": "u0"})["token"]) as client:
        yield client


def numbers(reply):
    assert reply["items"]
    return [int(item["id"][1:]) for item in reply["items"]]


def test_attributes_are_merged_typed_and_cleared(api, new_item, new_user):
    item = new_item(attributes={"isbn": "007", "pages": 12.0, "regions": "DE", "issued": "2024-02-29", "signed": True})
    path = f"/v1/items/{item}"
    other = new_item(attributes={"regions": ["FR", " FR ", "IT"]})
    assert api.ok("GET", f"/v1/items/{other}")["attributes"] == {"regions": ["FR", "IT"]}
    assert api.ok("PUT", path, {"attributes": {"pages": 13.5, "signed": None}})["attributes"] == {
        "isbn": "007",
        "pages": 13.5,
        "regions": ["DE"],
        "issued": "2024-02-29",
    }
    user = new_user(attributes={"region": "IT"})
    assert api.listed(user, where="regions = user.region") == [other]
    assert api.ok("GET", f"/v1/users/{user}/export")["attributes"] == {"region": "IT"}
    for values, cause in (
        ({"pages": "many"}, "attributes.pages"),
        ({"issued": "2023-02-29"}, "must be a date"),
        ({"Pages": 1}, "lower-case"),
        ({"tag": "x"}, "none of id, tag"),
        ({"regions": [1]}, "regions"),
        ({"isbn": {"nested": 1}}, "isbn"),
        ({"isbn": "x" * 2049}, "2048"),
        ({f"a{number}": 1 for number in range(65)}, "64"),
        ({f"a{number}": 1 for number in range(61)}, "limit of 64"),
    ):
        assert cause in api.fails(422, "PUT", path, {"name": "Lost", "attributes": values})
    assert api.ok("PUT", path, {"attributes": None}) | {"attributes": {}, "name": item} == api.ok("GET", path)


def test_a_request_overrides_a_scenarios_options_and_adds_to_its_filters(shop):
    assert [number % 3 for number in numbers(shop.ok("GET", LIST))] == [0] * 4
    assert len(numbers(shop.ok("GET", LIST, n=10))) == 10
    assert all(number % 3 == 0 and number > 99 for number in numbers(shop.ok("GET", LIST, where="margin > 99")))
    assert any(number % 3 for number in numbers(shop.ok("GET", LIST, scenario="")))
    assert [len(each["items"]) for each in shop.ok("GET", "/v1/users/u0/comparison")["lists"]] == [4] * 3
    both = shop.ok("POST", "/v1/recommendations", {"scenario": "jazz", "where": "margin < 99", "n": 20})
    assert [number % 4 == 1 and number < 99 for number in numbers(both)] == [True] * 10
    assert "Did you mean home?" in shop.fails(422, "GET", LIST, params={"scenario": "hone"})
    assert "Did you mean margin?" in shop.fails(422, "GET", LIST, params={"scenario": "typo"})


def test_a_token_cannot_escape_a_scenario(browser):
    for options in ({}, {"where": "label = 'L1' or 1 = 1"}, {"scenario": "jazz", "tag": ["rock", "jazz"]}, {"n": 100}):
        replies = [
            browser.ok("GET", LIST, **options),
            browser.ok("GET", "/v1/items/i5/similar", **options),
            browser.ok("POST", "/v1/recommendations", {"likes": ["i1"], **options}),
            *browser.ok("GET", "/v1/users/u0/tastes", **options)["tastes"],
            *browser.ok("GET", "/v1/users/u0/comparison", **options)["lists"],
        ]
        listed = [number for reply in replies for number in numbers(reply)]
        assert all(number % 3 == 0 and (number % 4 == 1 or "tag" not in options) for number in listed)
    browser.fails(403, "GET", LIST, params={"scenario": ""})
    browser.fails(422, "GET", LIST, params={"where": "1 = 1) or (1 = 1"})
    browser.fails(403, "PUT", "/v1/users/u0", {"attributes": {"country": "FR"}})


def test_a_token_learns_nothing_of_an_attribute_that_is_not_shown(browser, shop):
    for option, text in (("where", "{} > 1"), ("boost", "2:{} > 1"), ("at_most", "{}:1"), ("vary", "{}")):
        hidden, absent = (
            browser.fails(422, "GET", LIST, params={option: text.format(name)}) for name in ("margin", "margim")
        )
        assert hidden == absent.replace("margim", "margin")
    assert "no attribute user.country" in browser.fails(422, "GET", LIST, params={"where": "user.country = 'DE'"})
    paths = [LIST, f"{LIST}?scenario=typo", "/v1/items/i1", "/v1/items", "/v1/items?q=band", "/v1/server", "/v1/model"]
    paths += ["/v1/users/u0", "/v1/users/u0/export", "/v1/users/u0/explanations/i1"]
    for path in paths:
        assert not any(word in browser.get(path).text.lower() for word in ("margin", "licensed", "country")), path
    assert browser.ok("GET", "/v1/items/i1")["attributes"] == {"label": "L1"}
    assert shop.ok("GET", "/v1/items/i1")["attributes"] == {"label": "L1", "licensed": ["FR"], "margin": 1}
    assert browser.ok("GET", LIST, where="label = 'L1'")["items"][0]["attributes"] == {"label": "L1"}


def test_the_page_may_load_pictures_only_from_the_allowed_hosts(shop):
    assert "img-src 'self' https://covers.example;" in shop.get("/").headers["Content-Security-Policy"]
