"""List ids, impressions and the events that carry an id, as a frontend sends them."""

import sqlite3
from base64 import urlsafe_b64decode
from contextlib import closing

import pytest
from sqlalchemy import text

from dualdiv import DualDiv
from dualdiv.core.events import DAY, HOUR, clock
from dualdiv.store.database import Database
from dualdiv.store.impressions import FILE_NAME
from tests.api.servers import KEY, Client, catalogue, fill_and_build, serving


@pytest.fixture
def library(settings):
    fill_and_build(settings, catalogue(16, 120))
    url = settings.database_url and settings.database_url.get_secret_value()
    with DualDiv(settings.data_dir, url) as opened:
        yield opened


@pytest.fixture
def travel(monkeypatch):
    """Moves the clock of everything that deals with impressions on by so many milliseconds."""
    ahead = [0]
    for module in ("impressions.list_ids", "store.sightings", "store.impressions", "service.own_lists"):
        monkeypatch.setattr(f"dualdiv.{module}.clock", lambda: clock() + ahead[0])
    return lambda milliseconds: ahead.__setitem__(0, ahead[0] + milliseconds)


def ids(reply):
    return [item["id"] for item in reply["items"]]


def shown_to(api, user):
    return api.ok("GET", f"/v1/users/{user}/export")["impressions"]


def test_a_response_is_traced_to_its_list_position_and_styles(api, new_user):
    user = new_user("i0", "i4")
    path = f"/v1/users/{user}"
    first = api.ok("GET", f"{path}/recommendations", n=4)
    second = api.ok("GET", f"{path}/recommendations", n=4, cursor=first["next_cursor"])
    report = {"list_id": second["list_id"], "item_ids": [*ids(second)[:2], ids(first)[0], "no-such-item"]}
    assert api.ok("POST", f"{path}/impressions", report) == {"counted": 2}
    assert api.ok("POST", f"{path}/impressions", report) == {"counted": 0}

    one, two, three, _ = ids(second)
    source = {"list_id": second["list_id"]}
    api.ok("POST", f"{path}/events", {"item_id": two, "kind": "click", **source})
    assert api.ok("PUT", f"{path}/preferences/{two}", source)["kind"] == "like"
    api.ok("POST", "/v1/batch", {"plays": [{"user_id": user, "item_id": three, "event_id": "a", **source}]})
    (shown,) = shown_to(api, user)
    assert [(each["item_id"], each["position"], each["events"]) for each in shown["items"]] == [
        (one, 5, []),
        (two, 6, ["click", "like"]),
        (three, 7, ["play"]),
    ]
    styles = [[reason["style"] for reason in item["explanations"]] for item in second["items"][:3]]
    assert [each["styles"] for each in shown["items"]] == styles


def test_every_kind_of_list_has_an_id_that_counts(api, new_user):
    user = new_user("i0", "i4", "i8", "i12")
    path = f"/v1/users/{user}"
    offers = [{"id": f"i{number}", "score": number} for number in (1, 2, 3)]
    lists = [
        api.ok("GET", f"{path}/recommendations", n=100, styles="random"),
        api.ok("POST", "/v1/recommendations", {"likes": ["i1"]}),
        api.ok("GET", "/v1/items/i1/similar"),
        api.ok("GET", "/v1/items/i1/similar", user=user),
        api.ok("POST", "/v1/rerank", {"user_id": user, "candidates": offers}),
        *api.ok("GET", f"{path}/tastes")["tastes"],
        *api.ok("GET", f"{path}/comparison")["lists"],
    ]
    for each in lists:
        assert api.ok("POST", f"{path}/impressions", {"list_id": each["list_id"]})["counted"] == len(each["items"]) > 0
    assert len(shown_to(api, user)) == len(lists)


def test_a_wrong_id_counts_for_nothing_and_its_event_is_kept(api, new_user, travel):
    user, other = new_user("i0"), new_user("i0")
    own, others = (api.ok("GET", f"/v1/users/{each}/recommendations") for each in (user, other))
    real, item = own["list_id"], ids(own)[0]
    altered = real[:40] + ("A" if real[40] != "A" else "B") + real[41:]

    def counts(list_id):
        assert api.ok("POST", f"/v1/users/{user}/events", {"item_id": item, "list_id": list_id}) == {"counted": True}
        return api.ok("POST", f"/v1/users/{user}/impressions", {"list_id": list_id})["counted"]

    for wrong in (others["list_id"], altered, real[:-1], real + "A", real + "!", "", "é", "x" * 4096):
        assert counts(wrong) == 0
    travel(7 * DAY + HOUR)
    assert counts(real) == 0
    assert shown_to(api, user) == shown_to(api, other) == []


