"""The data to evaluate: what is stored, or files that leave no trace in the store."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from dualdiv.core.config import config_path, load_config
from dualdiv.core.errors import NotReadyError
from dualdiv.core.settings import Settings
from dualdiv.facts.dataset import Dataset
from dualdiv.sources.choices import ImportOptions
from dualdiv.sources.reading import read_paths
from dualdiv.sources.writing import write_batches
from dualdiv.store.database import Database
from dualdiv.store.loading import load_dataset


def read_stored(settings: Settings) -> Dataset:
    with closing(Database(settings)) as database, database.read() as connection:
        dataset = load_dataset(connection, settings.crowd, database.config)
    if not len(dataset.preferences):
        raise NotReadyError("There are no preferences to evaluate. Run `dualdiv import`, or name files that hold some.")
    return dataset


def read_files(paths: Sequence[Path], settings: Settings | None = None) -> Dataset:
    """Through a database of their own, so that they are read exactly as an import would read them."""
    settings = settings or Settings()
    batches, _ = read_paths(paths, ImportOptions(config=load_config(settings)))
    with TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder), database_url=None, config=config_path(settings))
        with closing(Database(settings)) as database:
            write_batches(database, batches)
        return read_stored(settings)
