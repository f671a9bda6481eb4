import subprocess
from pathlib import Path

from django.core.management import CommandError

from memoryconsole.console.models import Sealed
from memoryconsole.maintenance import archive, clients, snapshots, sql
from memoryconsole.privacy.models import Part
from memoryconsole.signin.models import Attempts
from memoryconsole.tenants.models import Invitation, Link, Session

# A restore must not revive a sign-in that has ended, nor a download that has expired.
LEFT_OUT = (Session, Link, Invitation, Part, Attempts, Sealed)


def backup(path: Path) -> None:
    """Write one snapshot of the database. `path` appears whole, or stays as it was."""
    if not sql.value("SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user"):
        raise CommandError(
            "Row-level security hides the data from this role. Name one with BYPASSRLS in "
            "DATABASE_OWNER_URL."
        )
    with snapshots.taken_into(path) as draft:
        _dump(draft)
        with draft.open("r+b") as file:
            archive.seal(file)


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
