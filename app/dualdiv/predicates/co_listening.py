"""Rule 2: items that the same people like."""

from typing import Any

import numpy as np

from dualdiv.facts.arrays import NO_LIMIT, Arrays, Keys, Values, dot, kernel
from dualdiv.facts.blocks import BlockRunner, all_nearest, blocks_of, join_rows
from dualdiv.facts.nearest import Space, best
from dualdiv.facts.rows import Rows, bounds
from dualdiv.facts.sparse import Sparse
from dualdiv.predicates import latent_taste
from dualdiv.predicates.base import PAPER_NEIGHBOURS, Build, Link, spread
from dualdiv.predicates.preferences import liked_strengths, likes_listed_by, strengths

_MAIN_TASTES = 128
_PAIRS_CONSIDERED = 200
_PAIRS_KEPT = 60


def _learn_jaccard(build: Build) -> Arrays:
    facts = build.facts
    space = Space(facts.likers, facts.likes, facts.listeners.astype(np.float32), True, NO_LIMIT, False)
    return all_nearest(space, facts.item_count, PAPER_NEIGHBOURS, build.run).to_arrays("like_jaccard")


def learn_regression(build: Build) -> Arrays:
    by_user = build.facts.level_matrix().power(build.sizes.sharpness)
    directions = latent_taste.fit(build).user_factors[:, :_MAIN_TASTES]
    return regression_weights(by_user, directions, build.run).to_arrays("co_listening")


def regression_weights(by_user: Any, directions: Values, run: BlockRunner) -> Rows:
    """A sparse stand-in for EASE (Steck 2019) that needs no dense inverse.

    EASE's weight from item i to item j is xᵢᵀK⁻¹xⱼ / (1 − xⱼᵀK⁻¹xⱼ), with K = XXᵀ + λI. We keep K exact within the
    span of `directions` (users × rank) and take it to be flat outside. The weight is then, up to scale, the two items'
    co-occurrence less the part that the main tastes already explain. It is worked out only for close pairs.
    """
    by_item = by_user.T.tocsr()
    lengths = np.sqrt(np.asarray(by_item.multiply(by_item).sum(1), np.float32)).ravel()
    explained, ridge = _main_tastes(by_item, directions)
    unexplained = 1 - (lengths**2 - np.einsum("ij,ij->i", explained, explained)) / ridge
    space = Space(Rows.from_csr(by_item), Rows.from_csr(by_user), lengths, False, NO_LIMIT, False)
    pairs = all_nearest(space, len(lengths), _PAIRS_CONSIDERED, run)
    shared = pairs, lengths, explained, (ridge * unexplained.clip(0.05)).astype(np.float32)
    return join_rows(run(_weights_block, shared, blocks_of(len(lengths))))


def _main_tastes(by_item: Any, directions: Values) -> tuple[Values, float]:
    """Item vectors whose products are the explained co-occurrence, and the value of K outside their span."""
    spreads, axes = np.linalg.eigh((directions.T @ directions).astype(np.float64))
    solid = spreads > 1e-5 * spreads.max(initial=0)
    projected = by_item @ (directions @ (axes[:, solid] / np.sqrt(spreads[solid])).astype(np.float32))
    variances, axes = np.linalg.eigh((projected.T @ projected).astype(np.float64))
    # Tying λ to the spectrum suits it to any catalogue.
    ridge = 2 * max(float(variances[0]) if len(variances) else 0, 1.0)
    shrinkage = np.sqrt(variances.clip(0) / (variances.clip(0) + ridge))
    return np.ascontiguousarray(projected @ (axes * shrinkage).astype(np.float32)), ridge


def _weights_block(shared: tuple[Rows, Values, Values, Values], block: range) -> tuple[Keys, Keys, Values]:
    counts = np.zeros(len(block), np.int32)
    keys, weights = np.empty(len(block) * _PAIRS_KEPT, np.int32), np.empty(len(block) * _PAIRS_KEPT, np.float32)
    used = _fill_weights(*shared, block.start, counts, keys, weights)
    return counts, keys[:used].copy(), weights[:used].copy()


@kernel
def _fill_weights(
    pairs: Rows, lengths: Values, explained: Values, divisors: Values, first: int, counts: Keys, keys: Keys, out: Values
) -> int:
    used = 0
    for index in range(len(counts)):
        item = first + index
        start, end = bounds(pairs, item, NO_LIMIT)
        others, weights = np.empty(end - start, np.int32), np.empty(end - start, np.float32)
        for place, other in enumerate(pairs.keys[start:end]):
            together = pairs.values[start + place] * lengths[item] * lengths[other]
            others[place] = other
            weights[place] = (together - dot(explained[item], explained[other])) / divisors[other]
        others, weights = best(Sparse(others, weights), _PAIRS_KEPT)
        counts[index] = len(others)
        for place in range(len(others)):
            keys[used], out[used] = others[place], weights[place]
            used += 1
    return used


_LINK: Link = Link(
    name="SimArtistsCF",
    sorts=("item", "item"),
    style="co_listening",
    rows=lambda query: query.learned.rows["like_jaccard"],
    path=("Prefers", "<SimArtistsCF"),
    parts=lambda query, items: likes_listed_by(query, items, _LINK),
    learn=_learn_jaccard,
    in_paper=True,
)

PREDICATES = (
    _LINK,
    spread(
        "CoListened",
        "co_listening",
        strengths,
        lambda query: query.learned.rows["co_listening"],
        nameable=liked_strengths,
        learn=learn_regression,
    ),
)
