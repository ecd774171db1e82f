"""Which builds have read this database, and how each was made, so that a lost snapshot can be made again."""

import time
import uuid

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from dualdiv.store import tables
from dualdiv.store.database import Database

# Enough for many replicas that each build their own snapshots, and for a long run of failed builds.
_KEPT = 10_000

_builds = tables.builds.c
_BY_ID = select(_builds.id).where(_builds.id == bindparam("id"))


def record_build(database: Database) -> str:
    build_id = uuid.uuid4().hex
    with database.write(wait=30) as transaction:
        transaction.connection.execute(insert(tables.builds), {"id": build_id, "started_at": int(time.time())})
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


def has_builds(connection: Connection) -> bool:
    return connection.scalar(select(_builds.id).limit(1)) is not None


def knows_build(connection: Connection, build_id: str) -> bool:
    return connection.scalar(_BY_ID, {"id": build_id}) is not None
