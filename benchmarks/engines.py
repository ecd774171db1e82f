"""The native engine beside pslpython, and the regressions on neighbourhoods beside dense EASE.

    python -m benchmarks.engines PATH/hetrec2011-lastfm-2k [--users 20]

Both engines get the same rules and users. The native time includes choosing the candidates and finding the
neighbours, which pslpython is given. One JVM serves all the users.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.rivals import dense_ease
from dualdiv.evaluation.loading import read_files
from dualdiv.facts.dataset import Dataset
from dualdiv.facts.profile import ReaderProfile
from dualdiv.facts.revisions import facts_of
from dualdiv.inference.agreement import compare_engines
from dualdiv.inference.candidates import NO_FILTERS
from dualdiv.inference.program import load_program
from dualdiv.inference.ranking import rank
from dualdiv.predicates.base import Hyperparameters, Query
from dualdiv.predicates.ease import Regressions
from dualdiv.sparse.blocks import run_in_threads
from dualdiv.training.holdout import hold_out
from dualdiv.training.ndcg import ndcg_of_list
from dualdiv.training.train import train

_RIDGES = (3, 10, 30, 100, 300)


def time_engines(dataset: Dataset, name: str, count: int) -> None:
    facts = facts_of(dataset)
    model = train(dataset, lambda: facts, load_program(name))
    users = np.random.default_rng(0).permutation(facts.user_count).tolist()
    cases = [
        (model.plan, Query(facts, model.learned, ReaderProfile.of_user(facts, user))) for user in users[: count + 50]
    ]
    for case in cases[count:]:
        rank(*case, NO_FILTERS)  # Other users warm the kernels up.
    found = compare_engines(cases[:count])
    print(
        f"{name}: native {1000 * found.native_seconds / count:.3f} ms a user, "
        f"pslpython {found.psl_seconds / count:.2f} s "
        f"({found.psl_seconds / found.native_seconds:,.0f}x). {found.scores:,} scores from {found.lowest:.4f} to "
        f"{found.highest:.4f} differ by at most {found.largest_difference:.1e}."
    )


def compare_with_ease(dataset: Dataset) -> None:
    """Each is judged alone, at the best of its ridges; and ours also at the best scaling that a build could pick."""
    holdout = hold_out(dataset)
    assert holdout is not None
    facts, users, sizes = facts_of(holdout.visible), list(holdout.hidden), Hyperparameters()
    strengths = facts.level_matrix().power(sizes.sharpness)
    regressions = Regressions(strengths, run_in_threads)

    def accuracy(scores: np.ndarray) -> float:
        scores[strengths[users].nonzero()] = -np.inf
        lists = np.argsort(-scores)[:, :10]
        return float(np.mean([ndcg_of_list(*each, 10) for each in zip(lists, holdout.hidden.values(), strict=True)]))

    def through_kept_weights(ridge: float, fame: float = sizes.fame, contrast: float = sizes.contrast) -> np.ndarray:
        weights = regressions.strongest(regressions.solve(ridge), fame, contrast)
        toward, against = (rows.to_csr((facts.item_count,) * 2) for rows in weights)
        return (strengths[users] @ (toward - against)).toarray()

    dense = max(accuracy(dense_ease(strengths, ridge)[users]) for ridge in _RIDGES)
    kept = max(accuracy(through_kept_weights(ridge)) for ridge in _RIDGES)
    print(f"nDCG@10 alone: dense EASE {dense:.4f}, the weights that a build keeps {kept:.4f} ({kept / dense:.2f}x).")
    scaled = max(accuracy(through_kept_weights(*each)) for each in product(_RIDGES[:3], (-0.1, 0, 0.1), (1, 1.25)))
    print(f"At their best scaling, {scaled:.4f} ({scaled / dense:.2f}x).")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--users", type=int, default=20)
    options = parser.parse_args()
    dataset = read_files([options.data])
    for name in ("paper", "hybrid"):
        time_engines(dataset, name, options.users)
    compare_with_ease(dataset)


if __name__ == "__main__":
    main()
