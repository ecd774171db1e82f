"""What each sentence will name: the sources that added most, among those that it is true and allowed to name.

Learned lists date from the build, so every claim is checked here against the facts as they stand.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualdiv.facts.arrays import NO_LIMIT, Keys, Scores, Values
from dualdiv.facts.compiling import kernel
from dualdiv.facts.facts import TOP_TAGS
from dualdiv.facts.privacy import may_name
from dualdiv.facts.rows import Rows, bounds, has_entry
from dualdiv.inference.plan import Plan
from dualdiv.predicates.base import Predicate, Query
from dualdiv.vocabulary import STYLES

MAX_NAMES = 3
# A second or third name must have added at least this much of what the first did.
_WORTH_NAMING = 0.25
_LISTENERS_SEARCHED = 2000

_PROVIDER, _CO_LISTENING, _SIMILAR_TAGS, _SIMILAR_USERS, _LATENT_TASTE = map(
    STYLES.index, ("provider_similarity", "co_listening", "similar_tags", "similar_users", "latent_taste")
)
OTHER = len(STYLES)


class Reasons(NamedTuple):
    """For each item. `shares` has a column per style, and a last one for rules that have none.

    `named[item, style]` is how many keys are named, up to three keys, and a detail: the provider, or a count of people.
    `offered` is the mask of styles with a true sentence.
    """

    shares: Scores
    named: Keys
    offered: NDArray[np.uint8]


class Voices:
    """How a plan's rules group into styles, and into the predicates that hold their evidence."""

    def __init__(self, plan: Plan) -> None:
        speakers = {rule.voice.parts: rule.voice for rule in plan.rules if rule.voice and rule.voice.parts}
        self._speakers: list[tuple[Predicate, int]] = [(each, STYLES.index(each.style)) for each in speakers.values()]
        places: dict[object, int] = {parts: place for place, parts in enumerate(speakers)}
        self._style_of_rule = np.array([STYLES.index(rule.style) if rule.style else OTHER for rule in plan.rules], "i4")
        self._speaker_of_rule = np.array(
            [places.get(getattr(rule.voice, "parts", None), -1) for rule in plan.rules], "i4"
        )
        self._has_other_rules = bool(plan.obstacles)

    def reasons(self, query: Query, items: Keys, pulls: Scores, silenced: int) -> Reasons:
        """`pulls` is shaped (rules, items). No evidence is sought for the styles in the mask `silenced`."""
        shares, loudness, heard = _group(
            pulls, self._style_of_rule, self._speaker_of_rule, len(self._speakers), self._has_other_rules
        )
        named, loudest, offered = _nothing_named(len(items))
        facts = query.facts
        witnesses = {_PROVIDER: facts.similarities["provider"], _SIMILAR_USERS: facts.friends}
        for place, (speaker, style) in enumerate(self._speakers):
            if heard >> place & 1 and not silenced >> style & 1:
                sources, parts = query.parts(speaker, items)
                _name(
                    style, items, sources, parts, loudness[place], loudest, named, offered,
                    query.profile.asker, witnesses.get(style, facts.tags), facts.likers, facts.likes, facts.public,
                    facts.crowd,
                )  # fmt: skip
        return Reasons(shares, named, offered)


voices_of = lru_cache(maxsize=8)(Voices)


@kernel
def _group(
    pulls: Scores, style_of_rule: Keys, speaker_of_rule: Keys, speakers: int, has_other_rules: bool
) -> tuple[Scores, Scores, int]:
    """Shares by style, pulls by speaker, and the mask of speakers that pull at all."""
    count = pulls.shape[1]
    shares, loudness, heard = np.zeros((count, OTHER + 1)), np.zeros((speakers, count)), 0
    for item in range(count):
        total = against = 0.0
        for rule in range(len(pulls)):
            pull = pulls[rule, item]
            against += max(0.0, -pull)
            if pull > 0:
                total += pull
                shares[item, style_of_rule[rule]] += pull
                if speaker_of_rule[rule] >= 0:
                    loudness[speaker_of_rule[rule], item] += pull
                    heard |= 1 << speaker_of_rule[rule]
        # What the native rules leave unbalanced is the pull of those that only pslpython can ground.
        if has_other_rules and against > total:
            shares[item, OTHER] += against - total
            total = against
        for style in range(OTHER + 1):
            shares[item, style] /= max(total, 1e-300)
    return shares, loudness, heard


