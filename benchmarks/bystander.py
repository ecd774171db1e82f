"""What large writes, a huge profile and rebuilds cost someone else who is asking for lists.

    python -m benchmarks.bystander [--scale 0.1] [--rebuilds 10] [--database-url URL]

One connection asks for lists without pause, from a process of its own, while each thing happens. The data is synthetic.
The run fails if a list takes over 50 times the quiet median, or if memory grows over the rebuilds.
"""

import argparse
import multiprocessing
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from benchmarks.harness import DUALDIV, Connection, environment_with, private_megabytes, serving
from benchmarks.synthetic import ARTISTS, USERS, user_id, write_tables

SLOWEST_ALLOWED = 50
ALLOWED_GROWTH = 1.05
SETTLING_SECONDS = 3


def ask_for_lists(port: int, users: int, stop: Any, results: Any) -> None:
    connection, chance, seconds = Connection(port), random.Random(0), []
    results.put(None)
    while not stop.is_set():
        path, started = f"/v1/users/{user_id(chance.randrange(users))}/recommendations", time.perf_counter()
        connection.fetch("GET", path)
        seconds.append(time.perf_counter() - started)
    results.put(seconds)


def lists_during(action: Callable[[], object], port: int, users: int) -> list[float]:
    stop, results = multiprocessing.Event(), multiprocessing.Queue()
    asking = multiprocessing.Process(target=ask_for_lists, args=(port, users, stop, results))
    asking.start()
    try:
        results.get(timeout=60)
        action()
        time.sleep(SETTLING_SECONDS)
    finally:
        stop.set()
    return results.get(timeout=120)


class Scene:
    def __init__(self, folder: Path, environment: dict[str, str], port: int, scale: float) -> None:
        self._folder, self._environment, self._port = folder, environment, port
        self.users, self._items, self._chance = round(USERS * scale), round(ARTISTS * scale), random.Random(1)

    def batch_of_likes(self) -> None:
        rows = [{"user_id": user, "item_id": item, "plays": 7} for user, item in self._pairs(10_000)]
        Connection(self._port).send("POST", "/v1/batch", {"preferences": rows})

    def batch_of_items(self) -> None:
        chosen = self._chance.sample(range(self._items), min(10_000, self._items))
        rows = [
            {"id": str(item), "name": f"Renamed {item}", "tags": ["edited", f"mood {item % 50}"]} for item in chosen
        ]
        Connection(self._port).send("POST", "/v1/batch", {"items": rows})

    def import_for_known_users(self) -> None:
        self._import(self._pairs(100_000))

    def import_of_new_users(self) -> None:
        self._import([(f"new-{row // 20}", item) for row, (_, item) in enumerate(self._pairs(100_000))])

    def add_a_huge_profile(self) -> None:
        self._import([("collector", f"obscure-{number}") for number in range(100_000)])

    def plays(self, user: str) -> None:
        connection, deadline = Connection(self._port), time.monotonic() + 5
        while time.monotonic() < deadline:
            connection.send("POST", f"/v1/users/{user}/plays", {"item_id": "obscure-1"})

    def run(self, *arguments: object) -> None:
        subprocess.run([*DUALDIV, *arguments], env=self._environment, check=True, capture_output=True)

    def _pairs(self, count: int) -> list[tuple[str, str]]:
        draw = self._chance.randrange
        return [(user_id(draw(self.users)), str(draw(self._items))) for _ in range(count)]

    def _import(self, pairs: list[tuple[str, str]]) -> None:
        table = self._folder / "more.csv"
        table.write_text("user_id,item_id,plays\n" + "".join(f"{user},{item},9\n" for user, item in pairs))
        self.run("import", table)


def measure(scene: Scene, server: psutil.Process, port: int, rebuilds: int) -> bool:
    quiet = statistics.median(lists_during(lambda: None, port, scene.users))
    print(f"A list takes {quiet * 1e3:.2f} ms when nothing else happens. In multiples of that:")
    actions = {
        "nothing": lambda: None,
        "a batch of 10,000 likes": scene.batch_of_likes,
        "a batch of 10,000 items": scene.batch_of_items,
        "an import of 100,000 rows for known users": scene.import_for_known_users,
        "an import of 100,000 rows for new users": scene.import_of_new_users,
        "an import of one user with 100,000 new items": scene.add_a_huge_profile,
        "that user's plays": lambda: scene.plays("collector"),
        "an ordinary user's plays": lambda: scene.plays(user_id(0)),
    }
    if rebuilds:
        actions["a rebuild"] = lambda: scene.run("build", "--again")
    slowest = 0.0
    for name, action in actions.items():
        ratios = [seconds / quiet for seconds in lists_during(action, port, scene.users)]
        slowest = max(slowest, *ratios)
        print(f"  {name:46} mean {statistics.mean(ratios):5.2f}  slowest {max(ratios):6.1f}", flush=True)

    megabytes = []
    for _ in range(rebuilds):
        scene.batch_of_likes()
        lists_during(lambda: scene.run("build", "--again"), port, scene.users)
        megabytes.append(private_megabytes(server))
        snapshots = {Path(each.path).parent for each in server.memory_maps() if "snapshot-" in each.path}
        print(f"Rebuilt: {megabytes[-1]:.0f} MB of private memory, {len(snapshots)} snapshot mapped", flush=True)
    third = max(1, rebuilds // 3)
    is_flat = not rebuilds or statistics.mean(megabytes[-third:]) <= ALLOWED_GROWTH * statistics.mean(megabytes[:third])
    return slowest <= SLOWEST_ALLOWED and is_flat


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scale", type=float, default=0.1)
    parser.add_argument("--rebuilds", type=int, default=10)
    parser.add_argument("--database-url", default="", help="an empty PostgreSQL database")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        environment = environment_with(DUALDIV_DATA_DIR=name, DUALDIV_DATABASE_URL=options.database_url)
        write_tables(tables := Path(name, "tables"), options.scale)
        for command in (["import", tables], ["build"]):
            subprocess.run([*DUALDIV, *command], env=environment, check=True, capture_output=True)
        with serving(environment) as (server, port):
            passed = measure(Scene(Path(name), environment, port, options.scale), server, port, options.rebuilds)
    sys.exit(0 if passed else "A bystander was held up, or memory grew.")


if __name__ == "__main__":
    main()
