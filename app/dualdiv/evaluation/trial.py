"""One run of an experiment: make every test user's lists from one split, and measure them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.options import ListOptions, Method
from dualdiv.diversify.greedy import greedy
from dualdiv.diversify.intents import SubprofileScorer
from dualdiv.diversify.methods import DEFAULT_NEIGHBOURHOODS, features_of, objective_of
from dualdiv.diversify.subprofiles import Neighbourhoods
from dualdiv.diversify.variety import variety
from dualdiv.evaluation.accuracy import accuracy, find_hits, ideal_lists, novelty_gains
from dualdiv.evaluation.baselines import BASELINES
from dualdiv.evaluation.constrained_plsa import ConstrainedPlsa, constrained_plsa
from dualdiv.evaluation.folding import FOLDS
from dualdiv.evaluation.splits import Split
from dualdiv.explain.selection import Masks
from dualdiv.facts.profile import ReaderProfile
from dualdiv.facts.revisions import facts_of
from dualdiv.inference.plan import Plan
from dualdiv.inference.program import Program
from dualdiv.pipeline.recommender import POOL, Choice, Recommender
from dualdiv.predicates.base import Hyperparameters
from dualdiv.sparse.arrays import NO_KEYS, Keys, Scores
from dualdiv.sparse.rows import Rows
from dualdiv.training.neighbours import item_neighbours
from dualdiv.training.train import train

# Every method that is served, and one that is not.
Reranker = Method | Literal["cplsa"]
# By metric: a value for each test user, or one for all the lists together.
Measures = dict[str, Scores | float]


class Pools(NamedTuple):
    """Each test user's best candidates and their relevance, and the recommender that chose them."""

    of_users: list[tuple[Keys, Scores]]
    scorer: SubprofileScorer


class Lists(NamedTuple):
    """Shaped (test users, places), with -1 in a place that is empty."""

    items: Keys
    styles: Masks | None = None

    def first(self, places: int) -> Lists:
        return Lists(self.items[:, :places].copy(), None if self.styles is None else self.styles[:, :places])


class _Remembering(Recommender):
    """Pages and sweeps of two methods all need the same subprofiles' scores, which cost ten rankings a user."""

    @cached_property
    def _scores(self) -> dict[tuple[int, bytes, bytes], Scores]:
        return {}

    def score_subprofiles(self, profile: ReaderProfile, subprofiles: NDArray[np.bool_], items: Keys) -> Scores:
        key = profile.user, subprofiles.tobytes(), items.tobytes()
        if key not in self._scores:
            self._scores[key] = super().score_subprofiles(profile, subprofiles, items)
        return self._scores[key]


class Trial:
    def __init__(self, split: Split, seed: int) -> None:
        self.split, self.seed = split, seed
        self.facts = facts_of(split.train)
        self.profiles = [ReaderProfile.of_user(self.facts, user) for user in split.users.tolist()]
        self._ideal_gains: dict[int, Scores] = {}

    @cached_property
    def neighbours(self) -> Rows:
        return item_neighbours(self.facts)

    def train(self, program: Program, keep_weights: bool = False, sizes: Hyperparameters | None = None) -> Recommender:
        """As `dualdiv build` would, so all that it learns comes from a validation split of the training data."""
        if obstacles := Plan(program).obstacles:
            raise InvalidInputError(f"Only a model that the native engine runs can be evaluated. {obstacles[0]}.")
        return _Remembering(self.facts, train(self.split.train, lambda: self.facts, program, keep_weights, sizes))

    def baseline_pools(self, name: str) -> Pools:
        factors = BASELINES[name](self.facts, self.seed)
        return Pools([factors.pool(self.facts, profile, POOL) for profile in self.profiles], FOLDS[name](factors.items))

    def model_pools(self, recommender: Recommender) -> Pools:
        rankings = map(recommender.rank, self.profiles)
        return Pools([(each.items[:POOL], each.relevance[:POOL]) for each in rankings], recommender.score_subprofiles)

    def serve(self, recommender: Recommender, asked: Sequence[ListOptions], add_hidden: bool = False) -> list[Lists]:
        """The pages that requests with these options would get. `add_hidden` makes the hidden likes candidates."""
        items = [self._blank(options.n) for options in asked]
        styles = [np.zeros(each.shape, np.int64) for each in items]
        for row, profile in enumerate(self.profiles):
            ranking = recommender.rank(
                profile, include=self.split.hidden_likes(profile.user) if add_hidden else NO_KEYS
            )
            for index, options in enumerate(asked):
                page = recommender.explain(Choice(ranking, recommender.pick(ranking, options)[0]), options)
                items[index][row, : len(page.items)], styles[index][row, : len(page.items)] = page.items, page.styles
        return list(map(Lists, items, styles, strict=True))

    def leading(self, pools: Pools, n: int) -> Lists:
        lists = self._blank(n)
        for row, (items, _) in enumerate(pools.of_users):
            lists[row, : len(items)] = items[:n]
        return Lists(lists)

    def sweep(
        self,
        pools: Pools,
        method: Reranker,
        diversities: Sequence[float],
        n: int,
        neighbourhoods: Neighbourhoods = DEFAULT_NEIGHBOURHOODS,
    ) -> list[Lists]:
        """The items that `serve` would give at each diversity, without the cost of their sentences."""
        swept = [self._blank(n) for _ in diversities]
        for row, (profile, (items, relevance)) in enumerate(zip(self.profiles, pools.of_users, strict=True)):
            if method == "cplsa":
                objective = self._constrained_plsa.objective(profile.user, items)
            else:
                objective = objective_of(
                    method, self.facts, self.neighbours, profile, items, relevance, pools.scorer, neighbourhoods
                )
            for lists, diversity in zip(swept, diversities, strict=True):
                lists[row, : len(items)] = items[greedy(relevance, objective, NO_KEYS, n, diversity)]
        return list(map(Lists, swept))

    def measure(self, lists: Lists) -> Measures:
        """Without tags there is no AILD or α-nDCG, and ILD and WEILD compare items' nearest neighbours."""
        facts, relevant, users = self.facts, self.split.relevant, self.split.users
        hits = find_hits(lists.items, users, relevant)
        found: Measures = {**accuracy(hits, relevant.lengths()[users])}
        if facts.tag_names:
            gains = novelty_gains(lists.items, hits, facts.tags, facts.scratch())
            found["α-nDCG"] = gains / self._ideal(lists.items.shape[1]).clip(min=1e-12)
        found |= variety(lists.items, lists.styles, features_of(facts, self.neighbours), facts.scratch())
        if not facts.tag_names:
            del found["AILD"]
        found["Coverage"] = len(np.unique(lists.items[lists.items >= 0])) / max(1, int(facts.available.sum()))
        return found

    @cached_property
    def _constrained_plsa(self) -> ConstrainedPlsa:
        return constrained_plsa(self.facts)

    def _blank(self, places: int) -> Keys:
        return np.full((len(self.profiles), places), -1, np.int32)

    def _ideal(self, places: int) -> Scores:
        if places not in self._ideal_gains:
            tags, scratch = self.facts.tags, self.facts.scratch()
            lists = ideal_lists(self.split.users, places, self.split.relevant, tags, scratch)
            self._ideal_gains[places] = novelty_gains(lists, lists >= 0, tags, scratch)
        return self._ideal_gains[places]
