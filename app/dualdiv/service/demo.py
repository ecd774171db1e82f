"""Get the demo ready to serve."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from dualdiv.core.config import FILE_NAME, config_path
from dualdiv.core.errors import NotReadyError
from dualdiv.core.options import ListOptions
from dualdiv.core.settings import Settings
from dualdiv.service.building import build
from dualdiv.service.callers import OPERATOR
from dualdiv.service.service import Service
from dualdiv.sources.demo.loading import load_demo, refuse_foreign_tables

_CONFIG = """\
[attributes]
country = { shown = true }
decade = { shown = true }

# Do varied reasons persuade? Visitors' own clicks fill this in.
[experiments.reasons]
arms.itemdiv = { styles = "persuasive" }
arms.dualdiv = { styles = "dualdiv_sets" }
"""


def prepare_demo(settings: Settings, before_building: Callable[[], None]) -> str:
    """Gives the id of a listener. It is asked of the database, because a visitor may have deleted anyone."""
    refuse_foreign_tables(settings)
    if config_path(settings) is None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        (settings.data_dir / FILE_NAME).write_text(_CONFIG, encoding="utf-8")
    with closing(Service(settings)) as service:
        load_demo(service.database)
        try:
            service.check_ready()
        except NotReadyError:
            before_building()
            build(settings, tunes=False)
        return service.users.example_id(only_public=False) or "USER_ID"


def compile_kernels() -> None:
    """The demo has every kind of data, so building and serving it in a scratch folder fills numba's cache."""
    with TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder), database_url=None, config=None)
        listener = prepare_demo(settings, lambda: None)
        with closing(Service(settings)) as service:
            service.warm_up()
            # The default for a catalogue without tags.
            service.lists.recommend(OPERATOR, listener, ListOptions(diversify="spad"))
