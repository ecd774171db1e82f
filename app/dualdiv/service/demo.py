"""Get the demo ready to serve."""

from collections.abc import Callable
from contextlib import closing

from dualdiv.core.errors import NotReadyError
from dualdiv.core.settings import Settings
from dualdiv.service.building import build
from dualdiv.service.service import Service
from dualdiv.sources.demo.loading import load_demo, refuse_foreign_tables


def prepare_demo(settings: Settings, before_building: Callable[[], None]) -> str:
    """Gives the id of a listener. It is asked of the database, because a visitor may have deleted anyone."""
    refuse_foreign_tables(settings)
    with closing(Service(settings)) as service:
        load_demo(service.database)
        try:
            service.check_ready()
        except NotReadyError:
            before_building()
            build(settings)
        return service.users.example_id(only_public=False) or "USER_ID"
