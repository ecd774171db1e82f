"""Replies, as text for a terminal."""

import sys
from typing import Any

import orjson
lazy from rich import box
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from dualdiv.core.attributes import Value, is_address
from dualdiv.core.names import printable
from dualdiv.core.replies import RecommendedItem, RuleSummary

_WORTH_A_SENTENCE = 0.05


def print_json(reply: Any) -> None:
    sys.stdout.buffer.write(orjson.dumps(reply, option=orjson.OPT_APPEND_NEWLINE))


def print_items(items: list[RecommendedItem], title: str | None = None) -> None:
    table = Table(title=title and Text(_shown(title)), title_justify="left", box=box.HORIZONTALS, show_lines=True)
    table.add_column("#", justify="right")
    table.add_column("Item", overflow="fold", max_width=32)
    table.add_column("Score", justify="right")
    table.add_column("Why, and how much of the score", overflow="fold")
    for number, item in enumerate(items, 1):
        facts = [each for name, value in item["attributes"].items() if not is_address(name) for each in _texts(value)]
        about = _shown(", ".join([*facts[:3], *item["tags"]][:3]))
        name = Text.assemble((_shown(item["name"]), "bold"), (f"\n{about}", "dim"))
        reasons = Table.grid(padding=(0, 1))
        reasons.add_column(justify="right", style="dim", min_width=3)
        reasons.add_column(overflow="fold")
        reasons.add_row(percent(item["because"]["share"]), Text(_shown(item["because"]["text"]), "bold"))
        for explanation in item["explanations"]:
            reasons.add_row(percent(explanation["share"]), Text(_shown(explanation["text"])))
        table.add_row(str(number), name, f"{item['score']:.3f}", reasons)
    Console().print(table)


def _texts(value: Value) -> list[str]:
    return [] if isinstance(value, bool) else value if isinstance(value, list) else [str(value)]


def _shown(text: str) -> str:
    """With the escapes that the output would add, so that a table is laid out around them."""
    return printable(text).encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.005 else "<1%"


def unspoken(rules: list[RuleSummary]) -> list[str]:
    """A warning for each rule that counts for much and gives no reason."""
    return [
        f"This rule makes {percent(rule['share'])} of the average score and gives no reason. Put a `# say:` line above "
        f"it: {rule['text']}"
        for rule in rules
        if rule["share"] and rule["share"] >= _WORTH_A_SENTENCE and not (rule["style"] or rule["against"])
    ]
