"""Everything is logged to standard error."""

import sys

from django.core.exceptions import ImproperlyConfigured

from memoryconsole.settings.environment import env

_at_a_terminal = sys.stderr is not None and sys.stderr.isatty()
_format = (env("MEMORYCONSOLE_LOG_FORMAT") or ("text" if _at_a_terminal else "json")).lower()
_level = (env("MEMORYCONSOLE_LOG_LEVEL") or "info").upper()
if _format not in ("json", "text"):
    raise ImproperlyConfigured("MEMORYCONSOLE_LOG_FORMAT must be json or text.")
if _level not in ("INFO", "WARNING", "ERROR"):
    raise ImproperlyConfigured("MEMORYCONSOLE_LOG_LEVEL must be info, warning or error.")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "filters": {"without_content": {"()": "memoryconsole.lib.logs.WithoutContent"}},
    "formatters": {
        "json": {"()": "memoryconsole.lib.logs.JSON"},
        "text": {"()": "memoryconsole.lib.logs.Text"},
    },
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "level": _level,
            "formatter": _format,
            "filters": ["without_content"],
        },
    },
    # Below warnings, libraries log addresses, queries and bodies.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "memoryconsole": {"level": _level},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "gunicorn.http": {"level": "ERROR"},
        "gunicorn.error": {"handlers": [], "propagate": True},
        # A level would not hold: ANTHROPIC_LOG=debug overrides it, and logs every prompt.
        "anthropic": {"propagate": False},
        "openai": {"propagate": False},
    },
}
