"""The manual's examples run, and it leaves out no route, option, setting or metric."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from dualdiv.api.settings import ServerSettings
from dualdiv.cli.demo import DemoSettings
from dualdiv.core.options import ListOptions
from dualdiv.core.settings import Settings
from tests.api.servers import KEY
from tests.needs import need

DOCS = Path(__file__).parents[2] / "docs"
API, DEPLOYMENT = ((DOCS / name).read_text(encoding="utf-8") for name in ("api.md", "deployment.md"))

pytestmark = pytest.mark.parametrize("built", ["sqlite"], indirect=True)


def test_the_examples_run(api):
    need(shutil.which("curl"), "needs curl")
    examples = "".join(re.findall(r"```sh\n(.*?)```", API, re.DOTALL))
    script = examples.replace("http://127.0.0.1:8000", str(api.base_url))
    strict = 'set -e; curl() { command curl -sS --fail --noproxy "*" -H "X-API-Key: $DUALDIV_API_KEY" "$@"; }\n'
    done = subprocess.run(
        ["bash", "-c", strict + script], env=os.environ | {"DUALDIV_API_KEY": KEY}, capture_output=True
    )
    api.ok("DELETE", "/v1/users/u-1001")
    api.ok("DELETE", "/v1/items/the-shaggs")
    assert done.returncode == 0, done.stderr
    assert b'{"kind":"tag","id":"60s","name":"60s"}' in done.stdout


def test_nothing_is_left_out(api):
    listed = {
        (method, path) for methods, path in re.findall(r"`([A-Z, ]+) (/\S+)`", API) for method in methods.split(", ")
    }
    paths = api.ok("GET", "/openapi.json")["paths"]
    assert listed == {(method.upper(), path) for path in paths for method in paths[path]}
    for option in ListOptions.model_fields:
        assert f"`{option}`" in API
    for setting in (*Settings.model_fields, *ServerSettings.model_fields, *DemoSettings.model_fields):
        assert f"| `DUALDIV_{setting.upper()}` |" in DEPLOYMENT
    for metric in re.findall(r"^# TYPE (\w+)(?<!_created) ", api.get("/metrics").text, re.MULTILINE):
        assert f"| `{metric}` |" in DEPLOYMENT
