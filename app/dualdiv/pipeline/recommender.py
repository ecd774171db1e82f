"""The one pipeline: infer what the reader wants, diversify the items, choose their styles, write the sentences."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualdiv.core.domains import BUILT_IN, GENERAL, Words
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.names import normal_tag
from dualdiv.core.options import ListOptions
from dualdiv.core.replies import RecommendedItem
from dualdiv.diversify.methods import diversify
from dualdiv.explain.evidence import attribution_of
from dualdiv.explain.selection import Masks, choose_styles
from dualdiv.explain.sentences import Viewpoint, Writer
from dualdiv.explain.wording import Wording
from dualdiv.facts.facts import Facts
from dualdiv.facts.profile import ReaderProfile
from dualdiv.inference.candidates import NO_FILTERS, SHORTLIST, Filters
from dualdiv.inference.model import Model
from dualdiv.inference.ranking import Ranking, Solver, rank, solve_natively
from dualdiv.inference.solver import pulls
from dualdiv.pipeline.balance import balanced
from dualdiv.pipeline.cursor import MAX_DEPTH, NOTHING_SERVED, Served, decode_cursor, encode_cursor
from dualdiv.predicates.base import Query
from dualdiv.sparse.arrays import NO_KEYS, Keys

# How many of the best candidates diversification chooses among.
POOL = 100


class Page(NamedTuple):
    items: Keys
    styles: Masks
    replies: list[RecommendedItem]
    next_cursor: str | None = None


class Recommender:
    def __init__(
        self,
        facts: Facts,
        model: Model,
        wording: Wording | None = None,
        solver: Solver = solve_natively,
        viewpoint: Viewpoint = "reader",
    ) -> None:
        self.facts, self.model, self._solver = facts, model, solver
        self.styles = model.program.styles
        self.wording = wording or Wording(Words(**BUILT_IN.get(facts.domain, BUILT_IN[GENERAL])), self.styles)
        self.writer = Writer(facts, self.wording, self.styles, viewpoint)
        self._attribution = attribution_of(model.plan)

    def over(self, facts: Facts) -> "Recommender":
        """The same recommender, on another version of the facts."""
        return Recommender(facts, self.model, self.wording, self._solver)

    def page(self, profile: ReaderProfile, options: ListOptions, excluded: Keys = NO_KEYS) -> Page:
        recommender, profile = self.for_options(profile, options)
        ranking, served = recommender.resume(profile, options, excluded)
        return recommender.page_from(ranking, options, served)

    def resume(self, profile: ReaderProfile, options: ListOptions, excluded: Keys) -> tuple[Ranking, Served]:
        """The ranking that the next page is drawn from, and what the cursor says has been served."""
        served = decode_cursor(options.cursor, self.facts)
        return self.rank(profile, self.filters(options, excluded), served.items, SHORTLIST + len(served.items)), served

    def similar(self, profile: ReaderProfile, options: ListOptions, excluded: Keys = NO_KEYS) -> Page:
        """The list for a profile that likes only one item, from the rules that relate one item to another."""
        return self._narrow_page(self.model.about_items, "similar", profile, options, excluded)

    def trending(self, profile: ReaderProfile, options: ListOptions, excluded: Keys = NO_KEYS) -> Page:
        _require_rules(self.model.about_trends, "Trending items need", "Rising(A)")
        return self._narrow_page(self.model.about_trends, "reader", profile, options, excluded)

    def _narrow_page(
        self, model: Model, viewpoint: Viewpoint, profile: ReaderProfile, options: ListOptions, excluded: Keys
    ) -> Page:
        """Only the items that these few rules speak for, and not diversified unless that is asked for."""
        refuse_repeats(options)
        about = Recommender(self.facts, model, self.wording, viewpoint=viewpoint)
        ranking, served = about.resume(profile, options, excluded)
        related = (ranking.scores > 0) | np.isin(ranking.items, served.items)
        kept: dict[str, Any] = {
            name: getattr(ranking, name)[related] for name in ("items", "scores", "relevance", "columns")
        }
        plain = options if options.diversify else options.model_copy(update={"diversify": "none"})
        return about.page_from(ranking._replace(**kept), plain, served)

    def for_options(self, profile: ReaderProfile, options: ListOptions) -> tuple["Recommender", ReaderProfile]:
        """Repeats have rules of their own."""
        if not options.repeats:
            return self, profile
        _require_rules(self.model.about_repeats, "repeats=true needs", "HadOften(U, A)")
        return Recommender(self.facts, self.model.about_repeats, self.wording), replace(profile, wants_repeats=True)

    def rank(
        self, profile: ReaderProfile, filters: Filters = NO_FILTERS, include: Keys = NO_KEYS, size: int = SHORTLIST
    ) -> Ranking:
        """`include` are scored whether or not they are candidates. With `size` 0, they alone are."""
        query = Query(self.facts, self.model.learned, profile)
        return rank(self.model.plan, query, filters, include, size, self._solver)

    def page_from(self, ranking: Ranking, options: ListOptions, served: Served = NOTHING_SERVED) -> Page:
        """The served items must be among the ranking's."""
        depth = len(served.items)
        if depth + options.n > MAX_DEPTH:
            options = options.model_copy(update={"n": MAX_DEPTH - depth})
        page = self.explain(ranking, self.pick(ranking, options, served), options, served)
        if depth + len(page.items) < min(MAX_DEPTH, len(ranking.items)):
            return Page(
                page.items,
                page.styles,
                page.replies,
                encode_cursor(served, Served(page.items, page.styles), self.facts),
            )
        return page

    def pick(self, ranking: Ranking, options: ListOptions, served: Served = NOTHING_SERVED) -> NDArray[Any]:
        """The positions in the ranking of the next page's items."""
        pool: Any = slice(POOL)
        earlier = NO_KEYS
        if len(served.items):
            is_served = np.isin(ranking.items, served.items)
            pool = np.flatnonzero(is_served | (np.cumsum(~is_served) <= POOL))
            by_key = np.argsort(ranking.items[pool]).astype(np.int32)
            earlier = by_key[np.searchsorted(ranking.items[pool], served.items, sorter=by_key)]
        items, relevance = ranking.items[pool], ranking.relevance[pool]
        if options.repeats and options.diversify is None:
            options = options.model_copy(update={"diversify": "none"})
        picks = diversify(
            self.facts, self.model.item_neighbours, ranking.query.profile, items, relevance, earlier, options
        )
        return balanced(self.model.plan, ranking, pool[picks] if len(served.items) else picks, served.items)

    def explain(
        self, ranking: Ranking, positions: NDArray[Any], options: ListOptions, served: Served = NOTHING_SERVED
    ) -> Page:
        query, items, scores = ranking.query, ranking.items[positions], ranking.scores[positions]
        terms = pulls(*ranking.groundings, self.model.plan.signed_weights, ranking.columns[positions], scores)
        reasons = self._attribution.reasons(query, items, terms, options.explanations > 0)
        styles = choose_styles(self.facts, items, reasons.offered, len(self.styles), served, options)
        return Page(items, styles, self.writer.write(items, scores, ranking.relevance[positions], reasons, styles))

    def filters(self, options: ListOptions, excluded: Keys) -> Filters:
        if not (options.tag or options.exclude_tag or len(excluded)):
            return NO_FILTERS
        return Filters(
            excluded, self._tag_keys(options.tag) if options.tag else None, self._tag_keys(options.exclude_tag)
        )

    def _tag_keys(self, tags: tuple[str, ...]) -> Keys:
        keys = (self.facts.tag_key(normal_tag(tag)) for tag in tags)
        return np.array([key for key in keys if key is not None], np.int32)

    @cached_property
    def native(self) -> "Recommender":
        """The same model on the native engine, whichever engine this one uses."""
        return Recommender(self.facts, self.model, self.wording)


def refuse_repeats(options: ListOptions) -> None:
    if options.repeats:
        raise InvalidInputError("repeats: this applies only to a user's own list, and to why an item is in it.")


def _require_rules(model: Model, subject: str, atom: str) -> None:
    if all(rule.is_prior for rule in model.plan.rules):
        raise InvalidInputError(f"{subject} a rule with {atom}, as `hybrid` has, and {model.program.name} has none.")
