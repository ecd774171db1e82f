"""What times cost: importing events, a list over them, and a write to a long history.

    python -m benchmarks.events [--events 10000000] [--database-url URL]

The data is synthetic. The same rows are also imported without their times, and lists over the two take turns.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import DUALDIV, environment_with
from dualdiv import DualDiv

EVENTS_A_USER, ITEMS, SCENES = 200, 20_000, 100
START, YEAR = 1_700_000_000, 365 * 86_400


def write_events(folder: Path, count: int) -> None:
    """Each user stays in one scene for twenty events at a time, and favours its best-known items."""
    random = np.random.default_rng(0)
    users = np.arange(count) // EVENTS_A_USER
    scenes = (users * 7 + random.integers(3, size=count // 20 + 1).repeat(20)[:count]) % SCENES
    items = (random.random(count) ** 3 * (ITEMS // SCENES)).astype(int) * SCENES + scenes
    times = START + np.arange(count) % EVENTS_A_USER * (YEAR // EVENTS_A_USER) + random.integers(86_400, size=count)
    events = pl.DataFrame({"user": users, "item": items, "time": times}).sort("time")
    events.write_csv(folder / "timed.csv")
    events.group_by("user", "item").len("plays").write_csv(folder / "untimed.csv")
    pl.DataFrame({"item": np.arange(ITEMS), "tag": np.arange(ITEMS) % SCENES}).write_csv(folder / "tags.csv")


def seconds_of(call, *arguments, **options) -> float:
    started = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--events", type=int, default=10_000_000)
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database, for the timed rows")
    parser.add_argument("--import-only", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, urls = Path(name), {"timed": options.database_url, "untimed": ""}
        write_events(folder, options.events)

        def run(side: str, *arguments: object) -> float:
            environment = environment_with(DUALDIV_DATA_DIR=str(folder / side), DUALDIV_DATABASE_URL=urls[side])
            return seconds_of(subprocess.run, [*DUALDIV, *arguments], env=environment, check=True, capture_output=True)

        taken = run("timed", "import", folder / "timed.csv", folder / "tags.csv")
        print(f"Import: {options.events / taken:,.0f} events a second", flush=True)
        if options.import_only:
            return
        run("untimed", "import", folder / "untimed.csv", folder / "tags.csv")
        print(f"Builds: {run('timed', 'build'):.0f} s with times, {run('untimed', 'build'):.0f} s without", flush=True)
        with DualDiv(folder / "timed", urls["timed"] or None) as timed, DualDiv(folder / "untimed") as untimed:
            users = map(str, range(min(1000, options.events // EVENTS_A_USER)))
            lists = np.median([[seconds_of(each.recommend, user) for each in (timed, untimed)] for user in users], 0)
            print(f"A list: {lists[0] * 1e3:.2f} ms with times, {lists[0] / lists[1]:.2f}× one without")
            for first in range(0, 100_000, 10_000):
                history = [
                    {"user_id": "long", "item_id": str(n % 50), "time": START + n * 300}
                    for n in range(first, first + 10_000)
                ]
                timed.write_batch(events=history)
            pairs = [[seconds_of(timed.add_event, user, str(n % 50)) for user in ("long", "short")] for n in range(300)]
            long, short = map(statistics.median, zip(*pairs, strict=True))
            print(f"A write after 100,000 events: {long * 1e3:.2f} ms, {long / short:.2f}× a new user's")


if __name__ == "__main__":
    main()
