import pytest

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.options import ListOptions
from dualdiv.pipeline.cursor import MAX_DEPTH
from dualdiv.service.building import build
from dualdiv.service.callers import OPERATOR
from dualdiv.store import users
from tests.api.servers import catalogue
from tests.styles import UNTIMED_STYLES


def scene(item_id):
    return int(item_id[1:]) % 4


def pages(stage, user, **options):
    cursor = None
    while True:
        reply = stage.service.lists.recommend(OPERATOR, user, ListOptions(cursor=cursor, **options))
        yield reply["items"]
        if not (cursor := reply["next_cursor"]):
            return


def test_all_eight_styles_appear_and_shares_sum_to_one(stage):
    listed = [item for user in range(8) for item in stage.items(f"u{user}")]
    assert {each["style"] for item in listed for each in item["explanations"]} == UNTIMED_STYLES
    for item in listed:
        assert sum(item["shares"].values()) == pytest.approx(1)
        assert [each["share"] for each in item["explanations"]] == [
            item["shares"][each["style"]] for each in item["explanations"]
        ]


def test_a_new_user_gets_popular_items_then_their_friends_then_their_own_taste(stage):
    stage.user("new")
    assert {each["style"] for item in stage.items("new") for each in item["explanations"]} == {"popularity"}
    stage.user("new", friends=["u1", "u5", "u9"])
    assert {scene(item) for item in stage.ids("new", diversify="none", n=5)} == {1}
    stage.user("other", likes=["i2"])
    assert {scene(item) for item in stage.ids("other", diversify="none", n=5)} == {2}


def test_an_item_added_since_the_build_is_found_by_its_tags_or_a_provider(stage):
    stage.user("fan", likes=["i0", "i28"])
    stage.item("by-tags", tags=["rock", "00s"])
    stage.item("by-provider", similar=[{"id": "i0", "provider": "Wireless", "score": 1.0}])
    assert {"by-tags", "by-provider"} <= set(stage.ids("fan", n=30, diversify="none"))
    assert stage.said("fan", "by-provider")["provider_similarity"]["text"].startswith("According to Wireless,")


def test_a_dislike_is_never_returned_and_lowers_its_neighbours(stage):
    first, *rest = stage.items("u0", diversify="none", n=30)
    twin = next(item for item in rest if item["tags"] == first["tags"])
    stage.prefer("u0", [first["id"]], kind="dislike")
    assert first["id"] not in stage.ids("u0", n=100)
    assert stage.score("u0", twin["id"]) < 0.9 * twin["score"]


def test_an_ignored_like_counts_as_no_like_but_is_not_recommended(stage):
    stage.user("plain", likes=["i0", "i4"])
    expected = stage.items("plain", exclude=["i1"])
    stage.prefer("plain", ["i1"], kind="like", ignored=True)
    assert stage.items("plain") == expected


def test_a_muted_style_is_not_shown_but_keeps_its_share(stage):
    stage.write(users.mute_style, "u0", "latent_taste", True)
    for item in stage.items("u0", explanations=8):
        assert "latent_taste" in item["shares"]
        assert "latent_taste" not in [each["style"] for each in item["explanations"]]


def test_pages_continue_the_list_and_reach_every_item(stage):
    paged = [item for page in pages(stage, "u0", n=7) for item in page]
    assert (
        len({item["id"] for item in paged})
        == len(paged)
        == 240 - stage.service.reader.answer("u0", lambda _, profile: len(profile.items))
    )
    plain = [item["id"] for page in pages(stage, "u0", n=7, diversify="none") for item in page]
    assert plain[:21] == stage.ids("u0", n=21, diversify="none")
    assert paged[:14] == stage.items("u0", n=14)


def test_paging_stops_at_its_stated_depth(stage_of):
    assert sum(map(len, pages(stage_of(catalogue(item_count=720)), "u0", n=90))) == MAX_DEPTH


@pytest.mark.parametrize("cursor", ["nonsense", "é", "AAAAAA", "=", "A" * 4000])
def test_a_false_cursor_is_refused(stage, cursor):
    with pytest.raises(InvalidInputError, match="cursor"):
        stage.items("u0", cursor=cursor)


def test_filters_apply_before_the_cut(stage):
    assert ["rare" in item["tags"] for item in stage.items("u0", tag=["RARE"])] == [True] * 10
    assert {scene(item) for item in stage.ids("u0", n=100, exclude_tag=["rock", "jazz"])} == {2, 3}
    assert stage.ids("u0", tag=["no such tag"]) == stage.ids("u0", tag=["no such tag"], exclude_tag=["rock"]) == []


def test_unknown_ids_are_listed_back_and_the_rest_are_used(stage):
    reply = stage.service.lists.recommend_for(
        OPERATOR, ["i3", "nobody", "i3"], ["nothing"], ListOptions(n=3, diversify="none")
    )
    assert reply["unknown"] == ["nobody", "nothing"]
    assert {scene(item["id"]) for item in reply["items"]} == {3}


def test_similar_items_make_no_claim_about_the_reader(stage):
    listed = stage.service.lists.similar(OPERATOR, "i1", ListOptions(n=5, explanations=8))["items"]
    assert [scene(item["id"]) for item in listed] == [1] * 5
    texts = [each["text"] for item in listed for each in item["explanations"]]
    assert "According to Radio, Band 5 is similar to Band 1." in texts
    assert not [text for text in texts if "you" in text.lower()]


@pytest.mark.parametrize("model", ["hybrid", "paper"])
@pytest.mark.parametrize("lacking", ["tags", "friends", "plays", "users", "preferences"])
def test_thin_data_builds_and_serves(stage_of, lacking, model):
    batch = catalogue(user_count=3 if lacking == "users" else 60)
    for row in batch["items"] + batch["preferences"]:
        row.pop(lacking, None)
    for table in {"friends": ["friends"], "users": ["friends"], "preferences": ["preferences"]}.get(lacking, []):
        batch[table] = []
    stage = stage_of(batch)
    build(stage.settings, model, retune=True)
    assert len(stage.items("u0")) == (0 if (model, lacking) == ("paper", "preferences") else 10)


def test_one_user_with_twenty_thousand_likes(stage_of):
    batch = catalogue()
    batch["items"] += [{"id": f"x{number}"} for number in range(20_000)]
    batch["preferences"] += [{"user_id": "u0", "item_id": f"x{number}"} for number in range(20_000)]
    stage = stage_of(batch)
    assert len(stage.items("u0", n=100)) == 100
    assert stage.why("u0", stage.ids("u0")[0])["reason"] == "recommended"


def test_popularity_keeps_its_order_when_all_likes_came_after_the_build(stage_of):
    stage = stage_of(catalogue(user_count=0))
    for number in range(4):
        stage.user(f"fan{number}", likes=["i9", "i7", "i5", "i3"][: number + 1], public=True)
    stage.user("new")
    assert stage.ids("new", n=4, diversify="none") == ["i9", "i7", "i5", "i3"]


def test_a_providers_listeners_and_ours_each_have_their_own_scale(stage):
    stage.user("new")
    before = {item["id"]: item["score"] for item in stage.items("new", diversify="none")}
    stage.item("i200", provider="Last.fm", listeners=3_670_000)
    stage.item("i201", provider="Last.fm", listeners=9_000)
    stage.item("i202", provider="Campus radio", listeners=2)
    assert {item: stage.score("new", item) for item in before} == before
    assert stage.score("new", "i200") == max(before.values())
    assert not {"i201", "i202"} & set(stage.ids("new", diversify="none", n=30))
