"""Keeps PostgreSQL's plans from depending on fresh statistics. See docs/architecture.md."""

from typing import Any

from django.db import migrations

SAME_TENANT = "tenant_id = (SELECT NULLIF(current_setting('memoryconsole.tenant', true), '')::uuid)"

# It runs as the tables' owner, and takes no argument, so a caller can make it do nothing else.
# -1 rows means "never sampled". The planner then ignores relpages, so 1 there marks the work done.
FORGET_SMALL_SAMPLES = """
CREATE FUNCTION forget_small_samples() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    small record;
    is_recent CONSTANT boolean := current_setting('server_version_num')::int >= 180000;
BEGIN
    IF NOT (is_recent OR has_table_privilege('pg_class', 'UPDATE')) THEN
        RETURN;
    END IF;
    FOR small IN
        SELECT c.oid, nspname::text, relname::text
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE relforcerowsecurity AND reltuples < 200 AND (reltuples, relpages) <> (-1, 1)
          AND EXISTS (SELECT FROM pg_policy WHERE polrelid = c.oid AND polname = 'same_tenant')
          AND pg_has_role(relowner, 'USAGE')
    LOOP
        -- One caller at a time, so that each goes on only once the work is done.
        PERFORM pg_advisory_xact_lock(1835363699);
        BEGIN
            EXECUTE format('LOCK %s IN SHARE UPDATE EXCLUSIVE MODE NOWAIT', small.oid::regclass);
        EXCEPTION WHEN lock_not_available THEN
            CONTINUE;  -- A vacuum has it. The next caller tries again.
        END;
        IF is_recent THEN
            PERFORM pg_restore_relation_stats(
                'schemaname', small.nspname, 'relname', small.relname,
                'reltuples', -1::real, 'relpages', 1);
            -- With no sample, the planner would expect a tenant to have one row in 200.
            PERFORM pg_restore_attribute_stats(
                'schemaname', small.nspname, 'relname', small.relname,
                'attname', 'tenant_id', 'inherited', false, 'n_distinct', 1::real);
        ELSE
            UPDATE pg_class SET reltuples = -1, relpages = 1 WHERE oid = small.oid;
        END IF;
    END LOOP;
END $$"""


def restate_policies(apps: Any, editor: Any) -> None:
    """One table at a time, since holding several could deadlock with a request."""
    with editor.connection.cursor() as cursor:
        cursor.execute(
            """SELECT polrelid::regclass::text FROM pg_policy
               WHERE polname = 'same_tenant' AND pg_table_is_visible(polrelid)"""
        )
        for (table,) in cursor.fetchall():
            cursor.execute(f"ALTER POLICY same_tenant ON {table} USING ({SAME_TENANT})")


class Migration(migrations.Migration):
    atomic = False

    dependencies = [("maintenance", "0001_initial")]

    operations = [
        migrations.RunPython(restate_policies, migrations.RunPython.noop),
        migrations.RunSQL([FORGET_SMALL_SAMPLES], "DROP FUNCTION forget_small_samples"),
    ]
