"""Rule 6: what the reader's friends like."""

import numpy as np
from numpy.typing import NDArray

from dualdiv.facts.profile import visible_friends
from dualdiv.predicates import latent_taste
from dualdiv.predicates.base import Link, Parts, Query, Signal, once
from dualdiv.predicates.preferences import liked_strengths
from dualdiv.predicates.spreading import spread
from dualdiv.predicates.style import COUNT, DETAIL, Style, always_true
from dualdiv.sparse.arrays import NO_LIMIT, Keys, Values
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.nearest import best
from dualdiv.sparse.rows import Rows, has_entry
from dualdiv.sparse.vectors import Sparse, pull, pushed_parts

# A friend who shares no like with the reader still counts for this much of a perfect match.
_ANY_FRIEND = 0.1
# Added to a count before dividing by it, so that one or two people do not look like a consensus.
_SMOOTHING = 2
_FAVOURITES = 200


def friends(query: Query) -> Sparse:
    return Sparse.ones(query.profile.friends)


def _friends_parts(query: Query, items: Keys) -> Parts:
    return query.profile.friends, pushed_parts(
        items, *query.through(friends(query), query.facts.likes), NO_LIMIT, False, query.scratch
    )


@once
def _by_closeness(query: Query) -> Sparse:
    facts, people, own = query.facts, query.profile.friends, liked_strengths(query)
    overlaps = pull(people, own, facts.preferences["like"], NO_LIMIT, False, query.scratch)
    _to_closeness(people, overlaps, own.values, facts.like_counts)
    return Sparse(people, overlaps)


@kernel
def _to_closeness(people: Keys, overlaps: Values, own: Values, like_counts: Values) -> None:
    size = 0.0
    for strength in own:
        size += strength * strength
    for index, person in enumerate(people):
        overlaps[index] = _ANY_FRIEND + overlaps[index] / np.sqrt(size * like_counts[person] + 1e-9)


@kernel
def _discount_fame(items: Keys, totals: Values, listeners: NDArray[np.int64]) -> None:
    """That a friend likes what everyone likes says little."""
    for index, item in enumerate(items):
        totals[index] /= np.sqrt(np.float32(listeners[item] + _SMOOTHING))


@once
def _votes(query: Query) -> Sparse:
    facts, people = query.facts, query.profile.friends
    return Sparse(people, _by_choosiness(people, facts.friends, facts.public, facts.like_counts))


@kernel
def _by_choosiness(people: Keys, friends: Rows, public: NDArray[np.bool_], like_counts: Values) -> Values:
    """Weights that sum to nearly 1. Someone who befriends everyone says less about any one friend."""
    weights, total = np.zeros(len(people), np.float32), 0.4
    for index, person in enumerate(people):
        if like_counts[person] > 0:
            weights[index] = 1 / np.sqrt(len(visible_friends(person, friends, public)) + _SMOOTHING)
            total += weights[index]
    for index in range(len(people)):
        weights[index] /= total
    return weights


def _check(query: Query, items: Keys, sources: Keys, parts: Values, named: Keys) -> None:
    always_true(query, items, sources, parts, named)
    _count_fans(items, sources, query.facts.preferences["like"], named)


@kernel
def _count_fans(items: Keys, people: Keys, likes: Rows, named: Keys) -> None:
    for index, item in enumerate(items):
        for person in people[: len(people) if named[index, COUNT] else 0]:
            named[index, DETAIL] += has_entry(likes, person, item)


STYLE = Style(
    name="friends",
    rank=6,
    evidence="user",
    sentences={
        "reader.one": "Your friend {names} $likes {item}.",
        "reader.many": "Your friends {names} $like {item}.",
        "reader.counted_one": "One of your friends $likes {item}.",
        "reader.counted": "{count} of your friends $like {item}.",
    },
    label="Friends",
    icon="M5.5 8a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0 -7 0M2.5 20a6.5 6 0 0 1 13 0M16 5a3.3 3.3 0 0 1 0 6M18.5 15q3 1.5 3 5",
    colours=("#b92255", "#ff96b5"),
    check=_check,
    causes="friends",
    names_again="never",
    because="alone",
)

_VOTE = spread("FriendsVote", STYLE, _votes, lambda query: query.facts.likes, collaborative=False)


def _friends_taste(query: Query, items: Keys) -> Values:
    assert _VOTE.reach is not None
    favourites, votes = best(_VOTE.reach(query), _FAVOURITES)
    return latent_taste.affinity(query, items, Sparse(favourites, query.screened(_TASTE, favourites, votes)))


_TASTE = Signal(
    name="FriendsTaste", sorts=("user", "item"), style=STYLE, values=_friends_taste, learn=latent_taste.learn
)


PREDICATES = (
    Link(
        name="SimFriends",
        sorts=("user", "user"),
        style=STYLE,
        of_reader=friends,
        path=("SimFriends", "Prefers"),
        parts=_friends_parts,
        in_paper=True,
        collaborative=False,
    ),
    spread(
        "FriendsLike",
        STYLE,
        _by_closeness,
        lambda query: query.facts.likes,
        adjust=lambda query, items, totals: _discount_fame(items, totals, query.facts.listeners),
        collaborative=False,
    ),
    _VOTE,
    _TASTE,
)
