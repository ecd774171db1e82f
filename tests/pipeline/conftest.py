import shutil

import pytest

from dualdiv.core.settings import Settings
from tests.api.servers import fill_and_build
from tests.pipeline.stage import Stage


@pytest.fixture(scope="session")
def usual_folder(tmp_path_factory):
    fill_and_build(settings := Settings(data_dir=tmp_path_factory.mktemp("stage")))
    return settings.data_dir


@pytest.fixture
def stage_of(sqlite_settings, usual_folder):
    opened = []

    def open_stage(batch=None, settings=sqlite_settings, **options):
        if batch or settings is not sqlite_settings or settings.data_dir.exists():
            fill_and_build(settings, batch)
        else:
            shutil.copytree(usual_folder, settings.data_dir)
        opened.append(Stage(settings, **options))
        return opened[-1]

    yield open_stage
    for stage in opened:
        stage.service.close()


@pytest.fixture
def stage(stage_of):
    """Items i0 to i239 in four scenes (by number modulo 4), and listeners u0 to u47 likewise."""
    return stage_of()