def test_an_id_does_not_give_away_the_keys_of_its_items(api):
    one, other = (urlsafe_b64decode(api.ok("GET", "/v1/items/i1/similar")["list_id"] + "==") for _ in range(2))
    assert sum(a == b for a, b in zip(one, other, strict=True)) < len(one) / 8


def test_a_token_reports_only_for_its_user_and_reads_no_findings(api, new_user):
    user, other = new_user("i0"), new_user("i0")
    with Client(api.base_url, api.ok("POST", "/v1/tokens", {"user_id": user})["token"]) as browser:
        report = {"list_id": browser.ok("GET", "/v1/items/i1/similar")["list_id"]}
        browser.fails(403, "POST", f"/v1/users/{other}/impressions", report)
        assert api.ok("POST", f"/v1/users/{other}/impressions", report)["counted"] == 0
        assert browser.ok("POST", f"/v1/users/{user}/impressions", report)["counted"] > 0
        browser.fails(403, "GET", "/v1/insights")
        browser.fails(403, "GET", "/v1/experiments/any")
    api.fails(404, "POST", "/v1/users/nobody/impressions", report)


def test_impressions_take_no_turn_and_no_version_and_go_with_their_user(api, built):
    api.ok("PUT", "/v1/users/fleeting", {})
    report = {"list_id": api.ok("GET", "/v1/users/fleeting/recommendations")["list_id"]}
    with closing(Database(built)) as database:
        with database.write() as held:
            before = held.connection.execute(text("SELECT version, mark FROM state")).one()
            assert api.ok("POST", "/v1/users/fleeting/impressions", report)["counted"] == 10
        with database.read() as connection:
            assert connection.execute(text("SELECT version, mark FROM state")).one() == before
    api.ok("DELETE", "/v1/users/fleeting")
    api.ok("PUT", "/v1/users/fleeting", {})
    assert api.ok("POST", "/v1/users/fleeting/impressions", report)["counted"] == 0
    assert shown_to(api, "fleeting") == []
    api.ok("DELETE", "/v1/users/fleeting")


def test_an_item_that_is_passed_by_sinks_and_recovers_and_its_impressions_expire(library, travel):
    fresh = library.recommend("u1")
    ignored, opened = ids(fresh)[:2]
    library.add_event("u1", opened, kind="view")
    fresh = library.recommend("u1")

    def visit():
        travel(HOUR)
        return library.add_impressions("u1", library.recommend("u1", n=100)["list_id"], [ignored, opened])

    visit(), visit()
    assert library.recommend("u1")["items"] == fresh["items"]
    for _ in range(9):
        visit()
    assert ignored not in ids(library.recommend("u1"))
    verdict = library.explain("u1", ignored)
    assert (verdict["reason"], "several times" in verdict["text"]) == ("fatigued", True)
    assert "promoted" not in verdict["item"]["shares"]
    assert sum(verdict["item"]["shares"].values()) == pytest.approx(1)
    assert library.explain("u1", opened)["reason"] != "fatigued"
    boosted = library.explain("u1", ignored, boost=f"2:id = '{ignored}'")["item"]
    assert boosted["score"] == pytest.approx(2 * verdict["item"]["score"], rel=1e-3)
    assert boosted["shares"]["promoted"] == pytest.approx(0.5)

    travel(21 * DAY)
    assert library.recommend("u1")["items"] == fresh["items"]
    log = library._service.impressions.log
    log.tidy()
    assert len(log.lists_of("u1")) == 11
    travel(70 * DAY)
    log.tidy()
    assert (log.lists_of("u1"), log.fatigue_of_everyone()) == ([], {})


def test_a_broken_log_fails_no_list_and_no_event(sqlite_settings):
    fill_and_build(sqlite_settings, catalogue(16, 120))
    path = sqlite_settings.data_dir / FILE_NAME
    path.write_bytes(b"not a database" * 100)
    with serving(sqlite_settings, api_key=KEY) as api:
        reply = api.ok("GET", "/v1/users/u1/recommendations")
        source = {"list_id": reply["list_id"]}
        api.fails(503, "POST", "/v1/users/u1/impressions", source)
        assert api.ok("POST", "/v1/users/u1/events", {"item_id": ids(reply)[0], **source})["counted"]
        assert ids(reply)[0] not in api.listed("u1")

        path.unlink()
        assert api.ok("POST", "/v1/users/u1/impressions", source)["counted"] == 10
        with closing(sqlite3.connect(path, isolation_level=None)) as holder:
            holder.execute("BEGIN EXCLUSIVE")
            assert len(api.listed("u1")) == 10
