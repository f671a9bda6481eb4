"""Celery. PostgreSQL is the record of work, so the broker keeps nothing that matters."""

from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.core.exceptions import ImproperlyConfigured

from memoryconsole.settings.core import HOME
from memoryconsole.settings.environment import service_url

# The values of each option, in the spelling that both Celery and redis-py read. First, the default.
_TLS_OPTIONS = {
    "ssl_cert_reqs": ("required", "optional", "none"),
    "ssl_check_hostname": ("true", "false"),
}
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")


def _refusal(rule: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(f"CELERY_BROKER_URL {rule}.")


def _with_tls_options(url: str) -> str:
    """Spell out how a rediss:// URL is verified, since Celery would otherwise verify nothing."""
    parts = urlsplit(url)
    options = dict(parse_qsl(parts.query))
    if ";" in url:  # Celery would take what follows for a second server
        raise _refusal("must name one server, with any semicolon percent-encoded")
    if parts.scheme != "rediss":
        if any(name.startswith("ssl") for name in options):
            raise _refusal("has options for TLS, so it must begin with rediss://")
        return url
    for name, values in _TLS_OPTIONS.items():
        options[name] = options.get(name, values[0]).lower().removeprefix("cert_")
        if options[name] not in values:
            raise _refusal(f"must give {name} as one of: {', '.join(values)}")
    for name in options.keys() & _TLS_FILES:
        # Absolute, since `serve` starts its processes in another folder.
        if not Path(options[name]).is_absolute() or not Path(options[name]).is_file():
            raise _refusal(f"must give {name} as the absolute path of a file that exists")
    return f"rediss://{parts.netloc}{parts.path}?{urlencode(options)}"


_broker = service_url(
    "CELERY_BROKER_URL", "redis", "rediss", "redis+socket", example="redis://:password@valkey/0"
)
EMBEDDED_BROKER = not _broker
CELERY_BROKER_URL = _with_tls_options(_broker) or f"redis+socket://{HOME.valkey_socket}"
# Celery prefers the variable to the setting above, and these two to the variable.
CELERY_BROKER_READ_URL = CELERY_BROKER_WRITE_URL = CELERY_BROKER_URL
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_TRANSPORT_OPTIONS = {
    "max_retries": 0,
    "socket_timeout": 5,
    "socket_connect_timeout": 2,
    "socket_keepalive": True,
}
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
# No limit: a message is only a wake-up call, and a full lane answers it at once.
CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_WORKER_REDIRECT_STDOUTS = False
