import pytest

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.options import ListOptions
from dualdiv.predicates.popularity import amount
from dualdiv.service.building import build
from dualdiv.service.callers import OPERATOR
from dualdiv.store import friends as friend_links
from dualdiv.store import preferences, users
from tests.styles import load_wording


def test_one_two_and_three_names(stage):
    stage.user("reader")
    expected = [
        "Your friend Ann likes Band 200.",
        "Your friends Ann and Bo like Band 200.",
        "Your friends Ann, Bo and Cy like Band 200.",
    ]
    for name, sentence in zip(("Ann", "Bo", "Cy", "Di"), [*expected, expected[-1]], strict=True):
        stage.user(name, likes=["i200"], name=name, public=True)
        stage.user("reader", friends=[name])
        assert stage.said("reader", "i200")["friends"]["text"] == sentence


def test_a_providers_counts_are_credited_to_it(stage):
    stage.item("i200", provider="Last.fm", listeners=3_670_000, plays=516_170_000)
    assert (
        stage.said("u0", "i200")["popularity"]["text"]
        == "Band 200 is popular on Last.fm, with 3.67M listeners and 516.17M plays."
    )
    assert [amount(count) for count in (611, 48_210, 999_999_999)] == ["611", "48,210", "1.00B"]


def test_a_one_way_link_to_a_private_user_changes_no_score(stage):
    stage.user("private", likes=["i201"], name="Pat")
    stage.user("reader", likes=["i0"])
    before = stage.score("reader", "i201")
    stage.user("reader", friends=["private"])
    assert stage.score("reader", "i201") == before
    stage.user("private", friends=["reader"])
    assert stage.said("reader", "i201")["friends"]["text"] == "Your friend Pat likes Band 201."


@pytest.mark.parametrize("model", ["hybrid", "paper"])
def test_private_people_are_only_counted_and_only_as_a_crowd(stage, model):
    for item in ("a", "b"):
        stage.item(item)
    stage.user("reader", likes=["a"])
    for number in range(3):
        stage.user(f"private{number}", likes=["a", "b"])
    build(stage.settings, model, keep_weights=True)
    said = stage.said("reader", "b")
    assert said["similar_users"]["text"] == "3 people whose tastes overlap with yours listen to b."
    assert said["similar_users"]["evidence"] == []
    assert "co_listening" in said
    stage.write(users.erase_user, "private0")
    assert not {"similar_users", "co_listening"} & stage.said("reader", "b").keys()


def test_every_reason_for_not_being_listed(stage):
    stage.item("stranger")
    stage.prefer("u0", ["i200"], kind="like")
    stage.prefer("u0", ["i201"], kind="dislike")
    stage.prefer("u0", ["i202"], kind="seen")
    by_score, varied = stage.ids("u0", diversify="none", n=30), stage.ids("u0", diversity=0.9)
    displaced = next(item for item in by_score[:10] if item not in varied)
    lower = next(item for item in by_score[10:] if item not in varied)
    expected = {"i200": "already_liked", "i201": "disliked", "i202": "already_seen", "stranger": "no_evidence"}
    expected |= {varied[3]: "recommended", displaced: "moved_down_for_variety", lower: "ranked_lower"}
    assert {item: stage.why("u0", item, diversity=0.9)["reason"] for item in expected} == expected
    assert stage.why("u0", varied[3], diversity=0.9)["position"] == 4
    assert stage.why("u0", lower)["rank"] == by_score.index(lower) + 1
    assert stage.why("u0", lower, exclude=[lower])["reason"] == "filtered_out"


def test_the_most_influential_like_or_friend_really_is(stage):
    likes, friends = ["i0", "i4", "i8", "i1"], ["u4", "u8"]
    stage.user("reader", likes=likes, friends=friends)
    item = stage.ids("reader")[0]
    removal, scores = stage.why("reader", item)["most_influential"], {}
    for each in likes + friends:
        stage.write(preferences.delete_preference if each in likes else friend_links.delete_friend, "reader", each)
        scores[each] = stage.score("reader", item)
        stage.user("reader", likes=likes, friends=friends)
    assert removal["removed"]["id"] == min(scores, key=scores.get)
    assert removal["score"] == pytest.approx(min(scores.values()))


def test_templates_can_be_replaced_one_at_a_time(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text('[reader]\nfriends.one = "{names} mag {item}."', encoding="utf-8-sig")
    wording = load_wording("films", file)
    assert wording["reader.friends.one"] == "{names} mag {item}."


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('reader.frends.one = "x"', "no template reader.frends.one"),
        ('reader.friends.one = "{who}"', "has {who}"),
        ('reader.friends.one = "{item.__class__}"', "can only have: item, names"),
        ("reader.friends.one = 3", "must be text"),
        ("reader.friends.one", "line 1|end of document"),
    ],
)
def test_a_bad_template_names_its_cause(tmp_path, line, cause):
    (tmp_path / "mine.toml").write_text(line)
    with pytest.raises(InvalidInputError, match=cause):
        load_wording("music", tmp_path / "mine.toml")


def test_no_sentence_rests_on_one_private_person_or_on_the_reader(stage):
    for item in ("a", "b"):
        stage.item(item)
    stage.user("private", likes=["a", "b"])
    stage.user("reader", likes=["a", "b"], public=True)
    build(stage.settings, keep_weights=True)
    assert stage.score("reader", "b") > 0
    assert not stage.said("reader", "b")


def test_under_the_paper_model_an_item_outside_its_candidates_is_not_called_worse(stage):
    build(stage.settings, "paper", keep_weights=True)
    stage.user("reader", likes=["i196", "i204"])
    verdict = stage.why("reader", "i200")
    assert (verdict["reason"], verdict["rank"]) == ("filtered_out", None)
    assert "not among the candidates" in verdict["text"]
    assert {"i196", "i204"} <= {
        item["id"] for item in stage.service.lists.similar(OPERATOR, "i200", ListOptions())["items"]
    }
