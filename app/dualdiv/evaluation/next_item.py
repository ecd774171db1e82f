"""How well each user's last find is foretold from all that they did before it, by a model built before the split."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, diags

from dualdiv.evaluation.experiment import ExperimentOptions
from dualdiv.evaluation.report import Row, Table
from dualdiv.evaluation.splits import time_of_split
from dualdiv.facts.dataset import Dataset
from dualdiv.facts.history import NEVER, before, discoveries, part_of
from dualdiv.facts.profile import ReaderProfile
from dualdiv.pipeline.recommender import Recommender
from dualdiv.sparse.arrays import Keys
from dualdiv.sparse.nearest import best
from dualdiv.sparse.vectors import Sparse
from dualdiv.training.ndcg import ndcg_of_list

_WINDOW, _STEPS_TO_FADE = 20, 3.0
_RECENT_SHARE = 0.05


def next_item_table(dataset: Dataset, train: Dataset, recommender: Recommender, choices: ExperimentOptions) -> Table:
    """The user's own later events reach the model as they would reach a server, with no build."""
    finds = discoveries(dataset.preferences, dataset.events)
    cuts = np.zeros(dataset.user_count, np.int64)
    np.maximum.at(cuts, finds["user"], finds["time"])
    cuts[cuts < time_of_split(dataset, choices.holdout)] = NEVER
    known, finds = before(dataset, cuts), finds[finds["time"] == cuts[finds["user"]]]
    users = np.random.default_rng(choices.seeds[-1]).permutation(np.intersect1d(finds["user"], known.events["user"]))

    facts, n, everything = recommender.facts, choices.n, np.arange(dataset.item_count, dtype=np.int32)
    rules, latest = _sequential_rules(train), np.argsort(train.events["time"], stable=True)
    lately = np.bincount(
        train.events["item"][latest[-int(_RECENT_SHARE * len(latest)) - 1 :]], minlength=len(everything)
    )
    tables = [(rows, np.ascontiguousarray(rows["user"])) for rows in (known.preferences, known.events, finds)]
    scores: dict[str, list[tuple[float, float]]] = {}
    for user in users[: choices.users].tolist():
        rows, events, wanted = (part_of(*table, user) for table in tables)
        friends = ReaderProfile.of_user(facts, user).friends
        profile = replace(ReaderProfile.of_rows(rows, user), user=user, friends=friends)
        recent = events["item"][::-1][:_WINDOW]
        by_rules = np.exp(-np.arange(len(recent)) / _STEPS_TO_FADE) @ rules[recent] + 1e-9 * lately
        lists = {
            "recent popularity": _leading(everything, lately, rows["item"], n),
            "sequential rules": _leading(everything, by_rules, rows["item"], n),
            choices.program.name: recommender.rank(profile).items[:n],
        }
        for name, listed in lists.items():
            found = np.isin(wanted["item"], listed).mean(), ndcg_of_list(listed, wanted["item"], n)
            scores.setdefault(name, []).append(found)
    means = {name: np.mean(found, axis=0).tolist() for name, found in scores.items()}
    table: list[Row] = [{"Model": name, "Recall": recall, "nDCG": ndcg} for name, (recall, ndcg) in means.items()]
    note = (
        f"The last new item of {min(len(users), choices.users):,} users, from their own earlier events, with no build."
    )
    return Table(f"The next item, in lists of {n}", table or [{"Model": "No one has an event before their last"}], note)


def _sequential_rules(train: Dataset) -> Any:
    """Decayed counts of B after A (Ludewig and Jannach 2018), damped for popular items."""
    users, items, size = train.events["user"], train.events["item"], train.item_count
    pairs = csr_matrix((size, size), dtype=np.float32)
    for steps in range(1, _WINDOW + 1):
        at = np.flatnonzero(users[steps:] == users[:-steps])
        weights = np.full(len(at), np.exp(-steps / _STEPS_TO_FADE), np.float32)
        pairs += csr_matrix((weights, (items[at], items[at + steps])), (size, size))
    counts = np.bincount(items, minlength=size) + 3.0
    return (diags(counts**-0.5) @ pairs @ diags(counts**-0.2)).tocsr()


def _leading(items: Keys, scores: NDArray[Any], known: Keys, n: int) -> Keys:
    scores = scores.astype(np.float32)
    scores[known] = 0
    return best(Sparse(items, scores), n)[0]
