"""The headline, the sentences beside it, and why-not."""

import pytest

from dualdiv.core.options import ListOptions
from dualdiv.service.building import build
from dualdiv.service.callers import OPERATOR, Caller
from dualdiv.service.service import Service
from tests.api.servers import catalogue


def named(sentence):
    return [each["id"] for each in sentence["evidence"]]


def test_the_headline_names_the_strongest_like_and_respects_ignoring_and_mutes(stage):
    stage.user("reader", likes=["i0", "i4", "i1"])
    item = stage.items("reader", diversify="none")[0]
    strongest = stage.why("reader", item["id"])["most_influential"]
    assert named(item["because"])[0] == strongest["removed"]["id"]
    assert item["because"]["text"].startswith(f"Because you like {strongest['removed']['name']}")
    assert item["because"]["share"] >= 0.5 * (1 - strongest["score"] / item["score"])
    stage.prefer("reader", [strongest["removed"]["id"]], ignored=True)
    assert all(strongest["removed"]["id"] not in named(each["because"]) for each in stage.items("reader", n=50))
    stage.user("reader", muted_styles=[style.name for style in stage.service.recommender().styles])
    assert {each["because"]["text"] for each in stage.items("reader", diversify="none")} == {
        "No one reason stands out."
    }


def test_it_owns_up_to_popularity_a_boost_and_variety(stage):
    stage.user("nobody")
    assert stage.items("nobody")[0]["because"]["text"] == "Because it is popular."
    stage.item("unheard")
    assert stage.why("nobody", "unheard")["item"]["because"]["text"].startswith("Little points to it")
    by_score = stage.ids("u0", diversify="none", n=30)
    boosted = stage.items("u0", boost=f"50:id = '{by_score[-1]}'")[0]["because"]
    assert boosted["text"].startswith("Because it is being promoted")
    varied = stage.items("u0", diversity=0.9)
    is_said = [item["because"]["text"].endswith("Moved up for variety.") for item in varied]
    assert any(is_said)
    assert is_said == [item["id"] not in by_score[:10] for item in varied]


def test_supporting_sentences_count_and_add_to_the_headline(stage):
    listed = [item for user in range(0, 48, 5) for item in stage.items(f"u{user}", explanations=20)]
    for item in listed:
        for each in item["explanations"]:
            assert each["share"] >= 0.01
            assert each["style"] not in ("latent_taste", "friends") or set(named(each)).isdisjoint(
                named(item["because"])
            )
    for every, one in zip(listed, stage.items("u0", explanations=1), strict=False):
        assert one["explanations"] == [max(every["explanations"], key=lambda each: each["share"])]
    as_in_the_paper = stage.items("u0", explanations=20, styles="dualdiv")
    assert sum(len(item["explanations"]) for item in as_in_the_paper) > sum(
        len(item["explanations"]) for item in listed[:10]
    )


def test_a_like_is_not_named_for_an_item_that_is_nothing_like_it(stage):
    stage.user("reader", likes=["i0", "i28", "i56"])
    for item in (f"i{number}" for number in range(201, 228, 2) if number % 7):
        found = stage.why("reader", item)["item"]
        assert not named(found["because"])
        assert "latent_taste" not in {each["style"] for each in found["explanations"]}


def test_people_without_a_name_are_counted(stage):
    for friend in ("1514", "1515"):
        stage.user(friend, likes=["i200"], public=True)
    stage.user("reader", friends=["1514", "1515"])
    said = stage.said("reader", "i200")["friends"]
    assert (said["text"], named(said)) == ("2 of your friends like Band 200.", ["1514", "1515"])
    because = stage.why("reader", "i200")["item"]["because"]
    assert (because["text"], named(because)) == ("Because friends of yours like it.", ["1514", "1515"])


def test_a_stray_vote_is_no_genre_and_one_persons_word_is_not_quoted(stage_of):
    batch = catalogue()
    for item in batch["items"]:
        item["tags"] = dict.fromkeys(item["tags"], 1) | {item["tags"][0]: 3, "seen live": 3}
    batch["items"] += [{"id": "star", "tags": {"pop": 80, "jazz": 1}}, {"id": "trio", "tags": {"jazz": 40, "pop": 1}}]
    batch["items"] += [{"id": name, "tags": {"a rude word": 1, "pop": 1}} for name in ("liked", "other")]
    stage = stage_of(batch)
    stage.user("reader", likes=["liked", "i0"])
    assert {"star", "trio"} & set(stage.ids("reader", tag=["jazz"], n=100)) == {"trio"}
    assert {"star", "trio"} & set(stage.ids("reader", exclude_tag=["pop"], where="id in ('star', 'trio')")) == {"trio"}
    assert "“pop”" in stage.said("reader", "other")["shared_tags"]["text"]
    assert not any(word in str(stage.items("reader", n=100, explanations=20)) for word in ("rude", "seen live"))
    stage.item("star", tags=["pop", "banned"])
    assert "star" not in stage.ids("reader", tag=["pop"], exclude_tag=["banned"])


def test_a_blocked_tag_is_never_shown_but_still_filters(stage):
    assert "rock" in str(stage.items("u0"))
    (stage.settings.data_dir / "dualdiv.toml").write_text('blocked_tags = ["Rock"]')
    stage.service.close()
    stage.service = Service(stage.settings)
    listed = stage.items("u0", tag=["rock"], explanations=20, styles="dualdiv")
    assert len(listed) == 10
    assert "rock" not in str(listed)


def test_why_not_follows_the_list_and_gives_the_true_rank(stage_of):
    stage = stage_of(catalogue(item_count=2600))
    second = ListOptions(cursor=stage.service.lists.recommend(OPERATOR, "u0", ListOptions())["next_cursor"])
    twelfth = stage.service.lists.recommend(OPERATOR, "u0", second)["items"][1]["id"]
    assert stage.why("u0", twelfth)["position"] == 12
    far = sorted((stage.why("u0", f"i{number}") for number in range(2580, 2600)), key=lambda each: each["rank"])
    assert far[-1]["rank"] > 2100
    assert len({each["rank"] for each in far}) == 20
    scores = [each["item"]["score"] for each in far]
    assert scores == sorted(scores, reverse=True)
    assert all(not each["item"]["explanations"] for each in far if each["reason"] == "no_evidence")


def test_why_not_names_the_filter_the_cap_and_the_dislike(stage):
    first, second, *_ = by_score = stage.ids("u0", diversify="none")
    for item in by_score:
        stage.item(item, attributes={"author": "Anon", "margin": 1})

    def text(item, caller=OPERATOR, **options):
        return stage.service.lists.explain(caller, "u0", item, ListOptions(diversify="none", **options))["text"]

    assert text(first, where=["author is not null", "margin > 1"]).endswith("left out by the filter: margin > 1")
    assert text(first, exclude_tag=["rock"]).endswith("left out by the filter: not tag = 'rock'")
    assert text(second, at_most="author:1").endswith("may have only 1 with the same author (Anon).")
    assert "excludes" in text(first, Caller(user_id="u0"), exclude=[first])
    build(stage.settings, keep_weights=True)
    twins = [f"i{int(first[1:]) % 28 + 28 * step}" for step in range(5, 8)]
    before = stage.score("u0", first)
    stage.prefer("u0", twins[:1], kind="dislike")
    verdict = stage.why("u0", first, n=1, diversify="none")
    assert verdict["held_back_by"]["removed"]["id"] == twins[0]
    assert verdict["held_back_by"]["score"] == pytest.approx(before)
    assert "Without your dislike of" in verdict["text"]
