from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from django.db import DatabaseError
from django.utils import timezone
from psycopg import errors

from memoryconsole.catalogue import registry
from memoryconsole.maintenance import sql
from memoryconsole.maintenance.obstacles import NotScrubbed, Obstacle
from memoryconsole.maintenance.scrub import files, preconditions, tables
from memoryconsole.maintenance.scrub.waiting import retry, wait_for_transactions
from memoryconsole.privacy import receipts
from memoryconsole.privacy.models import Scrub
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Tenant

CAUSES = {
    errors.DiskFull: Obstacle.DISK,
    errors.InsufficientPrivilege: Obstacle.PRIVILEGES,
    errors.LockNotAvailable: Obstacle.LOCK,
}


@dataclass(frozen=True)
class Report:
    # For each table, the seconds for which nothing else could use it.
    locks: dict[str, float]
    has_copies: bool


def scrub(*, lock_timeout: float, wait: float) -> Report:
    """Clear out all that was deleted before now, or raise `NotScrubbed`. Both are recorded."""
    # First, because it vouches for whatever the transactions that are open by now delete.
    attempt = Scrub.objects.create(obstacle=Obstacle.UNFINISHED)
    try:
        report = _clear(lock_timeout, wait)
    except NotScrubbed as failure:
        attempt.obstacle, attempt.finished_at = failure.obstacle, timezone.now()
        with suppress(DatabaseError):  # if the server has gone, it stays unfinished
            attempt.save()
        raise
    attempt.obstacle, attempt.finished_at = "", timezone.now()
    # Saved after the receipts, so that an interruption among them leaves a scrub due.
    for tenant_id in Tenant.objects.values_list("id", flat=True):
        with tenant_scope(tenant_id):
            receipts.note_scrub(attempt)
    attempt.save()
    return report


def _clear(lock_timeout: float, wait: float) -> Report:
    try:
        if not sql.try_lock(sql.SCRUB_LOCK):
            raise NotScrubbed(Obstacle.BUSY)
        sql.rows(f"SET statement_timeout = 0; SET lock_timeout = {max(1, lock_timeout * 1000):.0f}")
        return _steps(sorted(registry.tables), wait)
    except DatabaseError as error:
        cause = error.__cause__
        obstacle = next((CAUSES[kind] for kind in CAUSES if isinstance(cause, kind)), None)
        # Its name alone: a message could quote a row, and this goes to the log at night.
        raise NotScrubbed(obstacle or Obstacle.ERROR, f"({type(cause).__name__})") from error
    finally:
        sql.disconnect()


def _steps(names: list[str], wait: float) -> Report:
    preconditions.check(names)
    wait_for_transactions(wait)
    relation_files, temporary_files = files.relation_files(), files.temporary_files()

    # Requests queue behind a lock that is waited for, so let them through between tries.
    locks = {}
    for name in names:
        locks[name] = retry(partial(tables.rewrite, name), wait, pause=1)
        retry(partial(tables.resample, name), wait, pause=1)
    # The old samples have only now become deleted rows.
    wait_for_transactions(wait)
    locks["pg_statistic"] = retry(partial(tables.rewrite, "pg_statistic"), wait, pause=1)

    retry(partial(files.remove_segments, files.close_segments()), wait, pause=2)
    files.clear_strays(relation_files)
    retry(partial(files.check_temporary_files, temporary_files), wait)
    return Report(locks, files.has_copies())
