"""Brings the database, embedded or external, to the point where it can serve."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import DatabaseError, ProgrammingError, connections
from django.db.migrations.executor import MigrationExecutor

from memoryconsole.server.checks import pooling
from memoryconsole.server.embedded import postgres
from memoryconsole.server.embedded.home import APP_ROLE, Home
from memoryconsole.server.embedded.locks import lock
from memoryconsole.server.embedded.processes import Child, say
from memoryconsole.tenants import row_security

MIGRATION_LOCK = 0x6D656D6F


@contextmanager
def running_postgres(home: Home) -> Iterator[Child]:
    server = postgres.server(home)
    try:
        server.start()
        server.wait_until_ready()
        yield server
    finally:
        connections.close_all()
        server.stop()


@contextmanager
def database_for_command(*, migrate: bool = True) -> Iterator[None]:
    """Use the running database, or run one for as long as the command takes."""
    with using_postgres(settings.HOME) if settings.EMBEDDED_DATABASE else nullcontext():
        prepare(migrate=migrate)
        yield


@contextmanager
def using_postgres(home: Home) -> Iterator[None]:
    """Use the running PostgreSQL, or take database.lock and run it until its guests are done."""
    run = home.folder("run")
    while True:
        with lock(run / "database.lock", wait=False) as host:
            if host:
                with running_postgres(home) as server:
                    try:
                        yield
                    finally:
                        with lock(run / "guests.lock"):
                            server.stop()
                return
        with lock(run / "guests.lock", shared=True):
            if postgres.accepts_connections(home):
                yield
                return
        time.sleep(0.1)


def prepare(*, migrate: bool = True) -> None:
    if settings.EMBEDDED_DATABASE:
        postgres.create_database(settings.HOME)
    owner = connections["owner"]
    try:
        pooling.refuse(pooling.owner())
        pooling.refuse(pooling.serving())
        with owner.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        if row_security.is_bypassed():
            _use_restricted_role()
        if migrate:
            if is_behind("owner"):
                say("Preparing the database...")
                call_command("migrate", database="owner", verbosity=0, skip_checks=True)
            row_security.install()
    except DatabaseError as error:
        raise CommandError(
            f"Could not prepare the database: {error}\n"
            "It needs PostgreSQL 15 or newer with the vector extension. See docs/production.md."
        ) from error
    finally:
        owner.close()


def is_behind(alias: str) -> bool:
    try:
        executor = MigrationExecutor(connections[alias])
    except ProgrammingError:  # a restore or a first migration has yet to let this role in
        return True
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _use_restricted_role() -> None:
    """Serve as a role that row-level security binds, because DATABASE_URL's role bypasses it."""
    say(
        f"DATABASE_URL's role bypasses row-level security, so queries will run as {APP_ROLE}. "
        "For production, give it a restricted role and set DATABASE_OWNER_URL."
    )
    default = connections["default"]
    with default.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_roles WHERE rolname = %s", [APP_ROLE])
        if not cursor.fetchone():
            cursor.execute(f"CREATE ROLE {APP_ROLE} ROLE CURRENT_USER")
    default.close()
    default.settings_dict["OPTIONS"]["assume_role"] = APP_ROLE
    os.environ["MEMORYCONSOLE_DATABASE_ROLE"] = APP_ROLE
    if row_security.is_bypassed():
        raise CommandError(f"The role {APP_ROLE} must not be a superuser or have BYPASSRLS.")
