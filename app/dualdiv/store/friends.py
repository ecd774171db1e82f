"""Links between users.

A user must not learn from a link which private ids exist. So a link that they ask for themselves, to anyone whom they
may not be told about, waits in `friend_requests`. That takes the same steps and the same room whether or not the id
exists, and workers hear nothing of it. It becomes a link once the other user is public or links back.
"""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, delete, exists, func, or_, select, update

from dualdiv.core.edits import MAX_FRIENDS, FriendRow
from dualdiv.core.errors import InvalidInputError
from dualdiv.store.counts import count_added, count_removed
from dualdiv.store.erasures import keyed_hash
from dualdiv.store.identity import require_life
from dualdiv.store.rows import among, insert_new, require_key, require_keys
from dualdiv.store.tables import NOBODY, friend_counts, friend_requests, friends, users
from dualdiv.store.transaction import Transaction


def put_friends(transaction: Transaction, links: Sequence[FriendRow]) -> int:
    connection = transaction.connection
    keys = require_keys(connection, users, [id_ for link in links for id_ in (link["user_id"], link["friend_id"])])
    for link in links:
        if link["user_id"] == link["friend_id"]:
            raise InvalidInputError(f"User {link['user_id']!r} cannot be their own friend.")
    rows = [{"user_key": keys[link["user_id"]], "friend_key": keys[link["friend_id"]]} for link in links]
    owners = [user_key for user_key, _ in insert_new(connection, friends, rows)]
    count_added(connection, friend_counts, owners, MAX_FRIENDS)
    grant_requests(transaction, owners)
    return transaction.changed_users(owners)


def request_friend(transaction: Transaction, user_id: str, friend_id: str) -> None:
    """`put_friends` for a caller who may not know which ids exist."""
    connection = transaction.connection
    key, other = require_key(connection, users, user_id), _key_or_nobody(friend_id)
    asked_first = exists().where(friend_requests.c.user_key == other, friend_requests.c.friend_key == key)
    other_key, is_known = connection.execute(select(other, or_(is_open_to(other, key), asked_first))).one()
    request = {"user_key": key, "id_hash": _id_hash(connection, user_id, friend_id)}
    if is_known or friend_id == user_id:
        count_removed(connection, friend_counts, _delete_request(connection, key, user_id, friend_id))
        put_friends(transaction, [{"user_id": user_id, "friend_id": friend_id}])
        return
    added = insert_new(connection, friend_requests, [request | {"friend_key": other_key}])
    count_added(connection, friend_counts, [key for _ in added], MAX_FRIENDS)
    # The id may have come into use since an earlier request.
    connection.execute(update(friend_requests).filter_by(**request).values(friend_key=other_key))


def delete_friend(transaction: Transaction, user_id: str, friend_id: str, discreetly: bool = False) -> None:
    """`discreetly` logs a change even if there was no link, for a caller who may not know which ids exist."""
    connection = transaction.connection
    key = require_key(connection, users, user_id)
    link = friends.c.user_key == key, friends.c.friend_key == _key_or_nobody(friend_id)
    ended = connection.scalars(delete(friends).where(*link).returning(friends.c.user_key)).all()
    count_removed(connection, friend_counts, [*ended, *_delete_request(connection, key, user_id, friend_id)])
    transaction.changed_users([key] if discreetly else ended)


def end_links(transaction: Transaction, condition: ColumnElement[bool]) -> None:
    """Delete the rows of `friends` that meet a condition."""
    owners = transaction.connection.scalars(delete(friends).where(condition).returning(friends.c.user_key)).all()
    count_removed(transaction.connection, friend_counts, owners)
    transaction.changed_users(owners)


def grant_requests(transaction: Transaction, keys: Sequence[int] | None = None) -> None:
    """Turn into links the requests to these users, or to anyone, that need wait no longer."""
    connection, asker, asked = transaction.connection, friend_requests.c.user_key, friend_requests.c.friend_key
    granting = delete(friend_requests).where(is_open_to(asked, asker)).returning(asker, asked)
    if keys is None or keys:
        granted = connection.execute(granting if keys is None else granting.where(among(asked, keys))).all()
        added = set(insert_new(connection, friends, [row._asdict() for row in granted]))
        count_removed(connection, friend_counts, [row.user_key for row in granted if tuple(row) not in added])
        transaction.changed_users([user_key for user_key, _ in added])


def is_open_to(key: ColumnElement[int], asker: ColumnElement[int] | int) -> ColumnElement[bool]:
    """Whether someone who links to this user may be told of them. It is `facts.privacy.may_name`, for SQL."""
    user, link = users.alias(), friends.alias()
    is_public = exists().where(user.c.key == key, user.c.public)
    return or_(is_public, exists().where(link.c.user_key == key, link.c.friend_key == asker))


def _key_or_nobody(user_id: str) -> ColumnElement[int]:
    named = users.alias()
    return func.coalesce(select(named.c.key).where(named.c.id == user_id).scalar_subquery(), NOBODY)


def _id_hash(connection: Connection, user_id: str, friend_id: str) -> str:
    # The id may be an erased one, which must not come back to the disk.
    return keyed_hash(str(require_life(connection, user_id)), friend_id)


def _delete_request(connection: Connection, key: int, user_id: str, friend_id: str) -> Sequence[int]:
    request = delete(friend_requests).filter_by(user_key=key, id_hash=_id_hash(connection, user_id, friend_id))
    return connection.scalars(request.returning(friend_requests.c.user_key)).all()
