"""`dualdiv explain`."""

from typing import Annotated

import typer

from dualdiv.cli.display import percent, print_json
from dualdiv.cli.list_options import EngineFlag, valid_id, with_list_options
from dualdiv.core.names import printable
from dualdiv.core.options import ListOptions
from dualdiv.core.settings import Settings
lazy from dualdiv.service.callers import OPERATOR
lazy from dualdiv.service.service import Service


@with_list_options
def command(
    user: Annotated[str, typer.Argument(help="A user's id.", callback=valid_id)],
    item: Annotated[str, typer.Argument(help="Any item's id.", callback=valid_id)],
    *,
    json: Annotated[bool, typer.Option("--json", help="Print the REST reply.")] = False,
    engine: EngineFlag = "native",
    options: ListOptions,
) -> None:
    """Say why an item is in a user's list, or why not."""
    verdict = Service(Settings(), engine).lists.explain(OPERATOR, user, item, options)
    if json:
        print_json(verdict)
        return
    found = verdict["item"]
    texts: dict[str, str] = {each["style"]: each["text"] for each in found["explanations"]}
    lines = [
        verdict["text"],
        f"Score {found['score']:.4f}" + (f", rank {verdict['rank']}" if verdict["rank"] else ""),
        found["because"]["text"],
        "",
    ]
    for style, share in sorted(found["shares"].items(), key=lambda pair: -pair[1]):
        lines.append(f"{percent(share):>5}  {style:<20} {texts.get(style, '')}")
    if removal := verdict["most_influential"]:
        lines += ["", f"Without {removal['removed']['name']}, the score would fall most: to {removal['score']:.4f}."]
    print("\n".join(printable(line).rstrip() for line in lines))
