"""The recommender over a database: ids in, replies out, always as of the latest write. Threads may share one."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from dualdiv.backlog import Watch
from dualdiv.errors import NotFoundError, NotReadyError
from dualdiv.facts.arrays import NO_KEYS, Keys, Scores
from dualdiv.facts.dataset import Touched
from dualdiv.facts.privacy import load_kernels
from dualdiv.facts.profile import ANONYMOUS, Profile
from dualdiv.follower import NOTHING
from dualdiv.inference.grounding import Groundings
from dualdiv.inference.plan import Plan
from dualdiv.inference.ranking import Solver, solve_natively
from dualdiv.live import Live
from dualdiv.options import ListOptions
from dualdiv.predicates.base import Query
from dualdiv.recommender import Recommender
from dualdiv.replies import ModelSummary, Recommendations, SimilarItems, Verdict
from dualdiv.settings import Settings
from dualdiv.store import tables
from dualdiv.store.database import Database
from dualdiv.store.probe import Probe
from dualdiv.store.rows import find_keys
from dualdiv.summary import summarise
from dualdiv.verdict import judge
from dualdiv.vocabulary import Engine

# Up to these sizes a list takes about a millisecond, which is less than handing it to a thread is worth.
_QUICK_PROFILE = 400
_QUICK_N = 30


T = TypeVar("T")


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
        self._engine = engine
        self._probe = Probe(self.database)
        self._live = Live(settings, self.database, _solver(engine), is_tended)

    def recommend(self, user_id: str, options: ListOptions) -> Recommendations:
        excluded = self.keys_of(options.exclude)
        return self.answer(user_id, partial(reply_for, user_id, options, excluded), excluded)

    def recommend_if_quick(self, user_id: str, options: ListOptions) -> Recommendations | None:
        """None if answering might hold up an event loop."""
        is_light = options.n <= _QUICK_N and options.diversify in (None, "tags", "none") and not options.exclude
        if not (is_light and self._engine == "native" and self.database.is_sqlite):
            return None
        mark, user = self._probe.read(user_id)
        current = self._live.if_level(mark)
        if current is None or user is None:
            return None
        profile = Profile.of_user(current.recommender.facts, user)
        if len(profile.items) + len(profile.friends) > _QUICK_PROFILE:
            return None
        return reply_for(user_id, options, NO_KEYS, current.recommender, profile)

    def recommend_for(
        self, likes: Sequence[str], dislikes: Sequence[str], options: ListOptions, asker: str | None = None
    ) -> Recommendations:
        """`asker` is the stored user who will see the list, if that is known."""
        known, excluded = self.item_keys([*likes, *dislikes]), self.keys_of(options.exclude)
        profile = anonymous_profile(known, likes, dislikes, self._key_of_asker(asker))
        reply = self.answer(profile, partial(reply_for, None, options, excluded), excluded)
        reply["unknown"] = [each for each in dict.fromkeys([*likes, *dislikes]) if each not in known]
        return reply

    def explain(self, user_id: str, item_id: str, options: ListOptions) -> Verdict:
        items, excluded = self.keys_of([item_id]), self.keys_of(options.exclude)

        def verdict(recommender: Recommender, profile: Profile) -> Verdict:
            item = _found(next(iter(items.tolist()), None), "item", item_id)
            return judge(recommender, user_id, profile, item, options, excluded)

        return self.answer(user_id, verdict, np.concatenate((items, excluded)))

    def similar(self, item_id: str, options: ListOptions, asker: str | None = None) -> SimilarItems:
        known, excluded = self.item_keys([item_id]), self.keys_of(options.exclude)

        def listed(recommender: Recommender, profile: Profile) -> SimilarItems:
            _found(known.get(item_id), "item", item_id)
            page = recommender.similar(profile, options, excluded)
            return {"item_id": item_id, "next_cursor": page.next_cursor, "items": page.replies}

        return self.answer(anonymous_profile(known, [item_id], (), self._key_of_asker(asker)), listed, excluded)

    def answer(self, reader: str | Profile, work: Callable[[Recommender, Profile], T], items: Keys = NO_KEYS) -> T:
        """Run `work` on one version of the facts, for a stored user or an anonymous profile. It may be run again.

        `items` are any other keys that it uses. They must have been looked up before this call.
        """
        mark, user = self._probe.read(reader if isinstance(reader, str) else "")
        wanted = read = NOTHING
        while True:
            recommender, _, backlog = self._live.level_with(mark, wanted)
            facts, asker = recommender.facts, _found(user, "user", reader) if isinstance(reader, str) else reader.asker
            given = items if isinstance(reader, str) else np.concatenate((items, reader.items))
            if asker >= facts.user_count or (len(given) and given.max() >= facts.item_count):
                raise NotReadyError("The database was replaced during this request. Try again.")
            profile = Profile.of_user(facts, asker) if isinstance(reader, str) else reader
            if backlog is None:
                return work(recommender, profile)

            # While a large write is being read, the reader's own rows and all that the reply names must be current.
            people = np.append(facts.friends.keys[facts.friends.row(asker)], [asker] * (asker != ANONYMOUS))
            wanted = backlog.stale(facts.version.number, people, np.concatenate((given, profile.items)), read)
            if wanted.is_empty:
                watch = Watch(facts)
                reply = work(recommender.over(watch.facts), profile)
                wanted = backlog.stale(facts.version.number, list(watch.users), list(watch.items), read)
                if wanted.is_empty:
                    return reply
            read = Touched.union([read, wanted])

    def recommender(self) -> Recommender:
        """On the newest snapshot, with every write read."""
        return self._live.tend(self._probe.read()[0]).current.recommender

    def tend(self) -> None:
        self._live.tend(self._probe.read()[0])

    @property
    def needs_build(self) -> bool:
        """Whether the last snapshot that was tried has been lost, damaged or outdated."""
        return self._live.needs_build

    def user_key(self, user_id: str) -> int | None:
        """None if there is no such user. It needs no model, and on SQLite takes microseconds."""
        return self._probe.read(user_id)[1]

    def item_keys(self, ids: Iterable[str]) -> dict[str, int]:
        """The keys of those that exist. Ask before `answer`."""
        with self.database.read() as connection:
            return find_keys(connection, tables.items, ids)

    def summary(self) -> ModelSummary:
        follower = self._live.tend(self._probe.read()[0])
        return summarise(follower.current.recommender.model, follower.notes)

    def drift(self) -> Drift:
        follower = self._live.tend(self._probe.read()[0])
        notes, version = follower.notes, follower.current.position.version
        built_at = datetime.fromisoformat(notes["built_at"])
        return Drift(built_at, notes["preferences"], version - notes["version"], follower.has_withdrawals)

    def listener_counts(self, item_keys: Sequence[int]) -> list[int]:
        return self._serving().facts.listeners[list(item_keys)].tolist()  # type: ignore[no-any-return]

    def check_ready(self) -> None:
        plan = self._serving().model.plan
        if self._engine == "native":
            _require_native(plan)

    def warm_up(self) -> None:
        """Load or compile the kernels that a first request, and the first after a write, would wait for."""
        self.check_ready()
        live = self._serving()
        if not live.model.plan.obstacles:
            recommender, facts = live.native, live.facts
            busiest = Profile.of_user(facts, int(facts.like_counts.argmax()))
            cursor = recommender.page(busiest.without_like(-1), ListOptions()).next_cursor
            filtered = ListOptions(styles="dualdiv", cursor=cursor, exclude_tag=tuple(facts.tag_names[:1]))
            recommender.page(Profile.anonymous(facts.chart[:1]), filtered)
            load_kernels(facts)

    def close(self) -> None:
        self._probe.close()
        self.database.close()

    def _serving(self) -> Recommender:
        return self._live.level_with(self._probe.read()[0]).recommender

    def _key_of_asker(self, asker: str | None) -> int:
        key = None if asker is None else self.user_key(asker)
        return ANONYMOUS if key is None else key

    def keys_of(self, ids: Sequence[str]) -> Keys:
        return np.fromiter(self.item_keys(ids).values(), np.int32) if ids else NO_KEYS


def anonymous_profile(
    known: dict[str, int], likes: Sequence[str], dislikes: Sequence[str], asker: int = ANONYMOUS
) -> Profile:
    """From those of the ids that are in `known`, as `Service.item_keys` gives it."""
    liked, disliked = (np.array([known[each] for each in ids if each in known], "i4") for ids in (likes, dislikes))
    return Profile.anonymous(liked, disliked, asker)


def reply_for(
    user_id: str | None, options: ListOptions, excluded: Keys, recommender: Recommender, profile: Profile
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
