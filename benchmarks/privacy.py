"""What a stranger learns of private people's likes, and what keeping that from them costs in accuracy.

    python -m benchmarks.privacy PATH/hetrec2011-lastfm-2k

The plays are imported as a plain table, so everyone is private and nothing has tags. A stranger then asks about artists
that one or two people like. For accuracy, a tenth of each person's artists is hidden, and the same table is also
imported with --public, where nothing is withheld.
"""

import argparse
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import DUALDIV, environment_with
from dualdiv import DualDiv
from dualdiv.training.ndcg import ndcg

ASKED, LIST_LENGTH = 300, 20


def built(plays: pl.DataFrame, folder: Path, *flags: str) -> DualDiv:
    folder.mkdir()
    plays.write_csv(folder / "plays.csv")
    for command in (["import", folder / "plays.csv", *flags], ["build"]):
        environment = environment_with(DUALDIV_DATA_DIR=str(folder))
        subprocess.run([*DUALDIV, *command], env=environment, check=True, capture_output=True)
    return DualDiv(folder)


def grouped(plays: pl.DataFrame, by: str, of: str) -> dict[str, set[str]]:
    groups = defaultdict(set)
    for key, value in plays.select(by, of).iter_rows():
        groups[key].add(value)
    return groups


def report_leaks(engine: DualDiv, plays: pl.DataFrame) -> None:
    likes, fans = grouped(plays, "user_id", "item_id"), grouped(plays, "item_id", "user_id")
    plain = {"n": LIST_LENGTH, "diversify": "none"}
    chart = engine.recommend_for([], **plain)["items"]
    for count in (1, 2):
        rare = np.random.default_rng(0).permutation(sorted(item for item in fans if len(fans[item]) == count))[:ASKED]
        found = defaultdict(list)
        for item in rare.tolist():
            theirs, listed = set().union(*(likes[fan] for fan in fans[item])), engine.recommend_for([item], **plain)
            lists = {
                "the chart": chart,
                "similar items": engine.similar(item, **plain)["items"],
                "a list for that like": listed["items"],
                "those of it marked by similar users": [x for x in listed["items"] if "similar_users" in x["shares"]],
            }
            for name, items in lists.items():
                found[name].append(sum(each["id"] in theirs for each in items) / LIST_LENGTH)
        print(f"Artists that {count} like. The share of {LIST_LENGTH} places that their likes take in")
        for name, shares in found.items():
            print(f"  {name}: {np.mean(shares):.1%}")


def accuracy(engine: DualDiv, hidden: pl.DataFrame) -> float:
    total = []
    for user, wanted in grouped(hidden, "user_id", "item_id").items():
        hits = [item["id"] in wanted for item in engine.recommend(user, diversify="none")["items"]]
        total.append(ndcg(np.array(hits), len(wanted), 10))
    return float(np.mean(total))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, nargs="*", default=[0, 1, 2])
    options = parser.parse_args()
    plays = pl.read_csv(options.data / "user_artists.dat", separator="\t", infer_schema=False)
    plays.columns = ["user_id", "item_id", "plays"]
    with tempfile.TemporaryDirectory() as scratch:
        with built(plays, Path(scratch, "whole")) as engine:
            report_leaks(engine, plays)
        ratios = []
        for seed in options.seeds:
            draw = pl.Series(np.random.default_rng(seed).random(plays.height))
            ranked = plays.with_columns(draw=draw).select(
                pl.col("draw").rank().over("user_id") * 10 <= pl.len().over("user_id")
            )
            hidden, visible = plays.filter(ranked["draw"]), plays.filter(~ranked["draw"])
            with (
                built(visible, Path(scratch, f"private{seed}")) as private,
                built(visible, Path(scratch, f"public{seed}"), "--public") as public,
            ):
                withheld, whole = accuracy(private, hidden), accuracy(public, hidden)
            ratios.append(withheld / whole)
            print(
                f"Seed {seed}: nDCG@10 is {withheld:.4f} for private people and {whole:.4f} for public ones", flush=True
            )
        if ratios:
            print(f"Privacy keeps {np.mean(ratios):.1%} of the accuracy")


if __name__ == "__main__":
    main()
