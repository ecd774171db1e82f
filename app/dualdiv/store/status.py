"""Facts about the database as a whole."""

import numpy as np
from sqlalchemy import Connection, select

from dualdiv.store.changes import KEY_TYPE, Subject
from dualdiv.store.tables import changes, state, users
from dualdiv.vocabulary import Domain


def stored_domain(connection: Connection) -> Domain | None:
    domain: Domain | None = connection.scalar(select(state.c.domain))
    return domain


def may_have_erased_user(connection: Connection, recent_rows: int) -> bool:
    """Whether the last `recent_rows` changes erased someone, or were too many to log, so that they might have."""
    version, log_start = connection.execute(select(state.c.version, state.c.log_start)).one()
    since = version - recent_rows
    entries = select(changes.c.touched).where(changes.c.version > since, changes.c.subject == Subject.USERS.value)
    keys = {key for touched in connection.scalars(entries) for key in np.frombuffer(touched, KEY_TYPE).tolist()}
    return bool(log_start > since or keys.difference(connection.scalars(select(users.c.key))))
