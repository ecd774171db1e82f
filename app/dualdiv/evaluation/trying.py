"""Try a program beside the one that is served, on the same hidden likes, and publish nothing."""

from collections.abc import Callable
from typing import NamedTuple

from dualdiv.evaluation.results import Results, Setting
from dualdiv.evaluation.splits import has_times, hold_out, hold_out_by_time
from dualdiv.evaluation.trial import Trial
from dualdiv.facts.dataset import Dataset
from dualdiv.inference.model import Model
from dualdiv.inference.program import Program
from dualdiv.pipeline.usage import SAMPLE, Usage, rule_usage

HIDDEN_SHARE = 0.2
_MOST_USERS = 5000


class Tried(NamedTuple):
    """`model` is the program as it was trained. The two figures are nDCG@10, and `p` is from a Wilcoxon test."""

    model: Model
    usage: list[Usage]
    served: float
    tried: float
    p: float | None
    users: int
    is_by_time: bool


def try_program(
    dataset: Dataset, program: Program, keep_weights: bool, served: Model, report: Callable[[str], None]
) -> Tried:
    """The served model has seen the hidden likes, so it is trained again without them. Its hyperparameters stay."""
    is_by_time = has_times(dataset)
    trial = Trial((hold_out_by_time if is_by_time else hold_out)(dataset, HIDDEN_SHARE, 0, _MOST_USERS), 0)
    results, settings = Results(), (Setting("served"), Setting("tried"))
    report(f"Training {program.name}")
    recommender = trial.train(program, keep_weights, served.learned.hyperparameters)
    report(f"Training {served.program.name} on the same data")
    other = trial.train(served.program, not served.validation, served.learned.hyperparameters)
    for setting, each in zip(settings, (other, recommender), strict=True):
        results.add(setting, trial.split.users, trial.measure(trial.leading(trial.model_pools(each), 10)))
    before, after = (results.means(setting)["nDCG"] or 0.0 for setting in settings)
    usage = rule_usage(recommender, trial.profiles[:: len(trial.profiles) // SAMPLE + 1])
    p = results.p_value(*settings, "nDCG")
    return Tried(recommender.model, usage, before, after, p, len(trial.profiles), is_by_time)
