"""Get the demo ready to serve."""

from collections.abc import Callable
from contextlib import closing

from dualdiv.core.config import FILE_NAME, config_path
from dualdiv.core.errors import NotReadyError
from dualdiv.core.settings import Settings
from dualdiv.service.building import build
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
            build(settings)
        return service.users.example_id(only_public=False) or "USER_ID"
