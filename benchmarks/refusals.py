"""What a server spends on refusing requests that are past a limit. It needs Linux, and no data.

    python -m benchmarks.refusals [--cap-mb 256] [--repeats 5]

Each request's time and peak memory are set against those of a body of as many blanks, which is only read. The server
may grow by the cap and no more, and each reply must come within ten seconds.
"""

import argparse
import json
import re
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPResponse
from pathlib import Path

import psutil

from benchmarks.harness import environment_with, measure, serving

SECONDS = 10
FULL = 4 * 2**20 - 1000
# The kernel counts pages lazily, so a smaller growth cannot be told from none.
LEAST_MB = 1.0
LIST = "/v1/users/u/recommendations"

Server = tuple[psutil.Process, int]


def head(route: str, *lines: str) -> bytes:
    return "\r\n".join([f"{route} HTTP/1.1", "Host: localhost", *lines, "", ""]).encode()


def with_body(route: str, body: str) -> bytes:
    return head(route, "Content-Type: application/json", f"Content-Length: {len(body)}") + body.encode()


def repeated(member: str, room: int = FULL) -> str:
    return "[" + ",".join([member] * (room // (len(member) + 1))) + "]"


def rows(field: str, value: str, last: str = '{"id":"a"}') -> str:
    return '{"items":[' + f'{{"id":"a","{field}":{value}}},' * 9_999 + last + "]}"


def requests() -> Iterator[tuple[str, bytes]]:
    anonymous, rerank, batch, item = "POST /v1/recommendations", "POST /v1/rerank", "POST /v1/batch", "PUT /v1/items/i"
    numbers, texts = repeated("0"), repeated('"a"')
    names = "{" + ",".join(f'"{number}":1' for number in range(FULL // 11)) + "}"
    weights = "{" + ",".join(f'"{number}":0' for number in range(50)) + "}"
    for name, route, form, value in [
        ("exclude, of numbers", anonymous, '{"exclude":%s}', numbers),
        ("exclude", anonymous, '{"exclude":%s}', texts),
        ("tag", anonymous, '{"tag":%s}', texts),
        ("likes", anonymous, '{"likes":%s}', texts),
        ("50,000 wrong likes", rerank, '{"candidates":[],"likes":%s}', repeated('""', 150_000)),
        ("candidates", rerank, '{"candidates":%s}', repeated('{"id":"a","score":1}')),
        ("muted_styles", "PUT /v1/users/u", '{"muted_styles":%s}', repeated('"friends"')),
        ("an item's tags", item, '{"tags":%s}', texts),
        ("an item's tag weights", item, '{"tags":%s}', names),
        ("similar", item, '{"similar":%s}', repeated('{"id":"a","provider":"b","score":1}')),
        ("a name", item, '{"name":"%s"}', "x" * FULL),
        ("unknown fields", item, "%s", names),
        ("unknown fields in a row", batch, '{"users":[%s]}', names),
        ("a batch's rows", batch, '{"users":%s}', repeated('{"id":"a"}')),
        ("tags in a row", batch, '{"items":[{"id":"a","tags":%s}]}', numbers),
        ("empty objects", batch, '{"items":%s}', repeated("{}")),
        ("empty arrays", batch, '{"x":%s}', repeated("[]")),
        ("nesting", batch, "%s", "[" * FULL),
        ("10,000 rows of wrong tags", batch, "%s", rows("tags", repeated("0", 380))),
        ("10,000 rows of empty similar items", batch, "%s", rows("similar", repeated("{}", 380))),
        ("10,000 rows of tags with NUL", batch, "%s", rows("tags", repeated(r'"\u0000"', 380))),
        ("10,000 rows of weights out of range", batch, "%s", rows("tags", weights)),
        ("900,000 good tags, then a bad row", batch, "%s", rows("tags", repeated('"a"', 360), last="0")),
        ("a body of 8 MB", batch, "%s", " " * 2 * FULL),
    ]:
        yield name, with_body(route, form % value)
    yield "a repeated parameter", head(f"GET {LIST}?{'tag=&' * 13_000}")
    yield "unknown parameters", head(f"GET {LIST}?{'&'.join(map(str, range(12_000)))}")
    yield "a URL", head(f"GET /{'x' * FULL}")
    yield "a header", head(f"GET {LIST}", f"A: {'x' * FULL}")
    yield "headers", head(f"GET {LIST}", *["A: b"] * (FULL // 6))
    chunked = head(batch, "Content-Type: application/json", "Transfer-Encoding: chunked")
    yield "a chunk extension", chunked + b"1;a=" + b"x" * FULL + b"\r\n0\r\n0\r\n\r\n"
    yield "trailers", chunked + b"0\r\n" + b"A: b\r\n" * (FULL // 6) + b"\r\n"


def resident_mb(server: psutil.Process, figure: str) -> float:
    return int(re.findall(rf"{figure}:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0]) / 2**10


def cost(server: psutil.Process, port: int, request: bytes) -> tuple[float, float, int, str]:
    """The seconds, the megabytes by which the server's peak rose, and the reply's status and message."""
    # This sets the peak back to the present size.
    Path(f"/proc/{server.pid}/clear_refs").write_text("5")
    before = resident_mb(server, "VmRSS")
    with socket.create_connection(("127.0.0.1", port), SECONDS) as connection:
        started = time.perf_counter()
        connection.sendall(request)
        with HTTPResponse(connection) as reply:
            reply.begin()
            message = json.load(reply)["error"]["message"]
        seconds = time.perf_counter() - started
    return seconds, max(resident_mb(server, "VmHWM") - before, LEAST_MB), reply.status, message


@contextmanager
def capped_server(folder: str, cap_mb: int, **variables: str) -> Iterator[Server]:
    with serving(environment_with(DUALDIV_DATA_DIR=folder, **variables)) as (server, port):
        cap = server.memory_info().vms + cap_mb * 2**20
        server.rlimit(psutil.RLIMIT_AS, (cap, cap))
        yield server, port


def compare(timed: Server, weighed: Server, request: bytes, repeats: int) -> tuple[str, bool]:
    # With a type that is not JSON, a body is read and then dropped.
    size = min(len(request), FULL)
    only_read = head("POST /v1/batch", "Content-Type: text/plain", f"Content-Length: {size}") + b" " * size
    plain_seconds, seconds = (min(cost(*timed, each)[0] for _ in range(repeats)) for each in (only_read, request))
    plain_peak, peak = (max(cost(*weighed, each)[1] for _ in range(repeats)) for each in (only_read, request))
    status, message = cost(*timed, request)[2:]
    figures = f"{seconds * 1000:7.1f} {seconds / plain_seconds:5.1f}× {peak:6.0f} {peak / plain_peak:5.1f}×"
    return f"{figures}  {status} {message[:60]}", 400 <= status < 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cap-mb", type=int, default=256)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "plays.csv").write_text("user,artist,plays\nu,x,9\nu,y,4\nv,x,7\nv,z,3\n")
        for command in (["import", Path(folder, "plays.csv")], ["build"]):
            measure("-m", "dualdiv", *command, DUALDIV_DATA_DIR=folder)
        with (
            capped_server(folder, arguments.cap_mb) as timed,
            # Slower, but it gives large blocks back at once, so no request hides in what an earlier one freed.
            capped_server(folder, arguments.cap_mb, MALLOC_MMAP_THRESHOLD_="65536") as weighed,
        ):
            print(f"{'Too much of':<36}{'ms':>7} {'ratio':>6} {'MB':>6} {'ratio':>6}  Reply")
            for name, request in requests():
                try:
                    line, is_refused = compare(timed, weighed, request, arguments.repeats)
                except (OSError, LookupError, ValueError) as error:
                    line, is_refused = f"no refusal: {error!r}", False
                failures += not is_refused
                print(f"{name:<36}{line}", flush=True)
    sys.exit(f"{failures} were not refused within the caps." if failures else 0)


if __name__ == "__main__":
    main()
