"""What became of a personal export that was sent to the server."""

from typing_extensions import TypedDict


class UploadSummary(TypedDict):
    """`matched`, `new` and `unmatched` count artists; `plays` and `skipped` count the file's records."""

    format: str
    plays: int
    matched: int
    new: int
    unmatched: int
    skipped: int
