"""Record events as they happen, and fold old ones into totals."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import delete, select, tuple_

from dualdiv.core.edits import EventRow
from dualdiv.core.events import DAY, KINDS, OPINIONS, OUR_OWN, clock
from dualdiv.core.vocabulary import Kind
from dualdiv.facts.dataset import pair_keys
from dualdiv.store import pairs, tally
from dualdiv.store.database import Database
from dualdiv.store.kinds import kind_keys
from dualdiv.store.loading import read_state
from dualdiv.store.rows import among_pairs, insert_into, require_keys
from dualdiv.store.tables import events, items, play_receipts, users
from dualdiv.store.transaction import Transaction

RECEIPT_DAYS = 30
# A write drops as many expired receipts as it adds new ones, and this many more.
_EXTRA_RECEIPTS_DROPPED = 50
_USERS_FOLDED_AT_ONCE = 200


def add_events(transaction: Transaction, given: Sequence[EventRow]) -> int:
    """Returns how many were news. An event is known again by its `event_id`, or else by its own time."""
    if not given:
        return 0
    connection, now = transaction.connection, clock()
    user_keys = require_keys(connection, users, [event["user_id"] for event in given])
    item_keys = require_keys(connection, items, [event["item_id"] for event in given])
    kinds = kind_keys(transaction, {event.get("kind", "play") for event in given})
    receipts = [(user_keys[event["user_id"]], event["event_id"]) for event in given if "event_id" in event]
    unused = _issue_receipts(transaction, set(receipts), now // 1000) if receipts else set()

    behaviour, opinions = [], []
    for place, event in enumerate(given):
        pair, kind = (user_keys[event["user_id"]], item_keys[event["item_id"]]), event.get("kind", "play")
        if "event_id" in event:
            if (pair[0], event["event_id"]) not in unused:
                continue
            unused.remove((pair[0], event["event_id"]))
        # Those without a time happened in the order given.
        time = event.get("time", now + place)
        if kind in OPINIONS:
            opinions.append((*pair, Kind[kind.upper()], time, time, KINDS.index(kind)))
        else:
            is_distinct = "event_id" in event or "time" not in event
            behaviour.append((*pair, time, kinds[kind], OUR_OWN, event.get("count", 1), is_distinct))
    incoming = pairs.as_columns(behaviour, (*tally.EVENT[1:], "adds"), np.int64)
    incoming["adds"] = incoming["adds"] > 0
    stated = dict.fromkeys(tally.STATED, np.full(len(opinions), np.nan))
    stated |= pairs.as_columns(opinions, ("opinion", "opinion_time", "time", "last_kind"), float)

    stored = pairs.read_preferences(connection, np.union1d(incoming["pair"], stated["pair"]))
    merged = tally.merge(stored, _neighbouring_events(transaction, stored, incoming), stated, incoming)
    pairs.write(transaction, merged)
    changed_opinions = np.isin(merged.preferences["pair"][merged.differs], stated["pair"])
    return max(len(merged.events["pair"]), int(incoming["adds"].sum())) + int(changed_opinions.sum())


def _neighbouring_events(transaction: Transaction, stored: tally.Columns, incoming: tally.Columns) -> tally.Columns:
    """Those of the same days, so that the cost of a write does not grow with the history before it."""
    if not len(incoming["pair"]):
        return pairs.NO_EVENTS
    start, end = int(incoming["time"].min()) // DAY * DAY, int(incoming["time"].max()) // DAY * DAY + DAY - 1
    if (stored["summary_time"] >= incoming["time"].min()).any():
        start, end = 0, max(end, int(np.nanmax(stored["summary_time"])))
    return pairs.read_events(transaction.connection, stored["pair"], start, end)


def _issue_receipts(transaction: Transaction, receipts: set[tuple[int, str]], now: int) -> set[tuple[int, str]]:
    """Store those (user key, event id) pairs that are new, and return them."""
    connection = transaction.connection
    expired = play_receipts.c.received_at < now - RECEIPT_DAYS * 86_400
    oldest = select(*play_receipts.primary_key).where(expired).order_by(play_receipts.c.received_at)
    some = oldest.limit(len(receipts) + _EXTRA_RECEIPTS_DROPPED)
    connection.execute(delete(play_receipts).where(tuple_(*play_receipts.primary_key).in_(some)))
    statement = insert_into(connection.dialect.name, play_receipts).on_conflict_do_update(
        index_elements=play_receipts.primary_key, set_={"received_at": now}, where=expired
    )
    rows = [{"user_key": key, "event_id": event_id, "received_at": now} for key, event_id in receipts]
    stored = connection.execute(statement.returning(play_receipts.c.user_key, play_receipts.c.event_id), rows)
    return {(key, event_id) for key, event_id in stored}


def fold_events(database: Database, keep_days: int) -> None:
    """Keep only the count of the events that are more than `keep_days` older than the latest. No one's plays change."""
    with database.read() as connection:
        state = read_state(connection)
    horizon = (state.latest_time // DAY - keep_days) * DAY - 1
    is_old = events.c.time.between(1, horizon)
    # A few users to a transaction, so that other writers get their turns.
    for first in range(0, state.next_user_key if horizon > 0 else 0, _USERS_FOLDED_AT_ONCE):
        owned = events.c.user_key.between(first, first + _USERS_FOLDED_AT_ONCE - 1)
        with database.write(wait=30) as transaction:
            connection = transaction.connection
            found = connection.execute(select(events.c.user_key, events.c.item_key).where(owned, is_old).distinct())
            keys = np.sort(pair_keys(*np.array(list(map(tuple, found)), np.int64).reshape(-1, 2).T))
            if len(keys):
                before, logged = pairs.read_preferences(connection, keys), pairs.read_events(connection, keys)
                pairs.write(transaction, tally.settle(before, _summarised(before, logged, horizon), pairs.NO_EVENTS))
                connection.execute(delete(events).where(among_pairs(events, keys), is_old))


def _summarised(rows: tally.Columns, logged: tally.Columns, horizon: int) -> tally.Columns:
    until = np.fmax(rows["summary_time"], horizon)
    is_covered = logged["time"] <= until[np.searchsorted(rows["pair"], logged["pair"])]
    summaries, _ = tally.count_plays(rows, tally.only(logged, is_covered))
    _, days = tally.count_plays(rows, tally.only(logged, logged["time"] > horizon))
    return rows | {"summary": summaries, "summary_time": until, "days": days}
