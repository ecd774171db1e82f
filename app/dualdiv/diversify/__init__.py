"""Item diversification: one greedy loop, its objectives and their aspects."""
