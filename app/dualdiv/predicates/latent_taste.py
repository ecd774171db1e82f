"""Latent taste: weighted matrix factorisation (Hu, Koren and Volinsky 2008), with the reader folded in per request.

The stored item factors are whitened, so that YᵀY + λI is the identity. The reader's vector is then a weighted sum of
their items' factors, and a score is a sum with one term for each of those items: its evidence.
"""

from typing import Any, Literal, NamedTuple

import numpy as np
lazy from scipy.sparse import vstack

from dualdiv.facts.facts import Facts
from dualdiv.predicates.base import Build, Hyperparameters, Parts, Query, Signal, once
from dualdiv.predicates.closeness import Likeness, are_close, likeness
from dualdiv.predicates.preferences import likes, presence, strengths
from dualdiv.predicates.style import Style, name_source, next_source
from dualdiv.sparse.arrays import NO_LIMIT, Arrays, Keys, Values, add_scaled, dot
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.factorisation import factorise, solve_ridge
from dualdiv.sparse.products import largest_products
from dualdiv.sparse.vectors import Sparse, push, values_at

ITERATIONS = 6
_COMMON_TAGS = 5000
_NEIGHBOURS = 50
_TOLERANCE = 0.001


class Problem(NamedTuple):
    """What each preference adds to its weight in the fit, with a row for each user and then for each common tag."""

    extra: Any
    item_confidence: Values


def tag_matrix(facts: Facts) -> Any:
    """The commonest tags, as rows to stand beside the users'. They place items that few people know."""
    by_tag = facts.tag_vectors.to_csr((facts.item_count, len(facts.tag_names))).T.tocsr()
    return by_tag[np.argsort(-np.diff(by_tag.indptr), stable=True)[:_COMMON_TAGS]]


def problem_of(levels: Any, tags: Any, hyperparameters: Hyperparameters) -> Problem:
    # Confidence is damped for busy users and famous items, and has the tuned mean over all preferences.
    profile_sizes, listeners = np.diff(levels.indptr), levels.getnnz(0)
    by_user = np.repeat(((profile_sizes + 1.0) ** -hyperparameters.damping).astype(np.float32), profile_sizes)
    by_item = ((listeners + 1.0) ** -hyperparameters.damping).astype(np.float32)
    total = (by_item[levels.indices] * by_user).sum(dtype=np.float64)
    item_confidence = by_item * np.float32(hyperparameters.confidence * (levels.nnz + 1) / (total + 1))
    strengths_by_user = levels.power(hyperparameters.sharpness)
    strengths_by_user.data *= by_user
    extra = vstack([strengths_by_user, tags * (by_user.mean() if levels.nnz else 1)], "csr", np.float32)
    extra.data *= item_confidence[extra.indices]
    return Problem(extra, item_confidence)


def learn(build: Build) -> Arrays:
    sizes = build.hyperparameters
    extra, confidence = problem_of(build.facts.level_matrix(), tag_matrix(build.facts), sizes)
    factors = factorise(extra, sizes.factors, sizes.ridge, ITERATIONS, build.run)
    nearest = largest_products(factors, _NEIGHBOURS, build.run)
    return {"factors": factors, "confidence": confidence} | nearest.to_arrays("latent_neighbours")


@once
def _folded_in(query: Query) -> tuple[Values, Sparse, Values]:
    arrays, own = query.learned.arrays, strengths(query)
    damping, items = (len(own.keys) + 1) ** -query.learned.hyperparameters.damping, query.profile.items
    amounts = likes(query).values
    if len(likes(query).keys) < len(items):
        amounts = values_at(own.keys, Sparse(items, presence(query)), query.scratch)
    taste, coefficients, extra = _fold_in(own, amounts, damping, arrays["factors"], arrays["confidence"])
    return taste, Sparse(own.keys, coefficients), extra


@kernel
def _fold_in(
    own: Sparse, amounts: Values, damping: float, factors: Values, confidence: Values
) -> tuple[Values, Values, Values]:
    """Solve (I + Σ d·zzᵀ) x = Σ (amount + d)·z: x, its positive part on each z, and d."""
    extra, parts = np.zeros(len(own.keys), np.float32), np.zeros(len(own.keys), np.float32)
    taste, work = np.zeros(factors.shape[1], np.float32), np.zeros((3, factors.shape[1]), np.float32)
    # An item that is newer than the factors stands in as the first, with no weight.
    known = np.zeros(len(own.keys), np.int32)
    for index, item in enumerate(own.keys):
        if item < len(factors):
            known[index], extra[index] = item, own.values[index] * damping * confidence[item]
            add_scaled(work[0], amounts[index] + extra[index], factors[item])
    solve_ridge(Sparse(known, extra), factors, _TOLERANCE, work, taste)
    for index, item in enumerate(own.keys):
        if item < len(factors):
            parts[index] = max(0, amounts[index] + extra[index] * (1 - dot(factors[item], taste)))
    return taste, parts, extra


@kernel
def _project(items: Keys, taste: Values, factors: Values) -> Values:
    values = np.zeros(len(items), np.float32)
    for index, item in enumerate(items):
        if item < len(factors):
            values[index] = dot(factors[item], taste)
    return values


