"""Each edit logs all that it changed and nothing else, because that log is what keeps every worker fresh."""

import pytest
from sqlalchemy import func, select, update

from dualdiv.errors import InvalidInputError
from dualdiv.store import items, preferences, tables, users
from dualdiv.store.changes import Position, Subject, changes_since
from dualdiv.store.loading import read_state

ANN, BOB, CY = X, Y, Z = range(3)
NOTHING = (set(), set())


@pytest.fixture
def logged(database):
    """Runs an edit on a small database, and returns the users or (user, item) pairs, and the items, that it logged."""
    with database.write() as transaction:
        users.put_users(transaction, [{"id": "ann"}, {"id": "bob"}, {"id": "cy"}])
        similar = [{"id": "y", "provider": "P", "score": 0.5}]
        items.put_items(transaction, [{"id": "x", "similar": similar}, {"id": "y", "tags": ["rock"]}, {"id": "z"}])
        likes = [{"user_id": user, "item_id": "y"} for user in ("ann", "bob")]
        preferences.put_preferences(transaction, likes)
        users.put_friends(transaction, [{"user_id": "bob", "friend_id": "ann"}, {"user_id": "ann", "friend_id": "cy"}])

    def run(edit, *arguments):
        with database.write() as transaction:
            before = read_state(transaction.connection)
            edit(transaction, *arguments)
        with database.read() as connection:
            log = changes_since(connection, read_state(connection), Position(before.version, before.mark))
        keys = {subject: {key for each in log if each.subject is subject for key in each.keys} for subject in Subject}
        return keys[Subject.USERS] | {divmod(pair, 2**32) for pair in keys[Subject.PREFERENCES]}, keys[Subject.ITEMS]

    return run


def count(database, table, *conditions):
    with database.read() as connection:
        return connection.scalar(select(func.count()).select_from(table).where(*conditions))


def test_an_edit_is_logged_and_its_retry_is_not(logged):
    play = {"user_id": "cy", "item_id": "x", "event_id": "1"}
    to_z = [{"id": "z", "provider": "P", "score": 0.5}]
    for edit, arguments, expected in [
        (users.put_users, [[{"id": "bob", "public": True}, {"id": "ann", "public": False}]], ({BOB}, set())),
        (users.mute_style, ["cy", "friends", True], ({CY}, set())),
        (users.mute_style, ["cy", "friends", False], ({CY}, set())),
        (users.put_friends, [[{"user_id": "cy", "friend_id": "bob"}]], ({CY}, set())),
        (users.delete_friend, ["cy", "bob"], ({CY}, set())),
        (preferences.put_preferences, [[{"user_id": "ann", "item_id": "y", "rating": 0.1}]], ({(ANN, Y)}, set())),
        (preferences.put_preferences, [[{"user_id": "ann", "item_id": "y", "rating": None}]], ({(ANN, Y)}, set())),
        (preferences.add_plays, [[play]], ({(CY, X)}, set())),
        (preferences.delete_preference, ["cy", "x"], ({(CY, X)}, set())),
        (items.put_items, [[{"id": "z", "tags": ["Jazz"]}, {"id": "y", "tags": ["ROCK"]}]], (set(), {Z})),
        (items.put_items, [[{"id": "x", "similar": to_z}]], (set(), {X, Y, Z})),
        (items.delete_item, ["z"], (set(), {X, Z})),
        (items.delete_item, ["y"], ({(ANN, Y), (BOB, Y)}, {Y})),
    ]:
        assert logged(edit, *arguments) == expected, edit.__name__
        assert logged(edit, *arguments) == NOTHING, edit.__name__


def test_erasure_leaves_no_row(database, logged):
    logged(preferences.add_plays, [{"user_id": "ann", "item_id": "x", "event_id": "1"}])
    with database.write() as transaction:
        transaction.connection.execute(tables.history.insert().values(user_key=ANN, item_key=X, day=1, plays=1))

    assert logged(users.erase_user, "ann") == ({ANN, BOB}, set())

    for table in tables.metadata.tables.values():
        for column in table.c:
            if column.name in ("user_key", "friend_key") or column is tables.users.c.key:
                assert count(database, table, column == ANN) == 0, column
    assert count(database, tables.preferences) == 1


def test_a_full_profile_takes_edits_but_no_more_rows(database, logged, monkeypatch):
    monkeypatch.setattr(preferences, "MAX_PREFERENCES", 1)
    monkeypatch.setattr(users, "MAX_FRIENDS", 1)
    for edit, row in [
        (preferences.put_preferences, {"item_id": "x"}),
        (preferences.add_plays, {"item_id": "x", "event_id": "1"}),
        (users.put_friends, {"friend_id": "bob"}),
    ]:
        with pytest.raises(InvalidInputError, match="at most 1 "):
            logged(edit, [{"user_id": "ann", **row}])
    assert count(database, tables.play_receipts) == 0
    assert logged(preferences.put_preferences, [{"user_id": "ann", "item_id": "y", "plays": 2}]) == ({(ANN, Y)}, set())


def test_old_receipts_are_dropped(database, logged):
    logged(preferences.add_plays, [{"user_id": "ann", "item_id": "x", "event_id": "old"}])
    with database.write() as transaction:
        transaction.connection.execute(update(tables.play_receipts).values(received_at=0))
    logged(preferences.add_plays, [{"user_id": "ann", "item_id": "x", "event_id": "new"}])
    assert count(database, tables.play_receipts) == 1
