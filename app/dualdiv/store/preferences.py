"""Set and remove likes and dislikes, and count plays as they happen."""

import time
from collections import Counter
from collections.abc import Sequence

from sqlalchemy import case, delete, func

from dualdiv.store.edits import MAX_PREFERENCES, PlayRow, PreferenceRow
from dualdiv.store.rows import Values, find_keys, insert_into, only, refuse_more_than, require_key, require_keys, upsert
from dualdiv.store.tables import history, items, play_receipts, preferences, users
from dualdiv.store.transaction import Transaction
from dualdiv.vocabulary import Kind

LEAST_LIKED_RATING = 4
HIGHEST_DISLIKED_RATING = 2
# Fewer plays than this, in a whole listening history, are no sign of liking.
LEAST_PLAYS_OF_A_FAVOURITE = 3
RECEIPT_DAYS = 30


def put_preferences(transaction: Transaction, edits: Sequence[PreferenceRow]) -> int:
    connection = transaction.connection
    user_keys = require_keys(connection, users, [edit["user_id"] for edit in edits])
    item_keys = require_keys(connection, items, [edit["item_id"] for edit in edits])
    rows = []
    for edit in edits:
        row: Values = {"user_key": user_keys[edit["user_id"]], "item_key": item_keys[edit["item_id"]]}
        if "kind" in edit:
            row["kind"] = Kind[edit["kind"].upper()].value
        elif (rating := edit.get("rating")) is not None:
            row["kind"] = _kind_of_rating(rating).value
        rows.append(row | only(edit, "plays", "rating", "ignored"))
    changed = upsert(connection, preferences, rows, lambda row: {"kind": Kind.LIKE.value})
    refuse_more_than(MAX_PREFERENCES, connection, preferences, (user_key for user_key, _ in changed))
    return transaction.changed_preferences(changed)


def _kind_of_rating(rating: float) -> Kind:
    if rating >= LEAST_LIKED_RATING:
        return Kind.LIKE
    return Kind.DISLIKE if rating <= HIGHEST_DISLIKED_RATING else Kind.SEEN


def delete_preference(transaction: Transaction, user_id: str, item_id: str) -> None:
    connection = transaction.connection
    user_key = require_key(connection, users, user_id)
    item_keys = find_keys(connection, items, [item_id]).values()
    connection.execute(delete(history).where(history.c.user_key == user_key, history.c.item_key.in_(item_keys)))
    statement = delete(preferences).where(preferences.c.user_key == user_key, preferences.c.item_key.in_(item_keys))
    transaction.changed_preferences(connection.execute(statement.returning(*preferences.primary_key)).all())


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
    refuse_more_than(MAX_PREFERENCES, connection, preferences, (pair[0] for pair in changed))
    transaction.changed_preferences(changed)
    return len(new_receipts)


def _issue_receipts(transaction: Transaction, receipts: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Store those (user key, event id) pairs that are new, and return them."""
    connection, now = transaction.connection, int(time.time())
    expired = play_receipts.c.received_at < now - RECEIPT_DAYS * 86_400
    connection.execute(delete(play_receipts).where(play_receipts.c.user_key.in_({key for key, _ in receipts}), expired))
    statement = insert_into(connection, play_receipts).on_conflict_do_nothing()
    rows = [{"user_key": key, "event_id": event_id, "received_at": now} for key, event_id in receipts]
    stored = connection.execute(statement.returning(play_receipts.c.user_key, play_receipts.c.event_id), rows)
    return [(key, event_id) for key, event_id in stored]
