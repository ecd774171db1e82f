"""Keys, tokens, hosts and origins."""

import re
from contextlib import closing
from sqlite3 import connect
from urllib.parse import quote

import jwt
import pytest
from pydantic import ValidationError

from dualdiv.api.server import serve
from dualdiv.api.settings import ServerSettings
from dualdiv.api.tokens import Keyring
from dualdiv.core.errors import InvalidInputError
from dualdiv.predicates.registry import built_in_styles
from dualdiv.service.lists import Lists
from dualdiv.store import users
from tests.api.servers import KEY, Client, serving
from tests.replies import same_lists


@pytest.fixture
def holder_of(api):
    """A client that has only a token for this user."""
    return lambda user: Client(api.base_url, api.ok("POST", "/v1/tokens", {"user_id": user})["token"])


def statuses(api, client):
    """What each documented operation answers, when every id in it is someone else's."""
    return {
        f"{method.upper()} {path}": client.request(method, re.sub(r"{\w+}", "other", path)).status_code
        for path, operations in api.ok("GET", "/openapi.json")["paths"].items()
        for method in operations
    }


def test_only_the_probes_and_the_server_description_are_open(api):
    with Client(api.base_url) as stranger:
        answered = {operation for operation, status in statuses(api, stranger).items() if status != 401}
        assert answered == {"GET /health/live", "GET /health/ready", "GET /v1/server"}
        assert stranger.get("/v1/users/u1/recommendations").headers["www-authenticate"] == "Bearer"
        assert stranger.get("/v1/users/u1", headers={"X-API-Key": KEY}).status_code == 200
        described = stranger.ok("GET", "/v1/server")
    assert (described.pop("words")["item"], len(described.pop("styles"))) == ("artist", len(built_in_styles()))
    assert (described.pop("attributes"), described.pop("picture_hosts")) == ({}, [])
    assert described == {"demo": False, "domain": "music", "key_required": True, "access": "none", "user_id": None}


def test_a_token_reaches_its_user_and_the_catalogue_and_nothing_else(api, new_user, holder_of):
    user = new_user()
    with holder_of(user) as browser:
        assert {operation for operation, status in statuses(api, browser).items() if status != 403} == {
            *("GET /health/live", "GET /health/ready", "GET /v1/server", "GET /v1/model", "POST /v1/recommendations"),
            *("GET /v1/items", "GET /v1/items/{item}", "GET /v1/items/{item}/similar", "GET /v1/trending"),
        }
        browser.ok("PUT", f"/v1/users/{user}/preferences/i1")
        assert len(browser.listed(user)) == 10
        assert browser.ok("GET", "/v1/server")["user_id"] == user
        for lookalike in (f"{user}x", f"{user}%2F..%2Fu1", f"u1/friends/{user}"):
            browser.fails(403, "PUT", f"/v1/users/{lookalike}")

        browser.ok("DELETE", f"/v1/users/{user}")
        browser.fails(404, "PUT", f"/v1/users/{user}")
        browser.fails(404, "POST", f"/v1/users/{user}/imports", content=b"Band 1,Album,Track,19 Sep 2024 11:25\n")
        for part in ("preferences/i1", "friends/u1", "muted/friends"):
            browser.fails(404, "PUT", f"/v1/users/{user}/{part}")
        browser.fails(404, "POST", f"/v1/users/{user}/plays", {"item_id": "i1"})
        api.fails(404, "GET", f"/v1/users/{user}")


def test_a_token_does_not_reach_a_later_user_of_its_id(api, new_user, holder_of):
    user = new_user()
    with holder_of(user) as browser:
        api.ok("DELETE", f"/v1/users/{user}")
        api.ok("PUT", f"/v1/users/{user}", {"name": "Someone else", "muted_styles": ["friends"]})
        for part in ("preferences/i1", "friends/u1"):
            api.ok("PUT", f"/v1/users/{user}/{part}")
        before = api.ok("GET", f"/v1/users/{user}/export")

        bodies = {"plays": {"json": {"item_id": "i1"}}, "imports": {"content": b"Band 1,A,T,19 Sep 2024 11:25\n"}}
        bodies |= {"events": bodies["plays"], "impressions": {"json": {"list_id": "any"}}}
        for path, operations in api.ok("GET", "/openapi.json")["paths"].items():
            for method in operations if path.startswith("/v1/users/") else ():
                filled = path.format(user=user, item="i1", other="u1", style="friends")
                reply = browser.request(method, filled, **bodies.get(path.rpartition("/")[2], {}))
                assert reply.status_code == (204 if (method, path) == ("delete", "/v1/users/{user}") else 404), path
        assert api.ok("GET", f"/v1/users/{user}/export") == before
        browser.fails(401, "POST", "/v1/recommendations", {"likes": ["i1"]})
        assert browser.ok("GET", "/v1/server")["access"] == "none"


def test_a_token_gets_no_reply_if_its_id_changes_hands_during_the_read(api, new_user, holder_of, monkeypatch):
    user, explain = new_user(), Lists.explain

    def explain_to_another(lists, *arguments):
        with lists._reader._database.write() as transaction:
            users.erase_user(transaction, user)
            users.start_user(transaction, {"id": user})
        return explain(lists, *arguments)

    monkeypatch.setattr(Lists, "explain", explain_to_another)
    with holder_of(user) as browser:
        browser.fails(404, "GET", f"/v1/users/{user}/explanations/i1")


