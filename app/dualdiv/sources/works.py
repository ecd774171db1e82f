"""Which of a catalogue's films or books each incoming one is: by an outside id, or by title and year or author."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from dualdiv.core.attributes import as_texts
from dualdiv.core.names import search_name
from dualdiv.core.titles import title_key, titles_and_year, without_article
from dualdiv.store.attributes import decoded

_IDS = {
    "imdb": ("imdb_id", "imdbid", "imdb", "tconst"),
    "tmdb": ("tmdb_id", "tmdbid", "tmdb"),
    "goodreads": ("goodreads_book_id", "goodreads_id"),
}
_YEARS = ("year", "release_year")
_AUTHORS = ("author", "authors", "book_author")


@dataclass(frozen=True)
class Work:
    ids: frozenset[tuple[str, int]]
    # In the form that `title_key` gives, with the main one first.
    titles: tuple[str, ...]
    # The same without an article; and each side of a colon or a dash, or what follows "Bram Stoker's".
    bare_titles: tuple[str, ...]
    parts: tuple[str, ...]
    # What tells it from its namesakes: a film's year, or the surname of a book's author.
    mark: int | str | None

    def may_be(self, other: Work) -> bool:
        """Two IMDb ids are two films, but one book has many ISBNs."""
        mine, theirs = dict(self.ids), dict(other.ids)
        return all(mine[name] == theirs[name] for name in ("imdb", "tmdb") if name in mine and name in theirs)


@dataclass(frozen=True)
class _Clue:
    incoming: Callable[[Work], Iterable[object]]
    catalogued: Callable[[Work], Iterable[object]]
    marks_agree: Callable[[Any, Any], bool]
    # A weak clue counts only if it points to one work, to which nothing else points.
    is_weak: bool = True


def _same(one: object, other: object) -> bool:
    return one == other


def _same_and_known(one: object, other: object) -> bool:
    return one == other and one is not None


def _a_year_apart(one: object, other: object) -> bool:
    """One source goes by a festival's showing, and another by the release."""
    return isinstance(one, int) and isinstance(other, int) and abs(one - other) == 1


_CLUES = (
    _Clue(lambda work: work.ids, lambda work: work.ids, lambda one, other: True, is_weak=False),
    _Clue(lambda work: work.titles[:1], lambda work: work.titles[:1], _same, is_weak=False),
    _Clue(lambda work: work.titles, lambda work: work.titles, _same_and_known),
    _Clue(lambda work: work.titles[:1], lambda work: work.titles[:1], lambda one, other: None in (one, other)),
    _Clue(lambda work: work.bare_titles, lambda work: work.bare_titles, _same_and_known),
    _Clue(lambda work: work.titles, lambda work: work.titles, _a_year_apart),
    _Clue(lambda work: work.titles, lambda work: work.parts, _same_and_known),
    _Clue(lambda work: work.parts, lambda work: work.titles, _same_and_known),
)
# Where it is not known that the items are films or books, only the name itself counts.
_PLAIN_CLUES = (_CLUES[1], _CLUES[3])


def works_of(items: pl.DataFrame, domain: str | None) -> list[Work]:
    rows = items.select("id", pl.coalesce("name", "id").alias("name"), "attributes").iter_rows()
    return [_work(item_id, name, decoded(attributes), domain) for item_id, name, attributes in rows]


def match_works(incoming: Sequence[Work], catalogue: Sequence[Work], domain: str | None) -> list[list[int]]:
    """Each one's places in the catalogue: none, one, or more where the catalogue lists a work twice."""
    places: dict[Work, list[int]] = {work: [] for work in incoming}
    for clue in _CLUES if domain else _PLAIN_CLUES:
        if not (waiting := [work for work, found in places.items() if not found]):
            break
        wanted = {key for work in waiting for key in clue.incoming(work)}
        index = defaultdict(list)
        for place, work in enumerate(catalogue):
            for key in wanted.intersection(clue.catalogued(work)):
                index[key].append(place)
        fitting = {
            work: sorted(
                place
                for place in {place for key in clue.incoming(work) for place in index.get(key, ())}
                if clue.marks_agree(work.mark, catalogue[place].mark)
                and (clue is _CLUES[0] or work.may_be(catalogue[place]))
            )
            for work in waiting
        }
        claims = Counter(place for found in (*places.values(), *fitting.values()) for place in found)
        for work, found in fitting.items():
            is_one_work = len({(catalogue[place].titles[0], catalogue[place].mark) for place in found}) == 1
            if not clue.is_weak or (is_one_work and all(claims[place] == 1 for place in found)):
                places[work] = found
    return [places[work] for work in incoming]


def _work(item_id: str, name: str, attributes: Mapping[str, Any], domain: str | None) -> Work:
    def given(names: Iterable[str]) -> Any:
        return next((attributes[each] for each in names if each in attributes), "")

    titles, year = titles_and_year(name)
    mark: int | str | None = year or _number(str(given(_YEARS))[:4])
    ids = {(source, _number(given(names))) for source, names in _IDS.items()}
    ids |= {("imdb", _number(each)) for each in (item_id, name) if re.fullmatch(r"tt\d{7,9}", each)}
    if domain == "books":
        # Brackets after a book's title hold its series, and its year is that of an edition.
        mark, titles = _surname([*as_texts(given(_AUTHORS)), ""][0]), [re.sub(r"\s*\([^()]*#.*", "", name)]
        ids |= {("isbn", _isbn(str(each))) for each in (item_id, attributes.get("isbn"), attributes.get("isbn13"))}
    elif domain is None or mark is None:
        titles = [" ".join(titles)]
    titles += as_texts(attributes.get("original_title"))
    parts = re.split(r": | [-–] |,? or:? |^\w+ \w+'s ", titles[0])
    keys = tuple(map(title_key, titles))
    return Work(
        frozenset((source, number) for source, number in ids if number),
        keys,
        tuple(
            key if (bare := without_article(title)) is title else title_key(bare)
            for title, key in zip(titles, keys, strict=True)
        ),
        tuple(title_key(part) for part in (parts[0], parts[-1]) if part) if len(parts) > 1 else (),
        mark,
    )


def _number(value: object) -> int | None:
    found = re.fullmatch(r"(?:tt)?([0-9]{1,18})(?:\.0)?", str(value))
    return int(found[1]) if found else None


def _isbn(text: str) -> int | None:
    """What a book's two ISBNs share, if the check digit fits. A spreadsheet may have dropped leading zeros."""
    code = text.replace("-", "").upper()
    if re.fullmatch(r"97[89][0-9]{10}", code):
        is_valid = sum(int(digit) * (3 if place % 2 else 1) for place, digit in enumerate(code)) % 10 == 0
        return int(code[:12]) if is_valid else None
    if re.fullmatch(r"[0-9]{6,9}[0-9X]", code):
        digits = [10 if digit == "X" else int(digit) for digit in reversed(code)]
        is_valid = sum(place * digit for place, digit in enumerate(digits, 1)) % 11 == 0
        return int("978" + code.zfill(10)[:9]) if is_valid else None
    return None


def _surname(authors: str) -> str | None:
    words = search_name(re.split(r"[,;/&]| and ", authors)[0]).split()
    return next((word for word in reversed(words) if word not in ("jr", "sr", "iii")), None)
