"""Opinions and events: one at a time, in a batch, or as a listener's own export."""

from collections.abc import Callable, Sequence
from pathlib import Path

from dualdiv.core.edits import Batch, Event, EventRow, Play, PlayRow, PreferenceEdit, PreferenceRow, as_event
from dualdiv.core.records import BatchResult, PlayResult, Preference
from dualdiv.core.uploads import UploadSummary
from dualdiv.core.vocabulary import Kind
from dualdiv.service.callers import Caller
from dualdiv.service.impressions import Claim
from dualdiv.service.writing import Writer
from dualdiv.store import batches, events, preferences, profiles


class Feedback:
    """`add_responses` hears of each stored write that says which list it came from."""

    def __init__(self, writer: Writer, add_responses: Callable[[Caller, Sequence[Claim]], None]) -> None:
        self._writer, self._add_responses = writer, add_responses

    def put_preference(self, caller: Caller, user_id: str, item_id: str, edit: PreferenceEdit) -> Preference:
        row: PreferenceRow = {"user_id": user_id, "item_id": item_id, **edit}
        with self._writer.for_user(caller, user_id, add_if_missing=True) as transaction:
            preferences.put_preferences(transaction, [row], is_live=True)
            stored = profiles.read_preference(transaction.connection, user_id, item_id)
        self._add_responses(caller, _claims({"preferences": [row]}))
        return stored

    def delete_preference(self, caller: Caller, user_id: str, item_id: str) -> None:
        with self._writer.for_user(caller, user_id) as transaction:
            preferences.delete_preference(transaction, user_id, item_id)

    def add_event(self, caller: Caller, user_id: str, event: Event) -> PlayResult:
        row: EventRow = {"user_id": user_id, **event}
        with self._writer.for_user(caller, user_id, add_if_missing=True) as transaction:
            counted = events.add_events(transaction, [row])
        self._add_responses(caller, _claims({"events": [row]}))
        return {"counted": counted > 0}

    def add_play(self, caller: Caller, user_id: str, play: Play) -> PlayResult:
        return self.add_event(caller, user_id, as_event(user_id, play))

    def write_batch(self, caller: Caller, batch: Batch) -> BatchResult:
        caller.require_reach(batches.named_users(batch))
        with self._writer.for_everyone(caller) as transaction:
            result = batches.apply_batch(transaction, batch)
        self._add_responses(caller, _claims(batch))
        return result

    def upload(self, caller: Caller, user_id: str, path: Path, add_items: bool = True) -> UploadSummary:
        """Only a trusted caller can add to the catalogue."""
        # This brings in polars, which a worker should not pay for until someone uploads.
        from dualdiv.sources.upload import Upload

        upload = Upload(path, user_id)
        # The transaction starts only now, because the user may be erased while the file is being read.
        with self._writer.for_user(caller, user_id, add_if_missing=True) as transaction:
            return upload.store(transaction, add_items and caller.is_trusted)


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
