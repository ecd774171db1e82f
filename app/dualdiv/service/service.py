"""The recommender over a database, always as of the latest write. Threads may share one."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from dualdiv.core.attributes import OF_USER, Schema
from dualdiv.core.config import FILE_NAME, Config
from dualdiv.core.errors import DualDivError, InvalidInputError, NotReadyError
from dualdiv.core.events import clock
from dualdiv.core.options import ListOptions
from dualdiv.core.replies import ModelSummary, Vocabulary
from dualdiv.core.settings import Settings
from dualdiv.core.vocabulary import Engine
from dualdiv.facts.dataset import BROWSED
from dualdiv.facts.privacy import load_kernels
from dualdiv.facts.profile import ReaderProfile
from dualdiv.impressions.trials import Experiments
from dualdiv.inference.grounding import Groundings
from dualdiv.inference.plan import Plan
from dualdiv.inference.ranking import Solver, solve_natively
from dualdiv.pipeline.recommender import Recommender
from dualdiv.predicates.base import Query
from dualdiv.predicates.trending import RISING
from dualdiv.service.feedback import Feedback
from dualdiv.service.findings import Findings
from dualdiv.service.impressions import Impressions
from dualdiv.service.items import Items
from dualdiv.service.lists import Lists
from dualdiv.service.live import Live
from dualdiv.service.reading import Reader
from dualdiv.service.scenarios import Scenarios
from dualdiv.service.summary import summarise
from dualdiv.service.users import Users
from dualdiv.service.writing import Writer
from dualdiv.sparse.arrays import NO_KEYS, Keys, Scores
from dualdiv.store.attributes import read_types
from dualdiv.store.database import Database
from dualdiv.store.impressions import ImpressionLog
from dualdiv.store.loading import read_state
from dualdiv.store.mutes import require_styles
lazy from dualdiv.inference.psl_engine import PslEngine


class Drift(NamedTuple):
    """How far the database has moved from the snapshot, which was built from this many `preferences`."""

    built_at: datetime
    preferences: int
    changed_rows: int
    has_withdrawals: bool


class Service:
    """With `is_tended`, the owner calls `tend` in the background, and builds whenever `needs_build` is true."""

    def __init__(self, settings: Settings, engine: Engine = "native", is_tended: bool = False) -> None:
        self.database = Database(settings)
        self._config, self._engine = self.database.config, engine
        if self._config.persuasiveness:
            _check_persuasiveness(self._config)
        self._live = Live(settings, self._config, self.database, _solver(engine), is_tended)
        self.reader = Reader(self.database, self._live)
        writer = Writer(self.database, self._read_large_write)
        self._log, experiments = ImpressionLog(self.database, settings.data_dir), Experiments(self._config)
        self.impressions = Impressions(self.database, self.reader, self._log, experiments)
        self.findings = Findings(self.reader, self._log, experiments, settings.crowd)
        self.lists = Lists(self.reader, Scenarios(self._config), experiments, self._log, engine == "native")
        self.users = Users(
            self.database, writer, self.impressions, settings.data_dir, lambda: self.reader.serving().styles
        )
        self.items = Items(self.database, writer, lambda: self.reader.serving().facts, self.reader.keep_level)
        self.feedback = Feedback(writer, self.impressions.start_responses)
        self._is_warm = False

    def vocabulary(self) -> Vocabulary:
        """It needs no model."""
        with self.database.read() as connection:
            domain = self._config.domain_of(read_state(connection).domain)
        words, shown = self._config.words_of(domain), self.schema().only_shown.types
        return {
            "domain": domain,
            "attributes": {name: kind for name, kind in shown.items() if kind and not name.startswith(OF_USER)},
            "picture_hosts": self._config.picture_hosts,
            "words": words.model_dump(),
            "styles": [
                {"name": style.name, "label": words.fill(style.label), "icon": style.icon, "colours": style.colours}
                for style in self._live.styles
            ],
        }

    def schema(self) -> Schema:
        """It needs no model."""
        with self.database.read() as connection:
            return self._config.schema_of(read_types(connection))

    def summary(self) -> ModelSummary:
        follower = self.reader.tend()
        recommender = follower.current.recommender
        return summarise(recommender.model, follower.notes, self._config, recommender.facts.domain)

    def recommender(self) -> Recommender:
        """On the newest snapshot, with every write read."""
        return self.reader.tend().current.recommender

    def tend(self) -> None:
        self.reader.tend()
        self.items.search.keep_level()
        self.users.search.keep_level()

    @property
    def needs_build(self) -> bool:
        """Whether the last snapshot that was tried has been lost, damaged or outdated."""
        return self._live.needs_build

    def drift(self) -> Drift:
        follower = self.reader.tend()
        notes, version = follower.notes, follower.current.position.version
        built_at = datetime.fromisoformat(notes["built_at"])
        return Drift(built_at, notes["preferences"], version - notes["version"], follower.has_withdrawals)

    def check_ready(self) -> None:
        plan = self.reader.serving().model.plan
        if self._engine == "native":
            _require_native(plan)

    def warm_up(self) -> None:
        """Load or compile the kernels that a first request, and the first after a write, would wait for."""
        self.check_ready()
        live = self.reader.serving()
        if not live.model.plan.obstacles:
            recommender, facts = live.native, live.facts
            busiest = ReaderProfile.of_user(facts, int(facts.like_counts.argmax()))
            cursor = recommender.page(busiest.without_like(-1), ListOptions()).next_cursor
            terms: Any = {"where": "not tag = ''", "boost": "2:tag is null", "at_most": "tag:9"}
            filtered = ListOptions(styles="dualdiv", cursor=cursor, **terms)
            recommender.page(ReaderProfile.anonymous(facts.chart[:1]), filtered)
            # The list after the first event needs kernels that no other list does.
            visitor = ReaderProfile.anonymous(NO_KEYS, recent=facts.by_listeners[:2], now=clock())
            recommender.page(visitor, filtered)
            browsing = replace(visitor, kinds=np.full_like(visitor.kinds, BROWSED))
            recommender.page(browsing, ListOptions(explanations=1))
            RISING.values(Query(facts, live.model.learned, visitor), NO_KEYS)
            load_kernels(facts)
        self._is_warm = True

    def close(self) -> None:
        self._log.close()
        self.reader.close()
        self.database.close()

    def _read_large_write(self) -> None:
        """Requests do not wait for a large write to be read. Its writer does, and then sees all of it here."""
        if self._is_warm:
            with suppress(DualDivError):
                self.tend()


def _check_persuasiveness(config: Config) -> None:
    try:
        require_styles(config.persuasiveness)
    except InvalidInputError as error:
        raise InvalidInputError(f"{FILE_NAME}: persuasiveness: {error}") from None


def _solver(engine: Engine) -> Solver:
    if engine == "native":
        return _solve_if_native
    return PslEngine().solve


def _solve_if_native(plan: Plan, query: Query, items: Keys, groundings: Groundings) -> Scores:
    _require_native(plan)
    return solve_natively(plan, query, items, groundings)


def _require_native(plan: Plan) -> None:
    if plan.obstacles:
        raise NotReadyError(f"This model needs `--engine psl`. {plan.obstacles[0]}.")
