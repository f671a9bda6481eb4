"""What is announced, and what it holds."""

from django.db import transaction

from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.setup import create_tenant
from tests.privacy.desk import DESK, latest, plant, subject_id
from tests.support import Agent, as_owner, in_days, statements
from tests.webhooks.hooks import Hook, log

WEB = {"type": "web", "ref": "https://shop.example"}


def about(*memories, **details):
    return {"memories": [memory["id"] for memory in memories], **details}


def test_held_writes_and_decisions(hook, host, admin):
    one, other = (host.remember(f"Likes {x}", WEB, kind="preference") for x in ("tea", "ads"))
    admin.decide(one, "release")
    admin.decide(other, "reject", reason="No")
    host.edit(one, "Likes coffee", WEB)
    admin.decide(one, "release", 2)
    assert hook.news() == [
        ("memory.held", about(one, version=1, status="quarantined")),
        ("memory.held", about(other, version=1, status="quarantined")),
        ("memory.released", about(one, version=1)),
        ("memory.declined", about(other, version=1)),
        ("memory.held", about(one, version=2, status="quarantined")),
        ("memory.corrected", about(one, version=2)),
        ("memory.released", about(one, version=2)),
    ]


def test_what_was_derived_is_named_with_what_it_came_from(hook, host, mira):
    bees = host.remember("Keeps bees")
    summary = host.remember("Has a hobby", "summary", derived_from=[bees["id"]])
    assert hook.news() == []
    mira.act("pause", bees)
    mira.act("resume", bees)
    mira.correct(bees, "Keeps wasps")
    assert hook.news() == [
        ("memory.paused", about(bees, summary)),
        ("memory.resumed", about(bees, summary)),
        ("memory.corrected", about(bees, version=2)),
        ("memory.withdrawn", about(summary)),
    ]
    mira.forget(bees)
    [(type, data)] = hook.news()
    assert (type, set(data["memories"])) == ("memory.deleted", {bees["id"], summary["id"]})


def test_every_way_out_of_use_is_announced(hook, host, admin):
    old, new = (host.remember(f"Lives in {x}", key="city") for x in ("Oslo", "Rome"))
    assert hook.news() == [("memory.withdrawn", about(old, superseded_by=new["id"]))]
    sync = Agent(host.tenant, "Sync")
    wrong = sync.remember("Lives in Bern", key="city")
    hook.news()
    admin.retract(key=sync.key.id)
    assert hook.news() == [("memory.withdrawn", about(wrong)), ("memory.reinstated", about(new))]
    host.ok("PATCH", f"memories/{new['id']}/controls", {"expires_at": in_days(1)})
    tiles = host.remember("Wants blue tiles", scope="project:kitchen")
    host.ok("POST", "scope-closures", {"subject": "mira", "scope": "project:kitchen"})
    assert hook.news() == [("memory.limited", about(new)), ("memory.withdrawn", about(tiles))]


def test_deleted_messages(hook, host):
    first, second = host.say("t1", ("user", "Hello"), ("assistant", "Hi"))
    host.ok("POST", "threads/t1/pop", {"subject": "mira"})
    host.ok("DELETE", "threads/t1/messages", subject="mira")
    assert hook.news() == [("message.deleted", {"messages": [id]}) for id in (second, first)]


def test_requests_and_what_they_stop(hook, host, mira, officer):
    whom = {"subject_ids": [host.ok("GET", "subjects/mira")["subject_id"]]}
    case = officer.take_in("restriction", "mira")
    request = {"request": latest("privacy_request"), "right": "restriction", **whom}
    assert hook.news() == [("request.received", request | {"state": "open"})]
    officer.submit(f"{case}/withdraw", text="Changed her mind")
    mira.switch("may_use", "")
    officer.submit(f"{DESK}/people/{subject_id('mira')}/restriction")
    officer.submit(f"{DESK}/objection", external_id="mira", on="on")
    assert hook.news() == [
        ("request.closed", request | {"state": "withdrawn"}),
        ("subject.switched", whom | {"switch": "may_use", "on": False}),
        ("subject.restricted", whom | {"on": True}),
        ("subject.objected", whom | {"on": True}),
    ]


def test_a_merge_extends_what_was_stopped_to_the_other_id(hook, host, mira, officer):
    host.remember("Keeps hens", subject="guest")
    whom = {"subject_ids": [subject_id("guest"), subject_id("mira")]}
    mira.switch("may_use", "")
    officer.submit(f"{DESK}/people/{subject_id('mira')}/restriction")
    hook.news()
    officer.merge("guest", "mira")
    assert hook.news() == [
        ("subject.restricted", whom | {"on": True}),
        ("subject.switched", whom | {"switch": "may_use", "on": False}),
    ]


def test_no_event_holds_text_or_the_tenants_own_ids(tenant, host, admin, officer, hook):
    Agent(tenant, "Idle")
    plant(tenant, host, admin, officer, "zzmark")
    host.ok("POST", "erasures", {"subject": "zzmark"})
    assert len({type for type, _data in hook.news()}) > 6
    assert not [each for each in hook.server.requests if b"zzmark" in each.body.lower()]


def test_an_endpoint_gets_only_its_topics_and_its_tenant(admin, server, host):
    hook = Hook(admin, server, topics=["deletions"])
    for agent in (Agent(create_tenant("other"), "App"), host):
        memory = agent.remember("Keeps bees")
        agent.edit(memory, "Keeps wasps")
        agent.ok("DELETE", f"memories/{memory['id']}")
    assert hook.news() == [("memory.deleted", about(memory))]
    assert server.events()[0]["tenant"] == str(host.tenant.id)


def test_a_delivery_commits_with_its_change_or_not_at_all(tenant, hook, host):
    memory = host.remember("Keeps bees")
    with tenant_scope(tenant.id):
        host.ok("DELETE", f"memories/{memory['id']}")
        assert "memory.deleted" in hook.admin.page(hook.path)
        transaction.set_rollback(True)
    assert log() == []
    host.ok("DELETE", f"memories/{memory['id']}")
    assert log() == [("memory.deleted", "waiting")]
    assert as_owner("SELECT 1 FROM jobs_job WHERE kind = 'webhooks.send'")


def test_a_tenant_with_no_endpoint_makes_no_query_for_one(admin, server, host):
    def queries(n):
        with statements() as made:
            host.remember(f"Likes ads {n}", WEB, kind="preference")
            host.remember("Lives in Oslo", key=f"city{n}")
            memory = host.remember(f"Lives in Rome {n}", key=f"city{n}")
            host.edit(memory, f"Lives in Bern {n}")
            host.ok("DELETE", f"memories/{memory['id']}")
        return [each for each in made if "webhooks_" in each]

    assert not queries(1)
    hook = Hook(admin, server)
    assert queries(2)
    hook.do("remove")
    assert not queries(3)
