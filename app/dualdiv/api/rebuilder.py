"""Rebuilds the snapshot, in a child process, when it is unusable, outdated, or holds what someone withdrew."""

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
from dualdiv.core.errors import EXIT_BUSY, NotReadyError
from dualdiv.core.settings import Settings
from dualdiv.service.building import is_building
from dualdiv.service.service import Service

_MAX_AGE = timedelta(days=1)
# After a build, rest this many times as long as it took, so that a busy service is not always building.
_REST = 4
_CHECK_SECONDS = 0.25
_FIRST_RETRY_SECONDS = 2
_LONGEST_RETRY_SECONDS = 3600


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
        """Until the server stops. A worker that has no usable snapshot builds one, even if rebuilds are turned off."""
        interval = self._policy.rebuild_interval
        lock = FileLock(self._settings.data_dir / "rebuilder.lock")
        check_at, repair_at, retry = time.monotonic() + interval, 0.0, max(interval, _FIRST_RETRY_SECONDS)
        repair_retry = _FIRST_RETRY_SECONDS
        while not self._stopping.wait(min(_CHECK_SECONDS, interval or _CHECK_SECONDS)):
            started = time.monotonic()
            try:
                if self._service.needs_build and started >= repair_at:
                    repair_at = started + repair_retry
                    is_done = self._repair()
                    repair_retry = _FIRST_RETRY_SECONDS if is_done else min(2 * repair_retry, _LONGEST_RETRY_SECONDS)
                elif interval and started >= check_at:
                    check_at = started + interval
                    # Of the workers that share a data folder, the one that holds this lock decides.
                    lock.acquire(blocking=False)
                    if reason := self._reason():
                        is_done = self._build(reason)
                        retry = interval if is_done else max(interval, min(2 * retry, _LONGEST_RETRY_SECONDS))
                        check_at = time.monotonic() + max(retry, is_done * _REST * (time.monotonic() - started))
            except Timeout, NotReadyError:
                continue
            except Exception as error:
                log("warning", "could not check for a rebuild", error=describe(error))
        lock.release(force=True)

    def _repair(self) -> bool:
        """False if a build failed."""
        if is_building(self._settings):
            return True
        # Another worker's build may have just finished.
        with suppress(NotReadyError):
            self._service.tend()
        return not self._service.needs_build or self._build("the snapshot is missing, damaged or out of date")

    def _reason(self) -> str | None:
        drift = self._service.drift()
        if not drift.changed_rows:
            return None
        if drift.changed_rows >= self._policy.rebuild_share * drift.preferences:
            return f"{drift.changed_rows} rows have changed"
        if datetime.now(UTC) - drift.built_at > _MAX_AGE:
            return "the snapshot is a day old"
        return "a user has been erased or made private" if drift.has_withdrawals else None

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
        if child.returncode == EXIT_BUSY:
            # Another build may have read the database before the latest changes, so the next check decides afresh.
            log("info", "rebuild put off, because another build or an import is running")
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
            "DUALDIV_CONFIG": str(self._settings.config or ""),
            "DUALDIV_DATABASE_URL": url.get_secret_value() if url else "",
        }
