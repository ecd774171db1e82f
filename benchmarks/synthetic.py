"""Simulated listeners in tables shaped like Last.fm-360K, at any scale.

    python -m benchmarks.synthetic FOLDER [--scale 0.1] [--seed 0]

Artists belong to scenes, and scenes to genres. A listener has a main scene, a second one in the same genre and a third
anywhere, and also hears the global hits. Tags name an artist's scene and genre, and friends mostly share a main scene.
"""

import argparse
import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

USERS, ARTISTS, ROWS_PER_USER = 360_000, 290_000, 49
_SCENES, _SCENES_PER_GENRE, _MOODS = 600, 10, 2000
_USERS_AT_ONCE = 20_000
# How a listener's draws divide between their three scenes and the global hits.
_SHARES = (0.45, 0.2, 0.15, 0.2)

Indices = NDArray[np.int64]


def user_id(number: int) -> str:
    """As long as the real set's ids, which are most of its bytes."""
    return hashlib.sha1(str(number).encode(), usedforsecurity=False).hexdigest()


def write_tables(folder: Path, scale: float = 1.0, seed: int = 0) -> int:
    """Write users, items, plays, tags and friends as CSV files, and return the number of rows of plays."""
    random = np.random.default_rng(seed)
    users, artists = max(50, round(USERS * scale)), max(500, round(ARTISTS * scale))
    scenes = _SCENES_PER_GENRE * max(2, round(_SCENES * scale**0.5 / _SCENES_PER_GENRE))
    # Artists are numbered by popularity, and dealt to the scenes in turn.
    popularity = 1 / (np.arange(artists) + 30.0) ** 1.15
    main = random.integers(scenes, size=users)
    second = main - main % _SCENES_PER_GENRE + random.integers(_SCENES_PER_GENRE, size=users)
    tastes = np.column_stack([main, second, random.integers(scenes, size=users)])
    ids = pl.Series("user_id", [user_id(number) for number in range(users)])

    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    names = pl.format("Listener {}", pl.int_range(users))
    ids.to_frame().with_columns(name=names, public=True).write_csv(folder / "users.csv")
    catalogue = pl.DataFrame({"item_id": random.permutation(artists)})
    catalogue.with_columns(name=pl.format("Artist {}", "item_id")).write_csv(folder / "items.csv")
    _tags(random, artists, scenes).write_csv(folder / "tags.csv")
    links = _friends(random, main)
    pl.DataFrame({"user_id": ids[links[:, 0]], "friend_id": ids[links[:, 1]]}).write_csv(folder / "friends.csv")
    rows = 0
    with (folder / "plays.csv").open("wb") as stream:
        for block in _plays(random, tastes, popularity, scenes):
            block.with_columns(user_id=ids.gather(block["user_id"])).write_csv(stream, include_header=rows == 0)
            rows += block.height
    return rows


def _plays(
    random: np.random.Generator, tastes: Indices, popularity: NDArray[np.float64], scenes: int
) -> Iterator[pl.DataFrame]:
    artists = len(popularity)
    by_scene = np.argsort(np.arange(artists) % scenes, kind="stable")
    reach = np.concatenate([[0], popularity[by_scene].cumsum()])
    edges = reach[np.searchsorted(by_scene % scenes, np.arange(scenes + 1))]
    for first in range(0, len(tastes), _USERS_AT_ONCE):
        block = tastes[first : first + _USERS_AT_ONCE]
        # Draws repeat, so there are more of them than a profile needs.
        listener = np.arange(len(block)).repeat(2 * ROWS_PER_USER)
        source = random.choice(len(_SHARES), len(listener), p=_SHARES)
        scene, is_hit = block[listener, np.minimum(source, 2)], source == 3
        low, high = np.where(is_hit, 0, edges[scene]), np.where(is_hit, reach[-1], edges[scene + 1])
        drawn = np.searchsorted(reach, random.uniform(low, high), side="right") - 1
        sizes = random.normal(ROWS_PER_USER, 8, len(block)).round().clip(1)
        appetite = random.lognormal(4.3, 1, len(block))
        plays = appetite[listener] * random.lognormal(0, 0.9, len(listener)) * np.where(source == 0, 2, 1)
        draws = {"user_id": first + listener, "item_id": by_scene[drawn.clip(0, artists - 1)], "size": sizes[listener]}
        yield (
            pl.DataFrame({**draws, "plays": np.ceil(plays).astype(np.int64)})
            .unique(["user_id", "item_id"], keep="first", maintain_order=True)
            .filter(pl.int_range(pl.len()).over("user_id") < pl.col("size"))
            .drop("size")
        )


def _tags(random: np.random.Generator, artists: int, scenes: int) -> pl.DataFrame:
    # As on Last.fm, the well known have many tags, and much of the tail has none.
    counts = random.poisson(20 / (1 + 200 * np.arange(artists) / artists) ** 0.5).clip(max=30)
    rows = pl.DataFrame({"item_id": np.arange(artists).repeat(counts)})
    scene, place = pl.col("item_id") % scenes, pl.int_range(pl.len()).over("item_id")
    mood = (scene * 7 + pl.Series(random.zipf(1.4, rows.height))) % _MOODS
    tag = (
        pl.when(place == 0)
        .then(pl.format("genre {}", scene // _SCENES_PER_GENRE))
        .when(place == 1)
        .then(pl.format("scene {}", scene))
        .otherwise(pl.format("mood {}", mood))
    )
    tagged = rows.with_columns(tag=tag, weight=100 // (place + 1))
    return tagged.unique(["item_id", "tag"], keep="first", maintain_order=True)


def _friends(random: np.random.Generator, main: Indices) -> Indices:
    """Both directions of each friendship."""
    users = len(main)
    by_scene = np.argsort(main, kind="stable")
    place = np.arange(users).repeat(random.geometric(0.4, users) - 1)
    nearby = (place + random.integers(1, 20, len(place))) % users
    other = np.where(random.random(len(place)) < 0.8, nearby, random.integers(users, size=len(place)))
    one, two = by_scene[place[place != other]], by_scene[other[place != other]]
    return np.column_stack(np.divmod(np.unique(np.concatenate([one * users + two, two * users + one])), users))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(f"{write_tables(options.folder, options.scale, options.seed):,} rows of plays in {options.folder}")
