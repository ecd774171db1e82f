"""50,000 mixed requests over 32 connections, a tenth of them writes, with a rebuild in the middle.

    python -m benchmarks.soak DATA...

DATA is anything that `dualdiv import` reads. It goes into a temporary folder, or into the empty PostgreSQL database
given by --database-url. The run fails on any error, on a stale list, or if the server's memory grows.
"""

import argparse
import http.client
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import quote

import psutil

from benchmarks.harness import DUALDIV, Connection, environment_with, private_megabytes, serving

MIX = {"list": 72, "page": 6, "anonymous": 4, "similar": 3, "why": 3, "search": 2, "like": 5, "unlike": 2, "play": 3}
MEMORY_SAMPLES = 20
ALLOWED_GROWTH = 1.10


class Listener:
    """One connection, acting for users that no other one writes to, so that it knows what their lists must omit."""

    def __init__(self, port: int, users: list[str], items: list[dict[str, Any]], seed: int) -> None:
        self._connection, self._users, self._items = Connection(port), users, items
        self._random = random.Random(seed)
        self._liked: dict[str, set[str]] = defaultdict(set)
        self._cursors: dict[str, str] = {}

    def act(self) -> str:
        send, user, item = self._connection.send, self._random.choice(self._users), self._random.choice(self._items)
        (action,) = self._random.choices(list(MIX), list(MIX.values()))
        own, item_id = f"/v1/users/{quote(user, safe='')}", item["id"]
        if action == "unlike" and self._liked[user]:
            item_id = self._liked[user].pop()
        in_url = quote(item_id, safe="")
        match action:
            case "list" | "page":
                cursor = self._cursors.get(user) if action == "page" else None
                reply = send("GET", f"{own}/recommendations" + (f"?cursor={quote(cursor)}" if cursor else ""))
                self._cursors[user] = reply["next_cursor"]
                if self._liked[user] & {each["id"] for each in reply["items"]}:
                    raise RuntimeError("a list held an item that its user had liked")
            case "anonymous":
                send("POST", "/v1/recommendations", {"likes": [item_id]})
            case "similar":
                send("GET", f"/v1/items/{in_url}/similar")
            case "why":
                send("GET", f"{own}/explanations/{in_url}")
            case "search":
                send("GET", f"/v1/items?limit=10&q={quote(item['name'][:4])}")
            case "like":
                send("PUT", f"{own}/preferences/{in_url}", {"kind": "like"})
                self._liked[user].add(item_id)
            case "unlike":
                send("DELETE", f"{own}/preferences/{in_url}")
            case "play":
                send("POST", f"{own}/plays", {"event_id": f"{self._random.getrandbits(64):x}", "item_id": item_id})
        return action


def soak(server: psutil.Process, port: int, environment: dict[str, str], requests: int, connections: int) -> bool:
    first = Connection(port)
    users = [user["id"] for user in first.send("GET", "/v1/users?limit=1000")["users"]]
    items = first.send("GET", "/v1/items?limit=1000")["items"]
    built_at = first.send("GET", "/v1/model")["built_at"]
    seconds: dict[str, list[float]] = defaultdict(list)
    errors: list[str] = []
    sent, stop = [0] * connections, threading.Event()

    def load(number: int) -> None:
        listener = Listener(port, users[number::connections], items, seed=number)
        while not stop.is_set():
            started = time.perf_counter()
            try:
                action = listener.act()
                seconds[action].append(time.perf_counter() - started)
            except (RuntimeError, OSError, http.client.HTTPException) as error:
                errors.append(repr(error))
            sent[number] += 1

    def memory_over(count: int) -> float:
        """The median of the samples in the second half of the next `count` requests."""
        start, samples = sum(sent), []
        for sample in range(1, MEMORY_SAMPLES + 1):
            while sum(sent) < start + count * sample / MEMORY_SAMPLES:
                time.sleep(0.05)
            samples.append(private_megabytes(server))
        return statistics.median(samples[MEMORY_SAMPLES // 2 :])

    began = time.perf_counter()
    with ThreadPoolExecutor(connections) as pool:
        loads = [pool.submit(load, number) for number in range(connections)]
        try:
            before = memory_over(requests // 2)
            # The load goes on for as long as the build does, so that the swap happens under it.
            subprocess.run([*DUALDIV, "build", "--again"], env=environment, check=True, stdout=subprocess.DEVNULL)
            after = memory_over(requests // 2)
        finally:
            stop.set()
    elapsed = time.perf_counter() - began
    for each in loads:
        each.result()
    swapped = Connection(port).send("GET", "/v1/model")["built_at"] != built_at

    print(f"{sum(sent):,} requests over {connections} connections, {sum(sent) / elapsed:,.0f} a second")
    for action in MIX:
        cuts = statistics.quantiles(seconds[action], n=100)
        print(f"  {action:10} {len(seconds[action]):7,}  p50 {cuts[49] * 1e3:7.1f} ms  p99 {cuts[98] * 1e3:7.1f} ms")
    print(f"errors: {len(errors)}", *Counter(errors).most_common(3), sep="\n  ")
    print(f"snapshot swapped: {swapped}")
    print(f"private memory: {before:.0f} MB before the rebuild, {after:.0f} MB at the end ({after / before:.2f}x)")
    return swapped and not errors and after <= ALLOWED_GROWTH * before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="+")
    parser.add_argument("--requests", type=int, default=50_000, help="besides those sent during the build")
    parser.add_argument("--connections", type=int, default=32)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--database-url", default="")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        environment = environment_with(DUALDIV_DATA_DIR=folder, DUALDIV_DATABASE_URL=options.database_url)
        for command in (["import", *options.data], ["build"]):
            subprocess.run([*DUALDIV, *command], env=environment, check=True, stdout=subprocess.DEVNULL)
        with serving(environment, options.workers) as (server, port):
            passed = soak(server, port, environment, options.requests, options.connections)
    sys.exit(0 if passed else "The soak failed.")


if __name__ == "__main__":
    main()
