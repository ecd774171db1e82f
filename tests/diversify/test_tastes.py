import pytest


def shelves(server, user="two-tastes", **options):
    return server.ok("GET", f"/v1/users/{user}/tastes", **options)["tastes"]


def ids(entries):
    return [entry["id"] for entry in entries]


def scenes_of(entries):
    return {int(each[1:]) % 4 for each in ids(entries)}


def test_two_tastes_become_two_shelves_with_their_own_recommendations(server):
    rock, jazz = shelves(server, n=5, diversify="none")
    assert (rock["label"], len(rock["likes"]), scenes_of(rock["likes"] + rock["items"])) == ("rock", 12, {0})
    assert (jazz["label"], len(jazz["likes"]), scenes_of(jazz["likes"] + jazz["items"])) == ("jazz", 8, {1})


def test_shelves_share_nothing_and_name_only_their_own_likes(server):
    found = shelves(server, n=100, exclude="i52")
    everything = [each for shelf in found for each in ids(shelf["likes"] + shelf["items"])]
    assert len(everything) == len(set(everything)) == 118
    assert all(set(shelf["tags"]) & set(item["tags"]) for shelf in found for item in shelf["items"])
    assert not {"i48", "i52"} & set(everything)
    for shelf in found:
        evidence = [each for item in shelf["items"] for reason in item["explanations"] for each in reason["evidence"]]
        named = {each["id"] for each in evidence if each["kind"] == "item"}
        assert set() < named - set(ids(shelf["items"])) <= set(ids(shelf["likes"]))


def test_a_long_shelf_leaves_the_next_its_best_items(server):
    short, long = (ids(shelves(server, n=n, diversify="none")[1]["items"]) for n in (5, 100))
    assert long[:5] == short


def test_without_tags_a_shelf_is_named_after_its_leading_likes(tagless):
    found = tagless.tastes("two-tastes")["tastes"]
    assert {scene for shelf in found for scene in scenes_of(shelf["likes"])} == {0, 1}
    for shelf in found:
        assert len(scenes_of(shelf["likes"])) == 1
        assert (shelf["label"], shelf["tags"]) == (" · ".join(like["name"] for like in shelf["likes"][:2]), [])


def test_small_profiles(server):
    assert shelves(server, "no-likes") == []
    (only,) = shelves(server, "one-like")
    assert (only["label"], ids(only["likes"]), len(only["items"])) == ("folk", ["i2"], 10)


def test_shelves_follow_likes_without_a_build(server):
    server.ok("PUT", "/v1/users/changing", {})
    server.ok("PUT", "/v1/users/changing/preferences/i3", {"kind": "like"})
    assert [shelf["label"] for shelf in shelves(server, "changing")] == ["techno"]
    server.ok("PUT", "/v1/users/changing/preferences/i3", {"ignored": True})
    assert shelves(server, "changing") == []
    server.ok("DELETE", "/v1/users/changing")


def test_the_number_of_shelves_can_be_limited(server):
    assert [shelf["label"] for shelf in server.ok("GET", "/v1/users/two-tastes/tastes", shelves=1)["tastes"]] == [
        "rock"
    ]


@pytest.mark.parametrize("route", ["tastes", "comparison"])
def test_bad_requests_name_the_cause(server, route):
    assert "nobody" in server.fails(404, "GET", f"/v1/users/nobody/{route}")
    assert "cursor" in server.fails(422, "GET", f"/v1/users/u0/{route}?cursor=abc")
    assert "shelves" in server.fails(422, "GET", f"/v1/users/u0/{route}?shelves=0")
