"""Real artists. Their tags, similar artists and fame are model-labelled by this project, and come from no service."""

import re
from dataclasses import dataclass
from importlib.resources import files

from dualdiv.core.names import search_name

# Reads well in "According to ___, X is similar to Y", and says who really supplied the pair.
PROVIDER = "the demo's model-labelled list"

_COUNTRIES = dict(
    pair.replace("_", " ").split(":")
    for pair in [
        "algerian:Algeria",
        "american:United_States",
        "argentine:Argentina",
        "australian:Australia",
        "austrian:Austria",
        "barbadian:Barbados",
        "belarusian:Belarus",
        "belgian:Belgium",
        "beninese:Benin",
        "brazilian:Brazil",
        "british:United_Kingdom",
        "canadian:Canada",
        "cape_verdean:Cape_Verde",
        "chilean:Chile",
        "colombian:Colombia",
        "cuban:Cuba",
        "czech:Czechia",
        "dominican:Dominican_Republic",
        "dutch:Netherlands",
        "egyptian:Egypt",
        "estonian:Estonia",
        "ethiopian:Ethiopia",
        "finnish:Finland",
        "french:France",
        "german:Germany",
        "greek:Greece",
        "hong_kong:Hong_Kong",
        "icelandic:Iceland",
        "indian:India",
        "irish:Ireland",
        "italian:Italy",
        "jamaican:Jamaica",
        "japanese:Japan",
        "korean:South_Korea",
        "lebanese:Lebanon",
        "malian:Mali",
        "mexican:Mexico",
        "new_zealand:New_Zealand",
        "nigerian:Nigeria",
        "nigerien:Niger",
        "norwegian:Norway",
        "pakistani:Pakistan",
        "panamanian:Panama",
        "polish:Poland",
        "portuguese:Portugal",
        "puerto_rican:Puerto_Rico",
        "russian:Russia",
        "scottish:United_Kingdom",
        "senegalese:Senegal",
        "south_african:South_Africa",
        "spanish:Spain",
        "swedish:Sweden",
        "taiwanese:Taiwan",
        "turkish:Turkey",
        "venezuelan:Venezuela",
    ]
)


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
    def attributes(self) -> dict[str, str]:
        """From the first tag that names a country, and the first that names a decade."""
        countries = (_COUNTRIES[tag] for tag in self.tags if tag in _COUNTRIES)
        decades = (("20" if tag < "30s" else "19") + tag for tag in self.tags if re.fullmatch(r"\d0s", tag))
        found = {"country": next(countries, None), "decade": next(decades, None)}
        return {name: value for name, value in found.items() if value}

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
