import pytest

from dualdiv.diversify.methods import DEFAULT_DIVERSITY
from tests.api.servers import Client
from tests.replies import without_list_ids

# Three rock artists, then one of jazz and one of folk.
SCORES = {"i52": 10, "i56": 9.9, "i60": 9.8, "i53": 9.7, "i54": 5}


def body(scores, **fields):
    pairs = scores.items() if isinstance(scores, dict) else scores
    return {"candidates": [{"id": item, "score": score} for item, score in pairs], **fields}


def rerank(server, scores=SCORES, **fields):
    return server.ok("POST", "/v1/rerank", body(scores, **fields))


def order(reply):
    return [item["id"] for item in reply["items"]]


def test_candidates_come_back_diversified_with_the_callers_scores_and_our_reasons(server):
    reply = rerank(server, user_id="two-tastes")
    assert order(reply) == ["i52", "i53", "i56", "i60", "i54"]
    assert {item["id"]: item["score"] for item in reply["items"]} == SCORES
    assert [item["relevance"] for item in reply["items"]] == pytest.approx([1, 0.94, 0.98, 0.96, 0])
    for item in reply["items"][:4]:
        ours = server.ok("GET", f"/v1/users/two-tastes/explanations/{item['id']}")["item"]
        assert item["model_score"] == pytest.approx(ours["score"])
        assert item["because"] == ours["because"]
        assert (
            set() < {each["style"] for each in item["explanations"]} <= {each["style"] for each in ours["explanations"]}
        )


@pytest.mark.parametrize("method", DEFAULT_DIVERSITY)
def test_the_scale_of_the_scores_does_not_matter(server, method):
    options = {"likes": ["i0", "i1", "i4"], "diversify": method, "diversity": 0.6}
    expected = order(rerank(server, **options))
    assert sorted(expected) == sorted(SCORES)
    for shift, scale in ((-100, 1), (0, 1e-300), (-7.5, 7e307)):
        scores = {item: (score + shift) * scale for item, score in SCORES.items()}
        assert order(rerank(server, scores, **options)) == expected


@pytest.mark.parametrize("score", [0, -3, 7])
def test_equal_scores_keep_the_callers_order(server, score):
    reply = rerank(server, dict.fromkeys(["i60", "i52", "i56"], score))
    assert [(item["id"], item["relevance"]) for item in reply["items"]] == [("i60", 1), ("i52", 1), ("i56", 1)]


def test_a_repeated_candidate_keeps_its_highest_score(server):
    reply = rerank(server, [("i52", 1), ("i56", 2), ("i52", 3)])
    assert [(item["id"], item["score"]) for item in reply["items"]] == [("i52", 3), ("i56", 2)]


def test_what_cannot_be_recommended_is_listed_back(server):
    scores = {"nothing": 9, "i0": 8, "i48": 7, "i52": 6, "i53": 5, "i56": 4, "i60": 3}
    reply = rerank(server, scores, user_id="two-tastes", exclude=["i52"], exclude_tag=["jazz"], n=1)
    assert (order(reply), reply["unknown"], reply["left_out"]) == (["i56"], ["nothing"], ["i0", "i48", "i52", "i53"])
    reply = rerank(server, {"nothing": 1, "i3": 1}, likes=["nobody"], dislikes=["i3"])
    assert without_list_ids(reply) == {
        "user_id": None,
        "items": [],
        "unknown": ["nothing", "nobody"],
        "left_out": ["i3"],
    }


def test_all_candidates_come_back_up_to_a_hundred(server):
    assert len(order(rerank(server, {f"i{number}": number for number in range(30)}))) == 30
    assert len(order(rerank(server, {f"i{number}": number for number in range(240)}))) == 100


@pytest.mark.parametrize(
    ("request_body", "cause"),
    [
        ({}, "candidates"),
        (body({"i0": "high"}), "score"),
        (body({"i0": None}), "score"),
        (body({"i0": True}), "score"),
        (body({f"i{number}": 1 for number in range(1001)}), "1000"),
        (body(SCORES, user_id="u0", likes=["i0"]), "either"),
        (body(SCORES, cursor="abc"), "cursor"),
    ],
)
def test_bad_bodies_name_the_cause(server, request_body, cause):
    assert cause in server.fails(422, "POST", "/v1/rerank", request_body)


@pytest.mark.parametrize("score", ["NaN", "1e999", "1" + "0" * 400])
def test_a_score_must_be_finite(server, score):
    content = f'{{"candidates": [{{"id": "i0", "score": {score}}}]}}'
    assert server.fails(422, "POST", "/v1/rerank", content=content, headers={"content-type": "application/json"})


def test_an_unknown_user_is_not_found(server):
    assert "nobody" in server.fails(404, "POST", "/v1/rerank", body(SCORES, user_id="nobody"))


def test_a_token_reaches_no_other_users_data(server):
    token = server.ok("POST", "/v1/tokens", {"user_id": "u0"})["token"]
    with Client(server.base_url, token) as holder:
        holder.fails(403, "POST", "/v1/rerank", body(SCORES, user_id="u1"))
        for route in ("tastes", "comparison"):
            holder.fails(403, "GET", f"/v1/users/u1/{route}")
            assert holder.ok("GET", f"/v1/users/u0/{route}")["user_id"] == "u0"


def test_list_options_may_be_in_the_query_and_the_body_wins(server):
    many = {item["id"]: 1 for item in server.ok("GET", "/v1/items", limit=30)["items"]}
    assert len(server.ok("POST", "/v1/rerank", body(many), beta=0.4)["items"]) == 30
    assert len(server.ok("POST", "/v1/rerank", body(many), n=2)["items"]) == 2
    assert len(server.ok("POST", "/v1/rerank", body(many, n=3), n=2)["items"]) == 3
