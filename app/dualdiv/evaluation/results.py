"""The measures of every setting over repeated runs, with their means and significance."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.stats import wilcoxon

from dualdiv.core.options import StyleSelection
from dualdiv.evaluation.trial import Measures, Reranker
from dualdiv.sparse.arrays import Keys, Scores


class Setting(NamedTuple):
    """One way to make lists.

    With no `diversity`, each request set its own. With no `styles`, the lists were not explained. `hidden_added`
    means that the hidden likes were made candidates, as in the DualDiv paper.
    """

    model: str
    diversify: Reranker = "none"
    diversity: float | None = 0.0
    n: int = 10
    styles: StyleSelection | None = None
    beta: float | None = None
    hidden_added: bool = False


class Results:
    def __init__(self) -> None:
        self._runs: dict[Setting, list[tuple[Keys, Measures]]] = defaultdict(list)

    def add(self, setting: Setting, users: Keys, measures: Measures) -> None:
        self._runs[setting].append((users, measures))

    def settings(self) -> list[Setting]:
        return list(self._runs)

    def means(self, setting: Setting) -> dict[str, float | None]:
        """Over users, then over runs. A metric is None if no user has a value."""
        return {metric: _mean(np.array(values)) for metric, values in self._by_run(setting).items()}

    def p_value(self, setting: Setting, other: Setting, metric: str) -> float | None:
        """Wilcoxon's signed-rank test, two-sided. A user's runs are not independent, so each user is one pair."""
        pairs = list(zip(self._runs[setting], self._runs[other], strict=True))
        users = np.concatenate([users for (users, _), _ in pairs])
        gaps = np.concatenate([np.subtract(one[metric], two[metric]) for (_, one), (_, two) in pairs])
        known = ~np.isnan(gaps)
        if setting == other or not known.any():
            return None
        # Rounded, so that equal differences tie.
        gaps = (np.bincount(users[known], gaps[known]) / np.bincount(users[known]).clip(min=1)).round(12)
        return float(wilcoxon(gaps[gaps != 0]).pvalue) if gaps.any() else 1.0

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {**setting._asdict(), "means": self.means(setting), "runs": self._by_run(setting)} for setting in self._runs
        ]

    def _by_run(self, setting: Setting) -> dict[str, list[float]]:
        runs = [measures for _, measures in self._runs[setting]]
        means = {metric: [_mean(np.atleast_1d(measures[metric])) for measures in runs] for metric in runs[0]}
        return {metric: [np.nan if mean is None else mean for mean in each] for metric, each in means.items()}


def _mean(values: Scores) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else None
