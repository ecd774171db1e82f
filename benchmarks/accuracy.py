"""nDCG of the default model over the whole catalogue, through the `dualdiv` command.

    python -m benchmarks.accuracy lastfm PATH/hetrec2011-lastfm-2k [--seeds 0 1 2] [--newcomers-keep 0]
    python -m benchmarks.accuracy split TRAIN.csv TEST.csv [--depth 20]

`lastfm` hides a tenth of each user's artists with their tags on them, and compares with the best rival. With
--newcomers-keep, a fifth of the users lose all but that many artists instead, and all their tags. `split` takes a fixed
split, such as a published one, as two tables of users and items.
"""

import argparse
import json
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.harness import DUALDIV, environment_with, measure
from benchmarks.rivals import Listens, lastfm_table, scores_of_rivals
from dualdiv.training.ndcg import ndcg

Lists = dict[str, list[str]]


def lists_of_dualdiv(source: Path, depth: int, *options: str) -> Lists:
    with TemporaryDirectory() as data:
        measure("-m", "dualdiv", "import", source, DUALDIV_DATA_DIR=data)
        print(
            "  The build took {:.0f} s and {:,.0f} MB.".format(
                *measure("-m", "dualdiv", "build", DUALDIV_DATA_DIR=data)
            )
        )
        command = [*DUALDIV, "recommend", "--all", "-n", str(depth), "--diversify", "none", "--explanations", "0"]
        lines = subprocess.check_output([*command, *options], env=environment_with(DUALDIV_DATA_DIR=data)).splitlines()
    return {reply["user_id"]: [item["id"] for item in reply["items"]] for reply in map(json.loads, lines)}


def mean_ndcg(lists: Lists, hidden: pl.DataFrame, depth: int) -> float:
    """The first two columns of `hidden` are users and items."""
    by_user = hidden.group_by(hidden.columns[0]).agg(hidden.columns[1]).iter_rows()
    found = [ndcg(np.isin(lists.get(user, [""]), items), len(items), depth) for user, items in by_user]
    return float(np.mean(found))


def on_lastfm(folder: Path, seed: int, newcomers_keep: int | None) -> float:
    plays, random = lastfm_table(folder, "user_artists"), np.random.default_rng(seed)
    users = plays["userID"].unique().sort()
    draws = plays.with_columns(draw=random.random(plays.height))
    place = pl.lit(draws.select(pl.col("draw").rank().over("userID")).to_series())
    if newcomers_keep is None:
        is_hidden, owners = place * 10 <= pl.len().over("userID"), ["userID", "artistID"]
    else:
        newcomers = users.sample(fraction=0.2, seed=seed).to_list()
        is_hidden, owners = pl.col("userID").is_in(newcomers) & (place > newcomers_keep), ["userID"]
    visible, hidden = plays.filter(~is_hidden), plays.filter(is_hidden)
    tags = lastfm_table(folder, "user_taggedartists").join(hidden, on=owners, how="anti")
    with TemporaryDirectory() as scratch:
        for file in folder.iterdir():
            shutil.copyfile(file, Path(scratch, file.name))
        visible.write_csv(Path(scratch, "user_artists.dat"), separator="\t")
        tags.write_csv(Path(scratch, "user_taggedartists.dat"), separator="\t")
        own = mean_ndcg(lists_of_dualdiv(Path(scratch), 10), hidden, 10)

    listens, best = Listens.of(visible, users.to_list()), 0.0
    for name, scores in scores_of_rivals(listens, lastfm_table(folder, "user_friends")):
        scores[listens.likes.nonzero()] = -np.inf
        leaders = np.argsort(-scores)[:, :10].tolist()
        lists = {user: [listens.items[item] for item in leaders[row]] for user, row in listens.users.items()}
        best = max(best, found := mean_ndcg(lists, hidden, 10))
        print(f"  {name:26}{found:.4f}", flush=True)
    print(f"  {'dualdiv':26}{own:.4f}")
    return own / best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kind", choices=("lastfm", "split"))
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--newcomers-keep", type=int)
    parser.add_argument("--depth", type=int, default=20)
    options = parser.parse_args()
    if options.kind == "split":
        train, test = options.paths
        found = mean_ndcg(lists_of_dualdiv(train, options.depth), pl.read_csv(test, infer_schema=False), options.depth)
        print(f"nDCG@{options.depth} is {found:.4f}.")
    else:
        ratios = [on_lastfm(options.paths[0], seed, options.newcomers_keep) for seed in options.seeds]
        print(f"nDCG@10 is {np.mean(ratios):.3f}x the best rival's.")


if __name__ == "__main__":
    main()
