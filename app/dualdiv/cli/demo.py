"""`dualdiv demo`: load the simulated listeners, build and serve, all apart from the user's own data."""

from contextlib import closing
from typing import Annotated
from urllib.parse import quote

import typer
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings
from sqlalchemy import select

from dualdiv.api.server import serve
from dualdiv.api.settings import ServerSettings
from dualdiv.errors import InvalidInputError, NotReadyError
from dualdiv.service import Service
from dualdiv.settings import Settings
from dualdiv.sources.demo.loading import load_demo, refuse_foreign_tables
from dualdiv.store import tables
from dualdiv.store.database import Database


class DemoSettings(BaseSettings):
    model_config = Settings.model_config

    demo_database_url: SecretStr | None = Field(None, description="An empty PostgreSQL database to hold the demo.")


def command(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
) -> None:
    """Serve simulated listeners of real artists, offline. Your own data is not touched."""
    settings = Settings(data_dir=Settings().data_dir / "demo", database_url=DemoSettings().demo_database_url)
    try:
        refuse_foreign_tables(settings)
    except InvalidInputError as error:
        raise InvalidInputError(str(error).replace("DUALDIV_DATABASE_URL", "DUALDIV_DEMO_DATABASE_URL")) from None
    with closing(Service(settings)) as service:
        load_demo(service.database)
        _build_if_needed(service, settings)
        listener = _first_listener(service.database)
    serve(settings, host=host, port=port, demo=True, announce=lambda url: _invite(url, listener))


def _build_if_needed(service: Service, settings: Settings) -> None:
    try:
        service.check_ready()
    except NotReadyError:
        from dualdiv.building import build

        typer.echo("Building the demo's model. Only the first start does this.")
        build(settings)


def _first_listener(database: Database) -> str:
    """Asked of the database, because a visitor may have deleted anyone."""
    with database.read() as connection:
        return str(connection.scalar(select(tables.users.c.id).order_by(tables.users.c.key).limit(1)))


def _invite(url: str, listener: str) -> None:
    key = ' -H "Authorization: Bearer $DUALDIV_API_KEY"' if ServerSettings().api_key else ""
    typer.echo("The artists are real. Their tags and similar artists are model-labelled, and the listeners simulated.")
    typer.echo(f"Open {url} (the API is described at {url}/docs), or try:")
    typer.echo(f"  curl{key} '{url}/v1/users/{quote(listener, safe='')}/recommendations'")
