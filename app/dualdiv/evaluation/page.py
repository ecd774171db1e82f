"""The report as one HTML file that loads nothing."""

from base64 import b64encode
from collections.abc import Iterator
from html import escape
from importlib.util import find_spec

from dualdiv.evaluation.report import EvaluationReport, Row, Table
from dualdiv.evaluation.trial import Reranker
lazy from dualdiv.evaluation.plots import against_diversity, trade_offs

NO_PLOTS = "The plots need matplotlib: pip install '.[plots]'. The report holds their figures as tables."

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: #fff; max-width: 72rem; margin: 2rem auto;
       padding: 0 1rem }
.wide { overflow-x: auto } img { max-width: 100% } figure { margin: 1.5rem 0 } summary { cursor: pointer }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #ddd; white-space: nowrap }
tr > :first-child { text-align: left } figcaption, .note { color: #555; font-size: .9rem }
"""


def can_plot() -> bool:
    return find_spec("matplotlib") is not None


def to_html(report: EvaluationReport) -> str:
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(report.title)}</title><style>{_STYLE}</style><main><h1>{escape(report.title)}</h1>",
        *(f"<p>{escape(line)}</p>" for line in report.about),
        *(f"<h2>{escape(table.title)}</h2>{_table(table)}" for table in report.tables),
    ]
    for model, curves in report.curves().items():
        parts.append(f"<h2>Choosing a diversity for {escape(model)}</h2>")
        parts += _figures(curves, report.plotted) if can_plot() else [f"<p>{escape(NO_PLOTS)}</p>"]
        for method, points in curves.items():
            parts.append(f"<details><summary>Figures for {method}</summary>{_table(Table('', points))}</details>")
    return "\n".join([*parts, "</main></html>\n"])


def _table(table: Table) -> str:
    header = "".join(f'<th scope="col">{escape(name)}</th>' for name in table.header())
    body = "".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in table.cells())
    note = f'<p class="note">{escape(table.note)}</p>' if table.note else ""
    return f'<div class="wide"><table><thead><tr>{header}</tr></thead><tbody>{body}</tbody></table></div>{note}'


def _figures(curves: dict[Reranker, list[Row]], metrics: tuple[str, ...]) -> Iterator[str]:
    for draw, caption in (
        (against_diversity, "Each metric as diversity rises. The dotted line is the list with no diversification."),
        (trade_offs, "Each point is a step in diversity from where the dotted lines cross. Up and right is better."),
    ):
        source = "data:image/svg+xml;base64," + b64encode(draw(curves, metrics).encode()).decode()
        alternative = f"A plot of {', '.join(metrics)}; the tables below have its figures."
        yield f'<figure><img src="{source}" alt="{alternative}"><figcaption>{caption}</figcaption></figure>'
