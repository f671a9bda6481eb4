import pytest
from django.db import IntegrityError, connection
from django.db.models import Value

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action, Event
from memoryconsole.lib.sql import Condition, insert, run
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import NoTenant, tenant_scope
from memoryconsole.tenants.models import Logo, PolicyVersion, Scope, Subject
from memoryconsole.tenants.setup import create_tenant

AWKWARD = 'O\'Brien \\ "50%s" %(name)s $1 {é} 🐝'


def on_the_server():
    with connection.cursor() as cursor:
        cursor.execute("SELECT statement FROM pg_prepared_statements")
        return [statement for (statement,) in cursor.fetchall()]


PEOPLE = "SELECT external_id FROM tenants_subject p WHERE {}"
NAMED = Condition("{name} = {given} OR {external_id} = {given}", "NOT {third_party}")


def test_a_condition_holds_alike_in_a_queryset_and_a_statement(tenant):
    with tenant_scope(tenant.id):
        insert(
            [Subject(external_id=AWKWARD), Subject(external_id="x", name=AWKWARD, third_party=True)]
        )
        insert([Scope(subject=each) for each in Subject.objects.all()])
        assert run(PEOPLE.format(NAMED.on("p", given="%(given)s")), {"given": AWKWARD}) == [
            (AWKWARD,)
        ]
        assert Subject.objects.get(NAMED.q(given=Value(AWKWARD))).external_id == AWKWARD
        nested = Scope.objects.filter(NAMED.q("subject__", given=Value(AWKWARD)))
        assert Subject.objects.exclude(scopes__in=nested).get().external_id == "x"


def test_a_queryset_is_for_the_tenant_that_is_entered_when_it_runs(tenant):
    people = Subject.objects.values_list("external_id", flat=True)
    for each in (tenant, create_tenant("other")):
        with tenant_scope(each.id):
            insert([Subject(external_id=each.slug)])
            assert list(people.all()) == [each.slug]
    with pytest.raises(NoTenant):
        list(people.all())


@pytest.mark.parametrize("on", [True, False])
def test_preparing_can_be_turned_off(tenant, settings, on):
    settings.PREPARE_STATEMENTS = on
    connection.close()
    with tenant_scope(tenant.id):
        assert run(PEOPLE.format("true")) == []
        assert not Subject.objects.filter(name="zzprivate")
        assert (PEOPLE.format("true") in on_the_server()) == on
        assert "zzprivate" not in str(on_the_server())


def test_rows_of_several_tables_take_one_statement(tenant, django_assert_num_queries):
    with tenant_scope(tenant.id):
        subject = Subject(external_id=AWKWARD, aliases=[AWKWARD, "", "NULL"])
        rows = [
            Scope(subject=subject),
            subject,
            Logo(image=b"\x00\xff"),
            PolicyVersion(number=1, rules={"a": [AWKWARD, None, 1.5]}),
            PolicyVersion(number=2, rules="text"),
            trail.event(Actor(tenant), Action.MEMORY_READ, [subject]),
        ]
        with django_assert_num_queries(1):
            insert(rows)
        stored = Scope.objects.get().subject
        assert (stored.external_id, stored.aliases) == (AWKWARD, subject.aliases)
        assert stored.created_at == subject.created_at
        assert bytes(Logo.objects.get().image) == b"\x00\xff"
        rules = PolicyVersion.objects.order_by("number").values_list("rules", flat=True)
        assert list(rules) == [{"a": [AWKWARD, None, 1.5]}, "text"]
        event = Event.objects.get(action=Action.MEMORY_READ)
        assert event.object_ids == [subject.id]
        assert event.created_at >= subject.created_at
    with pytest.raises(IntegrityError), tenant_scope(tenant.id):
        insert([Subject(external_id=AWKWARD)])
