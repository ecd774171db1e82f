"""`dualdiv export`"""

from pathlib import Path
from typing import Annotated

import typer

from dualdiv.cli.importing import progress_bars
lazy from dualdiv.core.settings import Settings
lazy from dualdiv.service.transfers import export


def command(folder: Annotated[Path, typer.Argument(help="A new or empty folder, or an earlier export.")]) -> None:
    """Write everything as CSV tables. `dualdiv import FOLDER` reads them back, into SQLite or PostgreSQL."""
    with progress_bars() as bars:
        bars.add_task("Exporting", total=None)
        counts = export(Settings(), folder)
    for name, rows in counts.items():
        typer.echo(f"{folder / name}: {rows:,} row{'s' * (rows != 1)}")
