"""The recommenders that a team would otherwise use, each scoring every item for every user of a matrix."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

_EASE_RIDGES = 50, 100, 200
# Rank, ridge, confidence, and whether plays count.
_FACTORISATIONS = (64, 20, 10, False), (256, 40, 10, False), (256, 50, 25, True)


class Listens(NamedTuple):
    """`strengths` is shaped (users, items). A strength is log plays over the user's largest, squared."""

    users: dict[str, int]
    items: list[str]
    strengths: Any

    @classmethod
    def of(cls, plays: pl.DataFrame, users: list[str]) -> Listens:
        rows, items = {user: row for row, user in enumerate(users)}, plays["artistID"].unique().sort()
        level = pl.col("weight").cast(pl.Float32).log1p()
        values = plays.select((level / level.max().over("userID").clip(1)) ** 2).to_series()
        places = plays["userID"].replace_strict(rows).to_numpy(), items.search_sorted(plays["artistID"]).to_numpy()
        return cls(rows, items.to_list(), csr_matrix((values.to_numpy(), places), (len(rows), len(items))))

    @property
    def likes(self) -> Any:
        return (self.strengths > 0).astype(np.float32)


def lastfm_table(folder: Path, name: str) -> pl.DataFrame:
    return pl.read_csv(folder / f"{name}.dat", separator="\t", infer_schema=False)


def als(matrix: Any, rank: int, ridge: float, confidence: float) -> Any:
    weighted = matrix.copy()
    weighted.data = 1 + confidence * weighted.data
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(rank, ridge, random_state=0)
        model.fit(weighted, show_progress=False)
    return model


def dense_ease(matrix: Any, ridge: float) -> Any:
    """Solved on the users' side, which is the smaller one on Last.fm."""
    gram = (matrix @ matrix.T).toarray()
    solved = (matrix.T @ np.linalg.inv(gram + ridge * np.eye(len(gram), dtype=np.float32))).T
    return gram @ solved / (1 - np.asarray(matrix.multiply(solved).sum(0)))


def scores_of_rivals(listens: Listens, friends: pl.DataFrame) -> Iterator[tuple[str, Any]]:
    likes, fame = listens.likes, np.asarray(listens.likes.mean(0))
    yield "popularity", np.repeat(fame, likes.shape[0], 0)
    ends = tuple(each.replace_strict(listens.users).to_numpy() for each in friends)
    links = csr_matrix((np.ones(friends.height, np.float32), ends), (likes.shape[0],) * 2)
    yield "friends' likes", (links @ likes).toarray() / (links.getnnz(1)[:, None] + 2) + 0.3 * fame
    for ridge in _EASE_RIDGES:
        yield f"EASE, ridge {ridge}", dense_ease(likes, ridge)
    for rank, ridge, confidence, by_plays in _FACTORISATIONS:
        model = als(listens.strengths if by_plays else likes, rank, ridge, confidence)
        yield f"ALS, rank {rank}{', by plays' * by_plays}", model.user_factors @ model.item_factors.T
