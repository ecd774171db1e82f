"""`dualdiv recommend`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from dualdiv.cli.display import print_items, print_json
from dualdiv.cli.list_options import EngineFlag, SchedulerFlag, valid_id, with_list_options
from dualdiv.core.errors import InvalidInputError
from dualdiv.core.options import ListOptions
from dualdiv.core.settings import Settings
from dualdiv.core.vocabulary import Engine
lazy from dualdiv.service import everyone
lazy from dualdiv.service.callers import OPERATOR
lazy from dualdiv.service.service import Service
lazy from dualdiv.sparse.cluster import cluster


@with_list_options
def command(
    user: Annotated[str | None, typer.Argument(help="A user's id.", callback=valid_id)] = None,
    *,
    everyone: Annotated[
        bool, typer.Option("--all", help="Every user, as JSON Lines unless --output says otherwise.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="Print the REST reply, one line per user.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="With --all: a .jsonl, .csv or .parquet file.")
    ] = None,
    engine: EngineFlag = "native",
    scheduler: SchedulerFlag = None,
    options: ListOptions,
) -> None:
    """Print one user's list, or write everyone's."""
    if everyone == (user is not None):
        raise InvalidInputError("Give either a user's id or --all.")
    if user is None:
        _for_everyone(options, engine, output, scheduler)
        return
    if output or scheduler:
        raise InvalidInputError("--output and --scheduler go with --all.")

    reply = Service(Settings(), engine).lists.recommend(OPERATOR, user, options)
    if json:
        print_json(reply)
    elif reply["items"]:
        print_items(reply["items"], f"For user {user}")
    else:
        print("There is nothing to recommend.")


def _for_everyone(options: ListOptions, engine: Engine, output: Path | None, scheduler: str | None) -> None:
    if options.cursor:
        raise InvalidInputError("A cursor belongs to one user's list, so it cannot go with --all.")
    with cluster(scheduler) if scheduler else nullcontext() as run:
        chunks = everyone.json_lines(Settings(), options, engine, run)
        if output:
            everyone.save(chunks, output)
        else:
            sys.stdout.buffer.writelines(chunks)
