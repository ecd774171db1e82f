"""One person's listening history, as Last.fm exporters, Spotify and ListenBrainz write it.

Only the artist, the time and the length of a play are taken from a record. Addresses and the like go no further.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from dualdiv.core.events import recorder_of
from dualdiv.core.names import match_name
from dualdiv.sources.batch import MADE_UP, ImportBatch
from dualdiv.sources.formats.cells import check
from dualdiv.sources.formats.columns import find_header, find_roles
from dualdiv.sources.formats.delimited import Layout, read_delimited
from dualdiv.sources.formats.files import File
from dualdiv.sources.formats.records import Records, as_frame, is_json, json_keys, read_json
from dualdiv.sources.report import FileReport, ImportReport

SHORTEST_PLAY_MS = 30_000
_PLAY = {"item_name": pl.String(), "mbid": pl.String(), "time": pl.Int64()}
_LASTFM_TO_CSV = re.compile(r'([,;\t])[ "]*\d\d? [A-Za-z]{3} \d{4},? \d\d?:\d\d[ ",;\t]*$')


@dataclass(frozen=True)
class History:
    file: File
    format: str
    read: Callable[[FileReport], Iterator[pl.DataFrame]]


def recognise_history(file: File) -> History | None:
    if is_json(file):
        return _recognise_json(file)
    header = find_header(file, lambda cells: {"item_name", "time"} <= find_roles(cells, {}).keys())
    if header:
        roles = find_roles(header.cells, {})
        of_plays = not roles.keys() & {"user", "item", "plays", "rating", "tag"} and "track" in header.cells
        layout = header.layout({role: roles[role] for role in _PLAY if role in roles})
        return History(file, "Last.fm history", partial(read_delimited, file, layout)) if of_plays else None
    # lastfm-to-csv writes no header: artist, album, track, date.
    lines = [line for line in file.preview().splitlines()[:50] if line.strip(" ,;\t")]
    dated = [found[1] for line in lines if (found := _LASTFM_TO_CSV.search(line))]
    if dated and 2 * len(dated) >= len(lines) and not find_header(file, lambda cells: "user" in find_roles(cells, {})):
        layout = Layout(dated[0], 4, {"item_name": 0, "time": 3})
        return History(file, "lastfm-to-csv history", partial(read_delimited, file, layout))
    return None


def read_histories(histories: Sequence[History], user: str, report: ImportReport) -> list[ImportBatch]:
    """One batch for each format. Formats time a play differently, so they are reconciled when they are written."""
    by_format = defaultdict(list)
    for history in histories:
        by_format[history.format].append(_plays(history, report.start(history.file.label, history.format)))
    # Files of one format may be parts of one export, or two exports that share plays.
    merged = {name: _by_moment(pl.concat(files), pl.col("plays").max()) for name, files in by_format.items()}
    return [_batch(plays, user, recorder_of(name)) for name, plays in merged.items() if plays.height]


def _recognise_json(file: File) -> History | None:
    def fields(inside: str | None = None, **keys: str) -> Callable[[FileReport], Iterator[pl.DataFrame]]:
        return lambda report: (as_frame(records, keys) for records in read_json(file, report, inside))

    keys = set(json_keys(file))
    if {"artistName", "msPlayed"} <= keys:
        return History(file, "Spotify history", fields(item_name="artistName", time="endTime", ms_played="msPlayed"))
    if (artist := "master_metadata_album_artist_name") in keys:
        return History(file, "Spotify extended history", fields(item_name=artist, time="ts", ms_played="ms_played"))
    if {"listened_at", "track_metadata"} <= keys:
        return History(file, "ListenBrainz history", lambda report: map(_listens, read_json(file, report)))
    if re.search(r'"scrobbles"\s*:\s*\[', file.preview()):
        return History(file, "lastfmstats history", fields("scrobbles", item_name="artist", time="date"))
    return None


def _listens(records: Records) -> pl.DataFrame:
    credited = [
        (line, {"item_name": name, "mbid": mbid, "time": listen.get("listened_at")})
        for line, listen in records
        for name, mbid in _credits(_object(listen.get("track_metadata")))
    ]
    return as_frame(credited, {name: name for name in _PLAY})


def _credits(track: dict[str, Any]) -> list[tuple[object, object]]:
    """A duet is a play of each of its artists."""
    mapping = _object(track.get("mbid_mapping"))
    artists = [_object(artist) for artist in _array(mapping.get("artists"))]
    if len(artists) > 1:
        return [(artist.get("artist_credit_name"), artist.get("artist_mbid")) for artist in artists]
    mbids = _array(mapping.get("artist_mbids") or _object(track.get("additional_info")).get("artist_mbids"))
    return [(track.get("artist_name"), mbids[0] if len(mbids) == 1 else None)]


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _array(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _plays(history: History, report: FileReport) -> pl.DataFrame:
    """How many plays each artist has at each time."""
    blocks, artist = [pl.DataFrame(schema=_PLAY)], pl.col("item_name")
    for rows in history.read(report):
        if "ms_played" in rows.columns:
            no_artist = artist.is_null() | (artist == "Unknown Artist")
            rows = report.without(rows, no_artist, "a podcast, an audiobook or an unknown artist", is_fault=False)
            rows = check(rows, report, ["item_name", "time", "ms_played"])
            short = pl.col("ms_played") < SHORTEST_PLAY_MS
            rows = report.without(rows, short, f"played for under {SHORTEST_PLAY_MS // 1000} s", is_fault=False)
        else:
            undated = pl.col("time").str.strip_chars() == ""
            rows = report.without(rows, undated, "no date, as for a track that was still playing", is_fault=False)
            rows = check(rows, report, ["item_name", "time"])
        blocks.append(rows.select(name for name in _PLAY if name in rows.columns))
        report.kept += rows.height
    report.refuse_if_mostly_bad()
    return _by_moment(pl.concat(blocks, how="diagonal"), pl.len())


def _by_moment(rows: pl.DataFrame, plays: pl.Expr) -> pl.DataFrame:
    # Not by MusicBrainz id, which one export may give for a play and another not.
    moments = rows.group_by("item_name", "time", maintain_order=True)
    return moments.agg(pl.col("mbid").first(ignore_nulls=True), plays=plays)


def _batch(plays: pl.DataFrame, user: str, recorder: int) -> ImportBatch:
    spellings = plays.group_by("item_name", maintain_order=True).agg(pl.col("plays").sum())
    commonest: dict[str, str] = {}
    usual = {
        name: commonest.setdefault(match_name(name) or name, name)
        for name in spellings.sort("plays", descending=True, maintain_order=True)["item_name"]
    }
    plays = plays.with_columns(name=pl.col("item_name").replace_strict(usual))
    artists = (
        plays.group_by("name", "mbid", maintain_order=True)
        .agg(pl.col("plays").sum())
        .sort(pl.col("mbid").is_not_null(), "plays", descending=True, maintain_order=True)
    )
    # Plays without a MusicBrainz id go to the namesake with the most plays. A second id may be another artist.
    namesake = pl.int_range(1, pl.len() + 1).over("name")
    suffix = pl.when(namesake > 1, pl.col("mbid").is_not_null()).then(pl.format(" ({})", namesake))
    artists = artists.select("name", "mbid", item=pl.concat_str(pl.lit(MADE_UP), "name", suffix, ignore_nulls=True))
    events = plays.join(artists, on=["name", "mbid"], nulls_equal=True, maintain_order="left").select(
        "item", "time", count="plays", user=pl.lit(user), recorder=recorder
    )
    items = artists.with_columns(added_by=pl.lit(user), incidental=True)
    return ImportBatch(items=items, events=events, domain="music", by_name=True)
