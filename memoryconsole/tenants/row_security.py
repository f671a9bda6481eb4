"""The second wall between tenants: PostgreSQL's row-level security."""

from typing import Any

from django.apps import apps
from django.db import connections, transaction
from psycopg import sql

from memoryconsole.tenants.isolation import SETTING, TenantModel

# Once used, the setting reads '' and not NULL.
SAME_TENANT = f"tenant_id = NULLIF(current_setting('{SETTING}', true), '')::uuid"
PRIVILEGES = {"audit_event": "SELECT, INSERT", "django_migrations": "SELECT"}


def is_bypassed() -> bool:
    """Whether the serving role is exempt from row-level security."""
    with connections["default"].cursor() as cursor:
        cursor.execute("SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user")
        return bool(cursor.fetchone()[0])


def install(**signal_arguments: Any) -> None:
    """Protect every tenant table, and only then let the serving role at it.

    This follows the migrations instead of being part of them, so that no table can be forgotten
    and the role's name can differ between installations.
    """
    with connections["default"].cursor() as cursor:
        cursor.execute("SELECT current_user")
        (role,) = cursor.fetchone()
    models = apps.get_models(include_auto_created=True)
    tenant_tables = {m._meta.db_table for m in models if issubclass(m, TenantModel)}
    tables = [*(model._meta.db_table for model in models), "django_migrations"]

    with transaction.atomic("owner"), connections["owner"].cursor() as cursor:
        cursor.execute(
            """SELECT relname, relrowsecurity AND relforcerowsecurity,
                      has_table_privilege(%s, oid, 'SELECT')
               FROM pg_class WHERE relname = ANY(%s) AND pg_table_is_visible(oid)""",
            [role, tables],
        )
        for name, protected, granted in cursor.fetchall():
            table = sql.Identifier(name).as_string()
            if name in tenant_tables and not protected:
                cursor.execute(
                    f"""ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
                        DROP POLICY IF EXISTS same_tenant ON {table};
                        CREATE POLICY same_tenant ON {table} USING ({SAME_TENANT})"""
                )
            if not granted:
                # Never TRUNCATE, which ignores row-level security.
                privileges = PRIVILEGES.get(name, "SELECT, INSERT, UPDATE, DELETE")
                grantee = sql.Identifier(role).as_string()
                cursor.execute(f"GRANT {privileges} ON {table} TO {grantee}")
