"""Who is in which arm, and what an arm changes."""

import json
from collections import Counter

import pytest

from dualdiv import DualDiv
from dualdiv.core.config import load_config
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.options import ListOptions
from dualdiv.impressions.trials import Experiments
from dualdiv.service.building import build
from dualdiv.service.everyone import json_lines
from tests.api.servers import catalogue, fill_and_build
from tests.replies import same_lists

TRIAL = """
[scenarios.jazz]
tag = ["jazz"]

[experiments.trial]
goal = ["purchase"]
arms.plain = { styles = "persuasive" }
arms.short = { n = 3, exclude_tag = ["rock"] }
"""
OF_MODELS = '[experiments.rules]\narms.usual = {}\narms.chart = { model = "chart.psl" }\n'
CHART = "1: !Wants(U, A) ^2\n1: PopularItem(A) & Candidate(U, A) -> Wants(U, A) ^2\n"
USERS = [f"u{number}" for number in range(24)]


def configure(settings, text):
    settings.data_dir.mkdir(exist_ok=True)
    (settings.data_dir / "dualdiv.toml").write_text(text)


@pytest.fixture
def filled(sqlite_settings):
    fill_and_build(sqlite_settings, catalogue(len(USERS), 120))
    return sqlite_settings


def test_an_arm_changes_default_lists_and_a_changed_experiment_starts_afresh(filled):
    configure(filled, TRIAL)
    with DualDiv(filled.data_dir) as library:
        replies = {user: library.recommend(user) for user in USERS}
        for user, reply in replies.items():
            is_short = reply["experiment"] == {"name": "trial", "arm": "short"}
            assert len(reply["items"]) == (3 if is_short else 10)
            assert not (is_short and any("rock" in item["tags"] for item in reply["items"]))
            assert library.recommend(user, exclude_tag=["folk"])["experiment"] == reply["experiment"]
            assert library.explain(user, library.recommend(user)["items"][2]["id"])["position"] == 3
            kind = "purchase" if is_short else "click"
            library.add_event(user, reply["items"][0]["id"], kind=kind, list_id=reply["list_id"])
        for outside in ({"n": 5}, {"styles": "random"}, {"scenario": "jazz"}, {"repeats": True}):
            assert "experiment" not in library.recommend("u1", **outside)
        sizes = Counter(reply["experiment"]["arm"] for reply in replies.values())
        counts = [(arm["name"], arm["users"], arm["successes"]) for arm in library.experiment("trial")["arms"]]
        assert counts == [("plain", sizes["plain"], 0), ("short", sizes["short"], sizes["short"])]
        unreported = {user: library.recommend(user) for user in USERS}
    for line in b"".join(json_lines(filled, ListOptions())).splitlines():
        reply = json.loads(line)
        assert same_lists(reply, unreported[reply["user_id"]])

    configure(filled, TRIAL.replace("n = 3", "n = 4"))
    with DualDiv(filled.data_dir) as library:
        for user, reply in unreported.items():
            library.add_impressions(user, reply["list_id"])
        assert [arm["users"] for arm in library.experiment("trial")["arms"]] == [None, None]


def test_an_arm_has_its_own_model_once_that_is_built(filled):
    configure(filled, OF_MODELS)
    (filled.data_dir / "chart.psl").write_text(CHART)
    with DualDiv(filled.data_dir) as library:
        usual = {user: library.recommend(user) for user in USERS}
        assert not library.experiment("rules")["is_running"]
        assert not any("experiment" in reply for reply in usual.values())
        build(filled, keep_weights=True)
        for user in USERS:
            reply = library.recommend(user)
            library.add_impressions(user, reply["list_id"])
            if reply["experiment"]["arm"] == "usual":
                assert reply["items"] == usual[user]["items"]
            else:
                assert {style for item in reply["items"] for style in item["shares"]} == {"popularity"}
                latest = user, reply["items"][0]["id"]
        library.put_preference(*latest)
        assert latest[1] not in [item["id"] for item in library.recommend(latest[0])["items"]]
        assert sum(arm["users"] for arm in library.experiment("rules")["arms"]) == len(USERS)
        assert not list(filled.snapshot_dir.glob("*/model.rival_0_item_neighbours*"))

        (filled.data_dir / "chart.psl").write_text(CHART.replace("1: Popular", "2: Popular"))
        build(filled, keep_weights=True)
        assert [arm["users"] for arm in library.experiment("rules")["arms"]] == [None, None]


def test_users_are_split_evenly_and_afresh_for_each_experiment(sqlite_settings):
    def arms(text):
        configure(sqlite_settings, text)
        experiments = Experiments(load_config(sqlite_settings))
        return [experiments.place(str(user), ListOptions(), None).arm for user in range(4000)]

    pairs = Counter(zip(arms(TRIAL), arms(TRIAL.replace("trial", "another")), strict=True))
    assert len(pairs) == 4
    assert all(900 < count < 1100 for count in pairs.values())
    assert arms(TRIAL) == arms(TRIAL.replace("goal =", "gain = 0.05\ngoal ="))


def test_a_random_arm_draws_for_each_user(sqlite_settings):
    configure(sqlite_settings, '[experiments.a]\narms.a = { styles = "random" }\narms.b = { styles = "random" }')
    experiments = Experiments(load_config(sqlite_settings))
    assert len({experiments.place(user, ListOptions(), None).options.seed for user in USERS}) == len(USERS)


def test_insights_label_styles_in_the_configured_domain(filled):
    configure(filled, 'domain = "books"')
    with DualDiv(filled.data_dir) as library:
        for user in USERS:
            library.add_impressions(user, library.recommend(user)["list_id"])
        labels = {each["style"]: each["label"] for each in library.insights()["styles"]["styles"]}
    assert labels["co_listening"] == "Read together"


def test_the_order_of_persuasiveness_can_be_set(filled):
    def first_styles():
        with DualDiv(filled.data_dir) as library:
            items = library.recommend("u1", styles="persuasive", explanations=9)["items"]
        return [[reason["style"] for reason in item["explanations"]] for item in items]

    before = first_styles()
    last = max(before, key=len)[-1]
    configure(filled, f'persuasiveness = ["{last}"]')
    assert first_styles() == [sorted(styles, key=lambda style: style != last) for styles in before] != before
    configure(filled, 'persuasiveness = ["charm"]')
    with pytest.raises(InvalidInputError, match="persuasiveness: There is no style 'charm'"):
        first_styles()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[experiments.a]\narms.only = {}", "experiments.a.arms: .* at least 2"),
        (TRIAL.replace("purchase", "purchas"), "no kind of event 'purchas'.*purchase"),
        (TRIAL.replace("goal", 'scenario = "jaz"\ngoal'), "no scenario 'jaz'.*jazz"),
        (TRIAL + OF_MODELS, "trial already runs on the same lists"),
        (TRIAL.replace("styles", "stiles"), "Did you mean `styles`"),
    ],
)
def test_a_mistake_is_named(sqlite_settings, text, cause):
    configure(sqlite_settings, text)
    with pytest.raises(InvalidInputError, match=cause):
        load_config(sqlite_settings)
