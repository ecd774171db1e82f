"""Events add up, the same event counts once, and the latest opinion stands, however they arrive."""

import random
from contextlib import closing

import pytest

from dualdiv import DualDiv
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.settings import Settings
from dualdiv.store.database import Database
from dualdiv.store.events import fold_events
from tests.sources import stored
from tests.sources.made import spotify

TIMED = "user,item,time\n"


@pytest.fixture
def engine(sqlite_settings):
    with DualDiv(sqlite_settings.data_dir) as opened:
        yield opened


def plays_at(hour, count, day="2024-03-01"):
    return "".join(f"ann,x,{day}T{hour}:{minute:02}:00Z\n" for minute in range(count))


def test_morning_and_evening_add_up_and_a_repeated_row_counts_once(store, load, write):
    morning = write("a.csv", TIMED + plays_at("09", 5) + plays_at("09", 1))
    for path in (morning, write("b.csv", TIMED + plays_at("20", 4)), morning):
        load(path)
    assert stored.plays(store) == {("ann", "x"): 9}


def test_two_services_count_once_for_one_sitting_and_add_up_for_two(store, load, write):
    ends = [("Air", f"2024-01-01 10:{minute}") for minute in (14, 18, 22)]
    starts = [f"Air,Moon Safari,Track,01 Jan 2024 {time}\n" for time in ("10:10", "10:14", "10:18", "21:00")]
    load(write("a.json", spotify(*ends, ("Air", "2024-01-01 15:00"))), user="me")
    load(write("b.csv", "".join(starts)), user="me")
    assert list(stored.plays(store).values()) == [5]


def test_totals_and_events_never_erase_each_other(store, load, write, engine):
    totals, untimed = write("totals.csv", "user,item,plays\nann,x,100\n"), write("untimed.csv", "user,item\nann,x\n")
    steps = [
        (lambda: load(totals), 100),
        (lambda: [engine.add_play("ann", "x") for _ in range(7)], 107),
        (lambda: load(totals), 107),
        (lambda: load(untimed), 108),
        (lambda: load(untimed), 108),
        (lambda: load(write("later.csv", TIMED + plays_at("09", 5))), 113),
        (lambda: load(write("new.csv", "user,item,plays\nann,x,90\n")), 103),
        (lambda: engine.put_preference("ann", "x", plays=50), 50),
        (lambda: engine.put_preference("ann", "x", plays=2), 2),
        (lambda: engine.add_play("ann", "x"), 3),
    ]
    for step, plays in steps:
        step()
        assert stored.plays(store) == {("ann", "x"): plays}


@pytest.mark.parametrize("commands", [["old new"], ["new old"], ["old", "new"], ["new", "old"]])
def test_the_latest_rating_stands(commands, store, load, write):
    rows = {"old": "5,2019-02-01T12:00:00Z", "new": "1,2024-06-01T12:00:00Z"}
    for names in commands:
        load(*(write(f"{name}.csv", f"user,item,rating,timestamp\nann,x,{rows[name]}\n") for name in names.split()))
    assert stored.preferences(store) == {("ann", "x"): ("dislike", None, 1)}


@pytest.mark.parametrize("heading", ["kind", "event_type", "FeedbackType", "action", "label"])
def test_a_column_of_kinds_is_read(heading, store, load, write):
    kinds = ["View", "cart", "purchase", "dislike", "like", "read", "skip"]
    load(write("a.csv", f"user,item,{heading}\n" + "".join(f"ann,{kind.lower()},{kind}\n" for kind in kinds)))
    found = {item: kind for (_, item), (kind, *_) in stored.preferences(store).items() if kind != "seen"}
    assert found == {"purchase": "like", "like": "like", "dislike": "dislike"}


def test_an_unknown_kind_stops_the_import_with_advice_that_works(store, write, dualdiv, sqlite_settings):
    table = write("a.csv", "user,item,event\nann,x,buy\nann,y,view\nann,y,view\nann,z,ping\nann,w,wishlist\n")
    with pytest.raises(InvalidInputError, match=r"'view' \(2\), 'wishlist' \(1\).*--kind buy=MEANING"):
        dualdiv("import", table)
    assert stored.users(store) == {}
    (sqlite_settings.data_dir / "dualdiv.toml").write_text("[kinds]\nwishlist = { weight = 0.5, consumes = false }")
    dualdiv("import", table, "--kind", "buy=purchase", "--kind", "ping=ignore")
    assert stored.plays(store) == {("ann", "x"): 1, ("ann", "y"): None, ("ann", "w"): None}


def test_no_plays_make_no_like_and_a_time_makes_a_retry_safe(store, engine):
    engine.put_item("x")
    assert engine.put_preference("ann", "x", plays=0)["kind"] == "seen"
    spellings = ["2024-03-01T10:00:00Z", "2024-03-01T12:00:00+02:00", "2024-03-01 10:00", 1709287200, 1709287200000]
    assert [engine.add_play("ann", "x", time=time)["counted"] for time in spellings] == [True] + [False] * 4
    assert stored.preferences(store) == {("ann", "x"): ("like", 1, None)}


def test_the_far_future_is_refused(store, load, write, engine):
    report = load(write("a.csv", TIMED + plays_at("09", 2) + plays_at("09", 1, "2999-01-01")))
    assert report.files[0].reasons() == ["1 skipped, time is more than a day in the future (line 4)"]
    with pytest.raises(InvalidInputError, match=r"time: .*future"):
        engine.add_event("ann", "x", time="2999-01-01")
    assert stored.query(store, "SELECT latest_time FROM state") == [(1_709_283_660_000,)]


@pytest.mark.parametrize("seed", range(3))
def test_late_repeated_and_scattered_events_give_the_state_of_one_orderly_file(seed, store, load, write, settings):
    chance, kinds = random.Random(seed), ["play", "play", "view", "purchase", "like", "dislike", "skip"]
    times = sorted(chance.sample(range(1_700_000_001, 1_700_300_000), 60))
    events = [
        {"user_id": "ann", "item_id": chance.choice("xyz"), "kind": chance.choice(kinds), "time": t} for t in times
    ]
    load(write("a.csv", "user,item,kind,time\n" + "".join(",".join(map(str, each.values())) + "\n" for each in events)))

    other = Settings(data_dir=settings.data_dir / "other", database_url=settings.database_url)
    with DualDiv(other.data_dir, other.database_url) as engine, closing(Database(other)) as database:
        engine.write_batch(items=[{"id": item} for item in "xyz"])
        scattered = chance.sample(events + events[:20], 80)
        for start in range(0, 80, 4):
            engine.write_batch(events=scattered[start : start + 4])
        for table in ("preferences", "events"):
            query = f"SELECT * FROM {table} ORDER BY 1, 2, 3, 4"
            assert stored.query(database, query) == stored.query(store, query)


def test_folding_keeps_every_count_and_what_comes_again_adds_nothing(store, load, write):
    old = write("old.csv", TIMED + plays_at("09", 5, "2020-01-01"))
    load(write("totals.csv", "user,item,plays\nann,x,100\n"), old, write("new.csv", TIMED + plays_at("09", 2)))
    for _ in range(2):
        fold_events(store, keep_days=30)
        assert stored.query(store, "SELECT count(*) FROM events") == [(2,)]
        assert stored.plays(store) == {("ann", "x"): 107}
        load(old)
        assert stored.plays(store) == {("ann", "x"): 107}
    load(write("totals.csv", "user,item,plays\nann,x,110\n"))
    assert stored.plays(store) == {("ann", "x"): 117}
