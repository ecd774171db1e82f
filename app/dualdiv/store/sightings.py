"""Adds what users saw and did to the impression log's tables. Adding anything twice changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, Table, select

from dualdiv.core.events import DAY, clock
from dualdiv.facts.fatigue import after_showing
from dualdiv.store.impression_tables import daily_totals, shown_lists, trial_totals, viewers
from dualdiv.store.rows import among_given, insert_into

_Totals = defaultdict[tuple[Any, ...], Counter[str]]
_STORED = select(shown_lists).where(
    among_given(shown_lists.c.nonce, "nonces"), among_given(shown_lists.c.user_id, "users")
)


class Sighting(NamedTuple):
    """A user saw these `items` of a list, by their places in it, and if there is a `kind`, did that with them.

    `trial` is 0 unless the list counts towards an experiment, for which this is then a success or not.
    """

    user_id: str
    body: bytes
    nonce: int
    time: int
    items: dict[int, int]
    trial: int
    arm: int
    kind: str | None = None
    is_positive: bool = False
    is_success: bool = False


def add_sightings(connection: Connection, sightings: Sequence[Sighting]) -> list[int]:
    """For each, how many of its items had not been counted before."""
    now, dialect = clock(), connection.dialect.name
    # In order, so that two writers never each wait for the other.
    users = [{"user_id": each, "time": now, "fatigue": b""} for each in sorted({each.user_id for each in sightings})]
    fatigue: dict[str, bytes] = dict(connection.execute(_locking(dialect), users).all())
    lists = _stored_lists(connection, sightings)
    by_day: _Totals = defaultdict(Counter)
    by_trial: _Totals = defaultdict(Counter)
    counted = []
    for user_id, body, nonce, time, items, trial, arm, kind, is_positive, is_success in sightings:
        blank = {"time": time, "served": body, "seen": {}, "has_response": False, "is_success": False}
        row = lists.setdefault((user_id, nonce), {"user_id": user_id, "nonce": nonce, **blank})
        seen, is_new = row["seen"], not row["seen"]
        news = [item for place, item in items.items() if str(place) not in seen]
        for place in map(str, items):
            seen[place] = sorted({*seen.get(place, ()), *([kind] if kind else ())})
        responses, successes = is_positive and not row["has_response"], is_success and not row["is_success"]
        row["has_response"] |= is_positive
        row["is_success"] |= is_success
        by_day[time // DAY, user_id].update(lists=is_new, impressions=len(news), responses=responses)
        if trial:
            by_trial[trial, user_id, arm].update(lists=is_new, successes=successes)
        fatigue[user_id] = after_showing(fatigue[user_id], news, now)
        counted.append(len(news))

    rows = [row | {"seen": orjson.dumps(row["seen"]).decode()} for row in lists.values()]
    connection.execute(_merging(dialect, shown_lists, ("seen", "has_response", "is_success")), rows)
    connection.execute(
        _merging(dialect, viewers, ("fatigue",)), [each | {"fatigue": fatigue[str(each["user_id"])]} for each in users]
    )
    days = _rows(by_day, ("day", "user_id"))
    connection.execute(_merging(dialect, daily_totals, (), ("lists", "impressions", "responses")), days)
    if trials := [row | {"time": now} for row in _rows(by_trial, ("trial", "user_id", "arm"))]:
        connection.execute(_merging(dialect, trial_totals, ("time",), ("lists", "successes")), trials)
    return counted


def _stored_lists(connection: Connection, sightings: Sequence[Sighting]) -> dict[tuple[str, int], dict[str, Any]]:
    wanted = {(each.user_id, each.nonce) for each in sightings}
    users, nonces = (list(set(each)) for each in zip(*wanted, strict=True))
    return {
        (row.user_id, row.nonce): {**row._mapping, "seen": orjson.loads(row.seen)}
        for row in connection.execute(_STORED, {"users": users, "nonces": nonces})
        if (row.user_id, row.nonce) in wanted
    }


def _rows(totals: _Totals, names: tuple[str, ...]) -> list[dict[str, Any]]:
    return [
        dict(zip(names, key, strict=True)) | {name: int(count) for name, count in counts.items()}
        for key, counts in totals.items()
    ]


@cache
def _locking(dialect: str) -> Any:
    return _merging(dialect, viewers, ("time",)).returning(viewers.c.user_id, viewers.c.fatigue)


@cache
def _merging(dialect: str, table: Table, replaced: tuple[str, ...], added: tuple[str, ...] = ()) -> Any:
    """An INSERT that, where the row is already there, replaces some columns and adds to others."""
    statement = insert_into(dialect, table)
    given = statement.excluded
    changes = {name: given[name] for name in replaced} | {name: table.c[name] + given[name] for name in added}
    return statement.on_conflict_do_update(index_elements=table.primary_key, set_=changes)
