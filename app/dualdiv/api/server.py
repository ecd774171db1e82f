"""Runs the API under uvicorn, in one process or several."""

import ipaddress
import multiprocessing
import os
import signal
import socket
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.process import BaseProcess

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from dualdiv.api.logs import LOG_CONFIG, log
from dualdiv.api.metrics import SHARED_FOLDER_VARIABLE
from dualdiv.api.settings import ServerSettings
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.settings import Settings
from dualdiv.core.vocabulary import Engine
from dualdiv.service.checks import check_storage
lazy from dualdiv.api.app import create_app
lazy from dualdiv.inference.psl_engine import PslEngine

SHUTDOWN_SECONDS = 20
PROTOCOL = "dualdiv.api.protocol:Protocol"


def serve(
    settings: Settings,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    engine: Engine = "native",
    demo: bool = False,
    announce: Callable[[str], None] = lambda url: None,
) -> None:
    """Serve until SIGINT or SIGTERM, then finish the requests under way. `announce` gets the URL once it is ours."""
    server_settings = ServerSettings()
    with _listen(host, port, may_be_public=demo or server_settings.api_key is not None) as listener:
        _check_before_workers_start(settings, engine)
        config = uvicorn.Config(
            partial(_create_worker_app, settings, server_settings, engine, demo),
            factory=True,
            workers=workers,
            lifespan="on",
            http=PROTOCOL,
            ws="none",
            log_config=LOG_CONFIG,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            # Longer than the minute for which load balancers keep an idle connection, so that they close it first.
            # It is also the time that a client has for a request's URL and headers.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            # Compiling a kernel or loading a large snapshot can keep a healthy worker from answering its parent.
            timeout_worker_healthcheck=60,
        )
        log("info", "listening", host=host, url=_url(listener))
        announce(_url(listener))
        if workers == 1:
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])
        else:
            with tempfile.TemporaryDirectory(prefix="dualdiv-metrics-") as folder:
                os.environ[SHARED_FOLDER_VARIABLE] = folder
                Multiprocess(config, [listener]).run()


def _listen(host: str, port: int, may_be_public: bool) -> socket.socket:
    try:
        # IPv4 first, because a server on `localhost` is expected at 127.0.0.1.
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        if not may_be_public and not ipaddress.ip_address(address[0]).is_loopback:
            raise InvalidInputError(f"Other machines could reach {host}. Set DUALDIV_API_KEY to serve there.")
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        raise InvalidInputError(f"Cannot listen on {host}:{port}: {error}. Try another --host or --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _check_before_workers_start(settings: Settings, engine: Engine) -> None:
    """Migrates once, and fails with one plain message where every worker would fail with a traceback."""
    check_storage(settings)
    if engine == "psl":
        PslEngine().check_java()


def _url(listener: socket.socket) -> str:
    """Where this machine reaches the server."""
    address, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"


def _create_worker_app(settings: Settings, server_settings: ServerSettings, engine: Engine, demo: bool) -> ASGIApp:
    if (parent := multiprocessing.parent_process()) is not None:
        threading.Thread(target=_stop_after, args=(parent,), daemon=True).start()
    return create_app(settings, server_settings, engine, demo)


def _stop_after(parent: BaseProcess) -> None:
    """A worker that outlived a killed parent would keep the port from the restart."""
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
