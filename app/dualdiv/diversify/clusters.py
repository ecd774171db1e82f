"""Merge a user's many overlapping subprofiles into a few tastes that share no like."""

import numpy as np
from numpy.typing import NDArray

from dualdiv.diversify.subprofiles import Subprofiles
from dualdiv.sparse.arrays import Keys, Scores
from dualdiv.sparse.rows import Rows


def cluster_likes(subprofiles: Subprofiles, tag_vectors: Rows) -> list[Keys]:
    """Two likes belong together as far as they lie in the same subprofiles and have the same tags."""
    likes = subprofiles.likes
    affinity = _cosines(subprofiles.matrix().T.astype(np.float64)) + _cosines(dense_rows(tag_vectors, likes)[0]) ** 2
    groups = _merge_by_modularity(affinity)
    return [likes[groups == group] for group in np.unique(groups)]


def dense_rows(rows: Rows, wanted: Keys) -> tuple[Scores, Keys]:
    """These rows as a matrix, and the key of each of its columns."""
    at = rows.entries(wanted)
    keys, columns = np.unique(rows.keys[at], return_inverse=True)
    matrix = np.zeros((len(wanted), len(keys)))
    matrix[np.repeat(np.arange(len(wanted)), rows.picked(wanted).lengths()), columns] = rows.values[at]
    return matrix, keys


def _cosines(vectors: Scores) -> Scores:
    unit: Scores = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
    return unit @ unit.T


def _merge_by_modularity(affinity: Scores) -> NDArray[np.intp]:
    """Keep joining the two groups whose affinity is furthest above chance. That needs no set number of groups."""
    groups = np.arange(len(affinity))
    np.fill_diagonal(affinity, 0)
    if not affinity.any():
        return groups
    degrees = affinity.sum(axis=1)
    gains = affinity - np.outer(degrees, degrees) / degrees.sum()
    np.fill_diagonal(gains, -np.inf)
    while True:
        kept, joined = divmod(int(gains.argmax()), len(gains))
        if gains[kept, joined] <= 0:
            return groups
        groups[groups == joined] = kept
        gains[kept] = gains[:, kept] = gains[kept] + gains[joined]
        gains[joined] = gains[:, joined] = -np.inf