def test_a_token_does_not_reach_whoever_gets_its_key_after_a_restore(sqlite_settings):
    with serving(sqlite_settings, wait=False, api_key=KEY) as api:
        with closing(connect(sqlite_settings.data_dir / "dualdiv.sqlite")) as live, closing(connect("")) as backup:
            live.backup(backup)
            api.ok("PUT", "/v1/users/sam")
            token = api.ok("POST", "/v1/tokens", {"user_id": "sam"})["token"]
            backup.backup(live)
        api.ok("PUT", "/v1/users/sam")
        with Client(api.base_url, token) as browser:
            browser.fails(404, "GET", "/v1/users/sam")


def test_a_token_sees_no_order_in_which_items_arrived(api, new_user, holder_of):
    user, arrived = new_user(), ["zz/é", "zz1", "zz3", "zz2"][::-1]
    added = [{"id": item, "name": "Twin"} for item in arrived]
    api.ok("POST", "/v1/batch", {"items": added, "preferences": [{"user_id": user, "item_id": i} for i in arrived[:3]]})
    with holder_of(user) as browser:
        seen, cursor = [], ""
        while cursor is not None:
            page = browser.ok("GET", "/v1/items", limit=81, cursor=cursor)
            seen, cursor = seen + [each["id"] for each in page["items"]], page["next_cursor"]
        found = [each["id"] for each in browser.ok("GET", "/v1/items", q="twin")["items"] if each["id"] != "zz/é"]
        liked = [each["id"] for each in browser.ok("GET", f"/v1/users/{user}")["preferences"]]
        for bad in ("A", "AA", "__8"):
            assert "cursor" in browser.fails(422, "GET", "/v1/items", params={"cursor": bad})
    for item in arrived:
        api.ok("DELETE", f"/v1/items/{quote(item, safe='')}")
    assert len(set(seen)) == len(seen) == 244
    assert [item for item in seen if item in arrived[:3]] == found == liked == ["zz1", "zz2", "zz3"]


def test_linking_to_a_private_user_tells_a_token_nothing_until_they_link_back(api, new_user, holder_of):
    user, private = new_user("i1"), new_user("i200", "i201", name="Private")
    with holder_of(user) as browser:
        paths = [f"/v1/users/{user}{part}" for part in ("", "/export", "/recommendations?n=100", "/explanations/i200")]
        before = [browser.get(path).json() for path in paths]
        for other in (private, "no-such-user"):
            browser.ok("PUT", f"/v1/users/{user}/friends/{other}")
        assert same_lists([browser.get(path).json() for path in paths], before)
        assert api.ok("GET", f"/v1/users/{user}")["friends"] == [{"id": private, "name": None, "mutual": False}]

        api.ok("PUT", f"/v1/users/{private}/friends/{user}")
        assert browser.ok("GET", f"/v1/users/{user}")["friends"] == [{"id": private, "name": "Private", "mutual": True}]
        assert "Private" in browser.get(f"/v1/users/{user}/explanations/i200").text


def test_a_bad_credential_is_401(api):
    for credential, cause in [
        (Keyring(KEY).mint("u1", 0, -5), "expired"),
        (Keyring("another key").mint("u1", 0, 60), "neither"),
        (jwt.encode({"sub": "u1", "exp": 2**32}, None, "none"), "neither"),
        (KEY[:-1], "neither"),
        ("é.é.é", "neither"),
    ]:
        headers = {b"Authorization": f"Bearer {credential}".encode("latin-1")}
        assert cause in api.fails(401, "GET", "/v1/users/u1", headers=headers)


def test_only_listed_origins_may_read_replies_and_errors(api):
    with Client(api.base_url) as page:
        for origin, allowed in [("https://app.example", "https://app.example"), ("https://other.example", None)]:
            asking = {"Access-Control-Request-Method": "PUT", "Access-Control-Request-Headers": "authorization"}
            preflight = page.options("/v1/users/u1", headers={"Origin": origin, **asking})
            refusal = page.get("/v1/users/u1", headers={"Origin": origin})
            assert preflight.is_success == bool(allowed)
            assert refusal.headers.get("access-control-allow-origin") == allowed
    with pytest.raises(ValidationError, match="DUALDIV_CORS_ORIGINS"):
        ServerSettings(cors_origins="*")


def test_without_a_key_other_sites_are_refused(sqlite_settings):
    with serving(sqlite_settings, wait=False, cors_origins="http://localhost:5173") as local:
        port = local.base_url.port
        for headers in [
            {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"},
            {"Host": f"[::1]:{port}"},
            {"Origin": "http://localhost:5173"},
        ]:
            assert local.put("/v1/users/lisa", headers=headers).status_code == 200
        for name, value in [
            ("Host", "other.example"),
            ("Host", "127.0.0.1.other.example"),
            ("Origin", "https://other.example"),
            ("Origin", "http://127.0.0.1:1"),
            ("Origin", "null"),
        ]:
            assert name in local.fails(403, "DELETE", "/v1/users/lisa", headers={name: value})
        assert local.ok("GET", "/v1/users/lisa")["public"] is False
        assert "DUALDIV_API_KEY" in local.fails(422, "POST", "/v1/tokens", {"user_id": "lisa"})


def test_without_a_key_only_loopback_is_served(sqlite_settings):
    with pytest.raises(InvalidInputError, match="DUALDIV_API_KEY"):
        serve(sqlite_settings, host="0.0.0.0", port=0)
