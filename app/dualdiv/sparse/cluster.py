"""Run blocks of work on a Dask cluster."""

import pickle
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

lazy from distributed import Client

from dualdiv.core.errors import NotReadyError
from dualdiv.sparse.blocks import BlockRunner

_CONNECT_SECONDS = 3
_WORKER_SECONDS = 30
_BLOCKS_IN_FLIGHT_PER_THREAD = 4
# Values travel as bytes. Dask would search them for tasks, which is slow and turns named tuples into plain ones. And
# with this protocol every array arrives writable, so numba need not compile again for read-only ones.
_PROTOCOL = 4


@contextmanager
def cluster(address: str) -> Iterator[BlockRunner]:
    try:
        connect: Any = Client
    except ImportError:
        raise NotReadyError('--scheduler needs Dask. Install it with: pip install ".[cluster]"') from None
    try:
        client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NotReadyError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from error

    def run(function: Callable[[Any, Any], Any], shared: Any, blocks: list[Any]) -> Iterator[Any]:
        # Scattered data would die with its worker. As a task's result, the scheduler can make it again.
        everywhere = client.submit(pickle.loads, pickle.dumps(shared, _PROTOCOL), pure=False)
        window = _BLOCKS_IN_FLIGHT_PER_THREAD * max(1, sum(client.nthreads().values()))
        pending: deque[Any] = deque()
        for block in blocks:
            pending.append(client.submit(_call, function, everywhere, pickle.dumps(block, _PROTOCOL), pure=False))
            if len(pending) >= window:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError as error:
            raise NotReadyError(f"The scheduler at {address} has no workers. Start one with `dask worker`.") from error
        yield run


def _call(function: Callable[[Any, Any], Any], shared: Any, block: bytes) -> Any:
    return function(shared, pickle.loads(block))
