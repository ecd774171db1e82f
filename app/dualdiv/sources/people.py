"""Whether incoming users are the stored ones of the same id, and who of them is public."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from dualdiv.core.errors import InvalidInputError
from dualdiv.sources import merging
from dualdiv.sources.batch import ImportBatch
from dualdiv.sources.matching import HOW_TO_SETTLE_IDS
from dualdiv.store.identity import OWN, UNRECORDED, OptOut

_RESEARCH_ID = r"^(\d+|[0-9a-f]{40}|user_\d{6})$"


def merged_users(users: pl.DataFrame, stored: pl.DataFrame, batch: ImportBatch) -> pl.DataFrame:
    """The rows to store, and `kept_private` for those whom the batch would have published but for an opt-out."""
    rows = merging.beside(users, stored, ["key"])
    said, earlier = pl.col("public"), pl.col("opt_out_stored").fill_null(OptOut.NONE.value)
    overruled = earlier > pl.when(said).then(OptOut.TABLE.value).otherwise(OptOut.NONE.value)
    wanted = pl.coalesce(said, pl.lit(True) if batch.publish else "public_stored", batch.research)
    public = wanted & ~overruled
    # An export says who opted out. In any other table, false is the operator's word.
    given = pl.coalesce("opt_out", pl.when(~said).then(OptOut.TABLE.value))
    recorded = pl.when(pl.col("source_stored") != UNRECORDED).then("source_stored")
    lives = np.random.default_rng().integers(2**63, size=rows.height)
    return rows.with_columns(life=lives).select(
        "key",
        "id",
        pl.coalesce("name", "name_stored"),
        pl.col("attributes_stored").alias("attributes"),
        pl.coalesce("muted", "muted_stored", pl.lit("")),
        life=pl.coalesce("life_stored", "life"),
        source=pl.coalesce(recorded, "source"),
        public=public,
        opt_out=pl.when(public).then(OptOut.NONE.value).otherwise(pl.max_horizontal(earlier, given)),
        kept_private=wanted & overruled,
    )


@dataclass
class Namesakes:
    """The users of one import whose ids are stored already.

    Two recorded sources that differ are a clash. Where a source is not on record, or may be another edition of a
    research set, the users are taken for the same people only if they have the same items.
    """

    _doubtful: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.Int32))
    _example: str = ""
    _look_alike: bool = True
    _whole_profiles: bool = False
    _stored: int = 0
    _incoming: int = 0
    _repeated: int = 0

    def compare_sources(self, users: pl.DataFrame, stored: pl.DataFrame, batch: ImportBatch) -> None:
        shared = merging.beside(users.filter(pl.col("key").is_not_null()), stored, ["key"])
        here, there = pl.col("source"), pl.col("source_stored")
        clashes = shared.filter(here != there, here != UNRECORDED, there != UNRECORDED)
        if clashes.height:
            user_id, source, stored_source = clashes.select("id", here, there).row(0)
            advice = " For a personal export, choose another --user." if batch.is_personal else ""
            raise InvalidInputError(
                f"{clashes.height:,} of these user ids already belong to other people: {user_id!r} is from "
                f"{stored_source} in the database and from {source} here. {HOW_TO_SETTLE_IDS}{advice}"
            )
        of_research = _may_be_of_research("") | batch.research
        # Those who would be public anyway lose nothing by being taken for the public users of an earlier import.
        published = pl.coalesce("public", batch.publish) & (there == UNRECORDED)
        doubtful = shared.filter(of_research | (_may_be_of_research("_stored") & ~published))
        if doubtful.height:
            self._doubtful = pl.concat([self._doubtful, doubtful["key"]])
            self._example = doubtful["id"][0]
            self._look_alike &= doubtful.select((of_research == _may_be_of_research("_stored")).all()).item()
            self._whole_profiles |= batch.research

    def compare_tastes(self, frames: list[pl.DataFrame], stored: pl.DataFrame) -> None:
        """Each has rows about users and items, for some of the users."""
        if len(self._doubtful):
            incoming, stored = (
                rows.select(merging.PAIR).filter(pl.col("user_key").is_in(self._doubtful.implode()))
                for rows in (pl.concat(each.select(merging.PAIR) for each in frames).unique(), stored)
            )
            self._stored += stored.height
            self._incoming += incoming.height
            self._repeated += stored.join(incoming, on=merging.PAIR, how="semi").height

    def refuse_if_others(self) -> None:
        is_part = not self._whole_profiles and 2 * self._repeated > self._incoming
        if not (2 * self._repeated >= self._stored or is_part if self._stored else self._look_alike):
            raise InvalidInputError(
                f"Some of these user ids already belong to people who seem to be others, such as {self._example!r}. "
                f"{HOW_TO_SETTLE_IDS}"
            )


def _may_be_of_research(suffix: str) -> pl.Expr:
    source, public, name = (pl.col(column + suffix) for column in ("source", "public", "name"))
    anonymous = public.fill_null(False) & name.is_null() & pl.col("id").str.contains(_RESEARCH_ID)
    return pl.when(source == UNRECORDED).then(anonymous).otherwise(source != OWN)
