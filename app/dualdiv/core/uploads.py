"""What became of a personal export that was sent to the server."""

from typing import TypedDict

MAX_UNMATCHED_NAMES = 1000


class UploadSummary(TypedDict):
    """`matched`, `new` and `unmatched` count items; `plays` and `skipped` count the file's records.

    `unmatched_names` are the items that were left out: the most played or best rated first, and 1,000 at most.
    """

    format: str
    plays: int
    matched: int
    new: int
    unmatched: int
    unmatched_names: list[str]
    skipped: int
