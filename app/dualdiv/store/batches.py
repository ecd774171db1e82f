"""Many edits in one transaction."""

from collections.abc import Mapping
from typing import Any, cast

from dualdiv.core.edits import Batch, as_event
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.events import COUNTED
from dualdiv.core.records import BatchResult
from dualdiv.store import events, friends, items, preferences, users
from dualdiv.store.erasures import erased_among
from dualdiv.store.transaction import Transaction

_USER_FIELDS = {
    "users": ("id",),
    "items": (),
    "preferences": ("user_id",),
    "friends": ("user_id", "friend_id"),
    "plays": ("user_id",),
    "events": ("user_id",),
}


def named_users(batch: Batch) -> set[str]:
    return {row[field] for name, rows in _lists(batch).items() for row in rows for field in _USER_FIELDS[name]}


def apply_batch(transaction: Transaction, batch: Batch) -> BatchResult:
    _refuse_setting_and_adding_plays(batch)
    # A refusal would hold up everyone else's rows for good, however often the batch was sent again.
    erased = erased_among(transaction.connection, named_users(batch))
    kept = {
        name: [row for row in rows if not any(row[field] in erased for field in _USER_FIELDS[name])]
        for name, rows in _lists(batch).items()
    }
    owners = [row["user_id"] for name in ("preferences", "friends", "plays", "events") for row in kept.get(name, [])]
    result: BatchResult = {
        "users": users.put_users(transaction, kept.get("users", [])) + users.admit_users(transaction, owners),
        "items": items.put_items(transaction, kept.get("items", [])),
        "preferences": preferences.put_preferences(transaction, kept.get("preferences", [])),
        "friends": friends.put_friends(transaction, kept.get("friends", [])),
        "plays": events.add_events(transaction, [as_event(row["user_id"], row) for row in kept.get("plays", [])]),
    }
    if "events" in kept:
        result["events"] = events.add_events(transaction, kept["events"])
    if erased:
        result["skipped"] = sum(len(rows) - len(kept[name]) for name, rows in _lists(batch).items())
    return result


def _lists(batch: Batch) -> Mapping[str, list[Any]]:
    return cast(Mapping[str, list[Any]], batch)


def _refuse_setting_and_adding_plays(batch: Batch) -> None:
    """A retry would set the count again but skip the event, and so lose its plays."""
    counts_set = {(row["user_id"], row["item_id"]) for row in batch.get("preferences", []) if "plays" in row}
    counted = [row for row in batch.get("events", []) if row.get("kind", "play") in COUNTED]
    for row in (*batch.get("plays", []), *counted):
        if (row["user_id"], row["item_id"]) in counts_set:
            raise InvalidInputError(f"This batch both sets and adds to the plays of {row['item_id']!r} for one user.")