@kernel
def _nothing_named(count: int) -> tuple[Keys, Scores, NDArray[np.uint8]]:
    return np.zeros((count, OTHER, MAX_NAMES + 2), np.int32), np.zeros((count, OTHER)), np.zeros(count, np.uint8)


@kernel
def _name(
    style: int,
    items: Keys,
    sources: Keys,
    parts: Values,
    loudness: Scores,
    loudest: Scores,
    named: Keys,
    offered: NDArray[np.uint8],
    reader: int,
    witness: Rows,
    likers: Rows,
    likes: Rows,
    public: NDArray[np.bool_],
    crowd: int,
) -> None:
    """Fill in `named` and `offered` for one speaker, unless a louder one of the same style already has.

    `witness` holds the rows that this style is checked against: providers, friends, or else tags.
    """
    found = np.zeros(MAX_NAMES + 2, np.int32)
    for index, item in enumerate(items):
        if loudness[index] <= loudest[index, style]:
            continue
        count, detail, floor = 0, 0, 0.0
        while count < MAX_NAMES:
            top, part = -1, floor
            for place in range(len(sources)):
                if parts[index, place] > part:
                    top, part = place, parts[index, place]
            if top < 0:
                break
            parts[index, top], source, allowed = 0, sources[top], True
            if style == _CO_LISTENING:
                allowed = _liked_together(source, item, reader, likers, likes, public, crowd)
            elif style == _LATENT_TASTE:
                # The factors of an item that one or two private people like would say what else those people like.
                allowed = _share_a_tag(source, item, witness) or (
                    _openly_liked(source, reader, likers, likes, public, crowd)
                    and _openly_liked(item, reader, likers, likes, public, crowd)
                )
            elif style == _SIMILAR_TAGS:
                allowed = _share_a_tag(source, item, witness)
            elif style == _PROVIDER:
                provider = _provider_of(source, item, witness)
                detail = detail or provider
                allowed = provider > 0 and provider == detail
            elif style == _SIMILAR_USERS:
                allowed = may_name(source, reader, witness, public)
                detail += 1
            if allowed:
                count += 1
                found[count], floor = source, max(floor, _WORTH_NAMING * part)
        if count or (style == _SIMILAR_USERS and detail >= crowd):
            found[0], found[MAX_NAMES + 1] = count, detail
            for place in range(len(found)):
                named[index, style, place] = found[place]
            loudest[index, style] = loudness[index]
            offered[index] |= 1 << style


@kernel
def _liked_together(
    first: int, second: int, reader: int, likers: Rows, likes: Rows, public: NDArray[np.bool_], crowd: int
) -> bool:
    """Whether one public person, or a crowd of private ones, likes both. The reader does not count."""
    start, end = bounds(likers, first, NO_LIMIT)
    other_start, other_end = bounds(likers, second, NO_LIMIT)
    if other_end - other_start < end - start:
        start, end, first, second = other_start, other_end, second, first
    support = 0
    for at in range(start, min(end, start + _LISTENERS_SEARCHED)):
        person = likers.keys[at]
        if person != reader and has_entry(likes, person, second) and has_entry(likes, person, first):
            support += crowd if public[person] else 1
            if support >= crowd:
                return True
    return False


@kernel
def _openly_liked(item: int, reader: int, likers: Rows, likes: Rows, public: NDArray[np.bool_], crowd: int) -> bool:
    start, end = bounds(likers, item, _LISTENERS_SEARCHED)
    if end - start == 1 and likers.keys[start] == reader:
        return True
    return _liked_together(item, item, reader, likers, likes, public, crowd)


@kernel
def _share_a_tag(first: int, second: int, tags: Rows) -> bool:
    start, end = bounds(tags, first, TOP_TAGS)
    other_start, other_end = bounds(tags, second, TOP_TAGS)
    for at in range(start, end):
        for other in range(other_start, other_end):
            if tags.keys[at] == tags.keys[other]:
                return True
    return False


@kernel
def _provider_of(first: int, second: int, providers: Rows) -> int:
    start, end = bounds(providers, first, NO_LIMIT)
    for at in range(start, end):
        if providers.keys[at] == second:
            return int(providers.values[at])
    return 0
