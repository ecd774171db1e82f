"""Set and remove likes and dislikes, and count plays as they happen."""

import time
from collections import Counter
from collections.abc import Sequence

from sqlalchemy import Connection, case, delete, func, select, tuple_

from dualdiv.core.edits import MAX_PREFERENCES, PlayRow, PreferenceRow
from dualdiv.core.vocabulary import Kind
from dualdiv.store.counts import count_added, count_removed
from dualdiv.store.rows import RowValues, find_keys, insert_into, insert_new, only, require_key, require_keys, upsert
from dualdiv.store.tables import history, items, play_receipts, preference_counts, preferences, users
from dualdiv.store.transaction import Transaction

# Fewer plays than this, in a whole listening history, are no sign of liking.
LEAST_PLAYS_OF_A_FAVOURITE = 3
RECEIPT_DAYS = 30
# A write drops as many expired receipts as it adds new ones, and this many more.
_EXTRA_RECEIPTS_DROPPED = 50


def put_preferences(transaction: Transaction, edits: Sequence[PreferenceRow]) -> int:
    connection = transaction.connection
    user_keys = require_keys(connection, users, [edit["user_id"] for edit in edits])
    item_keys = require_keys(connection, items, [edit["item_id"] for edit in edits])
    rows = []
    for edit in edits:
        row: RowValues = {"user_key": user_keys[edit["user_id"]], "item_key": item_keys[edit["item_id"]]}
        if "kind" in edit:
            row["kind"] = Kind[edit["kind"].upper()].value
        elif (rating := edit.get("rating")) is not None:
            row["kind"] = Kind.of_rating(rating).value
        rows.append(row | only(edit, "plays", "rating", "ignored"))
    added = _add_likes(connection, [only(row, "user_key", "item_key") for row in rows])
    detailed = [row for row in rows if len(row) > len(preferences.primary_key)]
    altered = upsert(connection, preferences, detailed, lambda row: {"kind": Kind.LIKE.value})
    return transaction.changed_preferences(list({*added, *altered}))


def _add_likes(connection: Connection, pairs: list[RowValues]) -> list[tuple[int, int]]:
    """Give a row to each pair that lacks one, and return those pairs."""
    added = insert_new(connection, preferences, [pair | {"kind": Kind.LIKE.value} for pair in pairs])
    count_added(connection, preference_counts, (user_key for user_key, _ in added), MAX_PREFERENCES)
    return added


def delete_preference(transaction: Transaction, user_id: str, item_id: str) -> None:
    connection = transaction.connection
    user_key = require_key(connection, users, user_id)
    item_keys = find_keys(connection, items, [item_id]).values()
    connection.execute(delete(history).where(history.c.user_key == user_key, history.c.item_key.in_(item_keys)))
    statement = delete(preferences).where(preferences.c.user_key == user_key, preferences.c.item_key.in_(item_keys))
    removed = connection.execute(statement.returning(*preferences.primary_key)).all()
    count_removed(connection, preference_counts, (row.user_key for row in removed))
    transaction.changed_preferences(removed)


def add_plays(transaction: Transaction, events: Sequence[PlayRow]) -> int:
    """Returns how many events were new. A first play makes a like, and a dislike or a rating keeps its kind."""
    connection = transaction.connection
    user_keys = require_keys(connection, users, [event["user_id"] for event in events])
    item_keys = require_keys(connection, items, [event["item_id"] for event in events])
    # Reversed, so that the first of two events with one id is the one that counts.
    by_receipt = {(user_keys[event["user_id"]], event["event_id"]): event for event in reversed(events)}
    new_receipts = _issue_receipts(transaction, list(by_receipt)) if events else []
    if not new_receipts:
        return 0

    totals: Counter[tuple[int, int]] = Counter()
    for user_key, event_id in new_receipts:
        event = by_receipt[user_key, event_id]
        totals[user_key, item_keys[event["item_id"]]] += event.get("plays", 1)
    _add_likes(connection, [{"user_key": user_key, "item_key": item_key} for user_key, item_key in totals])
    statement = insert_into(connection, preferences)
    added = func.coalesce(preferences.c.plays, 0) + statement.excluded.plays
    merely_seen = (preferences.c.kind == Kind.SEEN.value) & preferences.c.rating.is_(None)
    kind = case((merely_seen & (added >= LEAST_PLAYS_OF_A_FAVOURITE), Kind.LIKE.value), else_=preferences.c.kind)
    adding = statement.on_conflict_do_update(
        index_elements=preferences.primary_key, set_={"plays": added, "kind": kind}
    )
    changed = connection.execute(
        adding.returning(*preferences.primary_key),
        [
            {"user_key": user_key, "item_key": item_key, "kind": Kind.LIKE.value, "plays": plays}
            for (user_key, item_key), plays in totals.items()
        ],
    ).all()
    transaction.changed_preferences(changed)
    return len(new_receipts)


def _issue_receipts(transaction: Transaction, receipts: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Store those (user key, event id) pairs that are new, and return them."""
    connection, now = transaction.connection, int(time.time())
    expired = play_receipts.c.received_at < now - RECEIPT_DAYS * 86_400
    oldest = select(*play_receipts.primary_key).where(expired).order_by(play_receipts.c.received_at)
    some = oldest.limit(len(receipts) + _EXTRA_RECEIPTS_DROPPED)
    connection.execute(delete(play_receipts).where(tuple_(*play_receipts.primary_key).in_(some)))
    statement = insert_into(connection, play_receipts).on_conflict_do_update(
        index_elements=play_receipts.primary_key, set_={"received_at": now}, where=expired
    )
    rows = [{"user_key": key, "event_id": event_id, "received_at": now} for key, event_id in receipts]
    stored = connection.execute(statement.returning(play_receipts.c.user_key, play_receipts.c.event_id), rows)
    return [(key, event_id) for key, event_id in stored]
