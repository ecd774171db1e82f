"""`dualdiv serve`."""

from typing import Annotated

import typer

from dualdiv.core.settings import Settings
from dualdiv.core.vocabulary import Engine
lazy from dualdiv.api.server import serve


def command(
    host: Annotated[str, typer.Option(help="Any address but loopback needs DUALDIV_API_KEY.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, max=256, help="Processes; at most one per core is useful.")] = 1,
    engine: Annotated[Engine, typer.Option(help="psl needs Java, and takes seconds per request.")] = "native",
) -> None:
    """Run the REST API, its documentation at /docs, and the web page."""
    serve(Settings(), host=host, port=port, workers=workers, engine=engine)
