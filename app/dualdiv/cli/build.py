"""`dualdiv build`."""

import sys
from contextlib import nullcontext
from typing import Annotated

import typer

from dualdiv.cli.display import unspoken
from dualdiv.cli.list_options import SchedulerFlag
from dualdiv.core.names import printable
from dualdiv.core.replies import ModelSummary
from dualdiv.core.settings import Settings
lazy from dualdiv.service.building import build
lazy from dualdiv.sparse.blocks import run_in_threads
lazy from dualdiv.sparse.cluster import cluster


def command(
    model: Annotated[
        str, typer.Option(metavar="NAME|FILE.psl", help="hybrid, paper, collective or a file.")
    ] = "hybrid",
    keep_weights: Annotated[bool, typer.Option("--keep-weights", help="Use the file's weights as written.")] = False,
    retune: Annotated[bool, typer.Option("--retune", help="Tune the hyperparameters again.")] = False,
    again: Annotated[bool, typer.Option("--again", help="Repeat the last build's model and --keep-weights.")] = False,
    scheduler: SchedulerFlag = None,
) -> None:
    """Learn the model from the database and write a snapshot. Running servers switch to it by themselves."""
    with cluster(scheduler) if scheduler else nullcontext(run_in_threads) as run:
        summary = build(Settings(), None if again else model, keep_weights, retune, run, _report)
    print("\n".join(map(printable, _describe(summary, asked_to_keep=keep_weights or again))))


def _report(step: str) -> None:
    print(f"{step}...", file=sys.stderr, flush=True)


def _describe(summary: ModelSummary, asked_to_keep: bool) -> list[str]:
    lines = [f"Built {summary['name']} in {summary['build_seconds']} s.", ""]
    lines += [*(f"  {rule['text']}" for rule in summary["rules"]), ""]
    if summary["sizes"]:
        lines.append(
            "Hyperparameters: " + ", ".join(f"{name} {size:g}" for name, size in summary["sizes"].items()) + "."
        )
    if validation := summary["validation"]:
        lines.append(f"Validation nDCG@10: {validation['model']:.4f} (popularity: {validation['popularity']:.4f}).")
    elif summary["needs_psl"]:
        lines.append("This program needs `--engine psl` (pslpython), and its weights are the file's own:")
        lines += [f"  {obstacle}." for obstacle in summary["needs_psl"]]
    else:
        lines.append(
            f"The weights are the file's own{'' if asked_to_keep else ': there is too little data to learn from'}."
        )
    return lines + unspoken(summary["rules"])
