"""Likes, dislikes and plays: one at a time, in a batch, or as a listener's own export."""

from pathlib import Path
from uuid import uuid4

from dualdiv.core.edits import Batch, Play, PlayRow, PreferenceEdit
from dualdiv.core.records import BatchResult, PlayResult, Preference, UploadSummary
from dualdiv.service.callers import Caller
from dualdiv.service.writing import Writer
from dualdiv.store import batches, preferences, profiles


class Feedback:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    def put_preference(self, caller: Caller, user_id: str, item_id: str, edit: PreferenceEdit) -> Preference:
        with self._writer.for_user(caller, user_id, add_if_missing=True) as transaction:
            preferences.put_preferences(transaction, [{"user_id": user_id, "item_id": item_id, **edit}])
            return profiles.read_preference(transaction.connection, user_id, item_id)

    def delete_preference(self, caller: Caller, user_id: str, item_id: str) -> None:
        with self._writer.for_user(caller, user_id) as transaction:
            preferences.delete_preference(transaction, user_id, item_id)

    def add_play(self, caller: Caller, user_id: str, play: Play) -> PlayResult:
        """A play without an `event_id` counts each time that it is sent."""
        event_id = play.get("event_id") or uuid4().hex
        row = PlayRow(user_id=user_id, item_id=play["item_id"], plays=play.get("plays", 1), event_id=event_id)
        with self._writer.for_user(caller, user_id, add_if_missing=True) as transaction:
            return {"counted": preferences.add_plays(transaction, [row]) > 0}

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
