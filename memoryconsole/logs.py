"""Keeps what users wrote out of the logs."""

import logging
import traceback
from typing import Any


class Formatter(logging.Formatter):
    """Prints where an exception arose but not its message, which may quote a row or a request."""

    def formatException(self, ei: Any) -> str:
        parts: list[str] = []
        error: BaseException | None = ei[1]
        while error is not None and len(parts) < 5:
            kind = f"{type(error).__module__}.{type(error).__qualname__}"
            code = getattr(error, "sqlstate", None) or getattr(error, "errno", None)
            frames = "".join(traceback.format_tb(error.__traceback__))
            parts.append(f"{frames}{kind}" + (f" [{code}]" if code else ""))
            error = error.__cause__ or error.__context__
        return "Traceback:\n" + "\nwhich led to:\n".join(reversed(parts))


class RouteOnly(logging.Filter):
    """Django and Gunicorn log a request's path, which can hold a subject's id or a token."""

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.startswith(("django.request", "django.security")):
            match = getattr(getattr(record, "request", None), "resolver_match", None)
            record.msg = "%s on /%s"
            record.args = (getattr(record, "status_code", "Error"), match.route if match else "?")
        elif record.name == "gunicorn.error" and str(record.msg).startswith("Invalid request"):
            record.msg, record.args = "Refused a malformed request.", ()
        elif record.name == "gunicorn.error" and str(record.msg).startswith("Error handling"):
            record.msg, record.args = "Error handling a request.", ()
        return True
