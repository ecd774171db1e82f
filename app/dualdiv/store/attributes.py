"""Store attributes, and hold each name to one type."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import orjson
from sqlalchemy import Connection, Table, bindparam, select, update

from dualdiv.core.attributes import (
    MAX_ATTRIBUTES,
    MAX_BYTES,
    MAX_NAMES,
    OF_USER,
    TEXTUAL,
    WORDS_FOR,
    Type,
    Value,
    fits,
    type_of,
)
from dualdiv.core.errors import InvalidInputError
from dualdiv.store import tables
from dualdiv.store.rows import RowValues, among, upsert
from dualdiv.store.transaction import Transaction

Edits = Mapping[str, Value | None]

_TYPES = select(tables.attribute_types)
_PREFIXES = {"items": "", "users": OF_USER}


def read_types(connection: Connection) -> dict[str, Type]:
    return {_PREFIXES[owner] + name: kind for owner, name, kind in sorted(map(tuple, connection.execute(_TYPES)))}


def types_of(table: Table, types: Mapping[str, Type]) -> dict[str, Type]:
    """Those of the users, or those of the items, by their bare names."""
    is_of_users = table is tables.users
    return {name.removeprefix(OF_USER): kind for name, kind in types.items() if name.startswith(OF_USER) == is_of_users}


def decoded(stored: str | None) -> dict[str, Value]:
    return orjson.loads(stored) if stored else {}


def edited_rows(
    transaction: Transaction, table: Table, keys: Mapping[str, int], rows: Iterable[Any]
) -> list[RowValues]:
    """What to store for those edits of users or items that have `attributes`. Null clears them all."""
    edits = [(row["id"], row["attributes"]) for row in rows if "attributes" in row]
    if not edits:
        return []
    types = settle_types(transaction, table, proposed_types(given or {} for _, given in edits))
    query = select(table.c.id, table.c.attributes).where(among(table.c.id, [id_ for id_, _ in edits]))
    stored: dict[str, str | None] = dict(transaction.connection.execute(query).all())
    for id_, given in edits:
        stored[id_] = None if given is None else merged(stored.get(id_), given, types, id_)
    return [{"key": keys[id_], "id": id_, "attributes": text} for id_, text in stored.items()]


def proposed_types(edits: Iterable[Edits]) -> dict[str, Type]:
    proposed: dict[str, Type] = {}
    for given in edits:
        for name, value in given.items():
            if value is not None and (name not in proposed or isinstance(value, list)):
                proposed[name] = _widened(proposed.get(name), type_of(name, value))
    return proposed


def settle_types(transaction: Transaction, table: Table, proposed: Mapping[str, Type]) -> dict[str, Type]:
    """A declared type stands, or else the stored one, though text becomes a list when a list comes."""
    stored = types_of(table, read_types(transaction.connection))
    changed: dict[str, Type] = {}
    for name, kind in proposed.items():
        declared = transaction.config.attributes.get(name)
        if (settled := (declared and declared.type) or _widened(stored.get(name), kind)) != stored.get(name):
            changed[name] = settled
    if len(stored | changed) > MAX_NAMES:
        raise InvalidInputError(f"The {table.name} of a database can have at most {MAX_NAMES} different attributes.")
    for name in changed.keys() & stored.keys():
        _convert(transaction, table, name, changed[name])
    rows = [{"owner": table.name, "name": name, "type": kind} for name, kind in changed.items()]
    upsert(transaction.connection, tables.attribute_types, rows)
    return stored | changed


def merged(stored: str | None, given: Edits, types: Mapping[str, Type], owner: str) -> str | None:
    values = decoded(stored)
    for name, value in given.items():
        if value is None:
            values.pop(name, None)
        elif fits(value, types[name]):
            values[name] = [value] if isinstance(value, str) and types[name] == "list" else value
        else:
            raise InvalidInputError(
                f"attributes.{name} of {owner!r} must be {WORDS_FOR[types[name]]}, as it is elsewhere. To change "
                "that, give it a `type` under [attributes] in dualdiv.toml."
            )
    text = orjson.dumps(values, option=orjson.OPT_SORT_KEYS)
    if len(values) > MAX_ATTRIBUTES or len(text) > MAX_BYTES:
        raise InvalidInputError(f"{owner!r} would pass the limit of {MAX_ATTRIBUTES} attributes, or {MAX_BYTES} bytes.")
    return text.decode() if values else None


def _widened(earlier: Type | None, kind: Type) -> Type:
    return kind if earlier is None or (earlier, kind) == ("text", "list") else earlier


def _convert(transaction: Transaction, table: Table, name: str, kind: Type) -> None:
    """All the stored values, or none of them."""
    having = select(table.c.key, table.c.id, table.c.attributes).where(table.c.attributes.contains(f'"{name}":'))
    rows = []
    for key, id_, stored in transaction.connection.execute(having).all():
        if (value := decoded(stored).get(name)) is not None:
            if not fits(value := _converted(value, kind), kind):
                raise InvalidInputError(f"{name} cannot become {WORDS_FOR[kind]} while {id_!r} has another value.")
            rows.append({"row": key, "text": merged(stored, {name: value}, {name: kind}, id_)})
    if rows:
        statement = update(table).where(table.c.key == bindparam("row")).values(attributes=bindparam("text"))
        transaction.connection.execute(statement, rows)
        (transaction.changed_users if table is tables.users else transaction.changed_items)(
            [row["row"] for row in rows]
        )


def _converted(value: Any, kind: Type) -> Any:
    if isinstance(value, list):
        return value if kind == "list" else _converted("|".join(value), kind)
    if kind in TEXTUAL:
        return value if isinstance(value, str) else orjson.dumps(value).decode()
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(value) if isinstance(value, str) and kind != "date" else value
    return value
