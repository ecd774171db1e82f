"""What a filter, a boost and a cap add to a list, and what a changed price adds to the next one.

    python -m benchmarks.filters [--items 290000] [--scale 0.1] [--folder KEPT_BETWEEN_RUNS]

The data is synthetic. The kinds of list take turns, in Python and over HTTP.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import polars as pl

from benchmarks.harness import DUALDIV, Connection, environment_with, serving
from benchmarks.synthetic import user_id, write_tables
from dualdiv import DualDiv

RULES = {"boost": "2:year >= 2020", "at_most": "author:2"}
LISTS = {
    "plain": {},
    "keeping 50%": {"where": "licensed = 'DE' and price > 0", **RULES},
    "keeping 1%": {"where": "licensed = 'DE' and price < 2", **RULES},
}
USERS = 600


def write_attributes(file: Path, count: int) -> None:
    random = np.random.default_rng(0)
    pl.DataFrame(
        {
            "item_id": np.arange(count),
            "author": [f"Author {number}" for number in (random.random(count) ** 2 * count / 5).astype(int)],
            "year": random.integers(1950, 2027, count),
            "price": (random.random(count) * 100).round(2),
            "licensed": random.choice(["DE|FR", "DE|US|IT", "FR|IT", "US"], count),
        }
    ).write_csv(file)


def report(interface: str, ask: Callable[[str, dict[str, str]], object], change: Callable[[int], object]) -> None:
    def seconds(user: int, options: dict[str, str]) -> float:
        started = time.perf_counter()
        ask(user_id(user), options)
        return time.perf_counter() - started

    def medians(prepare: Callable[[int], object]) -> list[float]:
        taken = np.zeros((len(LISTS), USERS // len(LISTS)))
        for user in range(USERS):
            turn, kind = divmod(user, len(LISTS))
            prepare(user)
            taken[kind, turn] = seconds(user, list(LISTS.values())[kind])
        return list(np.median(taken, axis=1))

    for title, (plain, *others) in (("quiet", medians(int)), ("after a changed price", medians(change))):
        ratios = ", ".join(f"{name} {each / plain:.2f}×" for name, each in zip(list(LISTS)[1:], others, strict=True))
        print(f"{interface}, {title}: a plain list {plain * 1e3:.2f} ms; {ratios}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--items", type=int, default=290_000)
    parser.add_argument("--scale", type=float, default=0.1, help="of the users and their plays")
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = options.folder or Path(name)
        environment = environment_with(DUALDIV_DATA_DIR=str(folder))
        if not (tables := folder / "tables").exists():
            write_tables(tables, options.scale)
            write_attributes(tables / "attributes.csv", options.items)
            for command in (["import", tables], ["build"]):
                subprocess.run([*DUALDIV, *command], env=environment, check=True, capture_output=True)

        def price() -> dict[str, dict[str, float]]:
            return {"attributes": {"price": time.time() % 100}}

        with DualDiv(folder) as engine:
            report(
                "Python",
                lambda user, given: engine.recommend(user, **given),
                lambda n: engine.put_item(str(n), **price()),
            )
        with serving(environment) as (_, port):
            http = Connection(port)
            report(
                "HTTP",
                lambda user, given: http.fetch("GET", f"/v1/users/{user}/recommendations?{urlencode(given)}"),
                lambda number: http.fetch("PUT", f"/v1/items/{number}", price()),
            )


if __name__ == "__main__":
    main()
