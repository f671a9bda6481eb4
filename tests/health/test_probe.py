"""Each wall is really broken, and the probe must say so."""

from contextlib import contextmanager

import pytest
from django.db import connection, models

from memoryconsole.catalogue.registry import tables
from memoryconsole.health import probe
from memoryconsole.memories import visibility
from memoryconsole.recall import reach
from memoryconsole.tenants import row_security
from memoryconsole.tenants.isolation import TenantManager, tenant_scope
from memoryconsole.tenants.models import Scope
from tests.health.steps import Card, look, rows
from tests.support import as_owner


def failing(tenant):
    with tenant_scope(tenant.id):
        probe.run(tenant)
    sql = "SELECT wall, outcome, findings FROM health_wallcheck WHERE outcome <> 'held'"
    return {wall: (outcome, findings) for wall, outcome, findings in as_owner(sql)}


@contextmanager
def changed(change, undo):
    as_owner(change)
    try:
        yield
    finally:
        as_owner(undo)
        row_security.install()


def test_sound_walls_hold_and_the_probe_leaves_nothing_behind(tenant, agent, admin, officer):
    def counts():
        names = sorted(name for name in tables if not name.startswith("health_"))
        return as_owner("SELECT " + ", ".join(f"(SELECT count(*) FROM {each})" for each in names))

    for subject in ("mira", "mira-old"):
        agent.remember("Keeps bees", subject=subject)
        agent.say(subject, ("user", "I keep bees"), subject=subject)
        assert len(agent.recall("bees", subject=subject, search=["memories", "messages"])) == 2
    officer.merge("mira", "mira-old")
    admin.publish_policy({"sources.user.fact": "refuse", "sources.system.fact": "refuse"})
    before = counts()
    assert failing(tenant) == {}
    assert counts() == before
    assert look(admin, "isolation") == Card("Good", "0", {"all": 8, "held": 8})


def test_a_table_without_row_security_turns_the_page_red_until_it_is_mended(tenant, admin):
    with changed("ALTER TABLE memories_revision DISABLE ROW LEVEL SECURITY", "SELECT"):
        assert look(admin, "isolation") == Card("Red", "2", {"all": 8, "held": 6, "breached": 2})
        assert ["memories_revision" in words for words, _ in rows(admin, "isolation")] == [1, 1]
    assert look(admin, "isolation").state == "Good"
    assert sum("Last failed" in words for words, _ in rows(admin, "isolation")) == 2


@pytest.mark.parametrize(
    ("change", "policy"),
    [
        ("CREATE POLICY open ON threads_message USING (true)", "open"),
        ("ALTER POLICY same_tenant ON threads_message USING (tenant_id NOTNULL)", "same_tenant"),
        ("ALTER POLICY same_tenant ON threads_message WITH CHECK (true)", "same_tenant"),
    ],
)
def test_a_loose_policy_is_found_even_on_an_empty_table(tenant, change, policy):
    with changed(change, f"DROP POLICY {policy} ON threads_message"):
        assert failing(tenant) == {"policies": ("breached", ["threads_message"])}


def test_a_role_that_bypasses_row_security_is_found(tenant):
    role = connection.settings_dict["USER"]
    with changed(f"ALTER ROLE {role} BYPASSRLS", f"ALTER ROLE {role} NOBYPASSRLS"):
        found = failing(tenant)
    assert found.keys() == {"role", "database"}
    assert len(found["database"][1]) == 7


def test_a_manager_that_forgets_the_tenant_is_found_although_postgresql_covers_for_it(
    tenant, monkeypatch
):
    monkeypatch.setattr(TenantManager, "get_queryset", models.Manager.get_queryset)
    found = failing(tenant)
    assert found.keys() == {"application"}
    assert "memories_memory" in found["application"][1]


def test_scopes_that_let_everyone_in_are_found(tenant, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(visibility, "reachable", lambda actor: Scope.objects.all())
        assert failing(tenant) == {
            "people": ("breached", ["limited_key", "own_page"]),
            "agents": ("breached", ["list"]),
            "shared": ("breached", ["list"]),
        }
    monkeypatch.setattr(visibility, "key_reaches", lambda key, name, shared: True)
    assert failing(tenant) == dict.fromkeys(["agents", "shared"], ("breached", ["recall"]))


def test_a_real_recall_that_crossed_to_another_person_is_found(tenant, agent, monkeypatch):
    agent.remember("Keeps bees")
    agent.remember("Keeps hens", subject="tom")
    with monkeypatch.context() as broken:
        of = reach.of

        def mixed_up(actor, subject, *more):
            hers = of(actor, "mira", *more)
            hers.values["subject_id"] = of(actor, subject, *more).subject_id
            return hers

        broken.setattr(reach, "of", mixed_up)
        answer = agent.ask("bees", subject="tom")
    assert [each["content"] for each in answer["results"]] == ["Keeps bees"]
    assert failing(tenant) == {"recalls": ("breached", [answer["id"]])}


def test_finding_nothing_proves_nothing_if_the_rightful_caller_finds_nothing(
    tenant, admin, monkeypatch
):
    with monkeypatch.context() as broken:
        broken.setattr("memoryconsole.recall.recall._most_important", lambda within: iter(()))
        assert failing(tenant) == dict.fromkeys(
            ["people", "agents", "shared"], ("unproven", ["NotSeen"])
        )
    monkeypatch.setattr(probe.remember, "remember_many", None)
    assert look(admin, "isolation") == Card("Red", "5", {"all": 8, "held": 3, "unproven": 5})
