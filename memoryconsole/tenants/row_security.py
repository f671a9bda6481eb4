"""The second wall between tenants: PostgreSQL's row-level security."""

from datetime import timedelta
from typing import Any

from django.apps import apps
from django.db import connections, transaction
from psycopg import sql

from memoryconsole.tenants.isolation import SETTING, TenantModel

# Once used, the setting reads '' and not NULL. The subquery hides the id from the planner, which
# would expect no rows of a tenant that its statistics lack, and read them all for each of a join.
SAME_TENANT = f"tenant_id = (SELECT NULLIF(current_setting('{SETTING}', true), '')::uuid)"

# Never TRUNCATE, which ignores row-level security.
USUAL_PRIVILEGES = ["SELECT", "INSERT", "UPDATE", "DELETE"]
EVERY_PRIVILEGE = [*USUAL_PRIVILEGES, "TRUNCATE", "REFERENCES", "TRIGGER"]
PRIVILEGES = {
    "audit_event": ["SELECT", "INSERT", "UPDATE (batch)", "DELETE"],
    "audit_batch": ["SELECT", "INSERT", "DELETE"],
    "audit_cut": ["SELECT", "INSERT", "UPDATE"],
    "django_migrations": ["SELECT"],
}

# The serving role may put an event into a batch, once, and delete it when it is this old.
AUDIT_KEPT_AT_LEAST = timedelta(days=30)
LONG_AGO = f"statement_timestamp() - interval '{AUDIT_KEPT_AT_LEAST.total_seconds():.0f} seconds'"
# A policy is known by its name: to change one, rename it and drop the old one in a migration.
RESTRICTIONS = {
    "audit_event": {
        "add_unsigned": "AS RESTRICTIVE FOR INSERT WITH CHECK (batch IS NULL)",
        "sign_once": "AS RESTRICTIVE FOR UPDATE USING (batch IS NULL) WITH CHECK (batch > 0)",
        "drop_old": f"AS RESTRICTIVE FOR DELETE USING (batch > 0 AND created_at < {LONG_AGO})",
    },
    "audit_batch": {"drop_old": f"AS RESTRICTIVE FOR DELETE USING (last_at < {LONG_AGO})"},
}

# For each table: whether it is protected, its policies, and whether the role owns it or else
# what the role may do to it, spelled as in PRIVILEGES.
STATE = """
    SELECT relname, relrowsecurity AND relforcerowsecurity,
           ARRAY(SELECT polname::text FROM pg_policy WHERE polrelid = c.oid),
           pg_has_role(%(role)s, relowner, 'USAGE'),
           ARRAY(SELECT privilege FROM unnest(%(privileges)s::text[]) privilege
                 WHERE has_table_privilege(%(role)s, c.oid, privilege)
                 UNION ALL
                 SELECT 'UPDATE (' || attname || ')' FROM pg_attribute
                 WHERE attrelid = c.oid AND attacl IS NOT NULL
                   AND has_column_privilege(%(role)s, c.oid, attnum, 'UPDATE'))
    FROM pg_class c WHERE relname = ANY(%(tables)s) AND pg_table_is_visible(c.oid)
"""


def is_bypassed() -> bool:
    """Whether the serving role is exempt from row-level security."""
    with connections["default"].cursor() as cursor:
        cursor.execute("SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user")
        return bool(cursor.fetchone()[0])


def install(**signal_arguments: Any) -> None:
    """Protect every tenant table, and only then let the serving role at it.

    This follows the migrations instead of being part of them, so that no table can be forgotten
    and the role's name can differ between installations. It also corrects the grants of an older
    or a restored database.
    """
    with connections["default"].cursor() as cursor:
        cursor.execute("SELECT current_user")
        (role,) = cursor.fetchone()
    models = apps.get_models(include_auto_created=True)
    tenant_tables = {m._meta.db_table for m in models if issubclass(m, TenantModel)}
    tables = [*(model._meta.db_table for model in models), "django_migrations"]

    with transaction.atomic("owner"), connections["owner"].cursor() as cursor:
        cursor.execute(STATE, {"role": role, "tables": tables, "privileges": EVERY_PRIVILEGE})
        found = {name: state for name, *state in cursor.fetchall()}
        if "audit_batch" not in found:
            # Migrated only in part: the trail lacks the column that its rules name.
            found.pop("audit_event", None)
        # Every command runs this, so it must lock no table that is already as it should be.
        for name, (protected, policies, owned, held) in found.items():
            table = sql.Identifier(name).as_string()
            if name in tenant_tables:
                if not protected:
                    cursor.execute(
                        f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY"
                    )
                wanted = {"same_tenant": f"USING ({SAME_TENANT})", **RESTRICTIONS.get(name, {})}
                for policy in wanted.keys() - set(policies):
                    cursor.execute(f"CREATE POLICY {policy} ON {table} {wanted[policy]}")
            privileges = PRIVILEGES.get(name, USUAL_PRIVILEGES)
            if not owned and set(held) != set(privileges):
                grantee = sql.Identifier(role).as_string()
                cursor.execute(
                    f"""REVOKE ALL ON {table} FROM {grantee};
                        GRANT {", ".join(privileges)} ON {table} TO {grantee}"""
                )
