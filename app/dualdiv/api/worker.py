"""What one serving process holds, and the work that it does in the background."""

import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from dualdiv.api.logs import describe, log
from dualdiv.api.metrics import Metrics
from dualdiv.api.rebuilder import Rebuilder
from dualdiv.api.settings import ServerSettings
from dualdiv.api.tokens import Keyring
from dualdiv.errors import DualDivError, InvalidInputError, NotReadyError
from dualdiv.service import Service
from dualdiv.settings import Settings
from dualdiv.store.transaction import Transaction
from dualdiv.vocabulary import Engine

T = TypeVar("T")

WRITE_WAIT_SECONDS = 3.0
_LEAST_WRITE_WAIT_SECONDS = 0.25
_WARM_UP_RETRY_SECONDS = 0.5


class Worker:
    def __init__(self, settings: Settings, server_settings: ServerSettings, engine: Engine, demo: bool) -> None:
        self.service = Service(settings, engine)
        self.is_demo = demo
        self.is_warm = False
        self.metrics = Metrics()
        self.keyring = Keyring(server_settings.api_key.get_secret_value()) if server_settings.api_key else None
        self._stopping = threading.Event()
        self._rebuilder = Rebuilder(self.service, settings, server_settings, self.metrics, self._stopping)
        # Writes have threads of their own, so that those waiting for an import leave the reads theirs.
        self._writers = CapacityLimiter(8)
        # An export is read into memory, so uploads take turns.
        self.uploaders = CapacityLimiter(1)

    @asynccontextmanager
    async def running(self, _app: object) -> AsyncIterator[None]:
        background = threading.Thread(target=self._work_in_background, daemon=True)
        background.start()
        try:
            yield
        finally:
            self._stopping.set()
            await to_thread.run_sync(background.join, 5)
            self.service.close()

    def check_ready(self) -> None:
        try:
            self.service.check_ready()
        except InvalidInputError as error:
            # Such as a broken file of templates, which is not the caller's mistake.
            raise NotReadyError(str(error)) from error
        if not self.is_warm:
            raise NotReadyError("The server is still loading the model.")

    async def write(self, change: Callable[[Transaction], T]) -> T:
        """Run `change` in a transaction, which is on disk by the time that this returns."""
        deadline = time.monotonic() + WRITE_WAIT_SECONDS

        def commit() -> T:
            wait = max(deadline - time.monotonic(), _LEAST_WRITE_WAIT_SECONDS)
            with self.service.database.write(wait) as transaction:
                return change(transaction)

        return await to_thread.run_sync(commit, limiter=self._writers)

    def _work_in_background(self) -> None:
        reported = None
        while not self._stopping.is_set() and not self.is_warm:
            try:
                self.service.warm_up()
                self.is_warm = True
                log("info", "ready")
            except Exception as error:
                if str(error) != reported:
                    reported = str(error)
                    log("warning" if isinstance(error, DualDivError) else "error", "not ready", error=describe(error))
                self._stopping.wait(_WARM_UP_RETRY_SECONDS)
        self._rebuilder.run()
