"""What a server makes sure of before it starts its workers."""

from dualdiv.core.config import load_config
from dualdiv.core.settings import Settings
from dualdiv.store.database import Database


def check_storage(settings: Settings) -> None:
    """Read the configuration, and open and migrate the database, without loading a model."""
    load_config(settings)
    Database(settings).close()
