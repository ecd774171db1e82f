"""Simulated listeners: each has a few tastes, plays artists that suit them, and befriends people who share them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dualdiv.sources.demo.catalogue import Artist, slug

Matrix = NDArray[np.float64]

LISTENERS = 2000

_DAYS_OF_HISTORY, _SITTINGS, _PLAYS_A_SITTING, _DAYS_A_PLAY = 28, 6, 3, 0.003
_HITS, _PULL_OF_A_HIT, _PULL_OF_THE_KNOWN = 16, 10, 3

_FIRST_NAMES = """
    Lisa Aarav Abena Ada Adrián Ahmed Aiko Aisha Alba Alex Ali Amara Amir Ana Anders Anika Anton Arjun Astrid Ayla
    Beatriz Ben Bilal Bruno Camila Carlos Chen Chiara Chidi Chloé Clara Daniel Dara Deniz Diego Dmitri Efua Elena Eli
    Elif Emeka Emil Emma Eszter Farah Fatima Felix Femi Finn Freya Gabriel Giulia Grace Hana Hannah Haruto Hassan Helga
    Hugo Ian Idris Imani Inês Ingrid Iris Isaac Ivan Jack Jamal Jana Javier Jia Jin Joana Jonas Julia Kai Kamal Karin
    Kenji Kiran Kofi Lars Layla Leila Leo Liam Lina Luca Lucía Magnus Malik Marco Maria Marta Mateo Maya Mei Mika Milan
    Mina Minho Nadia Naomi Nia Niamh Nikos Nina Noah Noor Nora Olga Oliver Omar Oscar Pablo Paula Pedro Petra Piotr
    Priya Quinn Rafael Rania Ravi Ren Rosa Ruth Sakura Sam Sami Sana Sara Seán Sipho Sofia Soo-ah Sven Tala Tariq
    Thabo Theo Tomás Tuan Uma Valentina Vera Victor Wanjiru Wei Xavier Ximena Yara Yuki Yusuf Zainab Zara Zoë Zoltán
"""


@dataclass(frozen=True)
class Listener:
    """`plays` is by artist name, and `friends` holds ids. `history` has an artist and an age in days for each play."""

    id: str
    name: str
    plays: dict[str, int]
    friends: list[str]
    history: list[tuple[str, float]]


def simulate(artists: list[Artist], seed: int = 2019) -> list[Listener]:
    random = np.random.default_rng(seed)
    fame = np.array([1.7**artist.fame for artist in artists])
    tastes = _tastes(artists, fame)
    appeal = np.array([_appeal(tastes, fame, random) for _ in range(LISTENERS)])
    befriended = _friendships(appeal, random)
    ids, names = _identities(LISTENERS)
    totals = [_plays(each, random) for each in appeal]
    hits = random.choice(len(fame), _HITS, replace=False)
    return [
        Listener(
            id=ids[person],
            name=names[person],
            plays={artists[index].name: plays for index, plays in totals[person].items()},
            friends=[ids[other] for other in np.flatnonzero(befriended[person])],
            history=[
                (artists[index].name, age)
                for index, age in _history(totals[person], appeal[person], tastes, hits, random)
            ],
        )
        for person in range(LISTENERS)
    ]


def _history(
    totals: dict[int, int], appeal: Matrix, tastes: Matrix, hits: NDArray[np.int64], random: np.random.Generator
) -> list[tuple[int, float]]:
    """A few sittings. Each starts at a favourite and wanders to artists near it. `hits` rise in the last week."""
    favourites, weights = list(totals), np.array(list(totals.values()), float)
    is_known, history = np.isin(np.arange(len(appeal)), favourites), []
    for age in sorted(random.uniform(0.05, _DAYS_OF_HISTORY, _SITTINGS).tolist(), reverse=True):
        artist = favourites[_draw(weights, random)]
        for step in range(_PLAYS_A_SITTING):
            history.append((artist, age - step * _DAYS_A_PLAY))
            chances = tastes[artist] * np.sqrt(appeal) * np.where(is_known, _PULL_OF_THE_KNOWN, 1)
            chances[hits] *= _PULL_OF_A_HIT if age < 6 else 1
            chances[artist] = 0
            artist = _draw(chances, random)
    return history


def _draw(chances: Matrix, random: np.random.Generator) -> int:
    """`Generator.choice` spends most of its time checking the chances."""
    bounds = chances.cumsum()
    return int(bounds.searchsorted(random.random() * bounds[-1], "right"))


def _tastes(artists: list[Artist], fame: Matrix) -> Matrix:
    """Row a is the taste of a fan of artist a: a distribution over the artists near it, by tags and by lists."""
    tags = sorted({tag for artist in artists for tag in artist.tags})
    tagged = np.array([[weights.get(tag, 0) for tag in tags] for weights in (each.tag_weights for each in artists)])
    listed = np.array(
        [[scores.get(other.name, 0) for other in artists] for scores in (each.similarity_scores for each in artists)]
    )
    steps = listed + listed.T
    nearness = _cosines(tagged) ** 3 + 0.5 * steps + 0.03 * steps @ steps
    tastes: Matrix = nearness * fame
    tastes /= tastes.sum(axis=1, keepdims=True)
    return tastes


def _appeal(tastes: Matrix, fame: Matrix, random: np.random.Generator) -> Matrix:
    """One listener's distribution over artists: one to four tastes, and a little of whatever is famous."""
    count = random.choice([1, 2, 3, 4], p=[0.2, 0.35, 0.3, 0.15])
    favourites = random.choice(len(fame), size=count, replace=False, p=fame / fame.sum())
    appeal: Matrix = 0.98 * random.dirichlet(np.full(count, 3)) @ tastes[favourites] + 0.02 * fame**2 / (fame**2).sum()
    return appeal


def _plays(appeal: Matrix, random: np.random.Generator) -> dict[int, int]:
    liked = random.choice(len(appeal), size=random.integers(12, 36), replace=False, p=appeal)
    keenness = random.lognormal(5.5, 0.7)
    plays = keenness * (appeal[liked] / appeal.max()) ** 0.6 * random.lognormal(0, 0.6, len(liked))
    return {int(index): 3 + int(count) for index, count in zip(liked, plays, strict=True)}


def _friendships(appeal: Matrix, random: np.random.Generator) -> NDArray[np.bool_]:
    """A symmetric matrix. People mostly choose friends of like taste, and now and then anyone."""
    chances = _cosines(appeal) ** 2 + 0.005
    np.fill_diagonal(chances, 0)
    chosen = np.zeros(chances.shape, dtype=bool)
    for person, row in enumerate(chances):
        chosen[person, random.choice(len(row), size=random.integers(2, 9), replace=False, p=row / row.sum())] = True
    return chosen | chosen.T


def _identities(count: int) -> tuple[list[str], list[str]]:
    """Ids and names. The first Lisa is `lisa` and "Lisa"; later ones get an initial, to tell them apart."""
    first_names = _FIRST_NAMES.split()
    names = []
    for person in range(count):
        repeat, place = divmod(person, len(first_names))
        initial = chr(ord("A") + (place + 7 * repeat) % 26)
        names.append(f"{first_names[place]} {initial}." if repeat else first_names[place])
    return [slug(name) for name in names], names


def _cosines(rows: Matrix) -> Matrix:
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    cosines: Matrix = units @ units.T
    return cosines
