"""What someone is into now, what comes next, what is rising, and what they would have again."""

import random
from dataclasses import replace

import numpy as np
import pytest

from dualdiv import DualDiv, InvalidInputError
from dualdiv.core.events import DAY, clock
from dualdiv.core.settings import Settings
from dualdiv.facts.profile import ReaderProfile
from dualdiv.facts.revisions import facts_of
from dualdiv.inference.agreement import TOLERANCE, compare_engines
from dualdiv.predicates.base import Query
from dualdiv.service.building import build
from dualdiv.service.callers import OPERATOR
from dualdiv.store.loading import load_dataset
from tests.api.servers import catalogue, fill_and_build
from tests.sources.made import spotify

NOW = clock()
ROCK, JAZZ = ([f"i{number}" for number in range(scene, 120, 4)] for scene in (0, 1))


def event(user, item, days_ago, **more):
    return {"user_id": user, "item_id": item, "time": NOW - round(days_ago * DAY), **more}


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    """Private people walk through their scenes. Two go from i0 to i2, three from i4 to i6, and i239 takes off."""
    chance, events = random.Random(0), []
    for person in range(120):
        first, start = chance.randrange(24), chance.uniform(9, 34)
        events += [event(f"p{person}", f"i{(first + step) * 4 + person % 4}", start - step / 100) for step in range(6)]
    for name, people, path in (("pair", 2, ("i0", "i2")), ("trio", 3, ("i4", "i6"))):
        events += [
            event(f"{name}{each}", item, 20 - at / 100) for each in range(people) for at, item in enumerate(path)
        ]
    events += [event(f"p{person}", "i239", 1) for person in range(12)]
    events += [event(f"p{person}", "i239", 10) for person in range(20, 28)]
    events += [event(f"pair{person}", "i238", 1) for person in range(2)]
    settings = Settings(data_dir=tmp_path_factory.mktemp("timed"))
    fill_and_build(settings)
    with DualDiv(settings.data_dir) as opened:
        opened.write_batch(events=events)
        build(settings)
        yield opened


def scenes(reply):
    return [int(item["id"][1:]) % 4 for item in reply["items"]]


def said(item):
    return {each["style"]: each["text"] for each in item["explanations"]}


def play(engine, user, items):
    for item in items:
        engine.add_event(user, item)


def change_of_taste(engine):
    engine.write_batch(preferences=[{"user_id": "pop-fan", "item_id": item, "plays": 500} for item in ROCK[:20]])
    assert 1 not in scenes(engine.recommend("pop-fan", diversify="none"))
    play(engine, "pop-fan", JAZZ[:5])
    for diversify in ("none", None):
        found = scenes(engine.recommend("pop-fan", diversify=diversify))
        assert found.count(1) >= 2
        assert found.count(0) >= 3
    engine.erase_user("pop-fan")


def test_a_changed_taste_reaches_the_top_ten_within_five_events_and_does_not_take_it_over(engine):
    change_of_taste(engine)


def test_it_does_so_too_on_a_model_that_was_built_without_times(sqlite_settings):
    fill_and_build(sqlite_settings)
    with DualDiv(sqlite_settings.data_dir) as untimed:
        assert untimed.trending()["items"] == []
        change_of_taste(untimed)


def test_the_next_step_comes_first_with_a_true_sentence(engine):
    play(engine, "walker", ROCK[8:11])
    first = engine.recommend("walker", diversify="none", explanations=20)["items"][0]
    assert first["id"] == ROCK[11]
    assert said(first)["recent"].startswith("You played Band 40")
    assert said(first)["recent"].endswith("this week, and people often go on to Band 44.")
    visit = engine.recommend_for(recent=ROCK[8:11], diversify="none", explanations=20)["items"]
    assert visit[0]["id"] == ROCK[11]
    assert not {item["id"] for item in visit} & set(ROCK[8:11])
    assert not [text for item in visit for text in said(item).values() if "ou like" in text]
    engine.erase_user("walker")


def test_a_sequence_needs_three_people_besides_the_reader(engine):
    recommender = engine._service.recommender()
    keys = engine._service.reader.item_keys(["i0", "i2", "i4", "i6"])
    follows = recommender.model.learned.rows["follows"]
    assert keys["i2"] not in follows.keys[follows.row(keys["i0"])]
    assert keys["i6"] in follows.keys[follows.row(keys["i4"])]
    assert keys["i4"] not in follows.keys[follows.row(keys["i6"])]

    def sentence():
        return said(engine.explain("reader", "i6")["item"]).get("recent", "")

    play(engine, "reader", ["i4"])
    assert "often go on" in sentence()
    engine.erase_user("trio0")
    assert "often go on" not in sentence()
    engine.erase_user("reader")


def test_trending_needs_a_crowd_and_follows_each_event(engine):
    def trending():
        return {item["id"]: said(item)["trending"] for item in engine.trending()["items"]}

    assert trending()["i239"] == "Band 239 is trending, with 6 times their usual listeners this week."
    assert "i238" not in trending()
    play(engine, "third", ["i238"] * 5)
    assert trending()["i238"] == "Band 238 is trending, with 3 listeners this week and usually hardly any."
    assert "trending" not in engine.explain("pair0", "i238")["item"]["shares"]
    engine.erase_user("third")
    assert "i238" not in trending()


