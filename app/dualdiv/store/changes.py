"""The log of what each write touched, from which every worker catches up.

Each write gives the database a new random mark, and its entries name the mark before it. A restored backup can reach
any version number again, but never the same mark, so a reader can tell whether the log continues what it has seen.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select

from dualdiv.store import tables

KEY_TYPE = np.dtype("<i8")

_SINCE = select(tables.changes).where(tables.changes.c.version > bindparam("version")).order_by("version")


class Subject(IntEnum):
    """What an entry's keys stand for. The numbers are stored, so they never change."""

    USERS = 1
    ITEMS = 2
    PREFERENCES = 3


class Change(NamedTuple):
    """`keys` are sorted and distinct. Those of preferences come from `pair_keys`. `rows` is how many changed."""

    subject: Subject
    keys: NDArray[np.int64]
    rows: int


class Position(NamedTuple):
    """A moment in one database's history."""

    version: int
    mark: int


class ForkedError(Exception):
    """The database no longer descends from that moment, as when a backup has been restored."""


def changes_since(connection: Connection, state: Any, seen: Position) -> list[Change] | None:
    """None if a build has dropped that part of the log."""
    if state.mark == seen.mark:
        return []
    if seen.version < state.log_start:
        return None
    entries = connection.execute(_SINCE, {"version": seen.version}).all()
    if not entries or entries[0].previous_mark != seen.mark:
        raise ForkedError
    versions = [seen.version, *(entry.version for entry in entries)]
    return [
        Change(Subject(entry.subject), np.frombuffer(entry.touched, KEY_TYPE), entry.version - before)
        for before, entry in zip(versions, entries, strict=False)
    ]
