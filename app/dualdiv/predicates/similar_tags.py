"""Rule 3: items whose tags resemble those of a like."""

import numpy as np

from dualdiv.facts.arrays import Arrays
from dualdiv.facts.blocks import all_nearest
from dualdiv.facts.nearest import Space
from dualdiv.facts.rows import Rows
from dualdiv.predicates.base import PAPER_NEIGHBOURS, Build, spread
from dualdiv.predicates.preferences import liked_strengths, neighbour_link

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


def _learn_cosine(build: Build) -> Arrays:
    rows = _neighbours(build, False, _SOFT_NEIGHBOURS)
    trust = np.minimum(1, (build.facts.audience.listeners + 0.5) / _ENOUGH_LISTENERS).astype(np.float32)
    return rows._replace(values=rows.values**2 * trust[rows.keys]).to_arrays("tag_cosine")


PREDICATES = (
    neighbour_link(
        "SimArtistsContent",
        "similar_tags",
        lambda query: query.learned.rows["tag_jaccard"],
        _learn_jaccard,
        collaborative=False,
    ),
    spread(
        "SimilarTags",
        "similar_tags",
        liked_strengths,
        lambda query: query.learned.rows["tag_cosine"],
        learn=_learn_cosine,
        collaborative=False,
    ),
)
