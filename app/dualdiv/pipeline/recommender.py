"""The one pipeline: infer what the reader wants, diversify the items, choose their styles, write the sentences."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np
import orjson
from numpy.typing import NDArray

from dualdiv.core.domains import BUILT_IN, GENERAL, Words
from dualdiv.core.errors import InvalidInputError, NotReadyError
from dualdiv.core.options import ListOptions
from dualdiv.core.replies import RecommendedItem
from dualdiv.core.terms import NO_TERMS, Terms, terms_of
from dualdiv.diversify.methods import diversify
from dualdiv.explain.causes import FAINT
from dualdiv.explain.evidence import NO_BOOSTS, Balance, Reasons, attribution_of
from dualdiv.explain.selection import Masks, choose_styles, disclose_boosts, strongest_of
from dualdiv.explain.sentences import Listed, Viewpoint, Writer
from dualdiv.explain.wording import Wording
from dualdiv.facts.facts import Facts
from dualdiv.facts.profile import ReaderProfile
from dualdiv.inference.candidates import NO_FILTERS, SHORTLIST, Filters
from dualdiv.inference.model import Model
from dualdiv.inference.ranking import Ranking, Solver, rank, solve_natively
from dualdiv.pipeline.balance import balanced
from dualdiv.pipeline.constraints import caps_for, filters_for, holds_caps, without_the_capped
from dualdiv.pipeline.cursor import MAX_DEPTH, NOTHING_SERVED, Served, decode_cursor, encode_cursor
from dualdiv.predicates.base import Query
from dualdiv.predicates.promoted import STYLE as PROMOTED
from dualdiv.predicates.style import Style
from dualdiv.sparse.arrays import NO_KEYS, NO_LIMIT, Keys, Scores

# How many of the best candidates diversification chooses among.
POOL = 100


class Choice(NamedTuple):
    """The `positions` in a ranking of a page's items, what earlier pages `served`, and the diversity that was used.

    By score alone, the page would have ended at the position `cut`.
    """

    ranking: Ranking
    positions: NDArray[Any]
    served: Served = NOTHING_SERVED
    diversity: float = 0.0
    cut: int = NO_LIMIT


class Page(NamedTuple):
    """`styles` and `offered` are masks over the `style_order`. `offset` counts the items of earlier pages."""

    items: Keys
    styles: Masks
    json: bytes
    next_cursor: str | None
    diversity: float
    offered: Masks
    style_order: tuple[Style, ...]
    offset: int
    options: ListOptions
    asker: int

    @property
    def replies(self) -> list[RecommendedItem]:
        return cast(list[RecommendedItem], orjson.loads(self.json))


# Gives a page its `list_id`.
Stamp = Callable[[Page], str]


class Recommender:
    """One that `is_narrow` has only a few of the model's rules, and lists only the items that those speak for."""

    def __init__(
        self,
        facts: Facts,
        model: Model,
        wording: Wording | None = None,
        solver: Solver = solve_natively,
        viewpoint: Viewpoint = "reader",
        is_narrow: bool = False,
    ) -> None:
        self.facts, self.model, self._solver, self._is_narrow = facts, model, solver, is_narrow
        self.styles = model.plan.styles
        self.wording = wording or Wording(Words(**BUILT_IN.get(facts.domain, BUILT_IN[GENERAL])), self.styles)
        self.writer = Writer(facts, self.wording, self.styles, viewpoint)
        self._attribution = attribution_of(model.plan, tuple(model.learned.scales.items()))

    def over(self, facts: Facts) -> Recommender:
        """The same recommender, on another version of the facts."""
        return Recommender(facts, self.model, self.wording, self._solver)

    def with_rival(self, name: str | None) -> Recommender:
        """On the same facts, with the model of an experiment's arm, if it names one."""
        if name is None:
            return self
        if (model := self.model.rivals.get(name)) is None:
            raise NotReadyError("The model was replaced during this request. Try again.")
        return Recommender(self.facts, model, self.wording.for_styles(model.plan.styles), self._solver)

    def page(self, profile: ReaderProfile, options: ListOptions, excluded: Keys = NO_KEYS) -> Page:
        recommender, profile = self.for_options(profile, options)
        return recommender.explain(recommender.choose(profile, options, excluded), options)

    def similar(self, profile: ReaderProfile, options: ListOptions, excluded: Keys = NO_KEYS) -> Page:
        """The list for a profile that likes only one item, from the rules that relate one item to another."""
        refuse_repeats(options)
        about = Recommender(self.facts, self.model.about_items, self.wording, viewpoint="similar", is_narrow=True)
        return about.page(profile, options, excluded)

    def trending(self, profile: ReaderProfile, options: ListOptions, excluded: Keys = NO_KEYS) -> Page:
        _require_rules(self.model.about_trends, "Trending items need", "Rising(A)")
        refuse_repeats(options)
        about = Recommender(self.facts, self.model.about_trends, self.wording, is_narrow=True)
        return about.page(profile, options, excluded)

    def for_options(self, profile: ReaderProfile, options: ListOptions) -> tuple[Recommender, ReaderProfile]:
        """Repeats have rules of their own."""
        if not options.repeats:
            return self, profile
        _require_rules(self.model.about_repeats, "repeats=true needs", "HadOften(U, A)")
        return Recommender(self.facts, self.model.about_repeats, self.wording), replace(profile, wants_repeats=True)

    def filters(self, profile: ReaderProfile, options: ListOptions, excluded: Keys) -> Filters:
        return filters_for(terms_of(options, self.facts.schema), self.facts, profile, excluded)

    def query(self, reader: ReaderProfile | Query) -> Query:
        """An earlier query of the same reader remembers all that does not depend on the candidates."""
        return reader if isinstance(reader, Query) else Query(self.facts, self.model.learned, reader)

    def rank(
        self,
        reader: ReaderProfile | Query,
        filters: Filters = NO_FILTERS,
        include: Keys = NO_KEYS,
        size: int = SHORTLIST,
    ) -> Ranking:
        """`include` are scored whether or not they are candidates. With `size` 0, they alone are."""
        ranking = rank(self.model.plan, self.query(reader), filters, include, size, self._solver)
        return ranking.only((ranking.scores > 0) | np.isin(ranking.items, include)) if self._is_narrow else ranking

    def choose(
        self,
        reader: ReaderProfile | Query,
        options: ListOptions,
        excluded: Keys = NO_KEYS,
        after: Keys | None = None,
        terms: Terms | None = None,
    ) -> Choice:
        """The next page's items. If caps leave it short, the values that are used up are filtered out for more.

        `after` stands in for the options' cursor, and `terms` for their filters, boosts and caps.
        """
        facts, terms = self.facts, terms or terms_of(options, self.facts.schema)
        served = (
            decode_cursor(options.cursor, facts) if after is None else Served(after, np.zeros(len(after), np.int64))
        )
        query = self.query(reader)
        filters = filters_for(terms, facts, query.profile, excluded)
        depth = len(served.items)
        if depth + options.n > MAX_DEPTH:
            options = options.model_copy(update={"n": MAX_DEPTH - depth})
        ranking = self.rank(query, filters, served.items, SHORTLIST + depth)
        positions, diversity = self.pick(ranking, options, served.items, terms)
        while terms.caps and len(positions) < options.n:
            picked = ranking.items[positions]
            listed = np.concatenate((served.items, picked))
            ranking = self.rank(
                query, without_the_capped(filters, terms, facts, listed), listed, SHORTLIST + len(listed)
            )
            more, _ = self.pick(ranking, options.model_copy(update={"n": options.n - len(picked)}), listed, terms)
            positions = np.concatenate((positions_of(picked, ranking.items), more))
            if not len(more):
                break
        return Choice(ranking, positions, served, diversity, depth + options.n if diversity else NO_LIMIT)

    def pick(
        self, ranking: Ranking, options: ListOptions, listed: Keys = NO_KEYS, terms: Terms = NO_TERMS
    ) -> tuple[NDArray[Any], float]:
        """Positions in the ranking, which must hold the items already `listed`; and the diversity that was used."""
        facts, pool, earlier = self.facts, cast(Any, slice(POOL)), NO_KEYS
        if len(listed):
            is_listed = np.isin(ranking.items, listed)
            pool = np.flatnonzero(is_listed | (np.cumsum(~is_listed) <= POOL))
            earlier = positions_of(listed, ranking.items[pool])
        items, relevance = ranking.items[pool], ranking.relevance[pool]
        if (options.repeats or self._is_narrow) and not (options.diversify or options.vary):
            options = options.model_copy(update={"diversify": "none"})
        profile, caps = ranking.query.profile, caps_for(terms, facts, items)
        picks, diversity = diversify(
            facts, self.model.item_neighbours, profile, items, relevance, earlier, options, self.score_subprofiles, caps
        )
        picks = pool[picks] if len(listed) else picks
        even = balanced(self.model.plan, ranking, picks, listed)
        if terms.caps and even is not picks and not holds_caps(terms, facts, np.append(listed, ranking.items[even])):
            return picks, diversity
        return even, diversity

    def score_subprofiles(self, profile: ReaderProfile, subprofiles: NDArray[np.bool_], items: Keys) -> Scores:
        """The items' relevance to each of these parts of the reader's items, shaped (subprofiles, items)."""
        scores = np.zeros((len(subprofiles), len(items)))
        for row, members in zip(scores, subprofiles, strict=True):
            ranking = self.native.rank(profile.as_taste(members), include=items, size=0)
            row[:] = ranking.relevance[positions_of(items, ranking.items)]
        return scores

    def explain(self, choice: Choice, options: ListOptions, in_full: bool = False) -> Page:
        """`in_full` offers every true sentence, however faint, and whatever the headline says. So does the paper."""
        ranking, positions, served, diversity, cut = choice
        query, limit, positions = ranking.query, options.explanations, positions.astype(np.int32, copy=False)
        names = query.profile.muted
        muted = sum(1 << place for place, each in enumerate(self.styles) if each.name in names) if names else 0
        in_full = in_full or self.model.plan.is_paper or options.styles == "dualdiv"
        adds_to_headline = not (in_full or self._is_narrow or options.repeats)
        listed, reasons = self.reasons(ranking, positions, muted, 0.0 if in_full else FAINT, adds_to_headline)
        items = listed.items
        if limit == 1 and options.styles == "dualdiv_sets" and not in_full:
            styles = strongest_of(reasons.offered, reasons.shares)
        else:
            slight = None if in_full else reasons.slight
            styles = choose_styles(self.facts, items, reasons.offered, len(self.styles), served, options, slight)
        if ranking.factors is not None and PROMOTED.name not in names:
            disclose_boosts(styles, reasons.shares, self._attribution.promoted, limit)
        json = self.writer.write(listed, cut, reasons, styles, muted)
        has_more = len(items) == options.n and len(served.items) + len(items) < min(MAX_DEPTH, len(ranking.items))
        cursor = encode_cursor(served, Served(items, styles), self.facts) if has_more else None
        origin = self.styles, len(served.items), options, query.profile.asker
        return Page(items, styles, json, cursor, diversity, reasons.offered, *origin)

    def reasons(
        self, ranking: Ranking, positions: Keys, muted: int = 0, floor: float = 0.0, adds_to_headline: bool = False
    ) -> tuple[Listed, Reasons]:
        query, items, scores = ranking.query, ranking.items.take(positions), ranking.scores.take(positions)
        inferred, boosts = scores, NO_BOOSTS
        if ranking.factors is not None:
            boosts = ranking.factors.take(positions)
            inferred = scores / boosts
            boosts /= query.profile.fatigue.of(items) if query.profile.fatigue else 1
        balance = Balance(*ranking.groundings[:2], ranking.columns.take(positions), inferred, boosts)
        reasons = self._attribution.reasons(query, items, balance, muted, floor, adds_to_headline)
        return Listed(items, scores, ranking.relevance.take(positions), positions), reasons

    @cached_property
    def native(self) -> Recommender:
        """The same model on the native engine, whichever engine this one uses."""
        return Recommender(self.facts, self.model, self.wording)


def positions_of(wanted: Keys, items: Keys) -> Keys:
    by_key = np.argsort(items).astype(np.int32)
    return by_key[np.searchsorted(items, wanted, sorter=by_key)]


def refuse_repeats(options: ListOptions) -> None:
    if options.repeats:
        raise InvalidInputError("repeats: this applies only to a user's own list, and to why an item is in it.")


def _require_rules(model: Model, subject: str, atom: str) -> None:
    if all(rule.is_prior for rule in model.plan.rules):
        raise InvalidInputError(f"{subject} a rule with {atom}, as `hybrid` has, and {model.program.name} has none.")
