"""Rule 4: pairs that a provider, such as Last.fm, calls similar."""

from collections.abc import Mapping
from typing import Any

from dualdiv.facts.facts import Facts
from dualdiv.predicates.base import Query
from dualdiv.predicates.preferences import liked_strengths, neighbour_link
from dualdiv.predicates.spreading import spread
from dualdiv.predicates.style import DETAIL, Style, by_count, name_source, next_source
from dualdiv.sparse.arrays import NO_LIMIT, Keys, Values
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.rows import Rows, bounds

_SOFT_NEIGHBOURS = 100


def _matches(query: Query) -> Rows:
    return query.facts.similarities["match"]


@kernel
def _name_those_of_one_provider(items: Keys, sources: Keys, parts: Values, named: Keys, providers: Rows) -> None:
    """A sentence credits one provider, which is its detail."""
    for index, item in enumerate(items):
        while True:
            place = next_source(parts[index])
            if place < 0:
                break
            start, end = bounds(providers, sources[place], NO_LIMIT)
            for at in range(start, end):
                if providers.keys[at] == item and named[index, DETAIL] in (0, int(providers.values[at])):
                    named[index, DETAIL] = providers.values[at]
                    name_source(named[index], sources, parts[index], place)


def _phrase(facts: Facts, verbs: Mapping[str, str], item: int, count: int, provider: int) -> tuple[str, dict[str, Any]]:
    return by_count(facts, verbs, item, count, provider)[0], {"provider": facts.providers[provider - 1]}


STYLE = Style(
    name="provider_similarity",
    rank=1,
    evidence="item",
    sentences={
        "reader.one": "According to {provider}, {item} is similar to {names}, $an_item you $like.",
        "reader.many": "According to {provider}, {item} is similar to {names}, $items you $like.",
        "similar.one": "According to {provider}, {item} is similar to {names}.",
    },
    label="Listed as similar",
    icon="M4 9c5-6 11 5 16-1M4 17c5-6 11 5 16-1",
    colours=("#1d5fc2", "#85b6ff"),
    check=lambda query, items, sources, parts, named: _name_those_of_one_provider(
        items, sources, parts, named, query.facts.similarities["provider"]
    ),
    phrase=_phrase,
    has_one_phrasing=True,
    causes="items",
    links_the_pair=True,
)

PREDICATES = (
    neighbour_link("SimItemsProvider", "SimArtistsLastfm", STYLE, _matches, collaborative=False),
    spread(
        "ProviderSimilar",
        STYLE,
        liked_strengths,
        _matches,
        limit=_SOFT_NEIGHBOURS,
        collaborative=False,
        scope="providers",
    ),
)
