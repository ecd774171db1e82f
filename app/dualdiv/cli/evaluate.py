"""`dualdiv evaluate`"""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from dualdiv.core.errors import InvalidInputError
from dualdiv.sources.downloads import PUBLIC_SETS, download, public_set

_MODELS = {"own": "hybrid", "dualdiv": "paper", "cad": "hybrid"}
_RUNS = {"own": 3, "dualdiv": 5, "cad": 5}
_HIGHEST_SEED = 2**30


def command(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Evaluate these files, and not the stored data.", show_default=False)
    ] = None,
    protocol: Annotated[
        Literal["own", "dualdiv", "cad"], typer.Option(help="`own` suits any data. The others repeat the papers.")
    ] = "own",
    fetch: Annotated[
        str | None, typer.Option("--download", metavar="NAME", help=f"A public set: {', '.join(PUBLIC_SETS)}.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="A name or a .psl file. [default: hybrid; paper for dualdiv]")
    ] = None,
    keep_weights: Annotated[bool, typer.Option("--keep-weights", help="Use the model's weights as written.")] = False,
    runs: Annotated[
        int | None, typer.Option(min=1, max=100, help="How many splits. [default: 3; 1 by time; 5 for a paper]")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=_HIGHEST_SEED, help="The first run's seed.")] = 0,
    n: Annotated[int | None, typer.Option("-n", min=1, max=100, help="The length of a list. [default: 10]")] = None,
    holdout: Annotated[float | None, typer.Option(help="The share of the data to hide. [default: 0.2]")] = None,
    split: Annotated[
        Literal["time", "random"] | None, typer.Option(help="What to hide. [default: time, if the data has times]")
    ] = None,
    users: Annotated[int | None, typer.Option(min=1, help="The most users to measure. [default: 5000]")] = None,
    diversity: Annotated[
        list[float] | None, typer.Option(help="A λ, or 1 − α, to sweep. Repeatable. [default: 0.1 to 1]")
    ] = None,
    beta: Annotated[list[float] | None, typer.Option(help="A β to sweep. Repeatable. [default: 0 to 1]")] = None,
    output: Annotated[Path, typer.Option(help="The folder for PROTOCOL.json and PROTOCOL.html.")] = Path("evaluation"),
) -> None:
    """Hide the latest events, or random preferences, train on the rest, and measure the lists that requests would get.

    Neither the stored data nor the model being served is changed.
    """
    from dualdiv.core.settings import Settings
    from dualdiv.evaluation.experiment import ExperimentOptions
    from dualdiv.evaluation.loading import read_files, read_stored
    from dualdiv.evaluation.page import NO_PLOTS, can_plot, to_html
    from dualdiv.evaluation.splits import has_times
    from dualdiv.inference.program import parse_program, read_source

    for name, values in (("diversity", diversity), ("beta", beta), ("holdout", None if holdout is None else [holdout])):
        if not all(0 <= value <= 1 for value in values or ()):
            raise InvalidInputError(f"--{name} must be from 0 to 1.")
    of_own = {"n": n, "holdout": holdout, "users": users, "betas": beta, "by_time": split and split == "time"}
    if protocol != "own" and any(value is not None for value in of_own.values()):
        raise InvalidInputError(f"The {protocol} protocol fixes -n, --holdout, --split, --users and --beta itself.")
    given: dict[str, Any] = {
        name: value for name, value in (of_own | {"diversities": diversity}).items() if value is not None
    }
    source = read_source(model := model or _MODELS[protocol])

    if fetch:
        typer.echo(public_set(fetch).licence, err=True)
        paths = [download(public_set(fetch).url, Settings().data_dir / "downloads", lambda *_: None), *(paths or [])]
    dataset = read_files(paths, Settings()) if paths else read_stored(Settings())
    program = parse_program(source, model, schema=dataset.schema)
    given.setdefault("by_time", protocol == "own" and has_times(dataset))
    seeds = range(seed, seed + (runs or (1 if given["by_time"] else _RUNS[protocol])))
    choices = ExperimentOptions(program, seeds, keep_weights, progress=lambda step: typer.echo(step, err=True), **given)
    # Before the runs, so that a folder that cannot be made does not cost their results.
    output.mkdir(parents=True, exist_ok=True)
    report = import_module(f"dualdiv.evaluation.protocols.{protocol}").run(dataset, choices)
    typer.echo("\n".join(report.lines()))
    as_json, as_html = output / f"{protocol}.json", output / f"{protocol}.html"
    as_json.write_bytes(report.to_json())
    as_html.write_text(to_html(report), encoding="utf-8")
    typer.echo(f"\nWrote {as_json} and {as_html}." + ("" if can_plot() else f" {NO_PLOTS}"))
