"""Keeping level with the database: large writes, long profiles, restored backups, and reading while others write."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import delete, insert, select

from dualdiv.core.options import ListOptions
from dualdiv.pipeline.tastes import TasteOptions
from dualdiv.service import backlog, follower
from dualdiv.service.building import build
from dualdiv.service.callers import OPERATOR
from dualdiv.service.service import Service
from dualdiv.store import events, items, preferences, tables, users


@pytest.fixture
def rows_read(monkeypatch):
    """How many users, items and preferences each catch-up has read from the database."""
    counts, load = [], follower.load_touched

    def counted(*arguments):
        rows = load(*arguments)
        counts.append(len(rows.users) + len(rows.items) + len(rows.preferences))
        return rows

    monkeypatch.setattr(follower, "load_touched", counted)
    return counts


def afresh(stage, user):
    with closing(Service(stage.settings)) as service:
        return service.lists.recommend(OPERATOR, user, ListOptions())["items"]


def test_a_large_write_is_read_as_requests_need_it_and_then_in_the_background(stage_of, settings, rows_read):
    stage = stage_of(settings=settings, is_tended=True)
    first, second, *_ = stage.items("u0")
    named = next(
        each
        for item in stage.items("u1")
        for said in item["explanations"]
        for each in said["evidence"]
        if each["kind"] == "user"
    )
    newcomers, novelties = ([f"{kind}{number}" for number in range(1500)] for kind in ("new", "x"))
    with stage.service.database.write() as transaction:
        users.put_users(transaction, [{"id": named["id"], "name": "Renamed"}, *({"id": user} for user in newcomers)])
        edits = [{"id": first["id"], "hidden": True}, *({"id": item, "tags": ["jazz"]} for item in novelties)]
        items.put_items(transaction, edits)
        likes = [("u0", second["id"]), *zip(newcomers, novelties, strict=True)]
        preferences.put_preferences(transaction, [{"user_id": user, "item_id": item} for user, item in likes])

    assert not {first["id"], second["id"]} & set(stage.ids("u0"))
    assert named["name"] not in {
        each["name"] for item in stage.items("u1") for said in item["explanations"] for each in said["evidence"]
    }
    assert all("jazz" in item["tags"] for item in stage.items("new7", diversify="none", n=3))
    stage.prefer("u2", best := stage.ids("u2")[:1], kind="like")
    assert best[0] not in stage.ids("u2")
    assert sum(rows_read) < 20

    stage.service.tend()
    assert 4500 < sum(rows_read) < 4550
    assert [stage.items(user) for user in ("u0", "u2", "new9")] == [
        afresh(stage, user) for user in ("u0", "u2", "new9")
    ]


def test_a_play_costs_one_row_and_a_long_profile_holds_up_only_its_owner(stage_of, rows_read, monkeypatch):
    monkeypatch.setattr(follower, "_LONG_PROFILE", 100)
    stage = stage_of(is_tended=True)
    stage.user("collector", likes=[f"i{number}" for number in range(200)])
    best = stage.ids("collector")[0]
    rows_read.clear()
    stage.write(events.add_events, [{"user_id": "collector", "item_id": best, "event_id": "1"}])
    stage.items("u0")
    assert sum(rows_read) == 0
    assert best not in stage.ids("collector")
    assert sum(rows_read) == 2


@pytest.mark.parametrize("user", ["u0", "new"])
def test_many_changes_to_one_profile_are_read_in_parts(stage_of, rows_read, monkeypatch, user):
    for module in (backlog, follower):
        monkeypatch.setattr(module, "PART", 30)
    monkeypatch.setattr(follower, "LARGE_WRITE", 50)
    stage = stage_of(is_tended=True)
    stage.items("u1")
    stage.write(users.admit_users, [user])
    stage.prefer(user, [f"i{number}" for number in range(200)], plays=9)
    rows_read.clear()
    stage.service.tend()
    assert max(rows_read) <= 31 < 200 <= sum(rows_read)
    assert stage.items(user) == afresh(stage, user)


def test_a_long_profile_that_comes_while_a_backlog_is_being_read_is_read_in_parts_too(stage_of, rows_read, monkeypatch):
    for module in (backlog, follower):
        monkeypatch.setattr(module, "PART", 30)
    monkeypatch.setattr(follower, "LARGE_WRITE", 50)
    stage, many = stage_of(is_tended=True), [f"i{number}" for number in range(200)]
    stage.items("u1")
    stage.prefer("u0", many, plays=9)
    load, newcomers = follower.load_touched, ["new"]

    def load_and_write(*arguments):
        rows = load(*arguments)
        if len(rows.preferences) and newcomers:
            stage.user(newcomers.pop(), likes=many)
        return rows

    monkeypatch.setattr(follower, "load_touched", load_and_write)
    rows_read.clear()
    stage.service.tend()
    assert max(rows_read) <= 31 < 400 <= sum(rows_read)
    assert stage.items("new") == afresh(stage, "new")


def test_a_snapshot_that_the_log_no_longer_reaches_is_brought_level(stage, tmp_path):
    stage.prefer("u0", best := stage.ids("u0")[:1], kind="like")
    stage.write(users.erase_user, "u4")
    stage.service.database.forget_changes(10**6)
    assert best[0] not in stage.ids("u0")
    assert "Listener 4" not in {
        each["name"]
        for item in stage.items("u0", explanations=8)
        for said in item["explanations"]
        for each in said["evidence"]
    }


@pytest.mark.parametrize("is_built_since", [False, True])
def test_a_restored_backup_is_noticed_even_once_it_has_passed_the_same_version(stage_of, settings, is_built_since):
    stage = stage_of(settings=settings)
    with stage.service.database.read() as connection:
        backup = {table: connection.execute(select(table)).mappings().all() for table in tables.metadata.sorted_tables}
    stage.user("ghost", likes=["i1", "i5", "i9"])
    if is_built_since:
        build(stage.settings, keep_weights=True)
    stage.items("ghost")

    with stage.service.database.engine.begin() as connection:
        for table, rows in backup.items():
            connection.execute(delete(table))
            if rows:
                connection.execute(insert(table), rows)
    stage.user("heir")
    for item in ("i1", "i2", "i3"):
        stage.item(item, name="Renamed")
    assert {style for item in stage.items("heir") for style in item["shares"]} == {"popularity"}


def test_each_request_sees_one_version_while_another_thread_writes(stage):
    likes, done = [f"i{number}" for number in range(40)], threading.Event()
    stage.user("reader", likes=likes)

    def edit():
        chance, turn = random.Random(0), 0
        while not done.is_set():
            turn += 1
            edits = [
                {
                    "id": item,
                    "name": f"Turn {turn}",
                    "tags": [f"t{tag}" for tag in chance.sample(range(turn + 9), chance.randint(1, 9))],
                }
                for item in likes
            ]
            stage.write(items.put_items, edits)
            stage.service.tend()

    def read(_):
        shelves = stage.service.lists.tastes(OPERATOR, "reader", TasteOptions())["tastes"]
        return {like["name"] for shelf in shelves for like in shelf["likes"] if like["name"].startswith("Turn")}

    with ThreadPoolExecutor(4) as pool:
        editing = pool.submit(edit)
        try:
            turns = list(pool.map(read, range(150)))
        finally:
            done.set()
    editing.result()
    assert max(map(len, turns)) == 1
    assert len(set().union(*turns)) > 3
