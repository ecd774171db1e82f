"""A real scheduler and worker processes, one of which is killed while it works."""

import os
import signal
from functools import partial

import numpy as np
import pytest
from distributed import LocalCluster

from dualdiv.core.options import ListOptions
from dualdiv.service import everyone
from dualdiv.service.building import build
from dualdiv.sparse.cluster import cluster
from dualdiv.store.snapshots import Snapshots
from tests.api.servers import catalogue, fill_and_build
from tests.replies import same_lists


@pytest.fixture(scope="module")
def address():
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    ) as local:
        yield local.scheduler_address


def with_one_death(run, marker):
    """The first worker to start a block dies."""

    def die_once(function, shared, block):
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return function(shared, block)
        os.kill(os.getpid(), signal.SIGKILL)

    return lambda function, shared, blocks: run(partial(die_once, function), shared, blocks)


def test_a_cluster_gives_the_local_result_even_if_a_worker_dies(address, sqlite_settings, tmp_path):
    fill_and_build(sqlite_settings, catalogue(user_count=300, item_count=2400))
    local = Snapshots(sqlite_settings.snapshot_dir).load().arrays["model"]
    local_lists = b"".join(everyone.json_lines(sqlite_settings, ListOptions()))
    with cluster(address) as run:
        build(sqlite_settings, keep_weights=True, run=with_one_death(run, tmp_path / "first"))
        lists = b"".join(
            everyone.json_lines(sqlite_settings, ListOptions(), run=with_one_death(run, tmp_path / "second"))
        )
    assert (tmp_path / "first").exists()
    assert (tmp_path / "second").exists()
    for name, array in Snapshots(sqlite_settings.snapshot_dir).load().arrays["model"].items():
        assert np.array_equal(array, local[name]), name
    assert lists.count(b"\n") == 300
    assert same_lists(lists, local_lists)
