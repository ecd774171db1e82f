"""What reports read from the impression log."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Double, Row, cast, func, select

from dualdiv.store.impression_tables import daily_totals, shown_lists, trial_totals


class DayTotal(NamedTuple):
    users: int
    lists: int
    impressions: int
    responses: int


def read_arm_sums(connection: Connection, trial: int) -> dict[int, tuple[Any, ...]]:
    """For each arm that has users: their count, and Σl, Σs, Σl², Σs² and Σls of their lists and successes."""
    column = trial_totals.c
    # As integers, a square could overflow in PostgreSQL, and a sum would come back as a Decimal.
    lists, successes = cast(column.lists, Double), cast(column.successes, Double)
    terms: list[ColumnElement[Any]] = [lists, successes, lists * lists, successes * successes, lists * successes]
    query = select(column.arm, func.count(), *map(func.sum, terms)).where(column.trial == trial, column.lists > 0)
    return {arm: tuple(sums) for arm, *sums in connection.execute(query.group_by(column.arm))}


def read_days(connection: Connection) -> dict[int, DayTotal]:
    """By days since 1970, in UTC."""
    column = daily_totals.c
    sums = map(func.sum, (column.lists, column.impressions, column.responses))
    rows = connection.execute(select(column.day, func.count(), *sums).group_by(column.day))
    return {day: DayTotal(*map(int, totals)) for day, *totals in rows}


def count_viewers(connection: Connection) -> int:
    users = select(daily_totals.c.user_id).distinct().subquery()
    return connection.execute(select(func.count()).select_from(users)).scalar_one()


def count_viewers_on(connection: Connection, days: Collection[int], limit: int) -> int:
    """It stops counting at `limit`."""
    users = select(daily_totals.c.user_id).where(daily_totals.c.day.in_(days)).distinct().limit(limit)
    return len(connection.execute(users).all())


def read_latest_lists(connection: Connection, limit: int) -> Sequence[Row[str, bytes, str]]:
    """Each one's `user_id`, `served` and `seen`."""
    column = shown_lists.c
    query = select(column.user_id, column.served, column.seen).order_by(column.time.desc()).limit(limit)
    return connection.execute(query).all()
