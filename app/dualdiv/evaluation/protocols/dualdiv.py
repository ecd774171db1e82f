"""Section 3.1 of Tsukuda and Goto (RecSys 2019). We lack their data, so ours is cut down to its shape."""

from dataclasses import replace

import numpy as np

from dualdiv.core.errors import InvalidInputError
from dualdiv.evaluation.experiment import BETAS, Experiment, ExperimentOptions
from dualdiv.evaluation.report import EvaluationReport, Row, Table, describe_runs
from dualdiv.evaluation.results import Results, Setting
from dualdiv.evaluation.splits import Split, places
from dualdiv.facts.dataset import Dataset
from dualdiv.facts.levels import LIKE

_TARGETS, _FRIENDS, _VISIBLE, _HIDDEN = 300, 20, 20, 5
_CUTS = (5, 10, 20)
_DIVERSITY = 1 - 0.75

# For NonDiv, ItemDiv, RandDiv and DualDiv.
_TABLE_2 = {
    "Recall": ((0.115, 0.111, 0.111, 0.111), (0.190, 0.173, 0.173, 0.173), (0.311, 0.275, 0.275, 0.275)),
    "AILD": ((0.680, 0.753, 0.753, 0.753), (0.715, 0.776, 0.776, 0.776), (0.745, 0.804, 0.804, 0.804)),
    "EILD": ((0.391, 0.433, 0.644, 0.731), (0.454, 0.480, 0.632, 0.699), (0.517, 0.537, 0.628, 0.686)),
    "WEILD": ((0.117, 0.0985, 0.159, 0.184), (0.122, 0.100, 0.141, 0.157), (0.128, 0.0993, 0.122, 0.135)),
}
_TABLE_3 = {"EILD": (0.734, 0.731, 0.731, 0.730, 0.725), "WEILD": (0.179, 0.184, 0.184, 0.184, 0.184)}


def run(dataset: Dataset, choices: ExperimentOptions) -> EvaluationReport:
    if not dataset.tags:
        raise InvalidInputError("This protocol diversifies by tags, and the data has none.")
    experiment = Experiment(choices)
    item_div = Setting(choices.program.name, "tags", _DIVERSITY, _CUTS[-1], "persuasive", 0.5, hidden_added=True)
    methods = {
        "NonDiv": item_div._replace(diversify="none", diversity=0.0),
        "ItemDiv": item_div,
        "RandDiv": item_div._replace(styles="random"),
        "DualDiv": item_div._replace(styles="dualdiv"),
        "dualdiv_sets": item_div._replace(styles="dualdiv_sets"),
    }
    betas = [methods["DualDiv"]._replace(beta=beta) for beta in BETAS]
    plain = Setting(item_div.model)
    for trial in experiment.trials(lambda seed: paper_split(dataset, seed)):
        recommender = experiment.train()
        experiment.serve(recommender, [*methods.values(), *betas], _CUTS[:-1])
        experiment.serve(recommender, [each._replace(hidden_added=False) for each in methods.values()], _CUTS[:-1])
        pools = trial.model_pools(recommender)
        experiment.record(plain, trial.leading(pools, plain.n))
        experiment.sweep(plain, pools, "tags", _DIVERSITY)

    results = experiment.results
    as_served = {name: setting._replace(hidden_added=False) for name, setting in methods.items()}
    tables = [
        Table("Table 2, with the hidden artists added to the candidates", _ours(results, methods)),
        Table("Table 2, with only the candidates that a request would have", _ours(results, as_served)),
        Table("Table 2, as the paper prints it", _printed(list(methods)[:-1])),
        Table("Table 3: the effect of β on DualDiv", _beta_rows(results, betas)),
    ]
    about = [
        describe_runs(dataset, experiment),
        f"Each test user keeps their top {_VISIBLE + _HIDDEN} artists, of which {_HIDDEN} are hidden, and {_FRIENDS} "
        f"friends, who keep their top {_VISIBLE}. Nobody else is kept. α is 0.75 and β is 0.5.",
        "The paper's figures are for its authors' own crawl of Last.fm, which we do not have.",
    ]
    return EvaluationReport("DualDiv", about, tables, results, ("Recall", "AILD"))


def paper_split(dataset: Dataset, seed: int) -> Split:
    random = np.random.default_rng(seed)
    likes = dataset.preferences[dataset.preferences["kind"] == LIKE]
    owners, size = likes["user"], _VISIBLE + _HIDDEN
    targets = np.sort(random.permutation(np.flatnonzero(np.bincount(owners) >= size))[:_TARGETS]).astype(np.int32)
    if not len(targets):
        raise InvalidInputError(f"This protocol needs users with at least {size} likes, and the data has none.")
    # The data has no order among a user's friends, so the "top" ones are drawn at random.
    links = dataset.friends[np.isin(dataset.friends["user"], targets)]
    links = links[places(links["user"], random.random(len(links))) < _FRIENDS]

    is_target = np.isin(owners, targets)
    limits = np.where(is_target, size, _VISIBLE * np.isin(owners, links["friend"]))
    is_kept = places(owners, random.random(len(likes)) / 2 - likes["plays"]) < limits
    likes, is_target = likes[is_kept], is_target[is_kept]
    is_hidden = is_target & (places(likes["user"], random.random(len(likes))) < _HIDDEN)
    # The paper's profiles were public. A private friend would otherwise be lost along with their link back.
    users = [user._replace(public=True) for user in dataset.users]
    train = replace(dataset, users=users, preferences=likes[~is_hidden], friends=links)
    return Split.of(train, likes[is_hidden], targets)


def _ours(results: Results, methods: dict[str, Setting]) -> list[Row]:
    rows: list[Row] = []
    for metric in _TABLE_2:
        for n in _CUTS:
            at_n = {name: setting._replace(n=n) for name, setting in methods.items()}
            means = {name: results.means(setting)[metric] for name, setting in at_n.items()}
            tests = {
                f"p ({name}, {other})": results.p_value(at_n[name], at_n[other], metric)
                for name, other in (("DualDiv", "NonDiv"), ("DualDiv", "RandDiv"), ("dualdiv_sets", "DualDiv"))
            }
            rows.append({"Metric": f"{metric}@{n}", **means, **tests})
    return rows


def _printed(names: list[str]) -> list[Row]:
    return [
        {"Metric": f"{metric}@{n}", **dict(zip(names, figures, strict=True))}
        for metric, rows in _TABLE_2.items()
        for n, figures in zip(_CUTS, rows, strict=True)
    ]


def _beta_rows(results: Results, settings: list[Setting]) -> list[Row]:
    rows = []
    for index, setting in enumerate(settings):
        row: Row = {"β": setting.beta}
        for metric, figures in _TABLE_3.items():
            row |= {f"{metric}@5": results.means(setting._replace(n=5))[metric], f"Paper ({metric})": figures[index]}
        rows.append(row)
    return rows
