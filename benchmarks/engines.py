"""The native engine beside pslpython, and the sparse stand-in for EASE beside the exact one.

    python -m benchmarks.engines PATH/hetrec2011-lastfm-2k [--users 20]

Both engines get the same rules and users. The native time includes choosing the candidates and finding the
neighbours, which pslpython is given. One JVM serves all the users.
"""

import argparse
from pathlib import Path

import numpy as np

from dualdiv.evaluation.loading import read_files
from dualdiv.facts.dataset import Dataset
from dualdiv.facts.profile import ReaderProfile
from dualdiv.facts.revisions import facts_of
from dualdiv.inference.agreement import compare_engines
from dualdiv.inference.candidates import NO_FILTERS
from dualdiv.inference.program import load_program
from dualdiv.inference.ranking import rank
from dualdiv.predicates import latent_taste
from dualdiv.predicates.base import Build, Hyperparameters, Query
from dualdiv.predicates.co_listening import MAIN_TASTES
from dualdiv.predicates.ease import Weights, approximate_weights, exact_weights
from dualdiv.sparse.blocks import run_in_threads
from dualdiv.training.holdout import hold_out
from dualdiv.training.ndcg import ndcg_of_list
from dualdiv.training.train import train

_RIDGES = (10, 30, 100, 300, 1000)


def time_engines(dataset: Dataset, name: str, count: int) -> None:
    facts = facts_of(dataset)
    model = train(dataset, facts, load_program(name))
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
    holdout = hold_out(dataset)
    assert holdout is not None
    facts, users = facts_of(dataset.keeping(holdout.visible)), list(holdout.regulars)
    strengths = facts.level_matrix().power(Hyperparameters().sharpness)

    def accuracy(scores: np.ndarray) -> float:
        for row, user in enumerate(users):
            scores[row, ReaderProfile.of_user(facts, user).items] = -np.inf
        return float(
            np.mean(
                [
                    ndcg_of_list(np.argsort(-row), holdout.regulars[user], 10)
                    for row, user in zip(scores, users, strict=True)
                ]
            )
        )

    def exact(ridge: float) -> np.ndarray:
        """Solved on the users' side, which is the smaller on the research sets."""
        gram = (strengths @ strengths.T).toarray()
        solved = (strengths.T @ np.linalg.inv(gram + ridge * np.eye(len(gram), dtype=np.float32))).T
        return gram[users] @ solved / (1 - np.asarray(strengths.multiply(solved).sum(0)))

    def through(weights: Weights) -> float:
        toward, against = (rows.to_csr((facts.item_count,) * 2) for rows in weights)
        return accuracy((strengths[users] @ (toward - against)).toarray())

    directions = latent_taste.fit(Build(facts, Hyperparameters())).user_factors[:, :MAIN_TASTES]
    stand_in = through(approximate_weights(strengths, directions, run_in_threads))
    kept = through(exact_weights(strengths, run_in_threads))
    best, ridge = max((accuracy(exact(ridge)), ridge) for ridge in _RIDGES)
    print(f"nDCG@10 alone: dense EASE at its best ridge ({ridge}) {best:.4f}, the exact weights that a build keeps")
    print(f"{kept:.4f} ({kept / best:.2f}x), the stand-in {stand_in:.4f} ({stand_in / best:.2f}x).")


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
