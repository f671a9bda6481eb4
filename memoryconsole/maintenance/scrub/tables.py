"""Rewrites tables, with their indexes and TOAST, and replaces the planner's samples of them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError, transaction
from psycopg import errors

from memoryconsole.maintenance import sql
from memoryconsole.maintenance.obstacles import NotScrubbed, Obstacle

FAMILY = """
    WITH heaps AS (
        SELECT unnest(ARRAY[oid, reltoastrelid]) AS oid FROM pg_class WHERE oid = %s::regclass
    )
    SELECT oid FROM heaps WHERE oid <> 0
    UNION SELECT indexrelid FROM pg_index WHERE indrelid IN (SELECT oid FROM heaps)"""


@contextmanager
def _locking(table: str) -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        if isinstance(error.__cause__, errors.LockNotAvailable | errors.DeadlockDetected):
            raise NotScrubbed(Obstacle.LOCK, f"Something else is using {table}.") from error
        raise


def _file_nodes(table: str) -> set[int]:
    return set(sql.column(f"SELECT pg_relation_filenode(oid) FROM ({FAMILY}) family", table))


def rewrite(table: str) -> float:
    """Copy the live rows to new files. Returns the seconds for which others were kept out."""
    with _locking(table):
        before = _file_nodes(table)
        began = time.monotonic()
        sql.rows(f"VACUUM FULL {sql.quoted(table)}")
        seconds = time.monotonic() - began
        # VACUUM only warns when it skips a table.
        if before & _file_nodes(table):
            raise NotScrubbed(Obstacle.SKIPPED, f"{table} still has its old files.")
    return seconds


def resample(table: str) -> None:
    # ANALYZE alone would leave the old samples of a table that is now empty.
    with _locking(table), transaction.atomic("owner"):
        # Autovacuum takes this lock too, and then writes the same rows.
        sql.rows(f"LOCK {sql.quoted(table)} IN SHARE UPDATE EXCLUSIVE MODE")
        if sql.server_major() < 18:
            sql.rows(f"DELETE FROM pg_statistic WHERE starelid IN ({FAMILY})", table)
        else:
            sql.rows(
                f"""SELECT pg_clear_attribute_stats(nspname, relname, attname, false)
                    FROM pg_attribute
                    JOIN pg_class ON pg_class.oid = attrelid
                    JOIN pg_namespace ON pg_namespace.oid = relnamespace
                    WHERE attrelid IN ({FAMILY}) AND nspname <> 'pg_toast'
                      AND attnum > 0 AND NOT attisdropped""",
                table,
            )
        sql.rows(f"ANALYZE {sql.quoted(table)}")
