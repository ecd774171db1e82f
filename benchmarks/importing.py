"""How fast `dualdiv import` and `dualdiv export` are, and in how much memory, beside pandas' read_csv and to_sql.

    python -m benchmarks.importing [--scale 0.6] [--postgres postgresql://postgres@127.0.0.1/postgres]

Scale 0.6 is 10 million rows of plays, and scale 1 is 17 million. Each step is a process of its own, start-up included.
pandas appends the first million plays to a bare table: it checks nothing, matches nothing and keeps no index.
"""

import argparse
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
from sqlalchemy import make_url

from benchmarks.harness import measure

_PEER_ROWS = 1_000_000
_PEER = f"""
import sys, pandas, sqlalchemy
plays = pandas.read_csv(sys.argv[1], dtype={{"user_id": str, "item_id": str}}, nrows={_PEER_ROWS})
plays.to_sql("peer", sqlalchemy.create_engine(sys.argv[2]), index=False, chunksize=100_000)
"""


def count_rows(path: Path) -> int:
    with path.open("rb") as stream:
        return sum(block.count(b"\n") for block in iter(lambda: stream.read(2**24), b"")) - 1


@contextmanager
def scratch_database(server: str) -> Iterator[str]:
    name = f"benchmark_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(server).set(drivername="postgresql+psycopg", database=name).render_as_string(False)
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def compare(title: str, tables: Path, scratch: Path, url: str = "") -> None:
    counts = {path.name: count_rows(path) for path in tables.iterdir()}
    rows, peer_rows = sum(counts.values()), min(_PEER_ROWS, counts["plays.csv"])
    print(f"{title}: {rows:,} rows, of which {counts['plays.csv']:,} are plays")
    seconds, _ = measure("-c", _PEER, tables / "plays.csv", url or f"sqlite:///{scratch}/peer.sqlite")
    peer_speed = peer_rows / seconds
    print(f"  {'pandas':13}{seconds:7.1f} s {peer_speed:10,.0f} rows/s")
    steps = {"import": ("import", tables), "import again": ("import", tables), "export": ("export", scratch / "export")}
    for step, arguments in steps.items():
        storage = {"DUALDIV_DATA_DIR": str(scratch / "data"), "DUALDIV_DATABASE_URL": url}
        seconds, megabytes = measure("-m", "dualdiv", *arguments, **storage)
        ratio = f"  {rows / seconds / peer_speed:.1f}x pandas" if step == "import" else ""
        print(f"  {step:13}{seconds:7.1f} s {rows / seconds:10,.0f} rows/s {megabytes:7,.0f} MB{ratio}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scale", type=float, default=0.6)
    parser.add_argument("--postgres", default=os.environ.get("DUALDIV_TEST_POSTGRES"), help="a server to use as well")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        scratch, tables = Path(folder), Path(folder, "tables")
        # In a process of its own, because a child's peak memory starts from its parent's.
        measure("-m", "benchmarks.synthetic", tables, "--scale", options.scale)
        compare("SQLite", tables, scratch)
        if options.postgres:
            with scratch_database(options.postgres) as url:
                compare("PostgreSQL", tables, scratch, url)


if __name__ == "__main__":
    main()
