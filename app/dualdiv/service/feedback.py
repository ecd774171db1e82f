"""Opinions and events: one at a time, in a batch, or as a listener's own export."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from dualdiv.core.edits import Batch, Event, EventRow, Play, PlayRow, PreferenceEdit, PreferenceRow, as_event
from dualdiv.core.errors import not_found
from dualdiv.core.records import BatchResult, PlayResult, Preference
from dualdiv.core.uploads import UploadSummary
from dualdiv.core.vocabulary import Kind
from dualdiv.service.callers import Caller
from dualdiv.service.impressions import Claim
from dualdiv.service.writing import Apply, Writer
from dualdiv.store import batches, events, preferences, profiles, tables
from dualdiv.store.transaction import Transaction
from dualdiv.store.users import admit_users
lazy from dualdiv.sources.upload import Upload


class Feedback:
    """`add_responses` hears of each stored write that says which list it came from."""

    def __init__(self, writer: Writer, add_responses: Callable[[Caller, Sequence[Claim]], Future[Any]]) -> None:
        self._writer, self._add_responses = writer, add_responses

    def put_preference(self, caller: Caller, user_id: str, item_id: str, edit: PreferenceEdit) -> Preference:
        return self.start_preference(caller, user_id, item_id, edit).result()

    def start_preference(self, caller: Caller, user_id: str, item_id: str, edit: PreferenceEdit) -> Future[Preference]:
        caller.require_access(user_id)
        row: PreferenceRow = {"user_id": user_id, "item_id": item_id, **edit}
        stored = self._writer.start(caller, _PUT_PREFERENCES, row, (user_id, item_id))
        return self._with_responses(stored, caller, {"preferences": [row]})

    def delete_preference(self, caller: Caller, user_id: str, item_id: str) -> None:
        self._writer.for_user(caller, user_id, partial(preferences.delete_preference, user_id=user_id, item_id=item_id))

    def add_event(self, caller: Caller, user_id: str, event: Event) -> PlayResult:
        return self.start_event(caller, user_id, event).result()

    def start_event(self, caller: Caller, user_id: str, event: Event) -> Future[PlayResult]:
        caller.require_access(user_id)
        row: EventRow = {"user_id": user_id, **event}
        if events.always_adds(row):
            stored = self._writer.start(caller, _ADD_DISTINCT_EVENTS, row)
        else:
            stored = self._writer.start(caller, _ADD_OTHER_EVENTS, row, (user_id, row["item_id"]))
        return self._with_responses(stored, caller, {"events": [row]})

    def add_play(self, caller: Caller, user_id: str, play: Play) -> PlayResult:
        return self.add_event(caller, user_id, as_event(user_id, play))

    def write_batch(self, caller: Caller, batch: Batch) -> BatchResult:
        caller.require_reach(batches.named_users(batch))
        caller.require_trust()
        with self._writer.alone(caller) as transaction:
            result = batches.apply_batch(transaction, batch)
        if claims := _claims(batch):
            self._add_responses(caller, claims).result()
        return result

    def upload(self, caller: Caller, user_id: str, path: Path, add_items: bool = True) -> UploadSummary:
        """Only a trusted caller can add to the catalogue."""
        # This brings in polars, which a worker should not pay for until someone uploads.
        caller.require_access(user_id)
        upload = Upload(path, user_id)
        # The transaction starts only now, because the user may be erased while the file is being read.
        with self._writer.alone(caller) as transaction:
            caller.confirm(transaction.connection)
            admit_users(transaction, [user_id])
            return upload.store(transaction, add_items and caller.is_trusted)

    def _with_responses[T](self, stored: Future[T], caller: Caller, written: Batch) -> Future[T]:
        if not (claims := _claims(written)):
            return stored
        logged = Future[T]()
        logged.set_running_or_notify_cancel()

        def log(_: object) -> None:
            try:
                result = stored.result()
                self._add_responses(caller, claims).add_done_callback(lambda _: logged.set_result(result))
            except Exception as error:
                logged.set_exception(error)

        stored.add_done_callback(log)
        return logged


def _of_known_items(apply: Apply, transaction: Transaction, rows: list[Any]) -> list[Any]:
    """An unknown item is the usual mistake, and is refused here so that it costs the other writes no rollback."""
    known = transaction.find_keys(tables.items, [row["item_id"] for row in rows])
    sound = [row for row in rows if row["item_id"] in known]
    admit_users(transaction, [row["user_id"] for row in sound])
    results = iter(apply(transaction, sound) if sound else ())
    return [next(results) if row["item_id"] in known else not_found("item", row["item_id"]) for row in rows]


def _put_preferences(transaction: Transaction, rows: list[PreferenceRow]) -> list[Preference]:
    preferences.put_preferences(transaction, rows, is_live=True)
    return profiles.read_preferences(transaction.connection, preferences.pairs_of(transaction, rows))


def _add_events(transaction: Transaction, rows: list[EventRow]) -> list[PlayResult]:
    return [{"counted": counted} for counted in events.add_separate_events(transaction, rows)]


_PUT_PREFERENCES = partial(_of_known_items, _put_preferences)
# Two of them, so that they are applied apart: see `events.add_separate_events`.
_ADD_DISTINCT_EVENTS, _ADD_OTHER_EVENTS = (partial(_of_known_items, _add_events) for _ in range(2))


def _claims(batch: Batch) -> list[Claim]:
    acts: list[tuple[PreferenceRow | PlayRow | EventRow, str | None]] = [
        *((row, _act_of(row)) for row in batch.get("preferences", ())),
        *((row, "play") for row in batch.get("plays", ())),
        *((row, row.get("kind", "play")) for row in batch.get("events", ())),
    ]
    return [
        Claim(row["user_id"], list_id, [row["item_id"]], kind) for row, kind in acts if (list_id := row.get("list_id"))
    ]


def _act_of(edit: PreferenceRow) -> str | None:
    if "kind" in edit:
        return edit["kind"]
    if (rating := edit.get("rating")) is not None:
        return Kind.of_rating(rating).name.lower()
    return "play" if edit.get("plays") else None if edit.keys() & {"plays", "rating", "ignored"} else "like"
