"""The kinds of event that `dualdiv.toml` has added or redefined. The database keeps them, for every worker alike."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, select

from dualdiv.core.errors import InvalidInputError
from dualdiv.core.events import FIRST_CUSTOM, KINDS, MAX_KINDS, MEANINGS, OPINIONS, Meaning
from dualdiv.store.rows import upsert
from dualdiv.store.tables import event_kinds
from dualdiv.store.transaction import Transaction


def kind_names(connection: Connection) -> dict[int, str]:
    return dict(enumerate(KINDS)) | dict(connection.execute(select(event_kinds.c.key, event_kinds.c.name)).all())


def stored_meanings(connection: Connection) -> dict[str, Meaning]:
    rows = connection.execute(select(event_kinds).order_by(event_kinds.c.key))
    return {row.name: Meaning(weight=row.weight, consumes=row.consumes) for row in rows}


def meanings_by_key(connection: Connection) -> dict[int, Meaning]:
    meanings = MEANINGS | stored_meanings(connection)
    return {key: meanings[name] for key, name in kind_names(connection).items() if name in meanings}


def store_meanings(connection: Connection, meanings: Mapping[str, Meaning]) -> None:
    keys = {name: key for key, name in kind_names(connection).items()}
    for name in meanings:
        if keys.setdefault(name, max(FIRST_CUSTOM, max(keys.values()) + 1)) >= MAX_KINDS:
            raise InvalidInputError(f"A database can hold at most {MAX_KINDS - FIRST_CUSTOM} kinds of your own.")
    upsert(
        connection, event_kinds, [{"key": keys[name], "name": name, **dict(each)} for name, each in meanings.items()]
    )


def kind_keys(transaction: Transaction, names: Collection[str]) -> dict[str, int]:
    """A kind that is configured is stored on its first use. After that, a build stores any change to its meaning."""
    keys = {name: KINDS.index(name) for name in (*MEANINGS, *OPINIONS)}
    if not all(name in keys and name not in transaction.config.kinds for name in names):
        connection = transaction.connection
        store_meanings(connection, {**transaction.config.kinds, **stored_meanings(connection)})
        keys |= {name: key for key, name in kind_names(connection).items() if key >= FIRST_CUSTOM}
    if unknown := set(names).difference(keys):
        raise InvalidInputError(
            f"There is no kind of event {min(unknown)!r}. Use one of {', '.join(keys)}, or add it under [kinds] in "
            "dualdiv.toml."
        )
    return keys
