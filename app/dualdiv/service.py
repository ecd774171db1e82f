"""The recommender over a database: ids in, replies out, always as of the latest write. Threads may share one."""

from collections.abc import Iterable, Sequence

import numpy as np

from dualdiv.errors import NotFoundError, NotReadyError
from dualdiv.facts.arrays import NO_KEYS, Keys, Scores
from dualdiv.facts.profile import Profile
from dualdiv.inference.grounding import Groundings
from dualdiv.inference.plan import Plan
from dualdiv.inference.ranking import Solver, solve_natively
from dualdiv.live import Current, Live, summarise
from dualdiv.options import ListOptions
from dualdiv.predicates.base import Query
from dualdiv.recommender import Recommender
from dualdiv.replies import ModelSummary, Recommendations, SimilarItems, Verdict
from dualdiv.settings import Settings
from dualdiv.store import tables
from dualdiv.store.database import Database
from dualdiv.store.probe import Probe
from dualdiv.store.rows import find_keys
from dualdiv.verdict import judge
from dualdiv.vocabulary import Engine

# Up to these sizes a list takes about a millisecond, which is less than handing it to a thread is worth.
_QUICK_PROFILE = 400
_QUICK_N = 30


class Service:
    def __init__(self, settings: Settings, engine: Engine = "native") -> None:
        self.database = Database(settings)
        self._engine = engine
        self._probe = Probe(self.database)
        self._live = Live(settings, self.database, _solver(engine))

    def recommend(self, user_id: str, options: ListOptions) -> Recommendations:
        excluded = self.keys_of(options.exclude)
        return reply_for(user_id, *self.reader(user_id), options, excluded)

    def recommend_if_quick(self, user_id: str, options: ListOptions) -> Recommendations | None:
        """None if answering might hold up an event loop."""
        is_light = options.n <= _QUICK_N and options.diversify in (None, "tags", "none") and not options.exclude
        if not (is_light and self._engine == "native" and self.database.is_sqlite):
            return None
        version, user = self._probe.read(user_id)
        current = self._live.if_level(version)
        if current is None or user is None:
            return None
        profile = Profile.of_user(current.recommender.facts, user)
        if len(profile.items) + len(profile.friends) > _QUICK_PROFILE:
            return None
        return reply_for(user_id, current.recommender, profile, options, NO_KEYS)

    def recommend_for(self, likes: Sequence[str], dislikes: Sequence[str], options: ListOptions) -> Recommendations:
        known, excluded = self.item_keys([*likes, *dislikes]), self.keys_of(options.exclude)
        reply = reply_for(None, self.recommender(), anonymous_profile(known, likes, dislikes), options, excluded)
        reply["unknown"] = [each for each in dict.fromkeys([*likes, *dislikes]) if each not in known]
        return reply

    def explain(self, user_id: str, item_id: str, options: ListOptions) -> Verdict:
        item, excluded = self.item_keys([item_id]).get(item_id), self.keys_of(options.exclude)
        recommender, profile = self.reader(user_id)
        return judge(recommender, user_id, profile, _found(item, "item", item_id), options, excluded)

    def similar(self, item_id: str, options: ListOptions) -> SimilarItems:
        item, excluded = self.item_keys([item_id]).get(item_id), self.keys_of(options.exclude)
        page = self.recommender().similar(_found(item, "item", item_id), options, excluded)
        return {"item_id": item_id, "next_cursor": page.next_cursor, "items": page.replies}

    def recommender(self) -> Recommender:
        """It knows every key that was looked up before this call, but perhaps not one looked up after."""
        return self._current().recommender

    def reader(self, user_id: str) -> tuple[Recommender, Profile]:
        version, user = self._probe.read(user_id)
        recommender = self._live.level_with(version).recommender
        return recommender, Profile.of_user(recommender.facts, _found(user, "user", user_id))

    def user_key(self, user_id: str) -> int | None:
        """None if there is no such user. It needs no model, and on SQLite takes microseconds."""
        return self._probe.read(user_id)[1]

    def item_keys(self, ids: Iterable[str]) -> dict[str, int]:
        """The keys of those that exist. Ask before `recommender` or `reader`."""
        with self.database.read() as connection:
            return find_keys(connection, tables.items, ids)

    def summary(self) -> ModelSummary:
        current = self._current()
        return summarise(current.recommender.model, current.notes)

    def changes_since_build(self) -> tuple[int, int]:
        """Rows changed since the snapshot was built, and the preferences that it was built from."""
        current = self._current()
        return current.version - current.notes["version"], current.notes["preferences"]

    def listener_counts(self, item_keys: Sequence[int]) -> list[int]:
        return self.recommender().facts.listeners[list(item_keys)].tolist()  # type: ignore[no-any-return]

    def check_ready(self) -> None:
        if self._engine == "native":
            _require_native(self.recommender().model.plan)
        else:
            self._current()

    def warm_up(self) -> None:
        """Load or compile the kernels that a first request, and the first after a write, would wait for."""
        self.check_ready()
        live = self.recommender()
        if not live.model.plan.obstacles:
            recommender, facts = live.native, live.facts
            busiest = Profile.of_user(facts, int(facts.like_counts.argmax()))
            recommender.page(busiest.without_like(-1), ListOptions())
            filtered = ListOptions(styles="dualdiv", exclude_tag=tuple(facts.tag_names[:1]))
            recommender.page(Profile.anonymous(facts.chart[:1]), filtered)

    def close(self) -> None:
        self._probe.close()
        self.database.close()

    def _current(self) -> Current:
        return self._live.level_with(self._probe.read()[0])

    def keys_of(self, ids: Sequence[str]) -> Keys:
        return np.fromiter(self.item_keys(ids).values(), np.int32) if ids else NO_KEYS


def anonymous_profile(known: dict[str, int], likes: Sequence[str], dislikes: Sequence[str]) -> Profile:
    """From those of the ids that are in `known`, as `Service.item_keys` gives it."""
    liked, disliked = (np.array([known[each] for each in ids if each in known], "i4") for ids in (likes, dislikes))
    return Profile.anonymous(liked, disliked)


def reply_for(
    user_id: str | None, recommender: Recommender, profile: Profile, options: ListOptions, excluded: Keys
) -> Recommendations:
    page = recommender.page(profile, options, excluded)
    return {"user_id": user_id, "next_cursor": page.next_cursor, "items": page.replies}


def _found(key: int | None, kind: str, outside_id: str) -> int:
    if key is None:
        raise NotFoundError(f"There is no {kind} {outside_id!r}.")
    return key


def _solver(engine: Engine) -> Solver:
    if engine == "native":
        return _solve_if_native
    from dualdiv.inference.psl_engine import PslEngine

    return PslEngine().solve


def _solve_if_native(plan: Plan, query: Query, items: Keys, groundings: Groundings) -> Scores:
    _require_native(plan)
    return solve_natively(plan, query, items, groundings)


def _require_native(plan: Plan) -> None:
    if plan.obstacles:
        raise NotReadyError(f"This model needs `--engine psl`. {plan.obstacles[0]}.")
