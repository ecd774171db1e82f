"""Every kind of list and explanation: ids in, replies out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
import orjson

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.events import clock
from dualdiv.core.options import ListOptions
from dualdiv.core.replies import Recommendations, SimilarItems, Verdict
from dualdiv.facts.dataset import BROWSED
from dualdiv.facts.profile import ANONYMOUS, ReaderProfile
from dualdiv.impressions.list_ids import issue
from dualdiv.impressions.trials import Experiments, Place
from dualdiv.pipeline.comparison import Comparison, compare
from dualdiv.pipeline.recommender import Page, Recommender, refuse_repeats
from dualdiv.pipeline.reranking import Reranked, RerankRequest, rerank
from dualdiv.pipeline.tastes import TasteOptions, Tastes, shelves_of
from dualdiv.pipeline.verdict import judge
from dualdiv.service.callers import Caller
from dualdiv.service.own_lists import as_reply, own_list, with_fatigue
from dualdiv.service.reading import Reader, found
from dualdiv.service.scenarios import Scenarios, check_for_token
from dualdiv.sparse.arrays import NO_KEYS, Keys
from dualdiv.store.impressions import ImpressionLog

# Up to these sizes a list takes about a millisecond, which is less than handing it to a thread is worth.
_QUICK_PROFILE = 400
_QUICK_N = 30
_QUICK_METHODS = None, "mmr", "tags", "none"
# Characters, which bound the comparisons that a new condition must make on every item.
_QUICK_CONDITIONS = 150


# What makes a reply, from the options with their scenario applied and the keys of the excluded items.
type Work[Options: ListOptions, T] = Callable[[Options, Keys, Recommender, ReaderProfile], T]


class Standing(NamedTuple):
    """What the database said of some users at one moment."""

    mark: int
    keys: dict[str, int]
    fatigue: dict[str, bytes]


class Lists:
    def __init__(
        self, reader: Reader, scenarios: Scenarios, experiments: Experiments, log: ImpressionLog, is_native: bool
    ) -> None:
        self._reader, self.scenarios, self._is_native = reader, scenarios, is_native
        self.experiments, self._log = experiments, log

    def recommend(self, caller: Caller, user_id: str, options: ListOptions) -> Recommendations:
        return cast(Recommendations, orjson.loads(self.recommend_as_json(caller, user_id, options)))

    def recommend_as_json(self, caller: Caller, user_id: str, options: ListOptions) -> bytes:
        place = self._place(user_id, options)

        def listed(*given: Any) -> bytes:
            # The secret is known only once a snapshot is open.
            return own_list(self._reader.secret, self.experiments, user_id, place, *given)

        return self._answer(caller, user_id, options, listed, place=place)

    def look_up(self, user_ids: list[str]) -> Standing:
        """It serves any of these users' requests that had arrived before the call."""
        return Standing(*self._reader.look_up(user_ids), self._log.fatigue(user_ids))

    def may_be_quick(self, options: ListOptions) -> bool:
        is_light = options.n <= _QUICK_N and options.diversify in _QUICK_METHODS and not options.exclude
        return self._is_native and is_light and sum(map(len, options.where + options.boost)) <= _QUICK_CONDITIONS

    def recommend_if_quick(self, caller: Caller, user_id: str, asked: ListOptions, standing: Standing) -> bytes | None:
        """As JSON. It reads no database, and gives None if answering might hold up an event loop."""
        caller.require_access(user_id)
        user, recommender = standing.keys.get(user_id), self._reader.if_level(standing.mark)
        if user is None or recommender is None:
            return None
        profile = ReaderProfile.of_user(recommender.facts, user)
        place = self.experiments.place(user_id, asked, lambda: recommender.model)
        options = self.scenarios.apply(caller, place.options if place else asked)
        is_light = options is asked or self.may_be_quick(options)
        if not is_light or len(profile.items) + len(profile.friends) > _QUICK_PROFILE:
            return None
        if not caller.is_trusted:
            check_for_token(asked, options, recommender.facts.schema)
        profile = with_fatigue(profile, standing.fatigue.get(user_id))
        return own_list(self._reader.secret, self.experiments, user_id, place, options, NO_KEYS, recommender, profile)

    def recommend_for(
        self,
        caller: Caller,
        likes: Sequence[str],
        dislikes: Sequence[str],
        options: ListOptions,
        recent: Sequence[str] = (),
    ) -> Recommendations:
        """A list for someone who is not stored."""
        refuse_repeats(options)
        given = [*likes, *dislikes, *recent]
        known = self._reader.item_keys(given)
        profile = _anonymous_profile(known, likes, dislikes, self._reader.asker_key(caller.own_id), recent)
        page = self._answer(caller, profile, options, _page)
        reply = as_reply(None, self._stamp(page), page, page.replies)
        reply["unknown"] = [each for each in dict.fromkeys(given) if each not in known]
        return reply

    def trending(self, caller: Caller, asked: ListOptions) -> Recommendations:
        def listed(options: ListOptions, excluded: Keys, recommender: Recommender, profile: ReaderProfile) -> Page:
            return recommender.trending(profile, options, excluded)

        nobody = _anonymous_profile({}, (), (), self._reader.asker_key(caller.own_id))
        page = self._answer(caller, nobody, asked, listed)
        return as_reply(None, self._stamp(page), page, page.replies)

    def explain(self, caller: Caller, user_id: str, item_id: str, asked: ListOptions) -> Verdict:
        items, place = self._reader.keys_of([item_id]), self._place(user_id, asked)

        def verdict(options: ListOptions, excluded: Keys, recommender: Recommender, profile: ReaderProfile) -> Verdict:
            item = found(next(iter(items.tolist()), None), "item", item_id)
            recommender = recommender.with_rival(place.model if place else None)
            return judge(recommender, user_id, profile, item, options, excluded, caller.is_trusted)

        return self._answer(caller, user_id, asked, verdict, items, place)

    def similar(self, caller: Caller, item_id: str, asked: ListOptions, user_id: str | None = None) -> SimilarItems:
        """For a user, it leaves out what they have had."""
        known = self._reader.item_keys([item_id])
        about = _anonymous_profile(known, [item_id], (), self._reader.asker_key(user_id or caller.own_id))

        def listed(options: ListOptions, excluded: Keys, recommender: Recommender, reader: ReaderProfile) -> Page:
            found(known.get(item_id), "item", item_id)
            had = np.concatenate((excluded, reader.items[reader.kinds != BROWSED]))
            return recommender.similar(replace(about, muted=reader.muted), options, had)

        page = self._answer(caller, user_id or about, asked, listed, about.items)
        return {
            "item_id": item_id,
            "list_id": self._stamp(page),
            "next_cursor": page.next_cursor,
            "items": page.replies,
        }

    def tastes(self, caller: Caller, user_id: str, options: TasteOptions) -> Tastes:
        _refuse_more_pages(options, "shelves have only one page. Ask for more with `n`.")
        return {"user_id": user_id, "tastes": self._answer(caller, user_id, options, partial(shelves_of, self._stamp))}

    def compare(self, caller: Caller, user_id: str, options: ListOptions) -> Comparison:
        _refuse_more_pages(options, "a comparison has only one page.")
        return {"user_id": user_id, "lists": self._answer(caller, user_id, options, partial(compare, self._stamp))}

    def rerank(self, caller: Caller, request: RerankRequest) -> Reranked:
        refuse_repeats(request)
        user_id, likes, dislikes = request.user_id, request.likes, request.dislikes
        caller.require_access(user_id or "")
        given = [*(candidate.id for candidate in request.candidates), *likes, *dislikes]
        known = self._reader.item_keys(given)
        reader = _anonymous_profile(known, likes, dislikes) if user_id is None else user_id
        used = np.fromiter(known.values(), np.int32)
        page, items, left_out = self._answer(caller, reader, request, partial(rerank, known), used)
        unknown = [each for each in dict.fromkeys(given) if each not in known]
        return {
            "user_id": user_id,
            "list_id": self._stamp(page),
            "items": items,
            "unknown": unknown,
            "left_out": left_out,
        }

    def _place(self, user_id: str, asked: ListOptions) -> Place | None:
        return self.experiments.place(user_id, asked, lambda: self._reader.serving().model)

    def _stamp(self, page: Page) -> str:
        return issue(self._reader.secret, page)

    def _answer[Options: ListOptions, T](
        self,
        caller: Caller,
        reader: str | ReaderProfile,
        asked: Options,
        work: Work[Options, T],
        used: Keys = NO_KEYS,
        place: Place | None = None,
    ) -> T:
        """Every list comes through here, or through `recommend_if_quick`. `used` are other items that it reads."""
        if isinstance(reader, str):
            caller.require_access(reader)
        options = self.scenarios.apply(caller, cast(Options, place.options) if place else asked)
        excluded = self._reader.keys_of(options.exclude)

        def checked(recommender: Recommender, profile: ReaderProfile) -> T:
            if not caller.is_trusted:
                check_for_token(asked, options, recommender.facts.schema)
            if isinstance(reader, str):
                profile = with_fatigue(profile, self._log.fatigue([reader]).get(reader))
            return work(options, excluded, recommender, profile)

        return self._reader.answer(reader, checked, np.concatenate((excluded, used)))


def _page(options: ListOptions, excluded: Keys, recommender: Recommender, profile: ReaderProfile) -> Page:
    return recommender.page(profile, options, excluded)


def _refuse_more_pages(options: ListOptions, cause: str) -> None:
    if options.cursor is not None:
        raise InvalidInputError(f"cursor: {cause}")
    refuse_repeats(options)


def _anonymous_profile(
    known: dict[str, int],
    likes: Sequence[str],
    dislikes: Sequence[str],
    asker: int = ANONYMOUS,
    recent: Sequence[str] = (),
) -> ReaderProfile:
    liked, disliked, latest = (
        np.array([known[each] for each in ids if each in known], "i4") for ids in (likes, dislikes, recent)
    )
    return ReaderProfile.anonymous(liked, disliked, asker, latest, clock())
