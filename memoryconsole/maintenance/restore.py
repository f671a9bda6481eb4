"""Replaces the database with a backup. Every refusal comes before anything is changed."""

import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

from django.conf import settings
from django.core.management import CommandError
from django.db import connection, connections
from django.db.migrations.loader import MigrationLoader

from memoryconsole.ledger import entries, recovery
from memoryconsole.ledger.models import Applied
from memoryconsole.maintenance import backup, clients, keys, loss, sql
from memoryconsole.maintenance.models import Fingerprint
from memoryconsole.maintenance.obstacles import Obstacle
from memoryconsole.privacy.models import Scrub
from memoryconsole.reembedding import reindex
from memoryconsole.server.embedded import database

# Whatever is in the schema goes, since an older backup does not name a newer version's tables.
# Requests lock tables in any order, so on meeting one it lets go of them all and tries again.
BEGIN = b"""
BEGIN;
SET statement_timeout = 0;
SET lock_timeout = '2s';
CREATE EXTENSION IF NOT EXISTS vector;
DO $$
DECLARE
    statement text;
BEGIN
    FOR attempt IN 1..15 LOOP
        BEGIN
            FOR statement IN
                SELECT format('DROP %s IF EXISTS %s CASCADE', kind, name) FROM (
                    SELECT oid, relnamespace, 'TABLE', oid::regclass::text
                    FROM pg_class WHERE relkind = 'r'
                    UNION ALL
                    SELECT oid, pronamespace, 'ROUTINE', oid::regprocedure::text FROM pg_proc
                ) objects (id, namespace, kind, name)
                WHERE namespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema)
                  AND id NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')
            LOOP
                EXECUTE statement;
            END LOOP;
            RETURN;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            PERFORM pg_sleep(0.2);
        END;
    END LOOP;
    RAISE 'Something else, such as pg_dump, is keeping the tables locked.';
END $$;
"""


def restore(path: Path, *, accept_ledger_loss: bool = False, accept_new_keys: bool = False) -> int:
    """Restore a backup, and return how many of the ledger's entries were replayed."""
    backup.verify(path)
    try:
        # Other commands wait here, or they would let the serving role in too early.
        sql.rows("SELECT pg_advisory_lock(%s)", database.MIGRATION_LOCK)
        if not (sql.try_lock(sql.SCRUB_LOCK) and sql.try_lock(sql.BACKUP_LOCK)):
            raise CommandError("A scrub or a backup is running. Try again when it has finished.")
        _check_version(path)
        if not accept_new_keys:
            recorded = {row[0]: row[1] for row in _rows(path, Fingerprint._meta.db_table)}
            keys.require(recorded, holder=str(path), remedy="add --accept-new-keys")
        applied = {row[0] for row in _rows(path, Applied._meta.db_table)}
        lost = _check_ledger(applied, accept_loss=accept_ledger_loss)

        _load(path)
        # From here on, the next start finishes whatever an interruption leaves undone.
        _end_requests()
        # Counted now, since a web process may replay some as soon as it is let in.
        replayed = len(entries.names() - applied)
        database.prepare()
    finally:
        sql.disconnect()
    Scrub.objects.create(obstacle=Obstacle.RESTORED)
    keys.accept()
    if lost:
        loss.accept_ledger_loss(lost)
    sql.rows("ANALYZE (SKIP_LOCKED)")
    recovery.catch_up()
    reindex.notice_everywhere()
    return replayed


def _script(path: Path, *options: str) -> list[str]:
    """Return the command that prints the archive as SQL."""
    schema = sql.value("SELECT current_schema")
    program = clients.folder() / "pg_restore"
    return [str(program), "--file=-", f"--schema={schema}", *options, str(path.resolve())]


def _rows(path: Path, table: str) -> list[list[str]]:
    """Read a table's rows from the archive. Its values must need no escaping."""
    command = _script(path, "--data-only", f"--table={table}")
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise CommandError(
            f"{command[0]} could not read {path}, and may be older than the pg_dump that wrote it. "
            f"{result.stderr.strip()}"
        )
    _, found, data = result.stdout.partition(" FROM stdin;\n")
    if not found:
        raise CommandError(f"{path} has no table {table} in this database's schema.")
    return [line.split("\t") for line in data.partition("\\.\n")[0].splitlines()]


def _check_version(path: Path) -> None:
    migrations = MigrationLoader(None).disk_migrations
    known = {*migrations, *(old for each in migrations.values() for old in each.replaces)}
    applied = {(app, name) for _id, app, name, _at in _rows(path, "django_migrations")}
    if unknown := applied - known:
        raise CommandError(
            f"{path} is from a newer Memory Console: it has the migration "
            f"{'.'.join(min(unknown))}. Upgrade."
        )


def _check_ledger(applied: set[str], *, accept_loss: bool) -> set[str]:
    # The database that is about to go may be the only witness that later entries are lost.
    needed = set(applied)
    if sql.value("SELECT to_regclass(%s)", Applied._meta.db_table):
        needed.update(Applied.objects.using("owner").values_list("id", flat=True))
    stored = entries.names()
    lost = needed - stored
    if lost and not accept_loss:
        raise CommandError(
            f"Nothing was restored. The ledger at {settings.LEDGER} is "
            f"{'behind' if stored else 'missing'}: it lacks {len(lost)} of the {len(needed)} "
            f"entries that the backup and the current database have applied. {loss.CONSEQUENCE} "
            "Put the latest ledger there, or name its place in MEMORYCONSOLE_LEDGER. If it is "
            "lost for good, add --accept-ledger-loss."
        )
    for name in sorted(stored - applied):
        recovery.read(name)
    return lost


def _load(path: Path) -> None:
    """Load the archive in one transaction, which commits only if pg_restore succeeds."""
    login, env = clients.login()
    options = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse"]
    env |= {"PGOPTIONS": f"{env.get('PGOPTIONS', '')} -c client_min_messages=error"}
    # Without grants, so that nothing is served from it before it is migrated.
    script = _script(path, "--no-owner", "--no-privileges", "--no-tablespaces")
    committed = False
    with tempfile.TemporaryFile("w+") as log:
        psql = subprocess.Popen(
            [clients.folder() / "psql", *login, *options],
            env=env,
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=log,
        )
        with (
            suppress(BrokenPipeError),
            psql,
            subprocess.Popen(script, stdout=PIPE, stderr=log) as source,
        ):
            assert psql.stdin is not None
            assert source.stdout is not None
            # Servers before 17 do not know this setting, which newer programs always send.
            header = source.stdout.read(4096).replace(b"SET transaction_timeout = 0;", b"")
            psql.stdin.write(BEGIN + header)
            shutil.copyfileobj(source.stdout, psql.stdin)
            if source.wait() == 0:
                psql.stdin.write(b"COMMIT;\n")
                committed = True
        if psql.wait() or not committed:
            log.seek(0)
            raise CommandError(f"Nothing was restored. {log.read().strip()}")


def _end_requests() -> None:
    """End the serving role's sessions, which checked the ledger against the old database."""
    owner_pid = sql.value("SELECT pg_backend_pid()")
    connection.close()
    # A role may end its own sessions. After SET ROLE, the login is the owner's.
    same_login = connection.settings_dict["USER"] == connections["owner"].settings_dict["USER"]
    with connections["owner" if same_login else "default"].cursor() as cursor:
        cursor.execute(
            """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
               WHERE datname = current_database() AND usename = session_user
                 AND pid NOT IN (pg_backend_pid(), %s)""",
            [owner_pid],
        )
