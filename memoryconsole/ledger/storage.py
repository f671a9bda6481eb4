import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.base import File
from django.core.files.storage import FileSystemStorage

from memoryconsole.ledger.recovery import LedgerFault


@contextmanager
def as_ledger_fault(*errors: type[Exception]) -> Iterator[None]:
    """Turn a storage's own errors into one that says what to do."""
    try:
        yield
    except errors as error:
        raise LedgerFault(
            f"The ledger at {settings.LEDGER} cannot be used: {str(error).rstrip('.')}. "
            "Check MEMORYCONSOLE_LEDGER, and that it can be listed, read and written."
        ) from error


def sync_folder(folder: Path) -> None:
    """Flush a folder, so that the names of its files survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Folder(FileSystemStorage):
    """A storage that writes each file whole, flushes it, and never replaces one."""

    @as_ledger_fault(OSError)
    def _save(self, name: str, content: "File[Any]") -> str:
        folder = Path(self.location)
        if not folder.is_dir():
            folder.mkdir(0o700, parents=True, exist_ok=True)
            sync_folder(folder.parent)
        with tempfile.NamedTemporaryFile(dir=folder, prefix=".") as draft:
            draft.writelines(content.chunks())
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, self.path(name))
        sync_folder(folder)
        return name

    @as_ledger_fault(OSError)
    def listdir(self, path: Any) -> tuple[list[str], list[str]]:
        # As in a bucket, a folder that is not there is an empty one.
        return super().listdir(path) if self.exists(path) else ([], [])
