"""One write, and the record of what it changed, from which every worker catches up."""

from collections.abc import Iterable

from sqlalchemy import Connection, delete, insert, select, update

from dualdiv.errors import InvalidInputError
from dualdiv.store import tables
from dualdiv.vocabulary import Domain

# Past this, reading everything again is quicker for a worker than catching up key by key.
MAX_LOGGED_KEYS = 5000


class Transaction:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._stored = connection.execute(select(tables.state).with_for_update()).one()._asdict()
        self._state = dict(self._stored)
        self._users: set[int] = set()
        self._items: set[int] = set()

    @property
    def domain(self) -> Domain | None:
        domain: Domain | None = self._state["domain"]
        return domain

    def claim_domain(self, domain: Domain) -> None:
        if self.domain not in (None, domain):
            raise InvalidInputError(
                f"This database holds {self.domain}, so it cannot take {domain}. "
                "Point DUALDIV_DATA_DIR or DUALDIV_DATABASE_URL at another one."
            )
        self._state["domain"] = domain

    def new_user_keys(self, count: int) -> range:
        return self._allocate("next_user_key", count)

    def new_item_keys(self, count: int) -> range:
        return self._allocate("next_item_key", count)

    def changed(self, users: Iterable[int] = (), items: Iterable[int] = (), rows: int = 1) -> None:
        """Name the keys that this write touched, and how many rows.

        A user's key covers their own row, their preferences and the friends that they list. An item's key covers
        its row, its tags and its similarities (name both ends of a pair).
        """
        self._users.update(users)
        self._items.update(items)
        self._state["version"] += max(1, rows)

    def log_changes(self) -> None:
        version = self._state["version"]
        if len(self._users) + len(self._items) > MAX_LOGGED_KEYS:
            self.connection.execute(delete(tables.changes))
            self._state["log_start"] = version
        elif self._users or self._items:
            entries = [
                {"version": version, "is_item": is_item, "key": int(key)}
                for is_item, keys in ((False, self._users), (True, self._items))
                for key in keys
            ]
            self.connection.execute(insert(tables.changes), entries)
        if altered := {name: value for name, value in self._state.items() if value != self._stored[name]}:
            self.connection.execute(update(tables.state), altered)

    def _allocate(self, counter: str, count: int) -> range:
        self._state[counter] += count
        return range(self._state[counter] - count, self._state[counter])
