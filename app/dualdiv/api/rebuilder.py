"""Rebuilds the snapshot, in a child process, when enough has changed or someone has been erased."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from filelock import FileLock, Timeout

from dualdiv.api.logs import describe, log
from dualdiv.api.metrics import Metrics
from dualdiv.api.settings import ServerSettings
from dualdiv.service import Service
from dualdiv.settings import Settings
from dualdiv.store.status import may_have_erased_user

_MAX_AGE = timedelta(days=1)
# After a build, rest this many times as long as it took, so that a busy service is not always building.
_REST = 4
_LONGEST_RETRY_SECONDS = 3600
_ANOTHER_BUILD = b"Another build is running"


class Rebuilder:
    def __init__(
        self, service: Service, settings: Settings, policy: ServerSettings, metrics: Metrics, stopping: threading.Event
    ) -> None:
        self._service = service
        self._settings = settings
        self._policy = policy
        self._metrics = metrics
        self._stopping = stopping

    def run(self) -> None:
        """Until the server stops. Of the workers that share a data folder, the one that holds the lock decides."""
        interval = pause = self._policy.rebuild_interval
        lock = FileLock(self._settings.data_dir / "rebuilder.lock")
        while interval and not self._stopping.wait(pause):
            try:
                lock.acquire(blocking=False)
                started = time.monotonic()
                if (reason := self._reason()) is None:
                    pause = interval
                elif self._build(reason):
                    pause = max(interval, _REST * (time.monotonic() - started))
                else:
                    pause = max(interval, min(2 * pause, _LONGEST_RETRY_SECONDS))
            except Timeout:
                continue
            except Exception as error:
                log("warning", "could not check for a rebuild", error=describe(error))
        lock.release(force=True)

    def _reason(self) -> str | None:
        changed, preferences = self._service.changes_since_build()
        if not changed:
            return None
        if changed >= self._policy.rebuild_share * preferences:
            return f"{changed} rows have changed"
        if datetime.now(UTC) - datetime.fromisoformat(self._service.summary()["built_at"]) > _MAX_AGE:
            return "the snapshot is a day old"
        with self._service.database.read() as connection:
            return "a user may have been erased" if may_have_erased_user(connection, changed) else None

    def _build(self, reason: str) -> bool:
        """False if it failed."""
        log("info", "rebuild started", reason=reason)
        # -P keeps a folder named dualdiv in the working directory from standing in for the package.
        command = [sys.executable, "-P", "-m", "dualdiv", "build", "--again"]
        with subprocess.Popen(
            command,
            env=self._environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        ) as child:
            if sys.platform != "win32":
                os.setpriority(os.PRIO_PROCESS, child.pid, 19)
            complaint = self._wait_for(child)
        if self._stopping.is_set():
            return False
        if _ANOTHER_BUILD in complaint:
            # That build may have read the database before the latest changes, so the next check decides afresh.
            log("info", "rebuild left to one that is already running")
            return True
        if child.returncode:
            error = complaint.decode(errors="replace").strip().rpartition("\n")[2]
            log("error", "rebuild failed; the old snapshot still serves", exit_code=child.returncode, error=error)
        else:
            log("info", "rebuild finished")
        self._metrics.rebuilds.labels("failed" if child.returncode else "built").inc()
        return child.returncode == 0

    def _wait_for(self, child: subprocess.Popen[bytes]) -> bytes:
        while not self._stopping.is_set():
            with suppress(subprocess.TimeoutExpired):
                return child.communicate(timeout=0.2)[1]
        child.terminate()
        return b""

    def _environment(self) -> dict[str, str]:
        """The child must build what this server serves, which for the demo is not what the environment names."""
        url = self._settings.database_url
        return os.environ | {
            "DUALDIV_DATA_DIR": str(self._settings.data_dir),
            "DUALDIV_DATABASE_URL": url.get_secret_value() if url else "",
        }
