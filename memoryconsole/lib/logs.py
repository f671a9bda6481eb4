"""Log lines, as JSON or for a terminal. Each has its request's id, and nothing that users wrote."""

import json
import logging
import re
import sys
import threading
import traceback
from datetime import UTC, datetime
from typing import Any

from memoryconsole.lib import request_ids

logger = logging.getLogger(__name__)


def _time(record: logging.LogRecord) -> str:
    return datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")


def _traceback(record: logging.LogRecord) -> str:
    """Say where an exception arose, without its message, which may quote a row or a request."""
    parts: list[str] = []
    error = record.exc_info[1] if record.exc_info else None
    while error is not None and len(parts) < 5:
        kind = f"{type(error).__module__}.{type(error).__qualname__}"
        code = getattr(error, "sqlstate", None) or getattr(error, "errno", None)
        frames = "".join(traceback.format_tb(error.__traceback__))
        parts.append(f"{frames}{kind}" + (f" [{code}]" if code else ""))
        error = error.__cause__ or error.__context__
    return "\nwhich led to:\n".join(reversed(parts))


class JSON(logging.Formatter):
    """One object on each line. A caller adds to it with `extra={"fields": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": _time(record),
            "level": record.levelname.lower(),
            "logger": record.name,
            "request_id": request_ids.current.get() or None,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if frames := _traceback(record):
            line["traceback"] = frames
        return json.dumps(line, default=str)


class Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        request_id = request_ids.current.get() or "-"
        line = f"{_time(record)} {record.levelname:7} [{request_id}] {record.getMessage()}"
        frames = _traceback(record)
        return f"{line}\nTraceback:\n{frames}" if frames else line


class WithoutContent(logging.Filter):
    """Rewords what libraries log: they quote paths, headers and exceptions' messages."""

    def filter(self, record: logging.LogRecord) -> bool:
        name, message = record.name, str(record.msg)
        if name == "django.request":
            record.msg, record.args = "A request failed.", ()
            return bool(record.exc_info)  # or the request's own line says it all
        if name.startswith("django.security."):
            record.msg, record.args = "Refused a request (%s).", (name.rpartition(".")[2],)
            record.exc_info = None
        elif name == "gunicorn.error" and message.startswith("Invalid request"):
            record.msg, record.args = "Refused a malformed request.", ()
        elif name == "gunicorn.error" and message.startswith("Error handling"):
            record.msg, record.args = "Error handling a request.", ()
        elif name == "celery.app.trace" and record.exc_info:
            record.msg, record.args = "A worker could not take its next job.", ()
        elif name == "py.warnings":
            where = re.match(r".*?:\d+: \w+", record.getMessage())
            record.msg, record.args = where[0] if where else "A warning.", ()
        elif record.exc_info and isinstance(record.args, tuple):
            record.args = tuple(
                type(each).__name__ if isinstance(each, BaseException) else each
                for each in record.args
            )
        return True


def take_over_stderr() -> None:
    """Send warnings and crashes through the log, since Python would print them in full."""

    def crashed(*exc_info: Any) -> None:
        if exc_info[0] is not SystemExit:
            logger.critical("An exception was not caught.", exc_info=exc_info)

    logging.captureWarnings(True)
    sys.excepthook = crashed
    threading.excepthook = lambda args: crashed(args.exc_type, args.exc_value, args.exc_traceback)
