"""Failures that a user can act on. The CLI prints them and the API maps them to statuses."""


class DualDivError(Exception):
    """The message names the cause, and the fix where there is one."""


class InvalidInputError(DualDivError):
    """A request, option, rule or file cannot be used as it is."""


class NotFoundError(DualDivError):
    """No user or item has that id."""


class ForbiddenError(DualDivError):
    """The caller's credential does not reach that."""


class NotReadyError(DualDivError):
    """Nothing has been imported or built yet, or a needed program is missing."""


class BusyError(DualDivError):
    """Someone else holds a lock that this needs. Trying again later will work."""


class DatabaseUnavailableError(DualDivError):
    """The database cannot be reached or opened."""


# The exit status of a command that met a `BusyError`: EX_TEMPFAIL, from sysexits.h.
EXIT_BUSY = 75


def not_found(kind: str, outside_id: str) -> NotFoundError:
    return NotFoundError(f"There is no {kind} {outside_id!r}.")
