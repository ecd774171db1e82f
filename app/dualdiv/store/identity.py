"""What makes a user one person: the source of their id, their life, and their wish to stay private."""

import secrets
from enum import IntEnum

from sqlalchemy import ColumnElement, Connection, and_, bindparam, func, or_, select

from dualdiv.core.errors import not_found
from dualdiv.core.names import GUEST_PREFIX
from dualdiv.store.tables import users

# The operator's tables, REST writes, personal exports and synced profiles all draw on one set of ids.
OWN = "your own data"
# Stored, or exported, before sources were recorded.
UNRECORDED = "unrecorded"

_LIFE = select(users.c.life).where(users.c.id == bindparam("id"))


class OptOut(IntEnum):
    """Who said that a user is private. `--public` overrules neither, and a users table only an earlier table."""

    NONE = 0
    TABLE = 1
    PERSON = 2


def new_life() -> int:
    return secrets.randbits(63)


def read_life(connection: Connection, user_id: str) -> int | None:
    """A number that no other holder of this id has had or will have. A key comes again once a backup is restored."""
    life: int | None = connection.scalar(_LIFE, {"id": user_id})
    return life


def require_life(connection: Connection, user_id: str, life: int | None = None) -> int:
    """With `life`, a later user of the same id is as good as none."""
    stored = read_life(connection, user_id)
    if stored is None or life not in (None, stored):
        raise not_found("user", user_id)
    return stored


def is_guest() -> ColumnElement[bool]:
    """The first release's guests are known by their name as well, since anyone's customer may be `guest-17`."""
    earlier = and_(_id_starts_with("guest-"), users.c.name.is_not_distinct_from("Guest"))
    return or_(_id_starts_with(GUEST_PREFIX), earlier)


def _id_starts_with(prefix: str) -> ColumnElement[bool]:
    # Not LIKE, which on SQLite ignores case.
    return func.substr(users.c.id, 1, len(prefix)) == prefix
