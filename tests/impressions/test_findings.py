"""Reports and insights, from lists that were served and reported through the Python API."""

import json
import tomllib
from contextlib import closing, nullcontext
from functools import cache

import numpy as np
import pytest
from typer.testing import CliRunner

from dualdiv import DualDiv
from dualdiv.cli.main import app
from dualdiv.core.errors import ForbiddenError, NotFoundError
from dualdiv.core.settings import Settings
from dualdiv.impressions.list_ids import style_code
from dualdiv.impressions.persuasion import style_findings
from dualdiv.impressions.sample import Sample
from dualdiv.service.callers import Caller
from dualdiv.service.service import Service
from dualdiv.store.impression_tables import daily_totals, metadata
from tests.api.servers import fill_and_build
from tests.store.postgres import new_postgres_database

CONFIG = """
[scenarios.aside]
n = 3

[experiments.trial]
arms.a = { styles = "persuasive" }
arms.b = { styles = "random", explanations = 1 }
"""
USERS = [f"u{number}" for number in range(40)]


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def built(request, tmp_path_factory):
    with new_postgres_database() if request.param == "postgresql" else nullcontext() as url:
        settings = Settings(data_dir=tmp_path_factory.mktemp("findings"), database_url=url)
        (settings.data_dir / "dualdiv.toml").write_text(CONFIG)
        fill_and_build(settings)
        with DualDiv(settings.data_dir, url) as engine, closing(Service(settings)) as service:
            yield engine, service, {"DUALDIV_DATA_DIR": str(settings.data_dir), "DUALDIV_DATABASE_URL": url}


@pytest.fixture
def service(built):
    return built[1]


@pytest.fixture
def engine(built, service):
    with service._log._write() as connection:
        for table in metadata.sorted_tables:
            connection.execute(table.delete())
    return built[0]


def visit(engine, user, clicks=(), shown=5, **options):
    reply = engine.recommend(user, **options)
    ids = [item["id"] for item in reply["items"][:shown]]
    engine.add_impressions(user, reply["list_id"], ids)
    for index in clicks:
        engine.add_event(user, ids[index], kind="click", list_id=reply["list_id"])
    return reply


@cache
def users_of(engine, arm):
    return [user for user in USERS if engine.recommend(user, n=1)["experiment"]["arm"] == arm]


def test_the_figures_add_up_what_was_shown_and_chosen(engine, built):
    first, second = users_of(engine, "a")[:4], users_of(engine, "b")[:6]
    replies = [visit(engine, user, [1] * (user in first[:1] + second[:3])) for user in first + second]
    replies += [visit(engine, first[0], [0, 1])]
    report, insights = engine.experiment("trial"), engine.insights()

    assert [(arm["users"], arm["lists"], arm["successes"]) for arm in report["arms"]] == [(4, 5, 2), (6, 6, 3)]
    assert [arm["rate"]["value"] for arm in report["arms"]] == [0.4, 0.5]
    assert report["winner"] is None and f"{report['users_needed']:,} more users" in report["text"]
    assert (insights["users"], insights["lists"], insights["impressions"], insights["sampled"]) == (10, 11, 55, 11)
    assert [sum(day[name] for day in insights["days"]) for name in ("lists", "responses")] == [11, 5]
    assert [each["rate"]["value"] for each in insights["positions"]] == [1 / 11, 5 / 11, 0, 0, 0]
    assert [(each["scenario"], each["rate"]["value"]) for each in insights["scenarios"]] == [(None, 5 / 11)]
    assert insights["coverage"]["items"] == len({item["id"] for reply in replies for item in reply["items"][:5]})
    assert insights["experiments"] == [report]

    def printed(*arguments):
        return CliRunner().invoke(app, ["report", *arguments], env=built[2], catch_exceptions=False).stdout

    assert json.loads(printed("trial", "--json")) == report
    lines = printed().splitlines()
    assert report["text"] in lines
    (setting,) = (line for line in lines if line.startswith("persuasiveness"))
    assert tomllib.loads(setting) == {"persuasiveness": insights["styles"]["persuasiveness"]}


