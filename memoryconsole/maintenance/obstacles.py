from enum import StrEnum

from django.core.management import CommandError


class Obstacle(StrEnum):
    """Why the database's files may still hold deleted data. `Scrub.obstacle` keeps these words."""

    UNFINISHED = "The scrub is still running, or was interrupted."
    BUSY = "Another scrub or a restore is running."
    PRIVILEGES = "The owner role lacks privileges."
    SETTINGS = "The server is set to keep old data."
    EXTENDED_STATISTICS = "Extended statistics keep samples of the data."
    DISK = "There is too little free disk space."
    SNAPSHOT = "An older transaction or snapshot is still open."
    PREPARED = "An older prepared transaction is still open."
    SLOT = "A replication slot still needs the deleted data."
    LOCK = "A table could not be locked in time."
    SKIPPED = "PostgreSQL did not rewrite a table."
    WAL_KEPT = "Old write-ahead log is still there."
    STRAY_FILES = "The database's folder holds files that belong to no table."
    TEMPORARY_FILES = "Older temporary files are still there."
    ERROR = "The database reported an error."
    # Not attempts: these make one due.
    RESTORED = "A backup was restored, and no scrub has run since."
    IMPORTED = "A tenant was imported with deleted data in it, and no scrub has run since."
    LEDGER_LOST = "Ledger entries were lost, and no scrub has run since."


class NotScrubbed(CommandError):
    def __init__(self, obstacle: Obstacle, advice: str = "") -> None:
        """Add `advice` to the message. It is for the operator's terminal, and is not stored."""
        self.obstacle = obstacle
        super().__init__(f"Not scrubbed. {obstacle} {advice}".strip())
