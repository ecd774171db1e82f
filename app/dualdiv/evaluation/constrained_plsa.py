"""c-pLSA (Wasilewski and Hurley, 2016): xQuAD with chances that are learned, by a pLSA whose topics are the tags.

It is evaluated but not served. Its chances come from everyone's ratings with no regard to who is private, and only for
the users and items of the last training.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dualdiv.diversify.greedy import Objective
from dualdiv.diversify.objectives import tag_shares
from dualdiv.evaluation.baselines import ITERATIONS
from dualdiv.facts.facts import Facts
from dualdiv.sparse.arrays import Keys, Scores
from dualdiv.sparse.rows import Rows, spans_of


class ConstrainedPlsa(NamedTuple):
    """`users` holds p(tag | user) and `items` holds p(item | tag). Both number the tags from 0 to `tag_count`."""

    users: Rows
    items: Rows
    tag_count: int

    def objective(self, user: int, items: Keys) -> Objective:
        own, at = self.users.row(user), self.items.entries(items)
        weights = np.zeros(self.tag_count)
        weights[self.users.keys[own]] = self.users.values[own]
        starts = np.append(0, np.cumsum(self.items.lengths()[items]))
        return Objective(starts, self.items.keys[at], self.items.values[at].astype(np.float64), weights, True)


def constrained_plsa(facts: Facts, iterations: int = ITERATIONS) -> ConstrainedPlsa:
    """Expectation maximisation from a uniform start, in which an item can be drawn only from its own tags."""
    starts, tags, _, _, distinct = tag_shares(np.arange(facts.item_count, dtype=np.int32), facts.tags, facts.scratch())
    items = Rows(spans_of(np.diff(starts)), tags, np.zeros(len(tags), np.float32))
    ratings = facts.votes.to_csr((facts.user_count, facts.item_count)).tocoo()
    # One route for each tag of each rated item: from the user to that tag, and from there to the item.
    rating_of, to_item = np.repeat(np.arange(ratings.nnz), np.diff(starts)[ratings.col]), items.entries(ratings.col)
    pairs, to_tag = np.unique(ratings.row[rating_of] * np.int64(len(distinct)) + tags[to_item], return_inverse=True)
    users, user_tags = np.divmod(pairs, len(distinct))

    of_users, of_items = _shares(np.ones(len(pairs)), users), _shares(np.ones(len(tags)), tags)
    stars = ratings.data[rating_of]
    for _ in range(iterations):
        expected = stars * _shares(of_users[to_tag] * of_items[to_item], rating_of)
        of_users = _shares(np.bincount(to_tag, expected, len(pairs)), users)
        of_items = _shares(np.bincount(to_item, expected, len(tags)), tags)
    spans = spans_of(np.bincount(users, minlength=facts.user_count))
    return ConstrainedPlsa(
        Rows(spans, user_tags.astype(np.int32), of_users.astype(np.float32)),
        items._replace(values=of_items.astype(np.float32)),
        len(distinct),
    )


def _shares(amounts: NDArray[np.integer | np.floating], groups: NDArray[np.integer]) -> Scores:
    """Each amount over the total of its group."""
    shares: Scores = amounts / np.bincount(groups, amounts).clip(min=1e-300)[groups]
    return shares
