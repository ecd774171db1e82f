"""The `dualdiv` command. Each subcommand is the `command` function of one module, imported only when it runs."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Annotated, Any
lazy from importlib.metadata import version

import typer
from typer.core import TyperCommand, TyperGroup
lazy from pydantic import ValidationError

from dualdiv.core.errors import EXIT_BUSY, BusyError, DualDivError
from dualdiv.core.names import printable

COMMANDS = {
    "demo": ("demo", "Serve simulated listeners, with nothing to set up."),
    "import": ("importing", "Read data sets, tables or a personal export."),
    "sync": ("sync", "Fetch a listener from Last.fm or ListenBrainz."),
    "build": ("build", "Learn the model and write a snapshot."),
    "predicates": ("predicates", "List what rules and conditions may use on this data."),
    "try": ("trying", "Measure a file of rules against the served model."),
    "recommend": ("recommend", "Print one user's list, or write everyone's."),
    "explain": ("explain", "Say why an item is recommended, or why not."),
    "serve": ("serve", "Run the REST API and the web page."),
    "report": ("report", "Show how people respond, and how experiments stand."),
    "check": ("check", "Compare the native engine with pslpython."),
    "evaluate": ("evaluate", "Measure accuracy and diversity on your data."),
    "export": ("export", "Write everything as tables that import reads."),
    "compile": ("compiling", "Compile the numerical code ahead of a first start."),
}


class LazyCommands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        """A name and a summary, which is all that `--help` needs."""
        return TyperCommand(cmd_name, help=COMMANDS[cmd_name][1]) if cmd_name in COMMANDS else None

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, rest = super().resolve_command(ctx, args)
        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        single.command(name)(import_module(f"dualdiv.cli.{COMMANDS[str(name)][0]}").command)
        return name, typer.main.get_command(single), rest


app = typer.Typer(
    cls=LazyCommands, add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"dualdiv {version('dualdiv')}")
        raise typer.Exit


@app.callback()
def dualdiv(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """An explainable recommender: diversified lists, with true reasons for each item."""


def main() -> None:
    # Imports and builds make many objects that last. Sweeping them often, and again at exit, is a fifth of start-up.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # As on standard error, a letter that the encoding lacks is written as its escape.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except Exception as error:
        if os.environ.get("DUALDIV_DEBUG"):
            raise
        print(*map(printable, f"Error: {_describe(error)}".split("\n")), sep="\n", file=sys.stderr)
        sys.exit(EXIT_BUSY if isinstance(error, BusyError) else 1)


def _describe(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
    if isinstance(error, DualDivError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There was not enough memory. Nothing was changed."
    return f"{type(error).__name__}: {error}. This is a bug; set DUALDIV_DEBUG=1 to see where."
