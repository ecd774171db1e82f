"""Odd input works or gets a clear 4xx, alike on both databases."""

import json
import random
from urllib.parse import quote

import pytest

from dualdiv.api.bodies import MAX_JSON_MB
from dualdiv.core.edits import MAX_BATCH_ROWS
from dualdiv.core.names import MAX_ID_LENGTH

JSON = {"Content-Type": "application/json"}
# Four bytes a character and too random to compress, which is the most that an index has to hold.
WIDEST = "".join(map(chr, random.Random(0).sample(range(0x20000, 0x2A000), MAX_ID_LENGTH)))


def test_any_id_works_in_a_url(api):
    for id_ in ["AC/DC", "x/recommendations", "50%", "%2F", "a?b#c", " a b+", "東京", "שלום", "a\nb", "..", WIDEST]:
        escaped = quote(id_, safe="").replace(".", "%2E")
        user, item = f"/v1/users/{escaped}", f"/v1/items/{escaped}"
        assert api.ok("PUT", item, {"tags": ["rock", WIDEST]})["id"] == api.ok("PUT", user)["id"] == id_
        assert api.ok("PUT", f"{user}/preferences/{escaped}")["id"] == id_
        assert api.ok("POST", f"{user}/plays", {"event_id": id_, "item_id": id_})["counted"]
        assert api.ok("GET", f"{user}/recommendations")["user_id"] == id_
        assert api.ok("GET", f"{user}/explanations/{escaped}")["reason"] == "already_liked"
        api.ok("DELETE", user)
        api.ok("DELETE", item)


@pytest.mark.parametrize(
    ("status", "path", "cause"),
    [
        (404, "/v1/users/nobody/recommendations", "nobody"),
        (404, "/v1/users/u1/explanations/nothing", "nothing"),
        (404, "/v1/items/nothing/similar", "nothing"),
        (404, "/v2/users", "/docs"),
        (422, "/v1/users/u1/recommendations?n=0", "n:"),
        (422, "/v1/users/u1/recommendations?diversity=nan", "diversity:"),
        (422, "/v1/users/u1/recommendations?diversify=much", "diversify:"),
        (422, "/v1/users/u1/recommendations?limit=3", "limit:"),
        (422, "/v1/users/u1/recommendations?cursor=junk", "cursor"),
        (422, "/v1/users/u1/recommendations?tag=%00", "NUL"),
        (422, "/v1/users/a%00b/recommendations", "NUL"),
        (422, "/v1/users/%ED%A0%80/recommendations", "UTF-8"),
        (422, f"/v1/users/{'x' * (MAX_ID_LENGTH + 1)}/recommendations", str(MAX_ID_LENGTH)),
        (422, "/v1/items?q=%00", "NUL"),
        (422, "/v1/items?cursor=99999999999999999999", "cursor"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_url_names_the_cause(api, status, path, cause):
    assert cause in api.fails(status, "GET", path)


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("PUT /v1/users/u1", b'{"name": "a\\u0000"}', "NUL"),
        ("PUT /v1/users/u1", b'{"name": "\\ud800"}', "JSON"),
        ("PUT /v1/users/u1", b'{"name": "\xff"}', "JSON"),
        ("PUT /v1/users/u1", b'{"name": ', "JSON"),
        ("PUT /v1/users/u1", b"[" * 100_000, "body: Input should be an object"),
        ("PUT /v1/users/u1", b'{"nmae": "x"}', "nmae"),
        ("PUT /v1/users/u1", json.dumps(dict.fromkeys(range(50_000))), "0: There is no such field"),
        ("PUT /v1/users/u1", b'{"public": "no"}', "public"),
        ("PUT /v1/users/u1", json.dumps({"name": "x" * 2000}), "1024"),
        ("PUT /v1/users/u1/preferences/i1", b'{"rating": NaN}', "JSON"),
        ("PUT /v1/users/u1/preferences/i1", b'{"rating": 1e999}', "rating"),
        ("PUT /v1/users/u1/preferences/i1", b'{"plays": 99999999999999999999}', "plays"),
        ("PUT /v1/users/u1/preferences/i1", b'{"plays": 1' + b"0" * 5000 + b"}", "JSON"),
        ("PUT /v1/users/u1/preferences/i1", b'{"plays": 1.5}', "plays"),
        ("POST /v1/recommendations", b'{"n": true}', "n:"),
        ("POST /v1/users/u1/plays", b'{"event_id": "1"}', "item_id"),
        ("POST /v1/users/u1/plays", b'{"item_id": "i1", "song": "x"}', "song: There is no such field"),
        ("POST /v1/recommendations", b'{"tag": "jazz"}', "tag: Input should be an array"),
        ("PUT /v1/users/u1/preferences/i1", b'{"rating": 9}', "rating"),
        ("PUT /v1/items/i1", b'{"tags": [" "]}', "blank"),
        ("PUT /v1/items/i1", b'{"similar": [{"id": "i1", "provider": "P", "score": 1}]}', "itself"),
        ("POST /v1/batch", json.dumps({"users": [{"id": "u1"}] * (MAX_BATCH_ROWS + 1)}), str(MAX_BATCH_ROWS)),
        ("POST /v1/recommendations", json.dumps({"likes": ["i1"] * 50_001}), "50000"),
        ("POST /v1/recommendations", b'{"likes": "i1"}', "likes"),
        ("PUT /v1/users/u1", b'{"name": "a" "public": true}', "JSON"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_bad_body_names_the_cause(api, path, body, cause):
    assert cause in api.fails(422, *path.split(), content=body, headers=JSON)


def test_a_wrong_weight_is_not_blamed_on_tags_being_an_object(api):
    assert api.fails(422, "PUT", "/v1/items/i1", {"tags": {"rock": 0}}) == "tags.rock: Input should be greater than 0"


def test_a_large_body_is_refused_whether_or_not_its_length_is_declared(api):
    chunks = [b" " * 2**20] * (MAX_JSON_MB + 1)
    for content in (b"".join(chunks), iter(chunks)):
        assert f"{MAX_JSON_MB} MB" in api.fails(413, "POST", "/v1/batch", content=content, headers=JSON)


def test_a_form_is_not_taken_for_json(api):
    assert "Content-Type" in api.fails(415, "PUT", "/v1/users/u1", data={"name": "x"})


def test_a_wrong_method_lists_the_right_ones(api):
    reply = api.post("/v1/users/u1")
    assert (reply.status_code, reply.headers["allow"]) == (405, "DELETE, GET, HEAD, PUT")
