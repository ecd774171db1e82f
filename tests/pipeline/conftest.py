import pytest

from tests.pipeline.stage import Stage


@pytest.fixture
def stage_of(sqlite_settings):
    opened = []
    yield (
        lambda batch=None, settings=sqlite_settings, **options: (
            opened.append(Stage(settings, batch, **options)) or opened[-1]
        )
    )
    for stage in opened:
        stage.service.close()


@pytest.fixture
def stage(stage_of):
    """Items i0 to i239 in four scenes (by number modulo 4), and listeners u0 to u47 likewise."""
    return stage_of()
