"""`dualdiv try`."""

import sys
from typing import Annotated

import typer

from dualdiv.cli.display import percent, unspoken
from dualdiv.core.names import printable
from dualdiv.core.settings import Settings
lazy from dualdiv.evaluation.loading import read_stored
lazy from dualdiv.evaluation.trying import HIDDEN_SHARE, Tried, try_program
lazy from dualdiv.inference.program import load_program
lazy from dualdiv.service.service import Service
lazy from dualdiv.service.summary import rule_summaries

_SIGNIFICANT = 0.05


def command(
    file: Annotated[str, typer.Argument(metavar="FILE.psl", help="Your rules, or the name of a shipped model.")],
    keep_weights: Annotated[bool, typer.Option("--keep-weights", help="Use the file's weights as written.")] = False,
) -> None:
    """Train a file of rules beside the served model, and print what each rule does. Nothing is published."""
    service = Service(Settings())
    program = load_program(file, service.schema())
    served = service.recommender().model
    tried = try_program(
        read_stored(Settings()), program, keep_weights, served, lambda step: print(f"{step}...", file=sys.stderr)
    )
    print("\n".join(map(printable, _describe(tried, file, served.program.name))))


def _describe(tried: Tried, file: str, served: str) -> list[str]:
    rules = rule_summaries(tried.model, tried.usage, str)
    lines = ["Share  Fires  Rule"]
    for rule in sorted(rules, key=lambda each: (not each["reaches"], -(each["share"] or 0))):
        if rule["share"] is not None and rule["fires"] is not None:
            share = f"{'-' * rule['against']}{percent(rule['share'])}".replace("-<", "<") if rule["fires"] else "0%"
            figures = f"{share:>5}  {percent(rule['fires']) if rule['fires'] else '0%':>5}"
            lines.append(f"{figures if rule['reaches'] else 'never fires':>12}  {rule['text']}")
    hidden = f"the latest {HIDDEN_SHARE:.0%} of events" if tried.is_by_time else f"{HIDDEN_SHARE:.0%} of preferences"
    change = f"{tried.tried / tried.served - 1:+.1%}" if tried.served else "up" if tried.tried else "no change"
    is_clear = tried.p is not None and tried.p < _SIGNIFICANT
    return [
        *lines,
        "",
        "Share is the rule's part of the average listed item's score. Fires is how many listed items it touches.",
        *unspoken(rules),
        f"nDCG@10 of {tried.users:,} users, {hidden} hidden: {tried.tried:.4f}, and {tried.served:.4f} for {served}.",
        f"Change: {change}, which {'is unlikely to' if is_clear else 'may well'} be chance (p = {tried.p or 0:.2g}).",
        f"Nothing was published. To serve it, run `dualdiv build --model {file}`.",
    ]
