"""Every kind of list and explanation: ids in, replies out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.events import clock
from dualdiv.core.options import ListOptions
from dualdiv.core.replies import Recommendations, SimilarItems, Verdict
from dualdiv.facts.dataset import BROWSED
from dualdiv.facts.profile import ANONYMOUS, ReaderProfile
from dualdiv.pipeline.comparison import Comparison, compare
from dualdiv.pipeline.recommender import Recommender, refuse_repeats
from dualdiv.pipeline.reranking import Reranked, RerankRequest, rerank
from dualdiv.pipeline.tastes import TasteOptions, Tastes, shelves_of
from dualdiv.pipeline.verdict import judge
from dualdiv.service.callers import Caller
from dualdiv.service.reading import Reader, found
from dualdiv.sparse.arrays import NO_KEYS, Keys

# Up to these sizes a list takes about a millisecond, which is less than handing it to a thread is worth.
_QUICK_PROFILE = 400
_QUICK_N = 30


class Lists:
    """`can_be_quick` says that neither the engine nor the database makes a list wait."""

    def __init__(self, reader: Reader, can_be_quick: bool) -> None:
        self._reader, self._can_be_quick = reader, can_be_quick

    def recommend(self, caller: Caller, user_id: str, options: ListOptions) -> Recommendations:
        excluded = self._begin(caller, user_id, options)
        return self._reader.answer(user_id, partial(reply_for, user_id, options, excluded), excluded)

    def recommend_if_quick(self, caller: Caller, user_id: str, options: ListOptions) -> Recommendations | None:
        """None if answering might hold up an event loop."""
        is_light = options.n <= _QUICK_N and options.diversify in (None, "tags", "none") and not options.exclude
        if not (is_light and self._can_be_quick):
            return None
        caller.require_access(user_id)
        level = self._reader.if_level(user_id)
        if level is None or len(level[1].items) + len(level[1].friends) > _QUICK_PROFILE:
            return None
        return reply_for(user_id, options, NO_KEYS, *level)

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
        known, excluded = self._reader.item_keys(given), self._reader.keys_of(options.exclude)
        profile = _anonymous_profile(known, likes, dislikes, self._reader.asker_key(caller.own_id), recent)
        reply = self._reader.answer(profile, partial(reply_for, None, options, excluded), excluded)
        reply["unknown"] = [each for each in dict.fromkeys(given) if each not in known]
        return reply

    def trending(self, caller: Caller, options: ListOptions) -> Recommendations:
        excluded = self._reader.keys_of(options.exclude)

        def listed(recommender: Recommender, profile: ReaderProfile) -> Recommendations:
            page = recommender.trending(profile, options, excluded)
            return {"user_id": None, "next_cursor": page.next_cursor, "items": page.replies}

        nobody = _anonymous_profile({}, (), (), self._reader.asker_key(caller.own_id))
        return self._reader.answer(nobody, listed, excluded)

    def explain(self, caller: Caller, user_id: str, item_id: str, options: ListOptions) -> Verdict:
        excluded, items = self._begin(caller, user_id, options), self._reader.keys_of([item_id])

        def verdict(recommender: Recommender, profile: ReaderProfile) -> Verdict:
            item = found(next(iter(items.tolist()), None), "item", item_id)
            return judge(recommender, user_id, profile, item, options, excluded)

        return self._reader.answer(user_id, verdict, np.concatenate((items, excluded)))

    def similar(self, caller: Caller, item_id: str, options: ListOptions, user_id: str | None = None) -> SimilarItems:
        """For a user, it leaves out what they have had."""
        if user_id is not None:
            caller.require_access(user_id)
        known, excluded = self._reader.item_keys([item_id]), self._reader.keys_of(options.exclude)
        about = _anonymous_profile(known, [item_id], (), self._reader.asker_key(user_id or caller.own_id))

        def listed(recommender: Recommender, reader: ReaderProfile) -> SimilarItems:
            found(known.get(item_id), "item", item_id)
            had = np.concatenate((excluded, reader.items[reader.kinds != BROWSED]))
            page = recommender.similar(replace(about, muted=reader.muted), options, had)
            return {"item_id": item_id, "next_cursor": page.next_cursor, "items": page.replies}

        return self._reader.answer(user_id or about, listed, np.concatenate((excluded, about.items)))

    def tastes(self, caller: Caller, user_id: str, options: TasteOptions) -> Tastes:
        if options.cursor is not None:
            raise InvalidInputError("cursor: shelves have only one page. Ask for more with `n`.")
        refuse_repeats(options)
        excluded = self._begin(caller, user_id, options)
        shelves = self._reader.answer(user_id, partial(shelves_of, options, excluded), excluded)
        return {"user_id": user_id, "tastes": shelves}

    def compare(self, caller: Caller, user_id: str, options: ListOptions) -> Comparison:
        if options.cursor is not None:
            raise InvalidInputError("cursor: a comparison has only one page.")
        refuse_repeats(options)
        excluded = self._begin(caller, user_id, options)
        lists = self._reader.answer(user_id, partial(compare, options, excluded), excluded)
        return {"user_id": user_id, "lists": lists}

    def rerank(self, caller: Caller, request: RerankRequest) -> Reranked:
        refuse_repeats(request)
        user_id, likes, dislikes = request.user_id, request.likes, request.dislikes
        excluded = self._begin(caller, user_id or "", request)
        given = [*(candidate.id for candidate in request.candidates), *likes, *dislikes]
        known = self._reader.item_keys(given)
        reader = _anonymous_profile(known, likes, dislikes) if user_id is None else user_id
        used = np.concatenate((excluded, np.fromiter(known.values(), np.int32)))
        items, left_out = self._reader.answer(reader, partial(rerank, request, known, excluded), used)
        unknown = [each for each in dict.fromkeys(given) if each not in known]
        return {"user_id": user_id, "items": items, "unknown": unknown, "left_out": left_out}

    def _begin(self, caller: Caller, user_id: str, options: ListOptions) -> Keys:
        """Check that the caller may read this user, and give the keys of the excluded items."""
        caller.require_access(user_id)
        return self._reader.keys_of(options.exclude)


def reply_for(
    user_id: str | None, options: ListOptions, excluded: Keys, recommender: Recommender, profile: ReaderProfile
) -> Recommendations:
    page = recommender.page(profile, options, excluded)
    return {"user_id": user_id, "next_cursor": page.next_cursor, "items": page.replies}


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
