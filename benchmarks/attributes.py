"""How much the default model gains from a catalogue's attributes.

    python -m benchmarks.attributes [--seeds 0 1 2]

It reads the data that DUALDIV_DATA_DIR holds, hides a fifth of each user's preferences, and trains on the rest twice:
with the attributes, and without.
"""

import argparse
from dataclasses import replace

import numpy as np

from dualdiv.core.settings import Settings
from dualdiv.evaluation.loading import read_stored
from dualdiv.evaluation.splits import hold_out
from dualdiv.evaluation.trial import Trial
from dualdiv.facts.dataset import Dataset
from dualdiv.inference.program import load_program


def ndcg(dataset: Dataset, seed: int) -> float:
    trial = Trial(hold_out(dataset, 0.2, seed, 5000), seed)
    pools = trial.model_pools(trial.train(load_program("hybrid", dataset.schema)))
    return float(np.mean(trial.measure(trial.leading(pools, 10))["nDCG"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    seeds, described = parser.parse_args().seeds, read_stored(Settings())
    bare = replace(described, items=[item._replace(attributes=None) for item in described.items], attribute_types={})
    without, with_them = (np.mean([ndcg(dataset, seed) for seed in seeds]) for dataset in (bare, described))
    print(f"nDCG@10: {with_them:.4f} with attributes and {without:.4f} without, or {with_them / without:.3f}×.")


if __name__ == "__main__":
    main()
