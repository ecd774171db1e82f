"""Which builds have read this database, and how each was made, so that a lost snapshot can be made again."""

import time
import uuid

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from dualdiv.store import tables
from dualdiv.store.database import Database
from dualdiv.store.kinds import store_meanings

# Enough for many replicas that each build their own snapshots, and for a long run of failed builds.
_KEPT = 10_000
_YOUNG_SECONDS = 30 * 86_400

_builds = tables.builds.c
_BY_ID = select(_builds.id).where(_builds.id == bindparam("id"))


def record_build(database: Database) -> str:
    build_id = uuid.uuid4().hex
    with database.write(wait=30) as transaction:
        row = {"id": build_id, "started_at": int(time.time()), "next_item_key": transaction.new_item_keys(0).start}
        transaction.connection.execute(insert(tables.builds), row)
        store_meanings(transaction.connection, transaction.config.kinds)
        oldest_kept = select(_builds.started_at).order_by(_builds.started_at.desc()).offset(_KEPT).limit(1)
        transaction.connection.execute(
            delete(tables.builds).where(_builds.started_at < oldest_kept.scalar_subquery(), _builds.recipe.is_(None))
        )
    return build_id


def record_recipe(database: Database, build_id: str, recipe: str) -> None:
    """Only the latest is kept."""
    with database.write(wait=30) as transaction:
        transaction.connection.execute(update(tables.builds).where(_builds.recipe.is_not(None)).values(recipe=None))
        transaction.connection.execute(update(tables.builds).where(_builds.id == build_id).values(recipe=recipe))


def stored_recipe(connection: Connection) -> str | None:
    recipe: str | None = connection.scalar(select(_builds.recipe).where(_builds.recipe.is_not(None)))
    return recipe


def first_items_added(connection: Connection) -> tuple[int, int]:
    """The first key that came after the first build, and the first of those that came in the last 30 days."""
    first = connection.scalar(select(func.min(_builds.next_item_key))) or 0
    is_old = _builds.started_at < time.time() - _YOUNG_SECONDS
    return first, connection.scalar(select(func.max(_builds.next_item_key)).where(is_old)) or first


def has_builds(connection: Connection) -> bool:
    return connection.scalar(select(_builds.id).limit(1)) is not None


def knows_build(connection: Connection, build_id: str) -> bool:
    return connection.scalar(_BY_ID, {"id": build_id}) is not None
