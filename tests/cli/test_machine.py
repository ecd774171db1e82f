"""The memory that is free, as control groups lay it out, and the Pythons that `./run` accepts."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from dualdiv.core import machine

ROOT = Path(__file__).parents[2]
HOST = 10_000


def version_1(folder, limit, usage=900):
    stat = "cache 500\ninactive_file 1\ntotal_shmem 200\ntotal_active_file 100\ntotal_inactive_file 200\n"
    files = {"memory.limit_in_bytes": limit, "memory.usage_in_bytes": usage, "memory.stat": stat}
    return {f"memory/{folder}/{name}": text for name, text in files.items()}


def version_2(folder, limit, usage=900):
    stat = "file 450\nshmem 200\nactive_file 100\ninactive_file 150\nslab_reclaimable 50\n"
    return {f"{folder}/memory.max": limit, f"{folder}/memory.current": usage, f"{folder}/memory.stat": stat}


@pytest.mark.parametrize(
    ("membership", "files", "free"),
    [
        pytest.param(None, {}, HOST, id="not Linux"),
        pytest.param("0::/", version_2(".", 1000), 400, id="container"),
        pytest.param("0::/", version_2(".", "max"), HOST, id="no limit"),
        pytest.param("0::/", version_2(".", 10**9), HOST, id="limit above the host's"),
        pytest.param("0::/", version_2(".", 500), 0, id="over the limit"),
        pytest.param("0::/a/b:c", version_2("a", 1000) | version_2("a/b:c", 5000), 400, id="tighter parent"),
        pytest.param("0::/a/b:c", version_2("a", 5000) | version_2("a/b:c", 1000), 400, id="tighter child"),
        pytest.param("5:cpu:/x\n4:memory:/a\n0::/", version_1("a", 1000), 400, id="version 1"),
        pytest.param("4:memory:/docker/abc", version_1(".", 1000), 400, id="version 1, mounted as the root"),
        pytest.param("4:memory:/", version_1(".", 2**63 - 4096), HOST, id="version 1, no limit"),
    ],
)
def test_the_tightest_limit_counts_and_cache_is_free(tmp_path, monkeypatch, membership, files, free):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}".rstrip() + "\n")
    if membership:
        (tmp_path / "cgroup").write_text(f"{membership}\n")
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr(machine.psutil, "virtual_memory", lambda: SimpleNamespace(available=HOST))
    assert machine.available_memory() == free


def test_this_machine_has_some_of_its_memory_free():
    assert 0 < machine.available_memory() < machine.psutil.virtual_memory().total


def test_run_stops_at_once_on_an_older_python(tmp_path):
    for name in ("run", "constraints.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.version_info = (3, 14, 0)\n")
    environment = os.environ | {"PYTHON": sys.executable, "PYTHONPATH": str(tmp_path), "PIP_NO_INDEX": "1"}
    stopped = subprocess.run([tmp_path / "run", "true"], env=environment, capture_output=True, text=True)
    assert stopped.returncode == 1
    assert "needs Python 3.15, and this is 3.14" in stopped.stderr
    assert not (tmp_path / ".venv").exists()
