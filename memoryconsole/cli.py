"""Django's command line, with the database started and migrated for commands that need it."""

import io
import os
import signal
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, execute_from_command_line, get_commands

from memoryconsole import __version__
from memoryconsole.lib import logs
from memoryconsole.lib.errors import Problem
from memoryconsole.server.embedded.home import STRONGER_ROLES, Home

SERVING = {"web", "worker", "scheduler"}
# These need no database, or see to it themselves.
NO_DATABASE = {
    "serve",
    "demo",
    *SERVING,
    "create_database",
    "fetch_models",
    "public_key",
    "verify_receipt",
    "check",
    "collectstatic",
    "compilemessages",
    "diffsettings",
    "makemessages",
    "spectacular",
}
AS_OWNER = {"migrate", "showmigrations", "sqlmigrate"}
NO_MIGRATION = {*AS_OWNER, "makemigrations", "restore"}
# These are the ways out when the ledger or the keys do not match the database.
NO_CATCH_UP = {*NO_MIGRATION, "accept_ledger_loss", "accept_new_keys", "rotate_signing_key"}

USAGE = """\
Usage: memoryconsole COMMAND [options]

  serve               run Memory Console, with its own database and broker unless given others
  demo                the same with sample data, in a home of its own
  create_tenant       make a tenant
  update_tenant       change a tenant's name, logo, way back, personal keys or storage limit
  show_storage        measure what a tenant stores, beside its limit
  create_member       give someone a login, and print a sign-in link
  remove_second_factor
                      remove a login's lost authenticator app, when no admin can
  allow_passwords     stop requiring a tenant's provider, when no admin can get in through it
  create_key          make a key for an agent, and print it
  list_keys           list a tenant's keys
  revoke_key          revoke a key
  reembedding         show how far re-embedding has got since the embedder changed

  web                 serve the console and the API, as a process of its own
  worker              run background jobs, as a process of its own
  scheduler           start delayed and periodic jobs, as a process of its own
  retry_jobs          run again the jobs that were stopped because they kept hanging
  create_database     make the database and its two roles on your own PostgreSQL
  migrate             bring the database up to this version
  check --deploy      refuse settings and database roles that are unsafe in production
  fetch_models        download the embedder and the reranker ahead of time

  import_memories     import memories from ChatGPT, Claude, Mem0, LangGraph, Letta, CSV and more
  undo_import         take back what an import added
  import_cases        add evaluation cases from a CSV or JSON Lines file
  evaluate            run a tenant's evaluation cases, and fail below a threshold

  erase_tenant        erase a tenant and all its data
  verify_receipt      check the signature on an erasure's receipt
  public_key          print the key that receipts are checked with
  verify_audit        check that a tenant's audit trail is as it was signed

  scrub               clear deleted data out of the database's files
  backup              write the database to a file
  restore             replace the database with a backup, and replay the ledger
  compact_ledger      move the ledger's entries into packs now
  export_tenant       write one tenant to a file that other software can read
  import_tenant       make a tenant from such a file
  rotate_signing_key  sign audit trails and receipts again, with a new key
  accept_ledger_loss  carry on without ledger entries that are lost for good
  accept_new_keys     carry on with other digest or signing keys

`memoryconsole COMMAND --help` explains one; `memoryconsole help` adds Django's own commands."""


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryconsole.settings")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # people's text, in any locale
    argv = ["memoryconsole", *sys.argv[1:]]
    command = argv[1] if len(argv) > 1 else "--help"
    try:
        if command in ("--help", "-h"):
            print(USAGE)
        elif command in ("--version", "version"):
            print(__version__)
        else:
            run(command, argv)
    except (CommandError, ImproperlyConfigured, Problem, PermissionError) as error:
        sys.exit(f"memoryconsole: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def run(command: str, argv: list[str]) -> None:
    if command not in {"serve", *SERVING}:
        # A line for each request or job would bury what the command prints.
        os.environ.setdefault("MEMORYCONSOLE_LOG_LEVEL", "warning")
    if command == "demo":
        use_demo_home()
    if command in SERVING:
        drop_stronger_roles(argv)
    django.setup()
    if command in SERVING:
        logs.take_over_stderr()
    if command in NO_DATABASE or command not in get_commands() or {"--help", "-h"} & set(argv):
        execute_from_command_line(argv)
        return

    from memoryconsole.maintenance import sql, startup
    from memoryconsole.server.embedded.database import MIGRATION_LOCK, database_for_command

    # As Ctrl-C does: cancel the query, remove a half-written file and stop the database.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if command in AS_OWNER:
        argv.insert(2, "--database=owner")
    with database_for_command(migrate=command not in NO_MIGRATION):
        if command not in NO_CATCH_UP:
            startup.catch_up()
        if command == "migrate":  # several may start at once
            sql.rows("SELECT pg_advisory_lock(%s)", MIGRATION_LOCK)
        execute_from_command_line(argv)


def drop_stronger_roles(argv: list[str]) -> None:
    """Start again without their URLs: a process can always read its first environment."""
    kept = {name: value for name, value in os.environ.items() if name not in STRONGER_ROLES}
    if len(kept) < len(os.environ):
        os.execve(sys.executable, [sys.executable, "-m", *argv], kept)


def use_demo_home() -> None:
    """Keep sample data away from real data, whatever the environment points at."""
    home = Home.from_environment()
    home.create()
    os.environ["MEMORYCONSOLE_HOME"] = str(home.path / "demo")
    for name in ("DATABASE_URL", "DATABASE_OWNER_URL", "CELERY_BROKER_URL", "MEMORYCONSOLE_LEDGER"):
        os.environ.pop(name, None)
