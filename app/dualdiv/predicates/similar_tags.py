"""Rule 3: items whose tags resemble those of a like."""

import numpy as np

from dualdiv.predicates.base import PAPER_NEIGHBOURS, Build
from dualdiv.predicates.closeness import tag_cosine
from dualdiv.predicates.preferences import liked_strengths, neighbour_link
from dualdiv.predicates.spreading import spread
from dualdiv.predicates.style import Style, name_source, next_source
from dualdiv.sparse.arrays import Arrays, Keys, Values
from dualdiv.sparse.blocks import all_nearest
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.nearest import Space
from dualdiv.sparse.rows import Rows

_SOFT_NEIGHBOURS = 30
# Common tags have long lists, so an exact search costs items². A build visits about this many entries in all, which
# is exact for a catalogue of some ten thousand, and looks among each tag's best-known items in a larger one.
_BUDGET = 400_000_000
_LEAST_BUDGET_PER_ITEM = 1000
# Below this many listeners an item's tags are few and often one person's.
_ENOUGH_LISTENERS = 5


def _neighbours(build: Build, jaccard: bool, k: int) -> Rows:
    facts = build.facts
    owners = np.repeat(np.arange(facts.item_count), facts.tags.lengths()[: facts.item_count])
    units = facts.tag_vectors.values[facts.tags.entries(np.arange(facts.item_count, dtype=np.int32))]
    counts = np.bincount(owners, units > 0, facts.item_count)
    sizes = (counts if jaccard else counts > 0).astype(np.float32)
    budget = max(_LEAST_BUDGET_PER_ITEM, _BUDGET // max(1, int(np.count_nonzero(counts))))
    return all_nearest(Space(facts.tag_vectors, facts.tagged, sizes, jaccard, budget, False), len(sizes), k, build.run)


def _learn_jaccard(build: Build) -> Arrays:
    return _neighbours(build, True, PAPER_NEIGHBOURS).to_arrays("tag_jaccard")


def learn_cosine(build: Build) -> Arrays:
    rows = _neighbours(build, False, _SOFT_NEIGHBOURS)
    trust = np.minimum(1, (build.facts.audience.listeners + 0.5) / _ENOUGH_LISTENERS).astype(np.float32)
    return rows._replace(values=rows.values**2 * trust[rows.keys]).to_arrays("tag_cosine")


@kernel
def _name_those_sharing_a_tag(items: Keys, sources: Keys, parts: Values, named: Keys, tags: Rows) -> None:
    for index, item in enumerate(items):
        while True:
            place = next_source(parts[index])
            if place < 0:
                break
            if tag_cosine(sources[place], item, tags) > 0:
                name_source(named[index], sources, parts[index], place)


STYLE = Style(
    name="similar_tags",
    rank=3,
    evidence="item",
    sentences={
        "reader.one": "{item} shares $tags with {names}, $an_item you $like.",
        "reader.many": "{item} shares $tags with {names}, $items you $like.",
        "similar.one": "{item} shares $tags with {names}.",
    },
    label="Similar tags",
    icon="M12 3l9 5.5-9 5.5-9-5.5zM3 15l9 5.5 9-5.5",
    colours=("#076e76", "#5fd3da"),
    causes="items",
    names_again="if_need_be",
    check=lambda query, items, sources, parts, named: _name_those_sharing_a_tag(
        items, sources, parts, named, query.facts.quotable_tags
    ),
)

PREDICATES = (
    neighbour_link(
        "SimItemsContent",
        "SimArtistsContent",
        STYLE,
        lambda query: query.learned.rows["tag_jaccard"],
        _learn_jaccard,
        collaborative=False,
    ),
    spread(
        "SimilarTags",
        STYLE,
        liked_strengths,
        lambda query: query.learned.rows["tag_cosine"],
        learn=learn_cosine,
        collaborative=False,
    ),
)
