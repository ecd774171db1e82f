"""What SPAD's and CAD's subprofiles are like (Kaya and Bridge, section 5.1)."""

import numpy as np

from dualdiv.core.options import Method
from dualdiv.diversify.methods import subprofiles_of
from dualdiv.diversify.subprofiles import Subprofiles
from dualdiv.facts.dataset import Dataset
from dualdiv.facts.profile import ReaderProfile
from dualdiv.facts.revisions import facts_of
from dualdiv.training.neighbours import item_neighbours

Statistics = dict[str, float | None]


def describe_subprofiles(dataset: Dataset, most_users: int) -> dict[Method, Statistics]:
    """The number for a user, the likes in one, and how much a user's overlap.

    Nothing is predicted here, so nothing is hidden: these are the subprofiles that requests would use.
    """
    facts = facts_of(dataset)
    neighbours = item_neighbours(facts)
    users = np.random.default_rng(0).permutation(np.flatnonzero(facts.like_counts))[:most_users]
    described: dict[Method, Statistics] = {}
    for method in ("spad", "cad"):
        sizes, overlaps = [], []
        for user in users.tolist():
            found = subprofiles_of(method, facts, neighbours, ReaderProfile.of_user(facts, user))
            sizes.append(found.sizes())
            if len(sizes[-1]) > 1:
                overlaps.append(mean_overlap(found))
        counts, lengths = np.array(list(map(len, sizes))), np.concatenate([np.empty(0), *sizes])
        described[method] = {
            "Count": float(counts.mean()) if sizes else None,
            "Count σ": float(counts.std()) if sizes else None,
            "Length": float(lengths.mean()) if sizes else None,
            "Length σ": float(lengths.std()) if sizes else None,
            "Similarity": float(np.mean(overlaps)) if overlaps else None,
        }
    return described


def mean_overlap(subprofiles: Subprofiles) -> float:
    """Eq. 11: the Jaccard similarity of two of them, averaged over all pairs."""
    inside, sizes = subprofiles.matrix().astype(np.float32), subprofiles.sizes()
    shared, count = inside @ inside.T, len(sizes)
    return float((shared / (sizes + sizes[:, None] - shared)).sum() - count) / (count * (count - 1))
