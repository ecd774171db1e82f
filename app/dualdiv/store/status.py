"""Facts about the database as a whole."""

from sqlalchemy import Connection, exists, select

from dualdiv.store.tables import changes, state, users
from dualdiv.vocabulary import Domain


def stored_domain(connection: Connection) -> Domain | None:
    domain: Domain | None = connection.scalar(select(state.c.domain))
    return domain


def may_have_erased_user(connection: Connection, recent_rows: int) -> bool:
    """Whether the last `recent_rows` changes erased someone, or were too many to log, so that they might have."""
    version, log_start = connection.execute(select(state.c.version, state.c.log_start)).one()
    since = version - recent_rows
    is_gone = ~exists().where(users.c.key == changes.c.key)
    erasure = exists().where(changes.c.version > since, ~changes.c.is_item, is_gone)
    return bool(log_start > since or connection.scalar(select(erasure)))
