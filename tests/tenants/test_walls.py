import pytest
from django.db import ProgrammingError, connection, connections
from django.test.utils import CaptureQueriesContext

from memoryconsole.catalogue.registry import tables
from memoryconsole.memories.models import Memory
from memoryconsole.tenants import row_security
from memoryconsole.tenants.isolation import NoTenant, TenantModel, tenant_scope
from memoryconsole.tenants.setup import create_tenant
from tests.support import Agent, as_owner, at_once

EXEMPT = {
    "console_sealed",
    "account_emailaddress",
    "account_emailconfirmation",
    "auth_group",
    "auth_group_permissions",
    "auth_permission",
    "django_content_type",
    "django_migrations",
    "jobs_job",
    "ledger_applied",
    "maintenance_fingerprint",
    "mfa_authenticator",
    "privacy_scrub",
    "reembedding_host",
    "signin_attempts",
    "tenants_member",
    "tenants_session",
    "tenants_tenant",
    "tenants_user",
}


@pytest.fixture
def other(db):
    return create_tenant("other")


def raw(sql, *parameters):
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters or None)
        return cursor.fetchall() if cursor.description else None


def test_tests_and_the_product_run_as_a_restricted_role(db):
    assert raw("SELECT rolsuper, rolbypassrls FROM pg_roles WHERE rolname = current_user") == [
        (False, False)
    ]
    assert raw("SELECT count(*) FROM pg_tables WHERE tableowner = current_user") == [(0,)]


def test_every_table_but_a_short_list_has_forced_row_security(db):
    unprotected = as_owner(
        """SELECT relname FROM pg_class
           WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p', 'v', 'm')
             AND NOT (relrowsecurity AND relforcerowsecurity)"""
    )
    assert {name for (name,) in unprotected} == EXEMPT
    assert {table.name for table in tables.values() if table.exempt} == EXEMPT


def test_postgresql_hides_other_tenants_from_an_unfiltered_query(tenant, agent, other):
    agent.remember("Keeps bees")
    count = "SELECT count(*) FROM memories_revision"
    with tenant_scope(tenant.id):
        assert raw(count) == [(1,)]
    assert raw(count) == [(0,)], "The tenant outlived its transaction."
    with tenant_scope(other.id):
        assert raw(count) == [(0,)]


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO tenants_agent (id, tenant_id, name, created_at) "
        "VALUES (gen_random_uuid(), '{}', 'x', now())",
        "UPDATE tenants_agent SET tenant_id = '{}'",
        "TRUNCATE audit_event",
    ],
)
def test_postgresql_refuses_a_write_into_another_tenant(tenant, agent, other, sql):
    refused = pytest.raises(ProgrammingError, match=r"row-level security|permission denied")
    with refused, tenant_scope(tenant.id):
        raw(sql.format(other.id))


def test_django_hides_other_tenants_even_from_a_role_that_bypasses_postgresql(tenant, agent, other):
    agent.remember("Keeps bees")
    for entered, count in ((tenant, 1), (other, 0)):
        with tenant_scope(entered.id):
            assert Memory.objects.using("owner").count() == count


def test_forgetting_the_tenant_is_an_error_for_every_tenant_table(db):
    models = [table.model for table in tables.values() if issubclass(table.model, TenantModel)]
    assert len(models) == len(tables) - len(EXEMPT)
    for model in models:
        with pytest.raises(NoTenant):
            model.objects.count()


def test_interleaved_writes_for_two_tenants_do_not_cross(agent, other):
    rival = Agent(other, "Coach")

    def write(n):
        for each in (agent, rival):
            each.remember(f"{each.tenant.slug} {n}", key=f"k{n}")

    at_once(*[lambda n=n: write(n) for n in range(5)])
    for each in (agent, rival):
        assert sorted(each.recall()) == [f"{each.tenant.slug} {n}" for n in range(5)]


def test_install_corrects_grants_and_policies_and_then_leaves_them_alone(db):
    state = """
        SELECT table_name, column_name, privilege_type FROM information_schema.column_privileges
        WHERE grantee = current_user
        UNION SELECT table_name, '', privilege_type FROM information_schema.table_privileges
        WHERE grantee = current_user
        UNION SELECT tablename, policyname, concat(permissive, qual, with_check) FROM pg_policies"""
    wanted = set(raw(state))
    [(role,)] = raw("SELECT current_user")
    as_owner(
        f"""REVOKE UPDATE, DELETE ON audit_event FROM {role};
            GRANT UPDATE (action) ON audit_event TO {role};
            GRANT ALL ON audit_batch, memories_memory TO {role};
            REVOKE ALL ON tenants_agent FROM {role};
            DROP POLICY drop_old ON audit_event;
            DROP POLICY same_tenant ON audit_cut"""
    )
    assert set(raw(state)) != wanted
    row_security.install()
    assert set(raw(state)) == wanted

    with CaptureQueriesContext(connections["owner"]) as queries:
        row_security.install()
    assert [query["sql"].split()[0] for query in queries] == ["BEGIN", "SELECT", "COMMIT"]
