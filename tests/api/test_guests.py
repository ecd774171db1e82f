"""A guest is reached only with its secret, even where every caller is trusted."""

import pytest

from dualdiv.api import guests
from tests.api.servers import Client, serving
from tests.replies import same_lists

pytestmark = pytest.mark.parametrize("built", ["sqlite"], indirect=True)


@pytest.fixture(scope="module")
def anyone(built):
    with serving(built) as client:
        yield client


@pytest.fixture
def guest(anyone):
    """Its id, and a client that has its secret."""
    made = anyone.ok("POST", "/v1/guests")
    with Client(anyone.base_url) as browser:
        browser.headers["X-Guest-Secret"] = made["secret"]
        browser.ok("PUT", f"/v1/users/{made['user_id']}/preferences/i1")
        browser.ok("PUT", f"/v1/users/{made['user_id']}", {"name": "Renamed"})
        yield made["user_id"], browser
        browser.ok("DELETE", f"/v1/users/{made['user_id']}")


def test_no_route_reaches_a_guest_without_its_secret(anyone, guest):
    user, browser = guest
    before = browser.ok("GET", f"/v1/users/{user}/export")
    requests = [
        (method, path.format(user=spelling, item="i1", other="u1", style="friends"), None)
        for path, operations in anyone.ok("GET", "/openapi.json")["paths"].items()
        for method in operations
        for spelling in (user, user.replace("g", "%67"))
        if "{user}" in path
    ]
    requests += [
        ("PUT", f"/v1/users/u1/friends/{user}", None),
        ("POST", "/v1/rerank", {"user_id": user, "candidates": [{"id": "i1", "score": 1}]}),
        ("POST", "/v1/batch", {"users": [{"id": user, "public": True}]}),
        ("POST", "/v1/batch", {"preferences": [{"user_id": user, "item_id": "i2"}]}),
        ("POST", "/v1/batch", {"plays": [{"user_id": user, "item_id": "i2", "event_id": "e"}]}),
        ("POST", "/v1/batch", {"friends": [{"user_id": "u1", "friend_id": user}]}),
        ("POST", "/v1/batch", {"friends": [{"user_id": user, "friend_id": "u1"}]}),
    ]
    for headers in ({}, {"X-Guest-Secret": anyone.ok("POST", "/v1/guests")["secret"]}):
        for method, path, body in requests:
            assert "browser that made it" in anyone.fails(403, method, path, body, headers=headers)
    assert browser.ok("GET", f"/v1/users/{user}/export") == before
    assert len(browser.listed(user)) == 10


def test_only_the_key_holder_lists_and_manages_guests(api, anyone, guest):
    def listed(client, **query):
        return {each["id"] for each in client.ok("GET", "/v1/users", limit=1000, **query)["users"]} & ours

    user, earlier, customer = guest[0], "guest-1x2y3z", "guest-17"
    ours = {user, earlier, customer}
    api.ok("POST", "/v1/batch", {"users": [{"id": earlier, "name": "Guest"}, {"id": customer}]})
    for client in (anyone, api):
        assert listed(client) == {customer}
        assert not any(listed(client, q=text) for text in ("gue", "renamed", user, earlier))
    anyone.fails(403, "GET", "/v1/users?include_guests=true")
    assert listed(api, include_guests=True) == ours
    assert api.ok("GET", f"/v1/users/{user}")["name"] == "Renamed"
    for each in (earlier, customer):
        anyone.ok("DELETE", f"/v1/users/{each}")


def test_a_pass_opens_one_url_for_a_while(anyone, guest, monkeypatch):
    user, browser = guest
    target = f"/v1/users/{user}/recommendations?n=3"

    def new_pass(target):
        return {"X-Guest-Pass": browser.ok("POST", "/v1/guests/passes", {"target": target})["token"]}

    assert same_lists(anyone.get(target, headers=new_pass(target)).json(), browser.get(target).json())
    anyone.fails(403, "GET", f"/v1/users/{user}/export", headers=new_pass(target))
    anyone.fails(403, "DELETE", f"/v1/users/{user}", headers=new_pass(f"/v1/users/{user}"))
    anyone.fails(403, "GET", "/v1/users/u1", headers=new_pass("/v1/users/u1"))
    anyone.fails(403, "POST", "/v1/guests/passes", {"target": target})
    monkeypatch.setattr(guests, "PASS_SECONDS", -1)
    assert "expired" in anyone.fails(403, "GET", target, headers=new_pass(target))
