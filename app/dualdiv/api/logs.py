"""The log: one JSON object per line, on standard error."""

import logging
import sys
import traceback
from contextlib import suppress
from datetime import UTC, datetime

import orjson

from dualdiv.core.errors import DualDivError


def log(level: str, event: str, **fields: object) -> None:
    line = {"time": datetime.now(UTC), "level": level, "event": event, **fields}
    # A full disk or a closed pipe must not stop the service.
    with suppress(OSError):
        sys.stderr.buffer.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
        sys.stderr.buffer.flush()


def describe(error: BaseException) -> str:
    text = str(error) if isinstance(error, DualDivError) else "".join(traceback.format_exception(error))
    return text.encode(errors="backslashreplace").decode()


class JsonHandler(logging.Handler):
    """Gives uvicorn's and other libraries' records the same form."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        details = {} if error is None else {"error": describe(error)}
        log(record.levelname.lower(), record.getMessage(), logger=record.name, **details)


LOG_CONFIG = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"json": {"class": f"{__name__}.JsonHandler"}},
    "root": {"handlers": ["json"], "level": "WARNING"},
}
