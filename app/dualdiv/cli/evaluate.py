"""`dualdiv evaluate`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from dualdiv.sources.downloads import PUBLIC_SETS, download, public_set
lazy from dualdiv.core.settings import Settings
lazy from dualdiv.evaluation.loading import read_files, read_stored
lazy from dualdiv.evaluation.page import NO_PLOTS, can_plot, to_html
lazy from dualdiv.evaluation.request import EvaluationRequest
lazy from dualdiv.facts.dataset import Dataset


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
    runs: Annotated[int | None, typer.Option(help="How many splits. [default: 3; 1 by time; 5 for a paper]")] = None,
    seed: Annotated[int, typer.Option(help="The first run's seed.")] = 0,
    n: Annotated[int | None, typer.Option("-n", help="The length of a list. [default: 10]")] = None,
    holdout: Annotated[float | None, typer.Option(help="The share of the data to hide. [default: 0.2]")] = None,
    split: Annotated[
        Literal["time", "random"] | None, typer.Option(help="What to hide. [default: time, if the data has times]")
    ] = None,
    users: Annotated[int | None, typer.Option(help="The most users to measure. [default: 5000]")] = None,
    diversity: Annotated[
        list[float] | None, typer.Option(help="A λ, or 1 − α, to sweep. Repeatable. [default: 0.1 to 1]")
    ] = None,
    beta: Annotated[list[float] | None, typer.Option(help="A β to sweep. Repeatable. [default: 0 to 1]")] = None,
    output: Annotated[Path, typer.Option(help="The folder for PROTOCOL.json and PROTOCOL.html.")] = Path("evaluation"),
) -> None:
    """Hide the latest events, or random preferences, train on the rest, and measure the lists that requests would get.

    Neither the stored data nor the model being served is changed.
    """

    def load() -> Dataset:
        files = list(paths or [])
        if fetch:
            typer.echo(public_set(fetch).licence, err=True)
            files.insert(0, download(public_set(fetch).url, Settings().data_dir / "downloads", lambda *_: None))
        dataset = read_files(files, Settings()) if files else read_stored(Settings())
        # Before the runs, so that a folder that cannot be made does not cost their results.
        output.mkdir(parents=True, exist_ok=True)
        return dataset

    request = EvaluationRequest(protocol, model, keep_weights, runs, seed, n, holdout, split, users, diversity, beta)
    report = request.run(load, lambda step: typer.echo(step, err=True))
    typer.echo("\n".join(report.lines()))
    as_json, as_html = output / f"{protocol}.json", output / f"{protocol}.html"
    as_json.write_bytes(report.to_json())
    as_html.write_text(to_html(report), encoding="utf-8")
    typer.echo(f"\nWrote {as_json} and {as_html}." + ("" if can_plot() else f" {NO_PLOTS}"))
