from contextlib import closing

import pytest
from typer.testing import CliRunner

from dualdiv.cli.main import app
from dualdiv.sources.choices import ImportOptions
from dualdiv.sources.reading import read_paths
from dualdiv.sources.writing import write_batches
from dualdiv.store.database import Database


@pytest.fixture
def store(sqlite_settings):
    """Readers do not depend on the database, so their tests use only SQLite."""
    with closing(Database(sqlite_settings)) as database:
        yield database


@pytest.fixture
def write(tmp_path):
    def write_file(name, content, encoding="utf-8"):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def load(store):
    def load_paths(*paths, **choices):
        batches, report = read_paths(paths, ImportOptions(**choices))
        write_batches(store, batches)
        return report

    return load_paths


@pytest.fixture
def dualdiv(sqlite_settings):
    """Runs the command in this process, on the same data as `store`, and returns what it printed."""

    def run(*arguments):
        environment = {"DUALDIV_DATA_DIR": str(sqlite_settings.data_dir)}
        result = CliRunner().invoke(app, list(map(str, arguments)), env=environment, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run