def test_styles_that_were_not_drawn_are_a_correlation(engine):
    users = users_of(engine, "a")[:5]
    items = [item for user in users for item in visit(engine, user, shown=10)["items"]]
    insights = engine.insights()
    assert (insights["styles"]["basis"], insights["styles"]["persuasiveness"]) == ("correlation", None)
    assert insights["styles"]["styles"]
    for each in insights["styles"]["styles"]:
        assert each["impressions"] == sum(said["style"] == each["style"] for i in items for said in i["explanations"])
    assert 0 < insights["variety"] < 1


@pytest.mark.parametrize("people", [0, 2])
def test_fewer_than_three_people_have_no_figures(engine, people):
    for user in USERS[:people] * 2:
        visit(engine, user)
    insights = engine.insights()
    (report,), days, styles = insights.pop("experiments"), insights.pop("days"), insights.pop("styles")
    assert not any(insights.values()) and not styles["styles"] and report["split"]["p_value"] is None
    assert {day["lists"] for day in days} == {None}
    assert {value for arm in report["arms"] for name, value in arm.items() if name != "name"} == {None}


def test_a_hidden_figure_cannot_be_found_by_subtraction(engine, service):
    loner = users_of(engine, "b")[0]
    for user in users_of(engine, "a")[:4]:
        visit(engine, user, shown=2)
    visit(engine, loner, shown=3)
    visit(engine, loner, shown=1, scenario="aside")
    with service._log._write() as connection:
        connection.execute(daily_totals.update().where(daily_totals.c.user_id == loner), {"day": 1})
    insights = engine.insights()
    assert (insights["users"], insights["lists"]) == (5, 6)
    assert len(insights["positions"]) == 1
    assert insights["scenarios"] == []
    assert not any(day["lists"] for day in insights["days"])
    assert [arm["lists"] for arm in insights["experiments"][0]["arms"]] == [None, None]


def test_only_the_trusted_may_read_and_a_wrong_name_gets_the_nearest(engine, service):
    with pytest.raises(ForbiddenError):
        service.findings.insights(Caller(user_id="u0"))
    with pytest.raises(ForbiddenError):
        service.findings.experiment(Caller(user_id="u0"), "trial")
    with pytest.raises(NotFoundError, match="nearest: trial"):
        engine.experiment("trail")


def test_drawn_styles_show_their_own_effect_and_not_that_of_the_items_they_suit():
    """`plain` does nothing, but only good items have it. `strong` adds five points, and poor items draw it most."""
    random, count, names = np.random.default_rng(0), 60_000, ("plain", "strong", "weak", "other")
    is_good, lists = random.random(count) < 0.5, np.arange(count) // 10
    shown = 1 << np.where(is_good, random.integers(4, size=count), random.integers(1, 3, size=count))
    sample = Sample(
        list_users=np.arange(count // 10),
        scenarios=[""] * (count // 10),
        is_random=np.ones(count // 10, bool),
        list_styles=np.zeros(count // 10, int),
        style_sets=[tuple(map(style_code, names))],
        lists=lists,
        users=lists,
        positions=np.arange(count) % 10 + 1,
        items=np.zeros(count, np.int32),
        shown=shown,
        offered=np.where(is_good, 0b1111, 0b0110),
        responded=random.random(count) < 0.05 + 0.4 * is_good + 0.05 * (shown == 0b10),
    )
    found = style_findings(sample, {name: name for name in names}, 3)
    lifts = {each["style"]: each["lift"] for each in found["styles"]}
    assert (found["basis"], found["persuasiveness"][0]) == ("randomised", "strong")
    assert 0 < lifts["strong"]["low"] < 0.05 < lifts["strong"]["high"]
    # Without `plain`, a good item draws `strong` one time in three.
    assert lifts["plain"]["low"] < -0.05 / 3 < lifts["plain"]["high"]
