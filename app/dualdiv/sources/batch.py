"""What every source yields: tables that refer to users and items by outside ids."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from dualdiv.core.attributes import Type
from dualdiv.core.events import Meaning
from dualdiv.store.identity import OWN

# Ids repeat over millions of rows, and a category holds each in four bytes.
ID = pl.Categorical()
_TEXT, _COUNT, _NUMBER, _FLAG = pl.String(), pl.Int64(), pl.Float64(), pl.Boolean()

SCHEMAS: dict[str, dict[str, pl.DataType]] = {
    "users": {"user": ID, "name": _TEXT, "public": _FLAG, "muted": _TEXT, "source": _TEXT, "opt_out": pl.Int8()},
    "items": {
        "item": ID,
        "name": _TEXT,
        "mbid": _TEXT,
        "hidden": _FLAG,
        "provider": _TEXT,
        "listeners": _COUNT,
        "plays": _COUNT,
        # The user whose own data this item came with. If it is new, it goes when they are erased.
        "added_by": ID,
        # This row only names an item that other rows mention, and is not from a table of items.
        "incidental": _FLAG,
    },
    # The columns of `store.tables.preferences`, but `kind` is the opinion, `plays` is the total, and kinds are names.
    "preferences": {
        **{"user": ID, "item": ID, "kind": pl.Int8(), "plays": _COUNT, "rating": _NUMBER, "ignored": _FLAG},
        **dict.fromkeys(("time", "opinion_time", "summary", "summary_time"), _COUNT),
        **dict.fromkeys(("kinds", "last_kind"), ID),
    },
    "events": {"user": ID, "item": ID, "time": _COUNT, "kind": ID, "recorder": pl.Int32(), "count": _COUNT},
    # A tag that is `stated` is a catalogue's word and not a vote, so it weighs as much as the item's heaviest.
    "tags": {"item": ID, "tag": ID, "weight": _NUMBER, "stated": _FLAG},
    "friends": {"user": ID, "friend": ID},
    "similarities": {"item": ID, "other": ID, "provider": ID, "score": _NUMBER},
    # JSON objects, which change only the attributes that they name.
    "item_attributes": {"item": ID, "attributes": _TEXT},
    "user_attributes": {"user": ID, "attributes": _TEXT},
    "receipts": {"user": ID, "event_id": _TEXT, "received_at": _COUNT},
    "erasures": {"hash_key": _TEXT, "id_hash": _TEXT},
}
USER_COLUMNS = ("user", "friend", "added_by")
ITEM_COLUMNS = ("item", "other")

# Starts the id of an item that came with only a name. Such an item takes a catalogue's id when one arrives.
MADE_UP = "name:"


@dataclass(eq=False)
class ImportBatch:
    """Frames with any of the columns in `SCHEMAS`. A missing or null value leaves what is stored as it is.

    A user or item exists once any frame mentions it. Repeated rows add up their plays and tag weights; for other
    values the last one counts. Leave `kind` null unless the person chose it: it then follows from the rating or the
    plays, and does not undo a dislike. An event is one play, by our own record, unless it says otherwise.
    """

    users: pl.DataFrame = field(default_factory=pl.DataFrame)
    items: pl.DataFrame = field(default_factory=pl.DataFrame)
    preferences: pl.DataFrame = field(default_factory=pl.DataFrame)
    events: pl.DataFrame = field(default_factory=pl.DataFrame)
    tags: pl.DataFrame = field(default_factory=pl.DataFrame)
    friends: pl.DataFrame = field(default_factory=pl.DataFrame)
    similarities: pl.DataFrame = field(default_factory=pl.DataFrame)
    item_attributes: pl.DataFrame = field(default_factory=pl.DataFrame)
    user_attributes: pl.DataFrame = field(default_factory=pl.DataFrame)
    receipts: pl.DataFrame = field(default_factory=pl.DataFrame)
    erasures: pl.DataFrame = field(default_factory=pl.DataFrame)
    domain: str | None = None
    # For a database that has no domain yet, if `domain` gives none.
    suggested_domain: str | None = None
    # Whose ids these are, for the users whose rows do not say.
    source: str = OWN
    # Written by `dualdiv export`.
    exported: bool = False
    # Make its users public, but for those who are said to be private.
    publish: bool = False
    # Match items to the catalogue by MusicBrainz id and name. An item's id is then only a proposal, for a new one.
    by_name: bool = False
    # When false, rows about unmatched items are left out, and the catalogue is not touched.
    add_items: bool = True
    # A research set: its new users are public, and it holds their whole profiles.
    research: bool = False
    # The kinds of event that an export's own database had defined.
    meanings: Mapping[str, Meaning] = field(default_factory=dict)
    # For an attribute that is not named here, its first value decides.
    attribute_types: Mapping[str, Type] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for table, schema in SCHEMAS.items():
            frame: pl.DataFrame = getattr(self, table)
            if unknown := set(frame.columns) - set(schema):
                raise ValueError(f"A batch's {table} have no column {sorted(unknown)}")
            setattr(self, table, conform(frame, table))

    @property
    def is_personal(self) -> bool:
        return not self.exported and self.items["added_by"].is_not_null().any()

    def frames(self) -> dict[str, pl.DataFrame]:
        return {table: getattr(self, table) for table in SCHEMAS}

    def mentioned(self, columns: tuple[str, ...]) -> pl.Series:
        """The ids in `USER_COLUMNS` or `ITEM_COLUMNS`, in order of first appearance."""
        found = [frame[name] for frame in self.frames().values() for name in columns if name in frame.columns]
        distinct = [ids.unique(maintain_order=True).drop_nulls().rename("id") for ids in found]
        return pl.concat(distinct).unique(maintain_order=True)


def with_frames(batch: ImportBatch, frames: Mapping[str, pl.DataFrame]) -> ImportBatch:
    changes: dict[str, Any] = dict(frames)
    return replace(batch, **changes)


def conform(frame: pl.DataFrame, table: str) -> pl.DataFrame:
    """The frame with exactly the table's columns and types."""
    schema = SCHEMAS[table]
    if frame.is_empty():
        return pl.DataFrame(schema=schema)
    return frame.select(
        (pl.col(name).cast(dtype) if name in frame.columns else pl.lit(None, dtype).alias(name))
        for name, dtype in schema.items()
    )
