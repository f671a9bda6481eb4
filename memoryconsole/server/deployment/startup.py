"""What a web, worker or scheduler process makes sure of before it starts. It never migrates."""

import logging
import time

from django.core.management import CommandError
from django.db import OperationalError, connection, connections

from memoryconsole.ledger import recovery
from memoryconsole.maintenance import keys
from memoryconsole.server.checks import pooling
from memoryconsole.server.embedded import database
from memoryconsole.tenants import row_security

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 60


def require_fit_database() -> None:
    _wait_for_database()
    if row_security.is_bypassed():
        raise CommandError(
            "DATABASE_URL's role bypasses row-level security. Name a role in DATABASE_URL that has "
            "no SUPERUSER or BYPASSRLS, owns nothing and belongs to no role that does, and the "
            "owner in DATABASE_OWNER_URL. `memoryconsole create_database` makes both."
        )
    pooling.refuse(pooling.serving())
    if database.is_behind("default"):
        raise CommandError(
            "The database is not migrated to this version. "
            "Run `memoryconsole migrate` with DATABASE_OWNER_URL set."
        )
    keys.check()
    recovery.ensure()
    connections.close_all()


def _wait_for_database() -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return connection.ensure_connection()
        except OperationalError as error:
            if time.monotonic() > deadline:
                raise CommandError(f"Cannot connect with DATABASE_URL: {error}") from error
            logger.warning("Waiting for the database: %s", error)
            time.sleep(2)
