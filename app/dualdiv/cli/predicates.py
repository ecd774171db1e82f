"""`dualdiv predicates`."""

from dualdiv.core.names import printable
from dualdiv.core.settings import Settings
lazy from dualdiv.core.attributes import OF_USER
lazy from dualdiv.predicates.base import Predicate, Signal
lazy from dualdiv.predicates.of_data import predicates_of
lazy from dualdiv.predicates.registry import built_in_predicates
lazy from dualdiv.service.service import Service

_VARIABLES = {"user": "UV", "item": "AB", "tag": "T", "value": "X"}


def command() -> None:
    """List the predicates that rules may use on this data, and the attributes that conditions may use."""

    def atom(predicate: Predicate) -> str:
        sorts = predicate.sorts
        variables = (_VARIABLES[sort][sorts[:place].count(sort)] for place, sort in enumerate(sorts))
        return f"{predicate.name}({', '.join(variables)})"

    def is_soft(predicate: Predicate) -> bool:
        return isinstance(predicate, Signal) and predicate.soft

    def meaning(predicate: Predicate) -> str:
        about = (predicate.about or "").removeprefix(OF_USER)
        owner = "U" if predicate.sorts[0] == "user" else "A"
        if predicate.name in schema.conditions:
            return schema.conditions[predicate.name]
        if is_soft(predicate):
            return f"from 0 to 1: how much U likes others with A's {about}"
        return f"{owner}'s {about} is {'X' if 'value' in predicate.sorts else 'true'}"

    schema, built_in = Service(Settings()).schema(), built_in_predicates()
    own = [f"  {atom(each):32} {meaning(each)}" for each in predicates_of(schema)]
    attributes = [
        f"  {name:32} {kind}{', shown' * (name in schema.shown)}" for name, kind in schema.types.items() if kind
    ]
    lines = [
        "From your data and dualdiv.toml:",
        *(own or ["  None yet. Import items with more columns, or add [conditions]."]),
        *("", "Attributes, for `where` and [conditions]:", *attributes, f"  {'id':32} text", f"  {'tag':32} list"),
        *("", "Built in, true or false:", *_in_columns([atom(each) for each in built_in if not is_soft(each)])),
        *("", "Built in, from 0 to 1:", *_in_columns([atom(each) for each in built_in if is_soft(each)])),
    ]
    print("\n".join(printable(line).rstrip() for line in lines))


def _in_columns(atoms: list[str]) -> list[str]:
    atoms = sorted(atoms)
    return ["  " + "".join(f"{each:26}" for each in atoms[start : start + 3]) for start in range(0, len(atoms), 3)]
