"""Import one personal export that was sent to the server."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from typing_extensions import TypedDict

from dualdiv.errors import InvalidInputError
from dualdiv.store.database import Database
from dualdiv.store.identity import UNRECORDED, require_life
from dualdiv.store.users import admit_users

MAX_UNPACKED_UPLOAD_BYTES = 512 * 2**20
MAX_UPLOADED_ARTISTS = 50_000


class UploadSummary(TypedDict):
    """`matched`, `new` and `unmatched` count artists; `plays` and `skipped` count the file's records."""

    format: str
    plays: int
    matched: int
    new: int
    unmatched: int
    skipped: int


def import_upload(
    database: Database, user_id: str, path: Path, *, add_items: bool, life: int | None = None
) -> UploadSummary:
    """Without `add_items`, artists that the catalogue lacks are counted and left out. `life` is a token's."""
    # These bring in polars, which a worker should not pay for until someone uploads.
    from dualdiv.sources.formats.files import files_under
    from dualdiv.sources.formats.histories import read_histories, recognise_history
    from dualdiv.sources.report import Report
    from dualdiv.sources.writing import write_within

    report = Report()
    with ExitStack() as opened:
        files = files_under(path, "The upload", opened, MAX_UNPACKED_UPLOAD_BYTES)
        histories = [history for file in files if (history := recognise_history(file))]
        if not histories:
            raise InvalidInputError("The upload is not a listening history from Last.fm, Spotify or ListenBrainz.")
        batches = read_histories(histories, user_id, report)
    report.refuse_if_empty()
    if sum(batch.items.height for batch in batches) > MAX_UPLOADED_ARTISTS:
        raise InvalidInputError(f"The upload names more than the limit of {MAX_UPLOADED_ARTISTS:,} artists.")
    with database.write() as transaction:
        # Asked only now, because the user may have been erased while the file was being read.
        if life is not None:
            require_life(transaction.connection, user_id, life)
        admit_users(transaction, [user_id])
        # Like any other route, this one means the stored user, wherever they came from.
        batches = [replace(batch, add_items=add_items, source=UNRECORDED) for batch in batches]
        written = write_within(transaction, batches, same_ids=True)
    return UploadSummary(
        format=histories[0].format,
        plays=sum(file.kept for file in report.files),
        matched=len(written.matched),
        new=written.added["items"],
        unmatched=0 if add_items else len(written.unmatched),
        skipped=sum(entry.count for file in report.files for entry in file.skipped.values()),
    )
