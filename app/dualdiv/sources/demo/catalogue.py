"""Real artists. Their tags, similar artists and fame are model-labelled by this project, and come from no service."""

import re
from dataclasses import dataclass
from importlib.resources import files

from dualdiv.core.names import search_name

# Reads well in "According to ___, X is similar to Y", and says who really supplied the pair.
PROVIDER = "the demo's model-labelled list"


@dataclass(frozen=True)
class Artist:
    """`fame` runs from 1 (niche) to 5. `tags` and `similar` (names in this catalogue) are most relevant first."""

    name: str
    fame: int
    tags: tuple[str, ...]
    similar: tuple[str, ...]

    @property
    def tag_weights(self) -> dict[str, int]:
        return {tag: round(100 * 0.65**rank) for rank, tag in enumerate(self.tags)}

    @property
    def similarity_scores(self) -> dict[str, float]:
        return {name: (10 - rank) / 10 for rank, name in enumerate(self.similar)}


def read_catalogue() -> list[Artist]:
    _header, *lines = files("dualdiv.sources.demo").joinpath("artists.tsv").read_text(encoding="utf-8").splitlines()
    return [
        Artist(name, int(fame), tuple(tags.split(";")), tuple(similar.split(";")))
        for name, fame, tags, similar in (line.split("\t") for line in lines)
    ]


def slug(name: str) -> str:
    """An id that can be typed: `Guns N' Roses` is `guns-n-roses`."""
    # Turkish dotless i has no accent to strip.
    letters = search_name(name).replace("ı", "i").replace("&", "and")
    return "-".join(re.findall(r"[a-z0-9]+", re.sub(r"['.]", "", letters)))
