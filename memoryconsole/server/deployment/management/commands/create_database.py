import os
from typing import Any

import psycopg
from django.conf import settings
from django.core.management import BaseCommand, CommandError
from psycopg.sql import SQL, Identifier, Literal

from memoryconsole.maintenance.scrub.preconditions import FUNCTIONS


class Command(BaseCommand):
    help = (
        "Make the database and the roles that DATABASE_URL and DATABASE_OWNER_URL name, "
        "as the superuser in DATABASE_ADMIN_URL."
    )
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> str:
        if not (url := os.environ.get("DATABASE_ADMIN_URL")):
            raise CommandError(
                "Set DATABASE_ADMIN_URL to a superuser's, such as postgres://postgres@db/postgres."
            )
        create_database(url)
        return "The database and its roles are in place. Next, run `memoryconsole migrate`."


def create_database(admin_url: str) -> None:
    """Make the roles and the database. Running it again changes the roles' passwords."""
    app, owner = settings.DATABASES["default"], settings.DATABASES["owner"]
    if settings.EMBEDDED_DATABASE or app["USER"] == owner["USER"] or app["NAME"] != owner["NAME"]:
        raise CommandError(
            "DATABASE_URL and DATABASE_OWNER_URL must name two different roles and one database."
        )
    names = {"database": Identifier(owner["NAME"]), "owner": Identifier(owner["USER"])}
    try:
        with psycopg.connect(admin_url, autocommit=True, connect_timeout=5) as admin:
            if admin.info.user in (app["USER"], owner["USER"]):
                raise CommandError("DATABASE_ADMIN_URL must name a third role, a superuser.")
            _save_role(admin, owner, SQL("BYPASSRLS"))
            _save_role(admin, app, SQL("NOBYPASSRLS"))
            known = "SELECT FROM pg_database WHERE datname = %s"
            if not admin.execute(known, [owner["NAME"]]).rowcount:
                create = "CREATE DATABASE {database} OWNER {owner} ENCODING UTF8 TEMPLATE template0"
                admin.execute(SQL(create).format(**names))
        with psycopg.connect(admin_url, dbname=owner["NAME"], connect_timeout=5) as admin:
            admin.execute("CREATE EXTENSION IF NOT EXISTS vector")
            # For the scrub.
            admin.execute(SQL("GRANT pg_checkpoint TO {owner}").format(**names))
            grant = SQL(f"GRANT EXECUTE ON FUNCTION {', '.join(FUNCTIONS)} TO {{owner}}")
            admin.execute(grant.format(**names))
    except psycopg.ProgrammingError as error:
        # With no state it is libpq's, and may quote the URL with its password.
        cause = error.diag.message_primary if error.sqlstate else "it is not a PostgreSQL URL"
        raise CommandError(f"DATABASE_ADMIN_URL must name a superuser: {cause}.") from None
    except psycopg.Error as error:
        raise CommandError(f"Could not make the database: {error}") from error


def _save_role(admin: psycopg.Connection, login: dict[str, Any], power: SQL) -> None:
    name = Identifier(login["USER"])
    found = admin.execute("SELECT rolsuper FROM pg_roles WHERE rolname = %s", [login["USER"]])
    if (row := found.fetchone()) is None:
        admin.execute(SQL("CREATE ROLE {}").format(name))
    elif row[0]:
        raise CommandError(f"The role {login['USER']} is a superuser. Name a new role instead.")
    admin.execute(SQL("ALTER ROLE {} LOGIN {}").format(name, power))
    if login["PASSWORD"]:
        # Hashed here, because the server may log the statement.
        hashed = admin.pgconn.encrypt_password(login["PASSWORD"].encode(), login["USER"].encode())
        admin.execute(SQL("ALTER ROLE {} PASSWORD {}").format(name, Literal(hashed.decode())))
