"""Each item's nearest by cosine on rating vectors, which SPAD and CAD use whatever the program is."""

import numpy as np

from dualdiv.facts.arrays import NO_LIMIT
from dualdiv.facts.blocks import BlockRunner, all_nearest, run_in_threads
from dualdiv.facts.facts import Facts
from dualdiv.facts.nearest import Space
from dualdiv.facts.rows import Rows

_NEIGHBOURS = 50


def item_neighbours(facts: Facts, run: BlockRunner = run_in_threads) -> Rows:
    by_item = facts.votes.to_csr((facts.user_count, facts.item_count)).T.tocsr()
    lengths = np.sqrt(np.asarray(by_item.power(2).sum(1), np.float32)).ravel()
    return all_nearest(
        Space(Rows.from_csr(by_item), facts.votes, lengths, False, NO_LIMIT, False), len(lengths), _NEIGHBOURS, run
    )
