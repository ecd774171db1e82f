"""Which arm of which experiment a user's list belongs to. It takes only the settings, so all replicas agree."""

import hashlib
import json
from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakKeyDictionary

from dualdiv.core.config import NO_CONFIG, Config, Experiment
from dualdiv.core.events import COUNTED
from dualdiv.core.options import ADDING, ListOptions
from dualdiv.inference.model import Model

_NOT_POSITIVE = ("skip", "dislike", "seen")


class Trial(NamedTuple):
    """An experiment as it is now defined. Any change to it, or to the rules of an arm's model, gives another `key`."""

    name: str
    key: int
    arms: tuple[str, ...]
    scenario: str | None
    goal: tuple[str, ...]
    gain: float
    is_running: bool


class Place(NamedTuple):
    """A user's arm, and the request as that arm makes it."""

    experiment: str
    arm: int
    options: ListOptions
    model: str | None


class Experiments:
    def __init__(self, config: Config) -> None:
        self._config, self._default = config, config.default_scenario
        self._by_scenario = {each.scenario or self._default: name for name, each in config.experiments.items()}
        self._designs = {name: self._design(name, each) for name, each in config.experiments.items()}
        self._arms = {
            name: [(arm.model, arm.model_dump(exclude_unset=True, exclude={"model"})) for arm in each.arms.values()]
            for name, each in config.experiments.items()
        }
        self._varied = {
            name: {field for _, given in arms for field in given}.difference(ADDING)
            for name, arms in self._arms.items()
        }
        self._trials: WeakKeyDictionary[Model, dict[str, Trial]] = WeakKeyDictionary()

    def trials(self, model: Model) -> dict[str, Trial]:
        if model not in self._trials:
            self._trials[model] = {name: self._trial(name, model) for name in self._designs}
        return self._trials[model]

    def place(self, user_id: str, asked: ListOptions, served: Callable[[], Model]) -> Place | None:
        """None outside any experiment, and for a request that itself sets something that the arms differ in."""
        name = self._by_scenario.get(self._default if asked.scenario is None else asked.scenario)
        if name is None or asked.repeats or not self._varied[name].isdisjoint(asked.model_fields_set):
            return None
        arms = self._arms[name]
        if any(model for model, _ in arms) and not self.trials(served())[name].is_running:
            return None
        seed, arm = divmod(_hash(self._designs[name], user_id), len(arms))
        model, given = arms[arm]
        update = {field: each + getattr(asked, field) if field in ADDING else each for field, each in given.items()}
        if given.get("styles") == "random":
            # Otherwise users with the same list would share one draw, and seem to be more evidence than they are.
            update["seed"] = (seed + given.get("seed", asked.seed)) % 2**31
        return Place(name, arm, asked.model_copy(update=update), model)

    def is_success(self, trial: Trial, kind: str) -> bool:
        return kind in trial.goal if trial.goal else is_positive(kind, self._config)

    def _design(self, name: str, experiment: Experiment) -> str:
        """Only what the file says, so that a later version's new options do not start the experiment again."""
        scenario = self._config.scenarios.get(experiment.scenario or self._default)
        parts = [each.model_dump(exclude_unset=True, exclude={"gain"}) for each in (experiment, scenario) if each]
        return f"{_hash(json.dumps([name, list(experiment.arms), parts], sort_keys=True)):x}"

    def _trial(self, name: str, model: Model) -> Trial:
        experiment = self._config.experiments[name]
        rivals = [model.rivals.get(arm.model) for arm in experiment.arms.values() if arm.model]
        key = _hash(self._designs[name], *(rival.program.source for rival in rivals if rival)) or 1
        arms, goal = tuple(experiment.arms), tuple(experiment.goal)
        return Trial(name, key, arms, experiment.scenario, goal, experiment.gain, None not in rivals)


def is_positive(kind: str, config: Config = NO_CONFIG) -> bool:
    """A kind to which the settings give no weight says nothing for the item, unless it is one that counts plays."""
    meaning = config.kinds.get(kind)
    return kind not in _NOT_POSITIVE and (kind in COUNTED or meaning is None or meaning.weight > 0)


def _hash(*parts: str) -> int:
    return int.from_bytes(hashlib.blake2b("\0".join(parts).encode(), digest_size=8).digest()) >> 1
