"""Removes the old write-ahead log, and finds stray and temporary files."""

import os
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from memoryconsole.maintenance import sql
from memoryconsole.maintenance.obstacles import NotScrubbed, Obstacle


def _segments() -> set[str]:
    pattern = r"^[0-9A-F]{24}(\.partial)?$"
    return set(sql.column("SELECT name FROM pg_ls_waldir() WHERE name ~ %s", pattern))


def close_segments() -> set[str]:
    """Move the log past every segment that is there now, and return their names."""
    old = _segments()
    # Those ahead of the current one too: they were recycled, if that was ever on.
    last = max(old)[:24]
    # Taking a transaction id writes a record, without which there would be no second switch.
    while sql.value("SELECT pg_walfile_name(pg_switch_wal()), pg_current_xact_id()") < last:
        pass
    return old


def remove_segments(old: set[str]) -> None:
    sql.rows("CHECKPOINT")
    if kept := old & _segments():
        raise NotScrubbed(
            Obstacle.WAL_KEPT,
            f"{min(kept)} is held by a replication slot, the archiver or the WAL summarizer.",
        )


def relation_files() -> set[str]:
    """Return this database's files that are not empty, as paths in the data directory."""
    return set(
        sql.column(
            r"""SELECT path
                FROM (SELECT DISTINCT substring(pg_relation_filepath(oid) FROM '.*/')
                      FROM pg_class WHERE NOT relisshared) folders (folder),
                     pg_ls_dir(rtrim(folder, '/')) name, concat(folder, name) path
                WHERE name ~ '^\d+(\.\d+)?$' AND (pg_stat_file(path, true)).size > 0"""
        )
    )


def clear_strays(earlier: set[str]) -> None:
    """Empty the files that a crash left behind, which PostgreSQL never removes.

    The transactions that made the `earlier` files must have ended, or a new table would look stray.
    """
    in_use = set(sql.column("SELECT pg_relation_filepath(oid) FROM pg_class"))
    strays = sorted(path for path in earlier & relation_files() if path.split(".")[0] not in in_use)
    if strays and not settings.EMBEDDED_DATABASE:
        raise NotScrubbed(Obstacle.STRAY_FILES, f"A crash left {', '.join(strays)}. Remove them.")
    for path in strays:
        with suppress(FileNotFoundError):
            os.truncate(Path(sql.value("SHOW data_directory"), path), 0)


def temporary_files() -> set[str]:
    return set(sql.column("SELECT name FROM pg_ls_tmpdir()"))


def check_temporary_files(earlier: set[str]) -> None:
    if kept := earlier & temporary_files():
        raise NotScrubbed(Obstacle.TEMPORARY_FILES, f"An open cursor may be holding {min(kept)}.")


def has_copies() -> bool:
    """Whether the log also goes to an archive or a replica, where no scrub reaches."""
    query = "SELECT current_setting('archive_mode') <> 'off' OR EXISTS (TABLE pg_stat_replication)"
    return bool(sql.value(query))
