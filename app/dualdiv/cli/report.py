"""`dualdiv report`."""

import json
from collections.abc import Sequence
from typing import Annotated

import typer

from dualdiv.cli.display import print_json
from dualdiv.core.findings import Estimate, ExperimentReport, Insights, StyleFindings
from dualdiv.core.names import printable
from dualdiv.core.settings import Settings
lazy from dualdiv.service.callers import OPERATOR
lazy from dualdiv.service.service import Service

_HIDDEN = "-"


def command(
    name: Annotated[str | None, typer.Argument(help="An experiment in dualdiv.toml.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print what the REST API would reply.")] = False,
) -> None:
    """Say how an experiment stands. Without a name, sum up the impressions and every experiment."""
    findings = Service(Settings()).findings
    if as_json:
        print_json(findings.insights(OPERATOR) if name is None else findings.experiment(OPERATOR, name))
        return
    lines = _insights(findings.insights(OPERATOR)) if name is None else _experiment(findings.experiment(OPERATOR, name))
    print("\n".join(printable(line).rstrip() for line in lines))


def _experiment(report: ExperimentReport) -> list[str]:
    scope = f"scenario {report['scenario']}" if report["scenario"] else "default lists"
    goal = " or ".join(report["goal"]) or "any positive event"
    rows = [
        (
            arm["name"],
            *map(_count, (arm["users"], arm["lists"], arm["successes"])),
            _percent(arm["rate"]),
            _percent(arm["gain"], "+"),
        )
        for arm in report["arms"]
    ]
    headings = ("Arm", "Users", "Lists", "Successes", "Rate (95%)", f"Gain over {report['arms'][0]['name']} (95%)")
    split = report["split"]
    evenness = "as planned" if split["is_as_planned"] else "not as planned"
    return [
        f"Experiment {report['name']}, on {scope}. Goal: {goal}.",
        *_table(headings, rows),
        *([] if split["p_value"] is None else [f"The split is {evenness} (p = {split['p_value']:.2g})."]),
        report["text"],
    ]


def _insights(insights: Insights) -> list[str]:
    users, lists, impressions = map(_count, (insights["users"], insights["lists"], insights["impressions"]))
    lines = [f"{users} users were shown {lists} lists, with {impressions} items."]
    if insights["users"] is None:
        lines = ["Too few people have impressions yet. Report them with POST /v1/users/{user}/impressions."]
    if insights["response"]:
        lines += [f"Of the latest {insights['sampled']:,} lists, {_percent(insights['response'])} got a response."]
    if coverage := insights["coverage"]:
        lines += [
            f"They showed {coverage['items']:,} of {coverage['catalogue']:,} items, "
            f"and the most shown 1% had {coverage['top_share']:.0%} of the impressions."
        ]
    if insights["variety"] is not None:
        lines += [f"Their variety is {insights['variety']:.2f}, from 0 to 1."]
    lines += _styles(insights["styles"])
    for report in insights["experiments"]:
        lines += ["", *_experiment(report)]
    return lines


def _styles(findings: StyleFindings) -> list[str]:
    if not findings["styles"]:
        return []
    title = 'Response by style. This is a correlation: only an arm with styles = "random" shows a cause.'
    if findings["basis"] == "randomised":
        title = "Response by style, where styles were drawn at random."
    rows = [
        (each["style"], _count(each["impressions"]), _percent(each["rate"]), _percent(each["lift"], "+"))
        for each in findings["styles"]
    ]
    lines = ["", title, *_table(("Style", "Impressions", "Rate (95%)", "Lift, in points (95%)"), rows)]
    if order := findings["persuasiveness"]:
        lines += ["The measured order, for dualdiv.toml. It is uncertain where the intervals overlap."]
        lines += [f"persuasiveness = {json.dumps(order)}"]
    return lines


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    return [
        "  ".join(["", row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)])
        for row in (headings, *rows)
    ]


def _count(count: int | None) -> str:
    return _HIDDEN if count is None else f"{count:,}"


def _percent(estimate: Estimate | None, sign: str = "") -> str:
    if estimate is None:
        return _HIDDEN
    return f"{estimate['value']:{sign}.1%} ({estimate['low']:{sign}.1%} to {estimate['high']:{sign}.1%})"
