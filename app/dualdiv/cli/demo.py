"""`dualdiv demo`: load the simulated listeners, build and serve, all apart from the user's own data."""

from typing import Annotated
from urllib.parse import quote

import typer
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings

from dualdiv.api.server import serve
from dualdiv.api.settings import ServerSettings
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.settings import Settings
from dualdiv.service.demo import prepare_demo


class DemoSettings(BaseSettings):
    model_config = Settings.model_config

    demo_database_url: SecretStr | None = Field(None, description="An empty PostgreSQL database to hold the demo.")


def command(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
) -> None:
    """Serve simulated listeners of real artists, offline. Your own data is not touched."""
    data_dir = Settings().data_dir / "demo"
    settings = Settings(data_dir=data_dir, database_url=DemoSettings().demo_database_url, config=None)
    try:
        listener = prepare_demo(
            settings, lambda: typer.echo("Building the demo's model. Only the first start does this.")
        )
    except InvalidInputError as error:
        raise InvalidInputError(str(error).replace("DUALDIV_DATABASE_URL", "DUALDIV_DEMO_DATABASE_URL")) from None
    serve(settings, host=host, port=port, demo=True, announce=lambda url: _invite(url, listener))


def _invite(url: str, listener: str) -> None:
    key = ' -H "Authorization: Bearer $DUALDIV_API_KEY"' if ServerSettings().api_key else ""
    typer.echo("The artists are real. What is said of them is model-labelled, and the listeners are simulated.")
    typer.echo(f"Open {url} (the API is described at {url}/docs), or try:")
    typer.echo(f"  curl{key} '{url}/v1/users/{quote(listener, safe='')}/recommendations'")
