"""The database, the ledger, their disks and the scrub."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from memoryconsole.server.embedded.home import APP_ROLE, DATABASE, OWNER_ROLE
from memoryconsole.settings.core import HOME
from memoryconsole.settings.environment import env, seconds, service_url, whole_number


def _database_url(name: str) -> str:
    example = "postgres://role:password@db/memoryconsole"
    return service_url(name, "postgres", "postgresql", "pgsql", example=example)


def _database(url: str, embedded_role: str) -> dict[str, Any]:
    embedded = {
        "ENGINE": "django.db.backends.postgresql",
        "HOST": str(HOME.sockets / "postgres"),
        "PORT": 5432,
        "NAME": DATABASE,
        "USER": embedded_role,
    }
    config: dict[str, Any] = dict(dj_database_url.parse(url)) if url else embedded
    config["OPTIONS"] = {"connect_timeout": 5, **config.get("OPTIONS", {})}
    return config | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}


_url = _database_url("DATABASE_URL")
EMBEDDED_DATABASE = not _url
# "default" serves and is bound by row-level security; "owner" migrates.
DATABASES = {
    "default": _database(_url, APP_ROLE),
    "owner": _database(_url and (_database_url("DATABASE_OWNER_URL") or _url), OWNER_ROLE),
}
if _role := env("MEMORYCONSOLE_DATABASE_ROLE"):
    DATABASES["default"]["OPTIONS"]["assume_role"] = _role
# None prepares statements only on a connection that reaches PostgreSQL with no pooler between.
_prepare = env("MEMORYCONSOLE_PREPARED_STATEMENTS") or "auto"
if _prepare not in ("auto", "on", "off"):
    raise ImproperlyConfigured("MEMORYCONSOLE_PREPARED_STATEMENTS must be auto, on or off.")
PREPARE_STATEMENTS = None if _prepare == "auto" else _prepare == "on"
STATEMENT_TIMEOUT = seconds("MEMORYCONSOLE_STATEMENT_TIMEOUT", 30)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# The ledger: a folder, or s3://BUCKET/PREFIX with boto3's usual AWS_* variables.
LEDGER = env("MEMORYCONSOLE_LEDGER") or str(HOME.path / "ledger")
_bucket = urlsplit(LEDGER)
if _bucket.scheme == "s3" and _bucket.netloc:
    _ledger = {
        "BACKEND": "memoryconsole.ledger.bucket.Bucket",
        "OPTIONS": {"bucket_name": _bucket.netloc, "location": _bucket.path.strip("/")},
    }
elif _bucket.scheme:
    raise ImproperlyConfigured("MEMORYCONSOLE_LEDGER must be a folder, or s3://BUCKET/PREFIX.")
else:
    LEDGER = str(Path(LEDGER).expanduser().resolve())
    _ledger = {"BACKEND": "memoryconsole.ledger.storage.Folder", "OPTIONS": {"location": LEDGER}}
STORAGES = {
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
    "ledger": _ledger,
}
LEDGER_COMPACT_AT = whole_number("MEMORYCONSOLE_LEDGER_COMPACT_AT", 1_000)

# A folder on each disk that this machine can watch, and the room to keep there for deletions.
DISKS = {"database": str(HOME.path / "postgres")} if EMBEDDED_DATABASE else {}
DISKS |= {} if _bucket.scheme else {"ledger": LEDGER}
DISK_RESERVE_BYTES = whole_number("MEMORYCONSOLE_DISK_RESERVE_MB", 256) * 10**6

# The scrub. Someone else's server is not locked every night unless its operator says when.
SCRUB_WINDOW = env("MEMORYCONSOLE_SCRUB_WINDOW") or ("02:00-05:00" if EMBEDDED_DATABASE else "off")
SCRUB_LOCK_TIMEOUT = seconds("MEMORYCONSOLE_SCRUB_LOCK_TIMEOUT", 3)
SCRUB_WAIT = seconds("MEMORYCONSOLE_SCRUB_WAIT", 30)
