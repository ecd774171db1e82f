"""What each of the drivers' failures means to a user."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from dualdiv.core.errors import BusyError, DatabaseUnavailableError, DualDivError, InvalidInputError

BUSY = "Another write, probably an import, holds the database. Try again shortly."
LOCKED = "The database's tables are locked, probably by a restore or a migration. Try again shortly."
REPLACED = "The database's tables were replaced while in use, probably by a restore. Try again shortly."

# The codes are from PostgreSQL's manual, appendix A.
_LOCK_NOT_AVAILABLE = "55P03"
_UNTRANSLATABLE_CHARACTER = "22P05"
_NO_RIGHTS = (
    "The role in DUALDIV_DATABASE_URL needs USAGE and CREATE on a schema in its search_path, and should own "
    "dualdiv's tables."
)
_CHANGED_TABLES = "A restore or a migration may be under way."
_ADVICE = {
    "42501": _NO_RIGHTS,  # insufficient_privilege
    "3F000": _NO_RIGHTS,  # invalid_schema_name: PostgreSQL skips a schema that the role may not use.
    "25006": "DUALDIV_DATABASE_URL must name a database that takes writes, not a standby.",  # read_only_sql_transaction
    "42P01": _CHANGED_TABLES,  # undefined_table
    "42703": _CHANGED_TABLES,  # undefined_column
    "42P10": _CHANGED_TABLES,  # invalid_column_reference: the key that ON CONFLICT names is gone.
}


@contextmanager
def explaining(driver: Any, if_unavailable: Callable[[DatabaseUnavailableError], None]) -> Iterator[None]:
    """Turn the driver's failures into ones that a user can act on."""
    try:
        yield
    except Exception as error:
        failure = explained(error, driver) or error
        if isinstance(failure, DatabaseUnavailableError):
            if_unavailable(failure)
        if failure is error:
            raise
        raise failure from error


def explained(error: Exception, driver: Any) -> DualDivError | None:
    """None if it is not the driver's, or is a bug of ours."""
    if isinstance(error, PoolTimeoutError):
        return BusyError("Every database connection is in use. Try again shortly.")
    cause = error.orig if isinstance(error, DBAPIError) else error
    if not isinstance(cause, driver.Error):
        return None
    code, first_line = getattr(cause, "sqlstate", ""), str(cause).partition("\n")[0]
    if code == _LOCK_NOT_AVAILABLE or getattr(cause, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
        return BusyError(BUSY)
    if code == _UNTRANSLATABLE_CHARACTER:
        return InvalidInputError(
            f"The database's encoding cannot hold this text: {first_line}. Move the data to a UTF8 database."
        )
    if code in _ADVICE:
        return DatabaseUnavailableError(f"The database cannot be used: {first_line}. {_ADVICE[code]}")
    if isinstance(cause, driver.OperationalError | driver.InterfaceError) or type(cause) is driver.DatabaseError:
        return DatabaseUnavailableError(f"The database cannot be used: {first_line}")
    return None
