import json
import os
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager

import httpx

from tests.replies import same_lists
from tests.styles import STYLES

COMMAND = [sys.executable, "-m", "dualdiv", "demo", "--port", "0"]


@contextmanager
def running_demo(command, **variables):
    """Yields what the demo printed, up to and including its curl line."""
    with subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = []
            while not (printed and "curl" in printed[-1]):
                printed.append(process.stdout.readline())
                assert printed[-1], "the demo stopped before it served"
            yield printed
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()


def test_the_demo_builds_once_shows_every_style_and_leaves_the_users_data_alone(tmp_path):
    own = tmp_path / "dualdiv.sqlite"
    own.write_text("not to be opened")
    variables = {"DUALDIV_DATA_DIR": str(tmp_path), "DUALDIV_DATABASE_URL": "not to be read", "DUALDIV_ACCESS_LOG": "0"}

    with (
        running_demo(COMMAND, **variables) as printed,
        httpx.Client(timeout=120, trust_env=False) as http,
    ):
        assert "Building" in printed[0]
        assert "model-labelled" in "".join(printed) and "simulated" in "".join(printed)
        url = shlex.split(printed[-1])[-1]
        first = http.get(url).json()
        lists = [http.get(url.replace("lisa", user)).json() for user in ["aarav", "abena", "ada", "ahmed", "aiko"]]
        asked = {"repeats": True}, {"boost": "2:country = 'Iceland'", "n": 100, "explanations": 20}
        lists += [http.get(url, params=each).json() for each in asked]
    assert all(item["because"]["evidence"] and item["explanations"] and item["attributes"] for item in first["items"])
    said = {each["style"]: each["text"] for page in lists for item in page["items"] for each in item["explanations"]}
    assert first["experiment"]["name"] == "reasons"
    assert set(said) == {*STYLES, "same_country", "same_decade"}
    assert "model-labelled" in said["provider_similarity"]
    assert "Last.fm" not in json.dumps(lists)

    with running_demo(COMMAND, **variables, DUALDIV_API_KEY="secret-key") as printed:
        assert "Building" not in "".join(printed) and "secret-key" not in "".join(printed)
        *_, header, url = shlex.split(printed[-1])
        headers = dict([header.replace("$DUALDIV_API_KEY", "secret-key").split(": ")])
        assert same_lists(httpx.get(url, headers=headers, timeout=120, trust_env=False).json(), first)

    assert own.read_text() == "not to be opened"
    assert {path.name for path in tmp_path.iterdir()} == {"dualdiv.sqlite", "demo"}


def test_a_bad_demo_database_url_is_named(tmp_path):
    variables = {"DUALDIV_DATA_DIR": str(tmp_path), "DUALDIV_DEMO_DATABASE_URL": "nonsense"}
    done = subprocess.run(COMMAND, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 1
    assert "DUALDIV_DEMO_DATABASE_URL must look like" in done.stderr
