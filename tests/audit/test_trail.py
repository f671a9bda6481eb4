from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from tests.support import as_owner, statements


def test_every_change_and_read_of_a_memory_is_recorded_with_who_did_it(agent, host, mira):
    memory = agent.remember("Keeps bees")
    agent.read(memory)
    agent.recall()
    mira.page("/me")
    mira.post("/me/act", {"action": "pause", "id": memory["id"]})
    agent.edit(memory, "Keeps hens")
    agent.ok("DELETE", f"memories/{memory['id']}")

    events = host.ok("GET", "audit", subject="mira")["results"][::-1]
    about = [(e["action"], e["actor_type"]) for e in events if memory["id"] in e["object_ids"]]
    assert about == [
        ("memory.written", "agent"),
        ("memory.read", "agent"),
        ("memory.recalled", "agent"),
        ("memory.read", "person"),
        ("memory.paused", "person"),
        ("memory.corrected", "agent"),
        ("memory.deleted", "agent"),
    ]
    assert events[-1]["actor_id"] == str(agent.key.id)
    assert agent.send("GET", "audit").status_code == 403


def test_recording_an_event_is_one_insert(tenant):
    with tenant_scope(tenant.id), statements() as made:
        trail.record(Actor(tenant), Action.AUDIT_READ)
    assert [each.startswith('INSERT INTO "audit_event"') for each in made] == [True]


def test_the_trail_has_no_foreign_keys(db):
    sql = "SELECT contype FROM pg_constraint WHERE conrelid = 'audit_event'::regclass"
    kinds = {kind for (kind,) in as_owner(sql)}
    assert "p" in kinds
    assert "f" not in kinds
