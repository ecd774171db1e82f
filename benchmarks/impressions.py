"""What impressions cost: a list while they are being reported, and the reports over many of them.

    python -m benchmarks.impressions [--impressions 10000000] [--lists 2000] [--database-url URL]

The traffic is simulated. Runs of lists take turns on one server: with an impression after each, with an idle pause of
the same length, and back to back. The pause is there because a processor is slower after any gap. The log is
then filled directly, with lists of ten and five lists a user, and both reports are fetched over HTTP.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from sqlalchemy import Engine, create_engine, insert, select

from benchmarks.harness import DUALDIV, Connection, environment_with, serving
from benchmarks.synthetic import user_id, write_tables
from dualdiv.core.events import DAY, clock
from dualdiv.core.settings import Settings
from dualdiv.store.database import Database
from dualdiv.store.impression_tables import daily_totals, shown_lists, trial_totals
from dualdiv.store.impressions import FILE_NAME

CONFIG = """
[experiments.trial]
arms.a = { styles = "random" }
arms.b = { styles = "dualdiv_sets" }
"""
SCALE, READERS, RUN = 0.01, 1000, 50
ITEMS_A_LIST, LISTS_A_USER, USERS_AT_ONCE = 10, 5, 10_000
DAYS = 25


def medians(connection: Connection, count: int) -> dict[str, float]:
    """In seconds. All sides serve the same users, and take turns to go first."""
    sides = ["reported", "paused", "plain"]
    taken: dict[str, list[float]] = {name: [] for name in (*sides, "impression")}
    for first in range(0, count, RUN):
        for side in sides:
            pause = statistics.median(taken["impression"]) if side == "paused" else 0
            for number in range(first, first + RUN):
                path = f"/v1/users/{user_id(number % READERS)}"
                started = time.perf_counter()
                reply = connection.send("GET", f"{path}/recommendations")
                taken[side].append(time.perf_counter() - started)
                started = time.perf_counter()
                if side == "reported":
                    shown = {"list_id": reply["list_id"], "item_ids": [item["id"] for item in reply["items"]]}
                    connection.send("POST", f"{path}/impressions", shown)
                    taken["impression"].append(time.perf_counter() - started)
                elif pause:
                    time.sleep(pause)
        sides.append(sides.pop(0))
    return {name: statistics.median(seconds) for name, seconds in taken.items()}


def fill(log: Engine, users: int) -> None:
    """Gives each new user copies of lists that were really served, each on a day of its own."""
    random, now = np.random.default_rng(0), clock()
    with log.connect() as connection:
        bodies = connection.execute(select(shown_lists.c.served).limit(READERS)).scalars().all()
        trial = connection.execute(select(trial_totals.c.trial).limit(1)).scalar_one()
        # The last of these has no response, and each of the others has a click at one position.
        seen = [
            "{"
            + ",".join(f'"{index}":' + ('["click"]' if index == at else "[]") for index in range(ITEMS_A_LIST))
            + "}"
            for at in range(ITEMS_A_LIST + 1)
        ]
        for first in range(0, users, USERS_AT_ONCE):
            lists, days, totals = [], [], []
            for number in range(first, min(users, first + USERS_AT_ONCE)):
                user = user_id(-1 - number)
                clicked = (random.random(LISTS_A_USER) < random.beta(1.5, 8.5)).tolist()
                for nonce, is_success in enumerate(clicked):
                    when = now - (number + nonce) % DAYS * DAY - number
                    body = bodies[(number * LISTS_A_USER + nonce) % len(bodies)]
                    outcome = seen[number % ITEMS_A_LIST if is_success else -1]
                    lists.append((user, nonce, when, body, outcome, is_success, is_success))
                    days.append((when // DAY, user, 1, ITEMS_A_LIST, int(is_success)))
                totals.append((trial, user, number % 2, LISTS_A_USER, sum(clicked), now))
            for table, rows in ((shown_lists, lists), (daily_totals, days), (trial_totals, totals)):
                names = table.columns.keys()
                connection.execute(insert(table), [dict(zip(names, row, strict=True)) for row in rows])
            connection.commit()


def print_times(connection: Connection, title: str, path: str) -> None:
    taken = []
    for _ in range(5):
        started = time.perf_counter()
        connection.fetch("GET", path)
        taken.append(time.perf_counter() - started)
    print(f"{title}: {taken[0]:.2f} s at first, then {statistics.median(taken[1:]):.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--impressions", type=int, default=10_000_000, help="0 leaves out the reports")
    parser.add_argument("--lists", type=int, default=2000, help="on each side of the comparison")
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        tables, data = Path(name, "tables"), Path(name, "data")
        tables.mkdir()
        data.mkdir()
        write_tables(tables, SCALE)
        (data / "dualdiv.toml").write_text(CONFIG)
        environment = environment_with(DUALDIV_DATA_DIR=str(data), DUALDIV_DATABASE_URL=options.database_url)
        for arguments in (["import", tables], ["build"]):
            subprocess.run([*DUALDIV, *arguments], env=environment, check=True, stdout=subprocess.DEVNULL)
        with serving(environment) as (_, port):
            took = medians(Connection(port), options.lists)
            listed = took["reported"]
            print(
                f"An impression takes {took['impression'] * 1e3:.2f} ms, and the list after it {listed * 1e3:.2f} ms:"
            )
            print(f"{listed / took['paused']:.2f}× one after a pause, {listed / took['plain']:.2f}× back to back")
            if not options.impressions:
                return
            if options.database_url:
                log = Database(Settings(data_dir=data, database_url=options.database_url)).engine
            else:
                log = create_engine(f"sqlite:///{data / FILE_NAME}")
            fill(log, options.impressions // (ITEMS_A_LIST * LISTS_A_USER))
            log.dispose()
            connection = Connection(port)
            print_times(connection, "An experiment's report", "/v1/experiments/trial")
            print_times(connection, "Insights", "/v1/insights")
            print(f"They were over {connection.send('GET', '/v1/insights')['impressions']:,} impressions")


if __name__ == "__main__":
    main()
