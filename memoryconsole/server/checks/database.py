"""The database as the serving role finds it. The owner's credentials are not needed."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import DatabaseError
from psycopg.sql import Identifier

from memoryconsole.lib import sql
from memoryconsole.server.checks import pooling
from memoryconsole.server.checks.findings import Finding, error, warning
from memoryconsole.tenants import row_security
from memoryconsole.tenants.isolation import TenantModel

TWO_ROLES = (
    "Name a role that owns nothing and has only LOGIN in DATABASE_URL, and the owner in "
    "DATABASE_OWNER_URL. Then run `memoryconsole migrate`, which grants the first what it needs."
)

# The role that logs in, since SET ROLE can be undone; and every role that it can become.
ROLES = """
    SELECT rolname, rolname = session_user, array_remove(ARRAY[
        CASE WHEN rolsuper THEN 'SUPERUSER' END, CASE WHEN rolbypassrls THEN 'BYPASSRLS' END,
        CASE WHEN rolreplication THEN 'REPLICATION' END,
        CASE WHEN rolcreaterole THEN 'CREATEROLE' END,
        CASE WHEN rolname IN ('pg_read_server_files', 'pg_write_server_files',
                              'pg_execute_server_program') THEN 'access to the server' END], NULL)
    FROM pg_roles WHERE pg_has_role(session_user, oid, 'MEMBER') ORDER BY 1
"""
OWNERS = """
    SELECT DISTINCT pg_get_userbyid(relowner) FROM pg_class
    WHERE relname = ANY(%s) AND pg_table_is_visible(oid)
      AND pg_has_role(session_user, relowner, 'MEMBER') ORDER BY 1
"""
# A row is admitted if any one of these admits it.
PERMISSIVE_POLICIES = """
    SELECT relname, polname, pg_get_expr(polqual, c.oid), pg_get_expr(polwithcheck, c.oid)
    FROM pg_policy JOIN pg_class c ON c.oid = polrelid
    WHERE polpermissive AND relname = ANY(%s) AND pg_table_is_visible(c.oid) ORDER BY 1, 2
"""
SERVER_SETTINGS = """
    SELECT name, setting FROM pg_settings WHERE name IN (
        'fsync', 'full_page_writes', 'synchronous_commit',
        'log_statement', 'log_min_duration_statement')
"""


def check(**arguments: Any) -> list[Finding]:
    try:
        # Alone, since the other checks' own statements could go astray there.
        if unsafe := list(pooling.serving()):
            return unsafe
        # A role that is past the wall anyway would fail the other checks of roles too.
        powers = list(_powers())
        # The web processes' environment has no owner.
        owner = pooling.owner() if os.environ.get("DATABASE_OWNER_URL") else ()
        return [*powers, *_tables(with_grants=not powers), *_server(), *owner]
    except DatabaseError as fault:
        cause = str(fault).partition("\n")[0]
        remedy = "Correct DATABASE_URL and any DATABASE_OWNER_URL, or start the server."
        return [error(8, f"The database could not be checked: {cause}", remedy)]


def _role() -> str:
    return str(sql.run("SELECT session_user")[0][0])


def _quoted(name: str) -> str:
    return Identifier(name).as_string()


def _first_few(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _powers() -> Iterator[Finding]:
    role, reachable = _role(), sql.run(ROLES)
    [own] = [powers for _name, is_own, powers in reachable if is_own]
    if own:
        fault = f"The database role {role} can bypass row-level security: it has {', '.join(own)}."
        if "SUPERUSER" in own:
            yield error(1, fault, TWO_ROLES)
            return  # it is a member of every role
        drop = " ".join(f"NO{power}" for power in own)
        alter = f"If it is not the owner, run `ALTER ROLE {_quoted(role)} {drop}`. If it is:"
        yield error(1, fault, f"{alter} {TWO_ROLES}")
    for name, is_own, powers in reachable:
        if powers and not is_own:
            yield error(
                2,
                f"The database role {role} can become {name}, which can bypass row-level "
                f"security: it has {', '.join(powers)}.",
                f"Run `REVOKE {_quoted(name)} FROM {_quoted(role)}`, or revoke a role in between.",
            )


def _tables(*, with_grants: bool) -> Iterator[Finding]:
    models = apps.get_models(include_auto_created=True)
    tables = [model._meta.db_table for model in models]
    walled = [model._meta.db_table for model in models if issubclass(model, TenantModel)]
    role = _role()
    asked = {"role": role, "tables": tables, "privileges": row_security.EVERY_PRIVILEGE}
    found = sorted(sql.run(row_security.STATE, asked))
    # `serve` makes the embedded database's tables before it serves.
    if len(found) < len(tables) and not settings.EMBEDDED_DATABASE:
        yield warning(
            1,
            f"{len(tables) - len(found)} of {len(tables)} tables are not there to be checked.",
            "Run `memoryconsole migrate`, and check again.",
        )

    exposed, overgranted = [], []
    for name, forced, policies, _owned, held in found:
        wanted = {"same_tenant", *row_security.RESTRICTIONS.get(name, {})}
        if name in walled and not (forced and wanted <= set(policies)):
            exposed.append(name)
        if extra := set(held) - {*row_security.PRIVILEGES.get(name, row_security.USUAL_PRIVILEGES)}:
            overgranted.append(f"{name} ({', '.join(sorted(extra))})")

    if with_grants and (owners := [name for (name,) in sql.run(OWNERS, [tables])]):
        through = "" if owners == [role] else f", as {_first_few(owners)}"
        fault = f"The database role {role} owns tables{through}, so it can turn their security off."
        yield error(3, fault, f"{TWO_ROLES} The first must not be a member of the owner.")
    elif with_grants and overgranted:
        yield error(
            4,
            f"The database role {role} may do more than it needs to {_first_few(overgranted)}.",
            "Run `memoryconsole migrate`, which resets its grants, and revoke any that it has "
            "through PUBLIC or another role.",
        )
    if exposed:
        yield error(
            5,
            f"Row-level security is off, not forced or lacks a policy on {_first_few(exposed)}.",
            "Run `memoryconsole migrate`, which puts it back.",
        )
    yield from _policies(walled)


def _policies(tables: list[str]) -> Iterator[Finding]:
    def bare(expression: str) -> str:
        """PostgreSQL adds casts, names and brackets to what it was given."""
        return re.sub(r'::text| AS "?\w+"?|[()\s]', "", expression)

    for table, policy, *rules in sql.run(PERMISSIVE_POLICIES, [tables]):
        if any(rule and bare(rule) != bare(row_security.SAME_TENANT) for rule in rules):
            yield error(
                6,
                f"The policy {policy} on {table} may let rows cross between tenants.",
                f"Run `DROP POLICY {_quoted(policy)} ON {table}`, then `memoryconsole migrate`.",
            )


def _server() -> Iterator[Finding]:
    server = dict(sql.run(SERVER_SETTINGS))
    durability = ("fsync", "full_page_writes", "synchronous_commit")
    if off := [name for name in durability if server[name] == "off"]:
        yield error(
            7,
            f"PostgreSQL has {' and '.join(off)} off, so a crash can lose acknowledged writes.",
            f"Set {' and '.join(f'{name} = on' for name in off)}, for the server and the role.",
        )
    if server["log_statement"] in ("mod", "all") or server["log_min_duration_statement"] != "-1":
        role = _quoted(_role())
        yield warning(
            2,
            "PostgreSQL logs statements, and so people's words, where no erasure reaches.",
            f"Run `ALTER ROLE {role} SET log_statement = none` and "
            f"`ALTER ROLE {role} SET log_min_duration_statement = -1`.",
        )
