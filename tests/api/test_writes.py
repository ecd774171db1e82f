"""What is written is read back, an omitted field is kept, and a retry does no harm."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from uuid import uuid4

import pytest

from dualdiv.core.edits import MAX_BATCH_ROWS
from dualdiv.store.database import Database


def preferences(api, user):
    return {preference["id"]: preference for preference in api.ok("GET", f"/v1/users/{user}")["preferences"]}


def test_a_put_changes_only_the_fields_that_it_holds(api, new_user, new_item):
    user = new_user("i1", name="Lisa", public=True, muted_styles=["friends"])
    profile = api.ok("PUT", f"/v1/users/{user}", {"name": None})
    assert (profile["name"], profile["public"], profile["muted_styles"]) == (None, True, ["friends"])
    assert api.ok("PUT", f"/v1/users/{user}") == profile

    path = f"/v1/users/{user}/preferences/i1"
    api.ok("PUT", path, {"plays": 12.0, "rating": 4.5})
    api.ok("PUT", path, {"ignored": True})
    expected = {"id": "i1", "name": "Band 1", "kind": "dislike", "plays": 12, "rating": 4.5, "ignored": True}
    assert api.ok("PUT", path, {"kind": "dislike"}) == expected == preferences(api, user)["i1"]
    assert api.ok("PUT", path, {"plays": None}) == expected | {"plays": None}

    item = new_item(name="Low", tags={"Slowcore ": 9, "indie": 2}, provider="Radio", listeners=5)
    stored = api.ok("PUT", f"/v1/items/{item}", {"tags": ["slowcore", "duluth"]})
    assert (stored["name"], stored["listeners"]) == ("Low", 5)
    assert stored["tag_weights"] == {"slowcore": 9, "duluth": 9}


def test_a_new_preference_takes_its_kind_from_its_rating(api, new_user):
    user = new_user()
    for item, body, kind in [
        ("i1", None, "like"),
        ("i2", {"rating": 4}, "like"),
        ("i3", {"rating": 3}, "seen"),
        ("i4", {"rating": 2}, "dislike"),
        ("i5", {"rating": 2, "kind": "like"}, "like"),
    ]:
        assert api.ok("PUT", f"/v1/users/{user}/preferences/{item}", body)["kind"] == kind


def test_a_new_rating_changes_the_kind(api, new_user):
    path = f"/v1/users/{new_user('i1')}/preferences/i1"
    bodies = {"rating": 1}, {"plays": 4}, {"rating": None}, {"rating": 5}
    assert [api.ok("PUT", path, body)["kind"] for body in bodies] == ["dislike", "dislike", "dislike", "like"]


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("PUT", "/v1/users/newcomer/preferences/i1", {"kind": "like"}),
        ("POST", "/v1/users/newcomer/plays", {"item_id": "i1"}),
        ("PUT", "/v1/users/newcomer/friends/u1", None),
        ("PUT", "/v1/users/newcomer/muted/friends", None),
        ("POST", "/v1/batch", {"preferences": [{"user_id": "newcomer", "item_id": "i1"}]}),
    ],
)
def test_a_first_write_adds_a_private_user_but_not_an_erased_one(api, method, path, body):
    user = uuid4().hex
    path, body = json.loads(json.dumps([path, body]).replace("newcomer", user))
    api.ok(method, path, body)
    assert api.ok("GET", f"/v1/users/{user}")["public"] is False
    assert len(api.listed(user)) == 10

    api.ok("DELETE", f"/v1/users/{user}")
    assert api.request(method, path, json=body).status_code == (200 if "batch" in path else 404)
    api.fails(404, "GET", f"/v1/users/{user}")

    api.ok("PUT", f"/v1/users/{user}")
    assert "skipped" not in (api.ok(method, path, body) or {})
    api.ok("DELETE", f"/v1/users/{user}")


def test_a_batch_skips_the_erased_and_keeps_the_rest(api, new_user):
    erased, other = new_user(), new_user()
    api.ok("DELETE", f"/v1/users/{erased}")
    batch = {
        "users": [{"id": erased}],
        "friends": [{"user_id": other, "friend_id": erased}],
        "plays": [{"user_id": user, "item_id": "i1", "event_id": "e"} for user in (erased, other)],
    }
    result = api.ok("POST", "/v1/batch", batch)
    assert result == {"users": 0, "items": 0, "preferences": 0, "friends": 0, "plays": 1, "skipped": 3}
    assert "was erased" in api.fails(404, "POST", f"/v1/users/{erased}/imports", content=b"B,A,T,19 Sep 2024 11:25\n")


def test_a_refused_first_write_adds_no_user(api):
    for part in ("preferences/missing", "friends/missing"):
        assert "'missing'" in api.fails(404, "PUT", f"/v1/users/newcomer/{part}")
    api.fails(404, "GET", "/v1/users/newcomer")


def test_a_play_needs_an_id_only_to_be_retried(api, new_user):
    user = new_user()
    for headers, counted in [({}, True), ({}, True), *(({"Idempotency-Key": "k"}, each) for each in (True, False))]:
        assert api.post(f"/v1/users/{user}/plays", json={"item_id": "i1"}, headers=headers).json()["counted"] is counted
    assert preferences(api, user)["i1"]["plays"] == 3


def test_a_third_play_makes_a_like_of_what_was_merely_seen(api, new_user):
    user = new_user()
    api.ok("PUT", f"/v1/users/{user}/preferences/i1", {"kind": "seen", "plays": 1})
    api.ok("PUT", f"/v1/users/{user}/preferences/i2", {"rating": 3, "plays": 1})
    for kind in ("seen", "like"):
        for item in ("i1", "i2"):
            api.ok("POST", f"/v1/users/{user}/plays", {"item_id": item})
        assert {item: each["kind"] for item, each in preferences(api, user).items()} == {"i1": kind, "i2": "seen"}


def test_an_upload_sent_as_a_form_is_told_so(api):
    assert "--data-binary" in api.fails(422, "POST", "/v1/users/u1/imports", files={"file": b"[]"})


def test_plays_add_up_once_each_however_often_they_are_sent(api, new_user):
    user = new_user()
    api.ok("PUT", f"/v1/users/{user}/preferences/i2", {"kind": "dislike"})
    events = [{"event_id": str(number), "item_id": f"i{1 + number % 2}", "plays": 2} for number in range(10)]
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda event: api.ok("POST", f"/v1/users/{user}/plays", event), events * 2))
    assert sum(reply["counted"] for reply in replies) == 10
    stored = {item: (each["kind"], each["plays"]) for item, each in preferences(api, user).items()}
    assert stored == {"i1": ("like", 10), "i2": ("dislike", 10)}
    download = api.get(f"/v1/users/{user}/export")
    assert download.headers["content-disposition"].startswith("attachment")
    assert {receipt["event_id"] for receipt in download.json()["play_receipts"]} == set(map(str, range(10)))


def test_a_batch_is_all_or_nothing(api, new_user):
    user = new_user()
    batch = {
        "users": [{"id": user, "name": "First"}, {"id": user, "name": "Second"}],
        "preferences": [{"user_id": user, "item_id": "i1", "rating": 5}],
        "friends": [{"user_id": user, "friend_id": "u1"}],
        "plays": [{"user_id": user, "item_id": "i1", "event_id": "e"}] * 2,
    }
    before = api.ok("GET", f"/v1/users/{user}")
    broken = batch | {"plays": [{"user_id": user, "item_id": "missing", "event_id": "e"}]}
    assert "'missing'" in api.fails(404, "POST", "/v1/batch", broken)
    unrepeatable = batch | {"preferences": [{"user_id": user, "item_id": "i1", "plays": 5}]}
    assert "both sets and adds" in api.fails(422, "POST", "/v1/batch", unrepeatable)
    assert api.ok("GET", f"/v1/users/{user}") == before

    assert api.ok("POST", "/v1/batch", batch) == {"users": 1, "items": 0, "preferences": 1, "friends": 1, "plays": 1}
    after = api.ok("GET", f"/v1/users/{user}")
    assert (after["name"], after["preferences"][0]["plays"]) == ("Second", 1)
    assert after["friends"] == [{"id": "u1", "name": "Listener 1", "mutual": False}]
    api.ok("POST", "/v1/batch", batch)
    assert api.ok("GET", f"/v1/users/{user}") == after


def test_the_largest_batch_fits_both_databases(api):
    ids = [f"bulk{number}" for number in range(MAX_BATCH_ROWS)]
    batch = {
        "users": [{"id": id_} for id_ in ids],
        "items": [{"id": id_, "tags": ["bulk"]} for id_ in ids],
        "preferences": [{"user_id": id_, "item_id": id_} for id_ in ids],
        # The last step fails, so that the shared catalogue stays small.
        "friends": [{"user_id": "u1", "friend_id": "u1"}],
    }
    assert "own friend" in api.fails(422, "POST", "/v1/batch", batch)
    api.fails(404, "GET", "/v1/users/bulk0")


def test_deletes_can_be_retried(api, new_user, new_item):
    item = new_item()
    user = new_user("i1", "i2", item, muted_styles=["friends", "popularity"])
    api.ok("PUT", f"/v1/users/{user}/friends/u1")
    for path in 2 * [*(f"/v1/users/{user}/{part}" for part in ("preferences/i1", "friends/u1", "muted/friends"))]:
        api.ok("DELETE", path)
        api.ok("DELETE", f"/v1/items/{item}")
    profile = api.ok("GET", f"/v1/users/{user}")
    assert (list(preferences(api, user)), profile["friends"], profile["muted_styles"]) == (["i2"], [], ["popularity"])

    api.ok("DELETE", f"/v1/users/{user}")
    api.ok("DELETE", f"/v1/users/{user}")
    api.fails(404, "DELETE", f"/v1/users/{user}/preferences/i1")
    api.fails(404, "GET", f"/v1/users/{user}/recommendations")


def test_writes_that_meet_a_long_one_get_503_while_reads_go_on(api, built, monkeypatch):
    monkeypatch.setattr("dualdiv.api.worker.WRITE_WAIT_SECONDS", 0.1)
    with closing(Database(built)) as importer, importer.write():
        reply = api.put("/v1/users/waiting")
        assert (reply.status_code, reply.json()["error"]["code"]) == (503, "busy")
        assert int(reply.headers["retry-after"]) > 0
        assert len(api.listed("u1")) == 10
        api.fails(404, "GET", "/v1/users/waiting")
