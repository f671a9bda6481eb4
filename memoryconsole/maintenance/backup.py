"""Writes and checks a backup: pg_dump's custom format, then one line that pg_restore never reaches.

The line gives our format's version, and a checksum, which the archive itself lacks.
"""

import hashlib
import os
import re
import subprocess
from pathlib import Path
from typing import IO

from django.core.management import CommandError

from memoryconsole.console.models import Sealed
from memoryconsole.maintenance import clients, snapshots, sql
from memoryconsole.oauth.models import Connection
from memoryconsole.privacy.models import Part
from memoryconsole.signin.models import Attempts
from memoryconsole.tenants.models import Invitation, Link, Session

FORMAT = 1
LAST_LINE = re.compile(rb"\nmemoryconsole-backup (\d+) ([^\n]*)\n\Z")
CHUNK = 1 << 20
# A restore must not revive a sign-in that has ended, nor a download that has expired.
LEFT_OUT = (Session, Link, Invitation, Part, Attempts, Sealed, Connection)


def backup(path: Path) -> None:
    """Write one snapshot of the database. `path` appears whole, or stays as it was."""
    if not sql.value("SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user"):
        raise CommandError(
            "Row-level security hides the data from this role. Name one with BYPASSRLS in "
            "DATABASE_OWNER_URL."
        )
    with snapshots.atomic_file(path) as draft:
        _dump(draft)
        with draft.open("r+b") as file:
            seal(file)


def _dump(draft: Path) -> None:
    login, env = clients.login()
    other_schemas = sql.column("SELECT nspname FROM pg_namespace WHERE nspname <> current_schema")
    command = [
        str(clients.folder() / "pg_dump"),
        *login,
        "--format=custom",
        # On standard output it would not fill in the offsets that `pg_restore --jobs` uses.
        f"--file={draft}",
        # Only its owner could restore the comment on the vector extension.
        "--no-comments",
        *(f"--exclude-schema={sql.quoted(name)}" for name in other_schemas),
        *(f"--exclude-table-data={model._meta.db_table}" for model in LEFT_OUT),
    ]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    if result.returncode:
        raise CommandError(f"No backup was written. {result.stderr.strip()}")


def _checksum(file: IO[bytes], length: int) -> bytes:
    file.seek(0)
    digest = hashlib.sha256()
    for start in range(0, length, CHUNK):
        digest.update(file.read(min(CHUNK, length - start)))
    return f"sha256:{digest.hexdigest()}".encode()


def seal(file: IO[bytes]) -> None:
    checksum = _checksum(file, file.seek(0, os.SEEK_END))
    file.write(b"\nmemoryconsole-backup %d %s\n" % (FORMAT, checksum))


def verify(path: Path) -> None:
    if not path.is_file():
        raise CommandError(f"There is no file {path}.")
    with path.open("rb") as file:
        is_archive = file.read(5) == b"PGDMP"
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - 1024))
        line = LAST_LINE.search(file.read())
        if line is None and is_archive:
            raise CommandError(
                f"{path} is cut short, or was made by pg_dump and not by `memoryconsole backup`. "
                "docs/backups.md says how to restore a plain dump."
            )
        if line is None:
            raise CommandError(f"{path} is not a Memory Console backup.")
        if int(line[1]) > FORMAT:
            raise CommandError(f"{path} is from a newer Memory Console. Upgrade.")
        if line[2] != _checksum(file, size - len(line[0])):
            raise CommandError(f"{path} is damaged: its checksum does not match.")