def test_recent_fans_follow_writes_as_a_build_would_count_them(sqlite_settings):
    fill_and_build(sqlite_settings, catalogue(12, 48))
    chance = random.Random(1)
    with DualDiv(sqlite_settings.data_dir) as engine:
        for day in range(60, 0, -3):
            events = [
                event(f"u{chance.randrange(12)}", f"i{chance.randrange(6)}", day + chance.uniform(0, 9))
                for _ in range(8)
            ]
            engine.write_batch(events=events)
            engine.delete_preference("u1", "i1")
            followed = engine._service.recommender().facts
            with engine._service.database.read() as connection:
                rows = load_dataset(connection).preferences
            start = (followed.outline.now // DAY - 6) * DAY
            counted = np.bincount(rows["item"][rows["moment"] >> 6 >= start], minlength=48)
            assert followed.arrays["recent_fans"][:48].tolist() == counted.tolist()
            assert counted.any()


def test_times_that_are_all_the_same_count_as_none(sqlite_settings):
    with DualDiv(sqlite_settings.data_dir) as engine:
        engine.write_batch(items=[{"id": item} for item in "ab"], events=[event(user, "a", 3) for user in "xyz"])
        with engine._service.database.read() as connection:
            dataset = load_dataset(connection)
    assert (len(dataset.events), facts_of(dataset).outline.now) == (0, 0)


def test_repeats_are_habits_and_nothing_new(engine):
    events = [event("regular", "i8", day, kind="purchase") for day in (1, 3, 5)] + [
        event("regular", "i12", 40, count=9)
    ]
    events += [
        event("regular", "i16", 2),
        event("regular", "i16", 1, kind="dislike"),
        event("regular", "i20", 1, kind="view"),
    ]
    engine.write_batch(events=events)
    again = [said(item)["again"] for item in engine.recommend("regular", repeats=True)["items"]]
    assert again == ["You bought Band 8 on 3 different days.", "You played Band 12 9 times."]
    assert engine.explain("regular", "i8", repeats=True)["position"] == 1
    assert "only what you have had" in engine.explain("regular", "i24", repeats=True)["text"]
    with pytest.raises(InvalidInputError, match="repeats"):
        engine.tastes("regular", repeats=True)

    fresh = [item["id"] for item in engine.recommend("regular", n=100)["items"]]
    assert "i20" in fresh
    assert not {"i8", "i12", "i16"} & set(fresh)
    assert "i12" in [item["id"] for item in engine.similar("i8", n=100)["items"]]
    assert "i12" not in [item["id"] for item in engine.similar("i8", user="regular", n=100)["items"]]
    engine.erase_user("regular")


def test_no_positive_event_weakens_its_own_item(engine):
    engine.put_preference("keen", "i0", plays=5000)
    service, chance = engine._service, random.Random(0)
    for item in ROCK[1:9]:
        levels = []
        for kind in chance.choices(["like", "play", "view", "cart", "read", "purchase"], k=5):
            engine.add_event("keen", item, kind=kind)
            profile = ReaderProfile.of_user(service.recommender().facts, service.reader.asker_key("keen"))
            levels.append(profile.levels[profile.items == service.reader.keys_of([item])[0]].item())
        assert levels == sorted(levels)
        assert levels[0] > 0
    engine.erase_user("keen")


def test_two_plays_of_each_of_five_artists_give_their_scene_and_not_the_chart(engine, tmp_path):
    plays = [(f"Band {item[1:]}", f"2024-01-0{day} 10:{at}0") for at, item in enumerate(JAZZ[:5]) for day in (1, 2)]
    (tmp_path / "history.json").write_text(spotify(*plays))
    engine._service.feedback.upload(OPERATOR, "sampler", tmp_path / "history.json")
    assert {each["kind"] for each in engine.user("sampler")["preferences"]} == {"seen"}
    assert scenes(engine.recommend("sampler", diversify="none")).count(1) >= 8
    engine.erase_user("sampler")


def test_a_new_item_is_still_new_after_a_build(sqlite_settings):
    fill_and_build(sqlite_settings)
    with DualDiv(sqlite_settings.data_dir) as engine:
        engine.put_item("debut", tags=engine.item("i0")["tags"])
        before = engine.explain("u0", "debut")["rank"]
        engine.build()
        assert engine.explain("u0", "debut")["rank"] <= before


def test_the_engines_agree_on_the_rules_of_time(engine, java):
    engine.write_batch(events=[event("p0", "i100", 0.5, kind="view"), event("p0", "i239", 3)])
    recommender = engine._service.recommender()
    facts, model = recommender.facts, recommender.model
    profile = ReaderProfile.of_user(facts, engine._service.reader.asker_key("p0"))
    again = Query(facts, model.learned, replace(profile, wants_repeats=True))
    found = compare_engines([(model.plan, Query(facts, model.learned, profile)), (model.about_repeats.plan, again)])
    assert found.highest - found.lowest > 100 * TOLERANCE
    assert found.largest_difference < TOLERANCE
