"""The one read that every request makes: has anything changed, and who is this user?"""

import threading
from typing import Any

from sqlalchemy import bindparam, select

from dualdiv.store import tables
from dualdiv.store.database import Database


class Probe:
    """Compiled once and run on a connection of its own, because the pool and a Result cost five times the query."""

    def __init__(self, database: Database) -> None:
        self._database = database
        user_key = select(tables.users.c.key).where(tables.users.c.id == bindparam("id")).scalar_subquery()
        query = select(tables.state.c.mark, user_key).compile(database.engine)
        self._sql, self._positional = str(query), query.positional
        self._lock = threading.Lock()
        self._connection: Any = None

    def read(self, user_id: str = "") -> tuple[int, int | None]:
        """The database's mark, and the user's key if there is such a user."""
        with self._lock:
            if self._connection is not None:
                try:
                    return self._ask(user_id)
                except self._database.engine.dialect.loaded_dbapi.Error:
                    self.close()  # The server may have restarted; a new connection will tell.
            with self._database.clear_errors():
                pooled = self._database.engine.raw_connection()
                self._connection = pooled.driver_connection
                pooled.detach()
                self._keep_open = pooled
                if not self._database.is_sqlite:
                    self._connection.autocommit = True
                return self._ask(user_id)

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _ask(self, user_id: str) -> tuple[int, int | None]:
        rows = self._connection.execute(self._sql, (user_id,) if self._positional else {"id": user_id}).fetchall()
        return rows[0]  # type: ignore[no-any-return]
