"""Opinions and events: one at a time, in a batch, or as a listener's own export."""

from pathlib import Path

from dualdiv.core.edits import Batch, Event, Play, PreferenceEdit, as_event
from dualdiv.core.records import BatchResult, PlayResult, Preference
from dualdiv.core.uploads import UploadSummary
from dualdiv.service.callers import Caller
from dualdiv.service.writing import Writer
from dualdiv.store import batches, events, preferences, profiles


class Feedback:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    def put_preference(self, caller: Caller, user_id: str, item_id: str, edit: PreferenceEdit) -> Preference:
        with self._writer.for_user(caller, user_id, add_if_missing=True) as transaction:
            preferences.put_preferences(transaction, [{"user_id": user_id, "item_id": item_id, **edit}], is_live=True)
            return profiles.read_preference(transaction.connection, user_id, item_id)

    def delete_preference(self, caller: Caller, user_id: str, item_id: str) -> None:
        with self._writer.for_user(caller, user_id) as transaction:
            preferences.delete_preference(transaction, user_id, item_id)

    def add_event(self, caller: Caller, user_id: str, event: Event) -> PlayResult:
        with self._writer.for_user(caller, user_id, add_if_missing=True) as transaction:
            return {"counted": events.add_events(transaction, [{"user_id": user_id, **event}]) > 0}

    def add_play(self, caller: Caller, user_id: str, play: Play) -> PlayResult:
        return self.add_event(caller, user_id, as_event(user_id, play))

    def write_batch(self, caller: Caller, batch: Batch) -> BatchResult:
        caller.require_reach(batches.named_users(batch))
        with self._writer.for_everyone(caller) as transaction:
            return batches.apply_batch(transaction, batch)

    def upload(self, caller: Caller, user_id: str, path: Path, add_items: bool = True) -> UploadSummary:
        """Only a trusted caller can add to the catalogue."""
        # This brings in polars, which a worker should not pay for until someone uploads.
        from dualdiv.sources.upload import Upload

        upload = Upload(path, user_id)
        # The transaction starts only now, because the user may be erased while the file is being read.
        with self._writer.for_user(caller, user_id, add_if_missing=True) as transaction:
            return upload.store(transaction, add_items and caller.is_trusted)
