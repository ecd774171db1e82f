"""The one read that every request makes: has anything changed, and who is this user?"""

import threading
from functools import partial
from typing import Any

from dualdiv.core.errors import DatabaseUnavailableError
from dualdiv.store.backend import Ask
from dualdiv.store.database import Database
from dualdiv.store.failures import REPLACED


class Probe:
    """Runs on a connection of its own, because the pool and a Result cost five times the query.

    Whoever probes is answering requests, so it makes its database fail fast.
    """

    def __init__(self, database: Database) -> None:
        database.fail_fast()
        self._database = database
        self._lock = threading.Lock()
        self._connection: Any = None
        self._ask: Ask
        self._connected_at_reset = 0

    def read(self, user_id: str = "") -> tuple[int, int | None]:
        """The database's mark, and the user's key if there is such a user."""
        mark, keys = self.read_all([user_id])
        return mark, keys.get(user_id)

    def read_all(self, user_ids: list[str]) -> tuple[int, dict[str, int]]:
        return self._database.breaker.call(partial(self._read, user_ids))

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _read(self, user_ids: list[str]) -> tuple[int, dict[str, int]]:
        database = self._database
        with self._lock:
            database.breaker.refuse_if_tripped()
            try:
                if self._connection is None or self._connected_at_reset != database.breaker.resets:
                    self._disconnect()
                    self._connected_at_reset = database.breaker.resets
                    self._connection, self._ask = database.backend.connect_probe(database.table_wait, _question)
                rows = self._ask(user_ids)
                if not rows or rows[-1][1] != database.stamp:
                    raise DatabaseUnavailableError(REPLACED)
                return rows[-1][0], {user_id: key for _, _, user_id, key in rows}
            except Exception:
                self._disconnect()
                # Entered only now, to keep it off the path of every list.
                with database.clear_errors():
                    raise

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None


def _question(stamp: str, is_wanted: str) -> str:
    # Without the limit, PostgreSQL guesses at hundreds of rows in each table, and spends 7 ms compiling the query.
    now = f"SELECT mark, {stamp} AS stamp FROM state CROSS JOIN alembic_version LIMIT 1"
    return f'SELECT mark, stamp, users.id, users."key" FROM ({now}) AS now LEFT JOIN users ON users.id {is_wanted}'
