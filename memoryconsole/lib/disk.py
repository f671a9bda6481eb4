"""Whether the disks under the database and the ledger have room."""

import os
import time
from pathlib import Path

from django.conf import settings

from memoryconsole.lib.errors import Problem

# Another machine's disk cannot be watched, so PostgreSQL's own report is believed for this long.
REPORT_SECONDS = 30

_reported_until = 0.0


class DiskFull(Problem):
    status = 503
    code = "disk_full"


def has_room(folder: str | Path, needed: int) -> bool:
    """Return whether so many bytes are free, and a file can still be made."""
    try:
        disk = os.statvfs(folder)
    except OSError:  # a lost folder is another fault, with its own check
        return True
    # A file system with no fixed size, or no fixed number of files, reports a total of 0.
    out_of_bytes = disk.f_blocks and disk.f_bavail * disk.f_frsize < needed
    return not (out_of_bytes or (disk.f_files and not disk.f_favail))


def full() -> str | None:
    """Return the name of a disk that has less free than the reserve."""
    reserve = max(settings.DISK_RESERVE_BYTES, 1)
    return next((name for name, at in settings.DISKS.items() if not has_room(at, reserve)), None)


def report_full() -> None:
    """Note that PostgreSQL has refused a write for want of room."""
    global _reported_until
    _reported_until = time.monotonic() + REPORT_SECONDS


def shortage() -> str | None:
    """Return a sentence that says which disk is full, if any is."""
    if name := full():
        return f"The disk that holds the {name} is full, or nearly so."
    return (
        "The database says that its disk is full." if time.monotonic() < _reported_until else None
    )