@kernel
def _terms(items: Keys, sources: Sparse, factors: Values) -> Values:
    terms = np.zeros((len(items), len(sources.keys)), np.float32)
    for place, source in enumerate(sources.keys):
        for index, item in enumerate(items):
            if item < len(factors) and source < len(factors):
                terms[index, place] = sources.values[place] * dot(factors[item], factors[source])
    return terms


def affinity(query: Query, items: Keys, sources: Sparse) -> Values:
    """How close each item lies to a weighted set of others."""
    factors = query.learned.arrays["factors"]
    return _project(items, _blend(sources, factors), factors)


def affinity_terms(query: Query, items: Keys, sources: Sparse) -> Values:
    return _terms(items, sources, query.learned.arrays["factors"])


@kernel
def _blend(sources: Sparse, factors: Values) -> Values:
    blend = np.zeros(factors.shape[1], np.float32)
    for index, item in enumerate(sources.keys):
        if item < len(factors):
            add_scaled(blend, sources.values[index], factors[item])
    return blend


def _reach(query: Query) -> Sparse:
    """The largest terms of the sum, which is enough to tell where it will be high."""
    return Sparse(*push(_folded_in(query)[1], query.learned.rows["latent_neighbours"], NO_LIMIT, False, query.scratch))


def _values(query: Query, items: Keys) -> Values:
    return _project(items, _folded_in(query)[0], query.learned.arrays["factors"])


def _parts(query: Query, items: Keys) -> Parts:
    _, sources, extra = _folded_in(query)
    return sources.keys, _lost_without_each(items, sources, extra, query.learned.arrays["factors"])


@kernel
def _lost_without_each(items: Keys, sources: Sparse, extra: Values, factors: Values) -> Values:
    """A ridge fit loses yᵀA⁻¹z · part / (1 − d·zᵀA⁻¹z) without the row z, where A = I + B is the fold-in's matrix.

    A⁻¹y is taken as the best a·y + b·By, and the last factor as it would be with no other row.
    """
    ones = Sparse(sources.keys, np.ones(len(extra), np.float32))
    lost, images = _terms(items, ones, factors), np.zeros((len(items), factors.shape[1]), np.float32)
    for place, source in enumerate(sources.keys):
        for index in range(len(items) if source < len(factors) else 0):
            add_scaled(images[index], lost[index, place] * extra[place], factors[source])
    again, gains = np.zeros_like(lost), np.zeros(len(extra), np.float32)
    for place, source in enumerate(sources.keys):
        if source < len(factors):
            gains[place] = sources.values[place] * (1 + extra[place] * dot(factors[source], factors[source]))
            for index in range(len(items)):
                again[index, place] = dot(images[index], factors[source])
    for index, item in enumerate(items):
        # The products yᵀBᵏy, for k from 0 to 3.
        m0, m2 = (
            dot(factors[item], factors[item]) if item < len(factors) else 0.0,
            float(dot(images[index], images[index])),
        )
        m1 = m3 = 0.0
        for place, confidence in enumerate(extra):
            m1, m3 = m1 + confidence * lost[index, place] ** 2, m3 + confidence * again[index, place] ** 2
        determinant = (m0 + m1) * (m2 + m3) - (m1 + m2) ** 2
        a, b = m0 / max(m0 + m1, 1e-30), 0.0
        if determinant > 1e-4 * (m1 + m2) ** 2:
            a, b = (m0 * (m2 + m3) - m1 * (m1 + m2)) / determinant, ((m0 + m1) * m1 - (m1 + m2) * m0) / determinant
        for place, gain in enumerate(gains):
            lost[index, place] = gain * (a * lost[index, place] + b * again[index, place])
    return lost


@kernel
def _name_close_likes(items: Keys, sources: Keys, parts: Values, named: Keys, is_like: Values, alike: Likeness) -> None:
    """Every like adds a little to every item, so only those that add nearly as much as the first are tried."""
    for index, item in enumerate(items):
        floor = np.float32(0)
        while True:
            place = next_source(parts[index])
            if place < 0 or -parts[index, place] < floor:
                break
            floor = max(floor, -parts[index, place] / 4)
            if is_like[place] and are_close(sources[place], item, alike):
                name_source(named[index], sources, parts[index], place)


def _check(query: Query, items: Keys, sources: Keys, parts: Values, named: Keys) -> None:
    _name_close_likes(items, sources, parts, named, values_at(sources, likes(query), query.scratch), likeness(query))


STYLE = Style(
    name="latent_taste",
    rank=8,
    evidence="item",
    sentences={
        "reader.one": "{item} fits your taste as a whole, including your liking for {names}.",
        "reader.many": "{item} fits your taste as a whole, including your liking for {names}.",
        "reader.counted": "{item} fits your taste as a whole.",
        "similar.one": "{item} fits the same pattern of taste as {names}.",
    },
    label="Overall taste",
    icon="M12 3q1 8 9 9-8 1-9 9-1-8-9-9 8-1 9-9z",
    colours=("#564bd0", "#b0aaff"),
    check=_check,
    causes="items",
    names_again="never",
    because="alone",
    is_last_resort=True,
)
_POWERS: dict[str, Literal[1, 2]] = {"LatentTaste": 1, "StrongLatentTaste": 2}

PREDICATES = tuple(
    Signal(
        name=name,
        sorts=("user", "item"),
        style=STYLE,
        values=_values,
        reach=_reach,
        reach_weight=4,
        power=power,
        parts=_parts,
        learn=learn,
    )
    for name, power in _POWERS.items()
)
