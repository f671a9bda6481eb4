"""What is unsafe behind a pooler that lends a session out for one transaction at a time."""

from collections.abc import Iterable, Iterator

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from memoryconsole.lib import poolers
from memoryconsole.server.checks.findings import Finding, error
from memoryconsole.tenants import row_security


def serving() -> Iterator[Finding]:
    if not poolers.shares_sessions("default"):
        return
    # Asked first, because its transaction also makes a pooler in statement mode fail here.
    if not poolers.tracks_statements("default") and settings.PREPARE_STATEMENTS:
        yield error(
            9,
            "DATABASE_URL names a pooler that mixes up its clients' prepared statements.",
            "Unset MEMORYCONSOLE_PREPARED_STATEMENTS, or use PgBouncer 1.22 or newer with "
            "max_prepared_statements = 200.",
        )
    if "assume_role" in connection.settings_dict["OPTIONS"] or row_security.is_bypassed():
        yield error(
            17,
            "DATABASE_URL names a pooler that shares sessions, so SET ROLE cannot bind its role "
            "to row-level security.",
            "Name the restricted role itself in DATABASE_URL.",
        )


def owner() -> Iterator[Finding]:
    if poolers.shares_sessions("owner"):
        yield error(
            18,
            "The owner's connection goes through a pooler that shares sessions, so the locks "
            "of migrations, backups and scrubs would not hold.",
            "Name PostgreSQL itself, or a pooler in session mode, in DATABASE_OWNER_URL.",
        )


def refuse(findings: Iterable[Finding]) -> None:
    for finding in findings:
        raise CommandError(f"{finding.msg} {finding.hint}")
