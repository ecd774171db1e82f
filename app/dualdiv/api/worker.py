"""What one serving process holds, and the work that it does in the background."""

import asyncio
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import Concatenate

from anyio import CapacityLimiter, to_thread

from dualdiv.api.logs import describe, log
from dualdiv.api.lookups import Lookups
from dualdiv.api.metrics import Metrics
from dualdiv.api.rebuilder import Rebuilder
from dualdiv.api.settings import ServerSettings
from dualdiv.api.sweeper import Sweeper
from dualdiv.api.tokens import Keyring
from dualdiv.core.errors import DualDivError, InvalidInputError, NotReadyError
from dualdiv.core.settings import Settings
from dualdiv.core.vocabulary import Engine
from dualdiv.service.callers import Caller
from dualdiv.service.service import Service

WRITE_WAIT_SECONDS = 3.0
_TEND_SECONDS = 0.25
# A list gives up the interpreter at each of some sixty kernels, and a busy thread would keep it for 5 ms each time.
_SWITCH_SECONDS = 0.0001


class Worker:
    def __init__(self, settings: Settings, server_settings: ServerSettings, engine: Engine, demo: bool) -> None:
        self.service = Service(settings, engine, is_tended=True)
        self.lookups = Lookups(self.service.lists.look_up, is_local=self.service.database.is_sqlite)
        self.is_demo = demo
        self.is_warm = False
        self.metrics = Metrics()
        self.keyring = Keyring(server_settings.api_key.get_secret_value()) if server_settings.api_key else None
        self._stopping = threading.Event()
        self._rebuilder = Rebuilder(self.service, settings, server_settings, self.metrics, self._stopping)
        # Writes have threads of their own, so that those waiting for an import leave the reads theirs.
        self._writers = CapacityLimiter(32)
        # An export is read into memory, so uploads take turns.
        self.uploaders = CapacityLimiter(1)

    @asynccontextmanager
    async def running(self, _app: object) -> AsyncIterator[None]:
        sys.setswitchinterval(_SWITCH_SECONDS)
        background = [threading.Thread(target=work, daemon=True) for work in (self._tend, self._rebuilder.run)]
        for thread in background:
            thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            for thread in background:
                await to_thread.run_sync(thread.join, 5)
            self.service.close()

    def check_ready(self) -> None:
        try:
            self.service.check_ready()
        except InvalidInputError as error:
            # Such as a broken file of templates, which is not the caller's mistake.
            raise NotReadyError(str(error)) from error
        if not self.is_warm:
            raise NotReadyError("The server is still loading the model.")

    async def write[**P, T](
        self, change: Callable[Concatenate[Caller, P], T], caller: Caller, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run one of the service's writes in a thread. Time spent in the queue for one counts towards its wait."""
        return await to_thread.run_sync(partial(change, _impatient(caller), *args, **kwargs), limiter=self._writers)

    async def await_write[**P, T](
        self, start: Callable[Concatenate[Caller, P], Future[T]], caller: Caller, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """The same for one that only joins a queue, and so needs no thread to wait in."""
        return await asyncio.wrap_future(start(_impatient(caller), *args, **kwargs))

    def _sweep(self, sweeper: Sweeper) -> None:
        recommender = self.service.recommender()
        sweeper.sweep(recommender.facts.version, recommender.model)

    def _tend(self) -> None:
        """Load the model, and then keep it level, so that requests seldom find anything to do."""
        reported = sweeper = None
        while True:
            try:
                self.service.tend()
                if sweeper is None:
                    self.service.warm_up()
                    sweeper, self.is_warm = Sweeper(), True
                    log("info", "ready")
                self._sweep(sweeper)
                reported = None
            except Exception as error:
                if str(error) != reported:
                    reported = str(error)
                    log("warning" if isinstance(error, DualDivError) else "error", "not ready", error=describe(error))
            if self._stopping.wait(_TEND_SECONDS):
                return


def _impatient(caller: Caller) -> Caller:
    return replace(caller, deadline=time.monotonic() + WRITE_WAIT_SECONDS)
