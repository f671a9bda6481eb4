"""Checks for obstacles to a scrub before any table is locked."""

import shutil

from django.conf import settings

from memoryconsole.maintenance import sql
from memoryconsole.maintenance.obstacles import NotScrubbed, Obstacle

FUNCTIONS = [
    "pg_switch_wal()",
    "pg_ls_waldir()",
    "pg_ls_tmpdir()",
    "pg_ls_dir(text)",
    "pg_stat_file(text, boolean)",
]


def check(tables: list[str]) -> None:
    _check_privileges(tables)
    _check_settings()
    _check_extended_statistics(tables)
    if settings.EMBEDDED_DATABASE:
        _check_disk(tables)


def _check_privileges(tables: list[str]) -> None:
    if sql.server_major() < 18 and sql.value("SHOW is_superuser") != "on":
        raise NotScrubbed(
            Obstacle.PRIVILEGES,
            "Before PostgreSQL 18 only a superuser can clear the planner's samples. Name one in "
            "DATABASE_OWNER_URL for this command.",
        )
    lacking = sql.column(
        """SELECT 'EXECUTE on ' || name FROM unnest(%s::text[]) name
           WHERE NOT has_function_privilege(name, 'EXECUTE')
           UNION ALL SELECT 'the role pg_checkpoint' WHERE NOT pg_has_role('pg_checkpoint', 'USAGE')
           UNION ALL SELECT 'ownership of the database' FROM pg_database
           WHERE datname = current_database() AND NOT pg_has_role(datdba, 'USAGE')
           UNION SELECT 'ownership of the tables' FROM pg_class
           WHERE oid = ANY(%s::regclass[]) AND NOT pg_has_role(relowner, 'USAGE')
           ORDER BY 1""",
        FUNCTIONS,
        tables,
    )
    if lacking:
        advice = f"It needs {', '.join(lacking)}. docs/backups.md has the grants."
        raise NotScrubbed(Obstacle.PRIVILEGES, advice)


def _check_settings() -> None:
    # A recycled segment is renamed, not emptied. And the checkpointer does the recycling, so a
    # value set for this role or database counts for nothing.
    wrong = sql.column(
        """SELECT name || ' = ' || wanted
           FROM pg_settings
           JOIN (VALUES ('wal_recycle', 'off'), ('wal_keep_size', '0'),
                        ('vacuum_defer_cleanup_age', '0')) needed (name, wanted) USING (name)
           WHERE setting <> wanted
              OR source IN ('global', 'database', 'user', 'database user', 'client', 'session')"""
    )
    if wrong:
        raise NotScrubbed(Obstacle.SETTINGS, f"Set {' and '.join(wrong)} for the whole server.")


def _check_extended_statistics(tables: list[str]) -> None:
    query = "SELECT stxname FROM pg_statistic_ext WHERE stxrelid = ANY(%s::regclass[])"
    if names := sql.column(query, tables):
        raise NotScrubbed(Obstacle.EXTENDED_STATISTICS, f"Drop {', '.join(names)}.")


def _check_disk(tables: list[str]) -> None:
    """Require room for a copy of the largest table, and for the log that copying writes."""
    needed = sql.value(
        """SELECT max(size) + least(
                      sum(size), max(size) + pg_size_bytes(current_setting('max_wal_size')))
           FROM unnest(%s::regclass[]) name, pg_total_relation_size(name) size""",
        tables,
    ) + 2 * sql.value("SELECT pg_size_bytes(current_setting('wal_segment_size'))")
    free = shutil.disk_usage(sql.value("SHOW data_directory")).free
    if free < needed:
        advice = f"It needs {needed // 10**6} MB, and {free // 10**6} MB are free."
        raise NotScrubbed(Obstacle.DISK, advice)
