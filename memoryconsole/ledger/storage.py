import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.base import ContentFile, File
from django.core.files.storage import FileSystemStorage

from memoryconsole.lib.errors import Problem


class LedgerFault(Problem):
    """Its detail is for the operator. Anyone may see its summary, which names no place."""

    status = 503
    code = "ledger_fault"

    def __init__(self, detail: str, *, cause: str = "cannot be used") -> None:
        super().__init__(detail)
        self.summary = f"The ledger of withdrawals {cause}. The server's log says what to do."


class NoSuchFile(LedgerFault):
    pass


@contextmanager
def as_ledger_fault(*errors: type[Exception]) -> Iterator[None]:
    """Turn a storage's own errors into one that says what to do."""
    try:
        yield
    except errors as error:
        detail = f"The ledger at {settings.LEDGER} cannot be used: {str(error).rstrip('.')}."
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise LedgerFault(f"{detail} Make room.", cause="is on a full disk") from error
        raise (NoSuchFile if isinstance(error, FileNotFoundError) else LedgerFault)(
            f"{detail} Check MEMORYCONSOLE_LEDGER, and that it can be listed, read and written."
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
    def create(self) -> None:
        """Make the folder. Saving never does, or a ledger that was lost would start anew."""
        Path(self.location).mkdir(0o700, parents=True, exist_ok=True)
        sync_folder(Path(self.location).parent)

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    @as_ledger_fault(OSError)
    def _save(self, name: str, content: "File[Any]") -> str:
        folder = Path(self.path(name)).parent
        if folder != Path(self.location):
            folder.mkdir(0o700, exist_ok=True)
            sync_folder(folder.parent)
        with tempfile.NamedTemporaryFile(dir=folder, prefix=".") as draft:
            draft.writelines(content.chunks())
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, self.path(name))
        sync_folder(folder)
        return name

    @as_ledger_fault(OSError)
    def _open(self, name: str, mode: str = "rb") -> "File[Any]":
        return ContentFile(Path(self.path(name)).read_bytes())

    @as_ledger_fault(OSError)
    def delete(self, name: str) -> None:
        super().delete(name)

    @as_ledger_fault(OSError)
    def listdir(self, path: Any) -> tuple[list[str], list[str]]:
        # As in a bucket, a folder that is not there is an empty one.
        return super().listdir(path) if self.exists(path) else ([], [])
