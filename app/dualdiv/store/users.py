"""Create, edit and erase users, and the links between them."""

from collections.abc import Sequence

from sqlalchemy import delete, update

from dualdiv.errors import InvalidInputError
from dualdiv.store import tables
from dualdiv.store.edits import MAX_FRIENDS, FriendRow, UserRow
from dualdiv.store.rows import assign_keys, find_keys, only, refuse_more_than, require_key, require_keys, upsert
from dualdiv.store.tables import friends, users
from dualdiv.store.transaction import Transaction
from dualdiv.vocabulary import STYLES, Style


def put_users(transaction: Transaction, edits: Sequence[UserRow]) -> int:
    """Returns how many users were added or altered, as the other `put_` functions do for their rows."""
    keys = assign_keys(transaction.connection, users, [edit["id"] for edit in edits], transaction.new_user_keys)
    rows = []
    for edit in edits:
        row = {"key": keys[edit["id"]], **only(edit, "id", "name", "public")}
        if "muted_styles" in edit:
            row["muted"] = sum({1 << STYLES.index(style) for style in edit["muted_styles"]})
        rows.append(row)
    return transaction.changed_users(upsert(transaction.connection, users, rows, lambda row: {"public": False}))


def admit_users(transaction: Transaction, ids: Sequence[str], add_new: bool) -> int:
    """Make sure that these users exist, by adding the missing ones as private users or by refusing them."""
    if not add_new:
        require_keys(transaction.connection, users, ids)
        return 0
    stored = find_keys(transaction.connection, users, ids)
    return put_users(transaction, [{"id": id_} for id_ in ids if id_ not in stored])


def mute_style(transaction: Transaction, user_id: str, style: Style, muted: bool) -> None:
    key = require_key(transaction.connection, users, user_id)
    bit = 1 << STYLES.index(style)
    mask = users.c.muted.bitwise_or(bit) if muted else users.c.muted.bitwise_and(~bit)
    statement = update(users).where(users.c.key == key, users.c.muted != mask).values(muted=mask)
    transaction.changed_users(transaction.connection.scalars(statement.returning(users.c.key)).all())


def erase_user(transaction: Transaction, user_id: str) -> None:
    connection = transaction.connection
    key = connection.scalar(delete(users).where(users.c.id == user_id).returning(users.c.key))
    if key is None:
        return
    followers = connection.scalars(delete(friends).where(friends.c.friend_key == key).returning(friends.c.user_key))
    # Apart, because workers put off an entry that holds many keys, and must not put off the erasure.
    transaction.changed_users([key])
    transaction.changed_users(followers.all())
    for table in (tables.preferences, friends, tables.history, tables.play_receipts):
        connection.execute(delete(table).where(table.c.user_key == key))


def put_friends(transaction: Transaction, links: Sequence[FriendRow]) -> int:
    connection = transaction.connection
    keys = require_keys(connection, users, [id_ for link in links for id_ in (link["user_id"], link["friend_id"])])
    for link in links:
        if link["user_id"] == link["friend_id"]:
            raise InvalidInputError(f"User {link['user_id']!r} cannot be their own friend.")
    rows = ({"user_key": keys[link["user_id"]], "friend_key": keys[link["friend_id"]]} for link in links)
    changed = [user_key for user_key, _ in upsert(connection, friends, rows)]
    refuse_more_than(MAX_FRIENDS, connection, friends, changed)
    return transaction.changed_users(changed)


def delete_friend(transaction: Transaction, user_id: str, friend_id: str) -> None:
    connection = transaction.connection
    key = require_key(connection, users, user_id)
    friend_keys = find_keys(connection, users, [friend_id]).values()
    statement = delete(friends).where(friends.c.user_key == key, friends.c.friend_key.in_(friend_keys))
    transaction.changed_users(connection.scalars(statement.returning(friends.c.user_key)).all())
