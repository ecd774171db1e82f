"""The research sets whose files have a layout of their own: HetRec Last.fm, MovieLens 100K and 1M."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from itertools import chain

import polars as pl

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.vocabulary import STARS
from dualdiv.sources.batch import ImportBatch
from dualdiv.sources.formats.cells import check, milliseconds, without_the_future
from dualdiv.sources.formats.columns import find_header
from dualdiv.sources.formats.delimited import Layout, read_delimited
from dualdiv.sources.formats.files import File
from dualdiv.sources.report import LINE, ImportReport

Folder = Mapping[str, File]

# A set may lack friends or tags, but not these.
MAIN_FILES = ("user_artists.dat", "ratings.dat", "u.data")
# The order of the flags in MovieLens 100K's u.item, after the one for "unknown".
_GENRES = (  # noqa: SIM905
    "Action|Adventure|Animation|Children's|Comedy|Crime|Documentary|Drama|Fantasy|Film-Noir|Horror|Musical|Mystery|"
    "Romance|Sci-Fi|Thriller|War|Western"
).split("|")


def find_reader(folder: Folder) -> Callable[[Folder, ImportReport], ImportBatch] | None:
    """`folder` maps lower-case file names to files."""
    if "user_artists.dat" in folder and "artists.dat" in folder:
        return _hetrec
    if "u.data" in folder and "u.item" in folder:
        return _movielens_100k
    if any(name in folder and "::" in folder[name].preview() for name in ("ratings.dat", "movies.dat")):
        return _movielens_1m
    for name, partner in (("user_taggedartists.dat", "user_artists.dat and artists.dat"), ("u.data", "u.item")):
        if name in folder:
            raise InvalidInputError(f"{folder[name].label} needs {partner} beside it. Import the whole folder.")
    return None


def _hetrec(folder: Folder, report: ImportReport) -> ImportBatch:
    def read(name: str, content: str, encoding: str = "utf-8", /, **headings: str) -> pl.DataFrame:
        if name not in folder:
            return pl.DataFrame(schema={LINE: pl.UInt32, **dict.fromkeys(headings, pl.String)})
        header = find_header(folder[name], lambda cells: set(headings.values()) <= set(cells))
        if header is None:
            raise InvalidInputError(f"{folder[name].label}, line 1: expected {', '.join(headings.values())}.")
        layout = header.layout({role: header.cells.index(heading) for role, heading in headings.items()})
        # As published, the files have no quoting, and names hold bare quotes.
        saved_again = layout.separator != "\t" or folder[name].preview().startswith('"')
        layout = replace(layout, quoted=saved_again, encoding=encoding)
        return _whole(folder[name], layout, content, headings, report)

    artists = read("artists.dat", "HetRec artists", item="id", name="name")
    listens = read("user_artists.dat", "HetRec plays", user="userid", item="artistid", plays="weight")
    friends = read("user_friends.dat", "HetRec friends", user="userid", friend="friendid")
    words = read("tags.dat", "HetRec tag names", "latin-1", tag_id="tagid", tag="tagvalue")
    given = read("user_taggedartists.dat", "HetRec tags", user="userid", item="artistid", tag_id="tagid")
    if not given.is_empty():
        tagging = report.files[-1]
        for column, known, name in (("item", artists, "artists.dat"), ("tag_id", words, "tags.dat")):
            unknown = ~pl.col(column).is_in(known[column].implode())
            given = tagging.without(given, unknown, f"{column.replace('_', ' ')} is not in {name}", is_fault=False)
        tagging.kept = given.height
    tags = given.join(words, on="tag_id", maintain_order="left").select("user", "item", "tag")
    return ImportBatch(
        items=artists.drop(LINE),
        preferences=listens.drop(LINE),
        friends=friends.drop(LINE),
        tags=tags.unique(maintain_order=True).drop("user"),
        domain="music",
        research=True,
        source="HetRec Last.fm",
    )


def _movielens_100k(folder: Folder, report: ImportReport) -> ImportBatch:
    columns = {"item": 0, "name": 1} | {genre: position for position, genre in enumerate(_GENRES, 6)}
    layout = Layout("|", 6 + len(_GENRES), columns, quoted=False, encoding="latin-1")
    films = _whole(folder["u.item"], layout, "MovieLens films", ["item", "name"], report)
    flags = films.unpivot(_GENRES, index="item", variable_name="tag")
    return ImportBatch(
        items=films.select("item", "name"),
        tags=flags.filter(pl.col("value") == "1").drop("value"),
        preferences=_ratings(folder["u.data"], "\t", report),
        domain="films",
        research=True,
        source="MovieLens 100K",
    )


def _movielens_1m(folder: Folder, report: ImportReport) -> ImportBatch:
    items = tags = ratings = pl.DataFrame()
    if "movies.dat" in folder:
        layout = Layout("::", 3, {"item": 0, "name": 1, "tags": 2}, quoted=False, encoding="latin-1")
        films = _whole(folder["movies.dat"], layout, "MovieLens films", ["item", "name"], report)
        items = films.select("item", "name")
        tags = films.select("item", tag=pl.col("tags").str.split("|")).explode("tag").drop_nulls()
    if "ratings.dat" in folder:
        ratings = _ratings(folder["ratings.dat"], "::", report)
    return ImportBatch(
        items=items, tags=tags, preferences=ratings, domain="films", research=True, source="MovieLens 1M"
    )


def _ratings(file: File, separator: str, report: ImportReport) -> pl.DataFrame:
    layout = Layout(separator, 4, {"user": 0, "item": 1, "rating": 2, "stamp": 3}, quoted=False)
    ratings = _whole(file, layout, "MovieLens ratings", ["user", "item", "rating"], report)
    ratings = ratings.with_columns(time=milliseconds(ratings["stamp"]))
    entry = report.files[-1]
    ratings = entry.without(ratings, ~pl.col("rating").is_between(0, STARS), f"rating is not from 0 to {STARS:g}")
    ratings = without_the_future(ratings, "time", entry)
    entry.kept = ratings.height
    return ratings.drop(LINE, "stamp").with_columns(opinion_time="time")


def _whole(file: File, layout: Layout, content: str, required: Collection[str], report: ImportReport) -> pl.DataFrame:
    entry = report.start(file.label, content)
    empty = pl.DataFrame(schema={LINE: pl.UInt32, **dict.fromkeys(layout.columns, pl.String)})
    rows = pl.concat(check(block, entry, required) for block in chain([empty], read_delimited(file, layout, entry)))
    entry.kept = rows.height
    entry.refuse_if_mostly_bad()
    return rows
