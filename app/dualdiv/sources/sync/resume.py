"""The replies of an unfinished sync, kept so that the next attempt asks only for the rest."""

import hashlib
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from dualdiv.core.errors import BusyError, NotFoundError, NotReadyError

MAX_AGE_SECONDS = 7 * 24 * 3600
_OF_ARTISTS = ".artists"


class ResumeCache:
    """One file per reply, named by a hash of the request. A reply is taken to be about people unless marked."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._suffix = ""

    def get(self, request: str) -> bytes | None:
        path = self._path(request)
        return path.read_bytes() if path.exists() else None

    def put(self, request: str, reply: bytes) -> None:
        self._path(request).write_bytes(reply)

    @contextmanager
    def about_artists(self) -> Iterator[None]:
        self._suffix = _OF_ARTISTS
        try:
            yield
        finally:
            self._suffix = ""

    def forget_people(self) -> None:
        for reply in self._folder.glob("*"):
            if reply.suffix != _OF_ARTISTS:
                reply.unlink(missing_ok=True)

    def _path(self, request: str) -> Path:
        return self._folder / (hashlib.sha256(request.encode()).hexdigest() + self._suffix)


@contextmanager
def resume_cache(data_dir: Path, service: str, listener: str) -> Iterator[ResumeCache]:
    """The cache stays if the block is interrupted, and is removed if it succeeds."""
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    root = data_dir / f"sync-{service}"
    try:
        # Two syncs at once would each keep to the rate limit, and break it together.
        lock = FileLock(root.with_suffix(".lock")).acquire(timeout=0)
    except Timeout:
        raise BusyError(f"Another `dualdiv sync {service}` is running. Wait for it to finish.") from None
    with lock:
        for reply in root.glob("*/*"):
            if time.time() - reply.stat().st_mtime > MAX_AGE_SECONDS:
                reply.unlink()
        folder = root / hashlib.sha256(listener.encode()).hexdigest()[:16]
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            yield ResumeCache(folder)
        except NotFoundError, NotReadyError:
            # The profile is missing, closed or empty. Once its owner has put that right, we must ask afresh.
            _remove(folder)
            raise
        _remove(folder)


def forget_synced_user(data_dir: Path, user_id: str) -> None:
    """Anyone's unfinished sync may have met this user. The replies about artists, which are nearly all, can stay."""
    for folder in data_dir.glob("sync-*/*"):
        if user_id.startswith(folder.parent.name.removeprefix("sync-") + ":"):
            ResumeCache(folder).forget_people()


def _remove(folder: Path) -> None:
    shutil.rmtree(folder)
    with suppress(OSError):  # Another listener's unfinished sync may still be beside it.
        folder.parent.rmdir()
