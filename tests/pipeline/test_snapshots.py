"""A snapshot is derived: one that cannot be used is built again, in the same way, with no one asking."""

import json
import shutil
from contextlib import closing

import psutil
import pytest

from dualdiv.core.errors import NotReadyError
from dualdiv.core.options import ListOptions
from dualdiv.service.building import build
from dualdiv.service.callers import OPERATOR
from dualdiv.service.service import Service
from tests.api.servers import eventually, fill_and_build, serving
from tests.replies import same_lists

RULES = "3: Candidate(U, A) & TagProfile(U, A) -> Listens(U, A) ^2\n7: !Listens(U, A) ^2"


def garble(folder):
    file = folder / "facts.preferences.keys.npy"
    content = file.read_bytes()
    file.write_bytes(content[:200] + b"\x7f" * 64 + content[264:])


def edit_index(folder, change):
    index = json.loads((folder / "index.json").read_bytes())
    change(index)
    (folder / "index.json").write_text(json.dumps(index))


DAMAGE = {
    "deleted": lambda folder: shutil.rmtree(folder.parent),
    "no pointer": lambda folder: (folder.parent / "current").write_bytes(b"\0\xff"),
    "truncated": lambda folder: (folder / "facts.listeners.npy").write_bytes(b"\x93NUMPY"),
    "garbled": garble,
    "empty index": lambda folder: (folder / "index.json").write_text("{}"),
    "wrong count": lambda folder: edit_index(folder, lambda index: index["notes"]["facts"].update(item_count=10**6)),
    "older format": lambda folder: edit_index(folder, lambda index: index.update(format=1)),
}


@pytest.fixture
def damaged(sqlite_settings, tmp_path):
    """Builds a model of the user's own, damages its snapshot, and returns the list that it gave."""
    (rules := tmp_path / "mine.psl").write_text(RULES)
    fill_and_build(sqlite_settings)
    build(sqlite_settings, str(rules), keep_weights=True)
    rules.unlink()

    def damage(how):
        with closing(Service(sqlite_settings)) as service:
            before = service.lists.recommend(OPERATOR, "u0", ListOptions())
        DAMAGE[how](next(sqlite_settings.snapshot_dir.glob("snapshot-*")))
        return before

    return damage


@pytest.mark.parametrize("how", DAMAGE)
def test_a_command_or_the_library_builds_it_again(sqlite_settings, damaged, how):
    before = damaged(how)
    with closing(Service(sqlite_settings)) as service:
        assert same_lists(service.lists.recommend(OPERATOR, "u0", ListOptions()), before)


def test_a_server_builds_it_again_even_with_rebuilds_turned_off(sqlite_settings, damaged):
    before = damaged("garbled")
    with serving(sqlite_settings, wait=False, rebuild_interval=0) as api:
        assert "being built again" in api.fails(503, "GET", "/v1/users/u0/recommendations")
        eventually(api.is_ready)
        assert same_lists(api.ok("GET", "/v1/users/u0/recommendations"), before)


def test_a_snapshot_of_another_database_is_not_served(stage):
    stage.service.close()
    for file in stage.settings.data_dir.glob("dualdiv.sqlite*"):
        file.unlink()
    with pytest.raises(NotReadyError, match="dualdiv import"):
        Service(stage.settings).check_ready()


def test_an_idle_server_lets_go_of_deleted_snapshots(sqlite_settings):
    def mapped():
        paths = (each.path for each in psutil.Process().memory_maps())
        return {path.split("/")[-2] for path in paths if path.startswith(str(sqlite_settings.snapshot_dir))}

    fill_and_build(sqlite_settings)
    with serving(sqlite_settings) as api:
        for _ in range(3):
            api.ok("GET", "/v1/items/i1/similar")
            api.fails(404, "GET", "/v1/users/u0/explanations/nothing")
            build(sqlite_settings, keep_weights=True)
        eventually(lambda: mapped() == {(sqlite_settings.snapshot_dir / "current").read_text()}, seconds=30)
