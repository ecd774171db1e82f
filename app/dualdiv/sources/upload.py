"""One personal export that was sent to the server."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.uploads import UploadSummary
from dualdiv.sources.formats.files import files_under
from dualdiv.sources.formats.histories import read_histories, recognise_history
from dualdiv.sources.report import ImportReport
from dualdiv.sources.writing import write_within
from dualdiv.store.identity import UNRECORDED
from dualdiv.store.transaction import Transaction

MAX_UNPACKED_UPLOAD_BYTES = 512 * 2**20
MAX_UPLOADED_ARTISTS = 50_000


class Upload:
    """Making one reads the file, or refuses it."""

    def __init__(self, path: Path, user_id: str) -> None:
        self._report = ImportReport()
        with ExitStack() as opened:
            files = files_under(path, "The upload", opened, MAX_UNPACKED_UPLOAD_BYTES)
            histories = [history for file in files if (history := recognise_history(file))]
            if not histories:
                raise InvalidInputError("The upload is not a listening history from Last.fm, Spotify or ListenBrainz.")
            self._format, self._batches = histories[0].format, read_histories(histories, user_id, self._report)
        self._report.refuse_if_empty()
        if sum(batch.items.height for batch in self._batches) > MAX_UPLOADED_ARTISTS:
            raise InvalidInputError(f"The upload names more than the limit of {MAX_UPLOADED_ARTISTS:,} artists.")

    def store(self, transaction: Transaction, add_items: bool) -> UploadSummary:
        """Without `add_items`, artists that the catalogue lacks are counted and left out."""
        # Like any other write, this one means the stored user, wherever they came from.
        batches = [replace(batch, add_items=add_items, source=UNRECORDED) for batch in self._batches]
        written = write_within(transaction, batches, same_ids=True)
        return UploadSummary(
            format=self._format,
            plays=sum(file.kept for file in self._report.files),
            matched=len(written.matched),
            new=written.added["items"],
            unmatched=0 if add_items else len(written.unmatched),
            skipped=sum(entry.count for file in self._report.files for entry in file.skipped.values()),
        )
