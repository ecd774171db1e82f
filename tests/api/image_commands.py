"""Runs the Dockerfile's and the compose file's own commands against PostgreSQL, where Docker itself cannot run.

It installs the package afresh, so `.ci/run` calls it and pytest does not: `python -m tests.api.image_commands`.
Only paths, addresses and ports are replaced. The base image and its apt packages are left to the GitHub workflow.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.api.servers import KEY, Client, eventually
from tests.store.postgres import new_postgres_database

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", "")


def instructions(stage):
    return re.findall(r"^([A-Z]+) (.*)$", DOCKERFILE.split("FROM ")[stage], re.MULTILINE)


def install(scratch):
    """The build stage: only what it copies is there to install from."""
    (source := scratch / "source").mkdir()
    admitted = re.findall(r"^!(.*)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    for instruction, text in instructions(1):
        if instruction == "COPY":
            for name in text.split()[:-1]:
                assert name in admitted, f".dockerignore keeps {name} out"
                (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
        elif instruction == "RUN" and "apt-get" not in text:
            environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
            subprocess.run(text.replace("/opt", str(scratch)), shell=True, check=True, cwd=source, env=environment)
    shutil.rmtree(source)


class Container:
    def __init__(self, scratch, service, database_url):
        image = dict(instructions(2))
        self._scratch, self._command = scratch, service["command"]
        self._entry_point = json.loads(image["ENTRYPOINT"])
        self._health_check = json.loads(image["HEALTHCHECK"].partition("CMD")[2])
        assert [port["host_ip"] for port in service["ports"]] == ["127.0.0.1"]
        self._inner_port = str(service["ports"][0]["target"])
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = str(probe.getsockname()[1])
        variables = image["ENV"].replace("=/data", f"={scratch}/data").replace("/opt", str(scratch)).split()
        self._environment = {name: os.path.expandvars(value) for name, value in (each.split("=") for each in variables)}
        for name, value in service["environment"].items():
            self._environment[name] = database_url if "@database/" in value else value

    def _start(self, command, **streams):
        words = [self._port if word == self._inner_port else word for word in command]
        words = [word.replace(f":{self._inner_port}/", f":{self._port}/") for word in words]
        return subprocess.Popen(words, env=self._environment, cwd=self._scratch, **streams)

    def run(self, *arguments):
        assert self._start([*self._entry_point, *arguments]).wait() == 0

    def _is_healthy(self):
        return self._start(self._health_check, stderr=subprocess.DEVNULL).wait() == 0

    @contextmanager
    def up(self):
        assert not self._is_healthy()
        with self._start([*self._entry_point, *self._command]) as process:
            try:
                eventually(lambda: process.poll() is not None or self._is_healthy(), seconds=600)
                assert process.poll() is None
                yield f"http://127.0.0.1:{self._port}"
            finally:
                process.terminate()


def main(scratch):
    command = ["docker-compose", "--profile", "*", "config", "--format", "json"]
    services = json.loads(subprocess.check_output(command, cwd=ROOT, env=os.environ | {"DUALDIV_API_KEY": KEY}))[
        "services"
    ]
    install(scratch)
    assert ("RUN", "dualdiv compile") in instructions(2)
    Container(scratch, services["demo"], "").run("compile")
    assert list((scratch / "data" / "kernels").rglob("*.nbc"))

    with (
        new_postgres_database() as url,
        Container(scratch, services["demo"], url).up() as address,
        Client(address) as demo,
    ):
        assert demo.ok("GET", "/v1/server")["demo"]
        assert len(demo.listed(demo.ok("GET", "/v1/users")["users"][0]["id"])) == 10
        demo.fails(403, "GET", "/v1/users", headers={"Host": "other.example"})

    with new_postgres_database() as url:
        (scratch / "plays.csv").write_text("user,artist,plays\na,x,9\na,y,4\nb,x,7\nb,z,3\n")
        container = Container(scratch, services["api"], url)
        container.run("import", "plays.csv")
        container.run("build")
        container.run("check")
        with container.up() as address, Client(address) as stranger, Client(address, KEY) as api:
            stranger.fails(401, "GET", "/v1/users/a/recommendations")
            assert api.ok("GET", "/v1/users/a/recommendations")["items"][0]["name"] == "z"

    assert not list((scratch / "data").rglob("*.sqlite"))
    print("The image's commands serve the demo and imported data from PostgreSQL.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
