"""Which builds read this database. A restored backup lacks the later ones, so their snapshots are not trusted."""

import time
import uuid

from sqlalchemy import Connection, bindparam, delete, insert, select

from dualdiv.store import tables
from dualdiv.store.database import Database

# Enough for many replicas that each build their own snapshots, and for a long run of failed builds.
_KEPT = 10_000
_BY_ID = select(tables.builds.c.id).where(tables.builds.c.id == bindparam("id"))


def record_build(database: Database) -> str:
    build_id, columns = uuid.uuid4().hex, tables.builds.c
    with database.write(wait=30) as transaction:
        transaction.connection.execute(insert(tables.builds), {"id": build_id, "started_at": int(time.time())})
        oldest_kept = select(columns.started_at).order_by(columns.started_at.desc()).offset(_KEPT).limit(1)
        transaction.connection.execute(delete(tables.builds).where(columns.started_at < oldest_kept.scalar_subquery()))
    return build_id


def knows_build(connection: Connection, build_id: str) -> bool:
    return connection.scalar(_BY_ID, {"id": build_id}) is not None
