"""Facts about the database as a whole."""

from sqlalchemy import Connection, select

from dualdiv.store.tables import state
from dualdiv.vocabulary import Domain


def stored_domain(connection: Connection) -> Domain | None:
    domain: Domain | None = connection.scalar(select(state.c.domain))
    return domain
