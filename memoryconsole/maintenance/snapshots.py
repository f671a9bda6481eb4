import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.management import CommandError

from memoryconsole.ledger.storage import sync_folder
from memoryconsole.maintenance import sql


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a private draft to fill from the database, and then move it to `path`."""
    if path.exists() and not path.is_file():
        raise CommandError(f"{path} is not an ordinary file. Name a file to write.")
    path = path.resolve()
    try:
        # A snapshot from before a restore would find the restored tables empty.
        sql.rows("SELECT pg_advisory_lock_shared(%s)", sql.BACKUP_LOCK)
        with tempfile.TemporaryDirectory(".partial", f"{path.name}.", path.parent) as folder:
            draft = Path(folder, path.name)
            draft.touch(0o600)
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.replace(path)
        sync_folder(path.parent)
    except OSError as error:
        raise CommandError(f"Could not write {path}: {error.strerror}.") from error
    finally:
        sql.disconnect()
