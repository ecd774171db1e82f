"""A PostgreSQL and a PgBouncer that a test starts for itself, and so may freeze."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
from sqlalchemy import make_url

from tests.api.servers import eventually
from tests.needs import need

# Both programs refuse to run as root.
_USER = "postgres" if os.name == "posix" and os.geteuid() == 0 else None


def program(name):
    """Debian keeps these off the path."""
    newest_first = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: -float(path.parent.name))
    folders = [*map(str, newest_first), os.environ["PATH"], "/usr/sbin"]
    return need(shutil.which(name, path=os.pathsep.join(folders)), f"needs {name}")


class OwnPostgres:
    def __init__(self, url, process):
        self.url = url
        self._process = psutil.Process(process.pid)

    @contextmanager
    def frozen(self):
        self._process.suspend()
        with stopped(self._process.children()):
            try:
                yield
            finally:
                self._process.resume()


@contextmanager
def stopped(processes):
    def send(number):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    send(signal.SIGSTOP)
    try:
        yield
    finally:
        send(signal.SIGCONT)


@contextmanager
def own_postgres():
    with _folder() as folder:
        initdb = [
            program("initdb"),
            "--no-sync",
            "--auth=trust",
            "--username=postgres",
            "--encoding=UTF8",
            "--locale=C",
        ]
        subprocess.run([*initdb, folder], user=_USER, cwd=folder, check=True, capture_output=True)
        port = _free_port()
        url = f"postgresql://postgres@127.0.0.1:{port}/postgres"
        command = [program("postgres"), "-D", folder, "-F", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        with _running(command, folder, url, signal.SIGQUIT) as process:
            yield OwnPostgres(url, process)


@contextmanager
def pgbouncer(url, pool_size=3):
    """The URL of the same database in transaction mode, where each transaction gets the next session in turn."""
    target, port = make_url(url), _free_port()
    password = f"password={target.password}" if target.password else ""
    with _folder() as folder:
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\n* = host={target.host} port={target.port or 5432} user={target.username} {password}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            f"pool_mode = transaction\ndefault_pool_size = {pool_size}\nserver_round_robin = 1\n"
        )
        pooled = target.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)
        with _running([program("pgbouncer"), "pgbouncer.ini"], folder, pooled, signal.SIGKILL):
            yield pooled


@contextmanager
def _running(command, folder, url, stop_signal):
    def answers():
        assert process.poll() is None, Path(folder, "log").read_text()
        with suppress(psycopg.OperationalError), psycopg.connect(url):
            return True

    with (
        Path(folder, "log").open("wb") as log,
        subprocess.Popen(command, user=_USER, cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            eventually(answers)
            yield process
        finally:
            process.send_signal(stop_signal)


@contextmanager
def _folder():
    with tempfile.TemporaryDirectory(prefix="dualdiv-test-") as folder:
        if _USER:
            shutil.chown(folder, _USER)
        yield folder


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
