"""Each item's nearest by cosine on rating vectors, which SPAD and CAD use whatever the program is."""

import numpy as np

from dualdiv.facts.facts import Facts
from dualdiv.sparse.arrays import NO_LIMIT
from dualdiv.sparse.blocks import BlockRunner, all_nearest, run_in_threads
from dualdiv.sparse.nearest import Space
from dualdiv.sparse.rows import Rows, row_sums

_NEIGHBOURS = 50


def item_neighbours(facts: Facts, run: BlockRunner = run_in_threads) -> Rows:
    lengths = np.sqrt(row_sums(facts.voters.values**2, facts.voters.lengths()))
    return all_nearest(
        Space(facts.voters, facts.votes, lengths, False, NO_LIMIT, False), len(lengths), _NEIGHBOURS, run
    )
