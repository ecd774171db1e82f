"""Bring users, their friends and their preferences into the next version of the facts.

Here it is decided what may shape a stranger's scores. A public person's preference is *pooled*. A private person's is
pooled only if a crowd of private people had an interest in that item when the facts were first made. Builds learn from
pooled preferences alone, so an item that one or two private people like leads nowhere, and nothing leads to it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dualdiv.core.events import KIND_BITS
from dualdiv.facts.chart import Counts
from dualdiv.facts.dataset import BY_PLAYS, UNRATED, Dataset, Touched, owners_of, pair_keys
from dualdiv.facts.facts import Outline
from dualdiv.facts.labels import as_written, put_labels
from dualdiv.facts.levels import IGNORED, LIKE, weigh
from dualdiv.facts.trends import count_recent_fans
from dualdiv.sparse.arrays import NO_KEYS, Arrays, Keys, Values, distinct, scratch
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.ledger import Ledger
from dualdiv.sparse.rows import entries_of, row_sums, starts_and_lengths
from dualdiv.sparse.vectors import clear

# Only this many of one person's preferences are pooled, so that no one can steer a build or make it slow.
MAX_POOLED = 5000
# One person's plays of one item are outsize past this.
ORDINARY_PLAYS = 10_000

_STORED = ("keys", "kind", "plays", "rating", "weight", "moment", "days")
_COUNTS = (
    "interest_counts",
    "public_interest_counts",
    "fan_counts",
    "public_fan_counts",
    "ordinary_plays",
    "outsize_plays",
)


def revise_people(
    ledger: Ledger, rows: Dataset, touched: Touched, was_public: NDArray[np.bool_], outline: Outline, is_first: bool
) -> Keys:
    """Returns the items whose counts changed."""
    profiles, switched = touched.profiles, NO_KEYS
    if len(users := touched.users):
        before = ledger.arrays["public"][users]
        gone = _put_users(ledger, rows, users)
        profiles, switched = distinct(profiles, gone), users[ledger.arrays["public"][users] != before]
    owners = np.unique(np.concatenate((profiles, switched, owners_of(touched.pairs))))
    if not len(owners):
        return NO_KEYS

    old, new = _stored(ledger.arrays, owners), as_columns(rows.preferences, outline.placeholder)
    removed, added = old, new
    if len(old["keys"]):
        is_kept = ~(np.isin(old["user"], profiles) | _among(pair_keys(old["user"], old["keys"]), touched.pairs))
        # The likes of someone who has become public or private move from one count to the other.
        has_switched = np.isin(old["user"], switched)
        removed, added = _only(old, ~is_kept | has_switched), _joined(new, _only(old, is_kept & has_switched))
        new = _joined(new, _only(old, is_kept))
        new = _only(new, np.argsort(pair_keys(new["user"], new["keys"]), kind="stable"))
    _put_preferences(ledger, owners, new, outline.crowd if is_first else None)
    if outline.now:
        count_recent_fans(ledger, outline, removed, added)
    return _recount(ledger, outline.crowd, (-1, removed, was_public), (1, added, ledger.arrays["public"]))


def _put_users(ledger: Ledger, rows: Dataset, users: Keys) -> Keys:
    """Returns those who are gone."""
    present = np.array([user.key for user in rows.users], np.int32)
    gone = np.setdiff1d(users, present, assume_unique=True)
    ledger.put("public", gone, False)
    ledger.put("public", present, [user.public for user in rows.users])
    labels = ((user.key, [user.id, user.name, as_written(user.attributes), *user.muted]) for user in rows.users)
    put_labels(ledger, "user_labels", labels)
    links = rows.friends[rows.friends["user"] != rows.friends["friend"]]
    lengths = np.bincount(np.searchsorted(users, links["user"]), minlength=len(users))
    ledger.replace("friendships", users, lengths, keys=links["friend"], link=np.ones(len(links)))
    return gone


def _stored(arrays: Arrays, owners: Keys) -> Arrays:
    spans = arrays["preferences.spans"][owners]
    at = entries_of(spans)
    columns = {name: arrays[f"preferences.{name}"][at] for name in _STORED}
    return {"user": np.repeat(owners, starts_and_lengths(spans)[1]), **columns}


def as_columns(preferences: NDArray[Any], placeholder: int = 0) -> Arrays:
    is_ignored, moments = preferences["ignored"], preferences["moment"]
    return {
        "user": preferences["user"].copy(),
        "keys": preferences["item"].copy(),
        "kind": np.where(is_ignored & (preferences["kind"] == LIKE), np.int8(IGNORED), preferences["kind"]),
        "plays": preferences["plays"].copy(),
        "rating": np.where(is_ignored, np.float32(UNRATED), preferences["rating"]),
        "weight": np.maximum(preferences["weight"], np.float32(BY_PLAYS) * (preferences["kind"] == LIKE)) * ~is_ignored,
        "moment": moments * (moments >> KIND_BITS != placeholder),
        "days": preferences["days"].copy(),
    }


def _put_preferences(ledger: Ledger, owners: Keys, rows: Arrays, first_crowd: int | None) -> None:
    """`rows` are all that the owners have. With `first_crowd`, they also settle which items have a crowd."""
    levels, votes = weigh(rows["user"], rows["kind"], rows["plays"], rows["rating"], rows["weight"])
    starts = np.searchsorted(rows["user"], owners.astype(np.int32))
    lengths = np.diff(starts, append=len(levels))
    is_like, is_public = rows["kind"] == LIKE, ledger.arrays["public"][rows["user"]]
    is_pooled = np.ones(len(levels), np.bool_)
    for start, length in zip(starts[lengths > MAX_POOLED], lengths[lengths > MAX_POOLED], strict=True):
        is_pooled[start + np.argsort(-levels[start : start + length], stable=True)[MAX_POOLED:]] = False
    if first_crowd:
        private_fans = np.bincount(rows["keys"][(rows["weight"] > 0) & is_pooled & ~is_public])
        ledger.put("has_crowd", np.flatnonzero(private_fans >= first_crowd).astype(np.int32), True)
    is_pooled &= is_public | ledger.arrays["has_crowd"][rows["keys"]]

    own = {"level": levels, "vote": votes, "like": levels * is_like}
    pooled = {f"pooled_{name}": values * is_pooled for name, values in own.items()}
    ledger.replace("preferences", owners, lengths, **{name: rows[name] for name in _STORED}, **own, **pooled)
    ledger.put("like_counts", owners, row_sums(is_like, lengths))
    ledger.put("vote_norms", owners, np.sqrt(row_sums(votes**2, lengths)))


def _recount(ledger: Ledger, crowd: int, *sides: tuple[int, Arrays, NDArray[np.bool_]]) -> Keys:
    """Each side is a sign, preferences, and who was public when those were counted."""
    items = distinct(*(rows["keys"] for _, rows, _ in sides))
    work = scratch(int(items.max(initial=0)) + 1)
    differences = np.zeros((len(items), len(_COUNTS)), np.int64)
    for sign, rows, public in sides:
        columns: Any = (rows[name] for name in ("user", "keys", "kind", "plays", "weight"))
        _count(differences, items, work, sign, public, *columns)
    for column, difference in zip(_COUNTS, differences.T, strict=True):
        ledger.add(column, items, difference)
    everyone, public = ledger.arrays["fan_counts"][items], ledger.arrays["public_fan_counts"][items]
    ledger.put("listeners", items, np.where(everyone >= crowd, everyone, public))
    return items


@kernel
def _count(
    counts: Counts,
    items: Keys,
    scratch: Values,
    sign: int,
    public: NDArray[np.bool_],
    users: Keys,
    keys: Keys,
    kinds: NDArray[np.int8],
    plays: Counts,
    weights: Values,
) -> None:
    """`counts` is shaped (`items`, `_COUNTS`)."""
    places = scratch.view(np.int32)
    for place, item in enumerate(items):
        places[item] = place
    for at in range(len(keys)):
        if weights[at] > 0:
            place, is_public = places[keys[at]], public[users[at]]
            like, ordinary = sign * (kinds[at] == LIKE), min(plays[at], ORDINARY_PLAYS)
            amounts = sign, sign * is_public, like, like * is_public, like * ordinary, like * (plays[at] - ordinary)
            for row in range(len(amounts)):
                counts[place, row] += amounts[row]
    clear(items, scratch)


def _among(keys: NDArray[np.int64], sorted_keys: NDArray[np.int64]) -> NDArray[np.bool_]:
    """`keys` are sorted too, and may be far more."""
    found, places = np.zeros(len(keys), np.bool_), np.searchsorted(keys, sorted_keys).clip(max=len(keys) - 1)
    found[places[keys[places] == sorted_keys]] = True
    return found


def _only(rows: Arrays, chosen: NDArray[Any]) -> Arrays:
    return {name: column[chosen] for name, column in rows.items()}


def _joined(first: Arrays, second: Arrays) -> Arrays:
    return {name: np.concatenate((column, second[name])) for name, column in first.items()}
