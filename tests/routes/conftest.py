import pytest

from memoryconsole.privacy.models import Notice, Step
from memoryconsole.tenants.isolation import tenant_scope
from tests.desk import revision_id
from tests.evaluation.steps import mark
from tests.privacy.desk import erase
from tests.routes.requests import MIRA
from tests.support import as_owner, item, run_jobs

CONFLICTS = """(SELECT c.id, subject_id FROM memories_conflict c
    JOIN memories_memory m ON m.id = memory_id
    JOIN tenants_scope s ON s.id = scope_id WHERE memory_id < other_id) pairs WHERE true"""


@pytest.fixture
def victim(tenant, agent, host, mira, admin, officer):
    """Mira's data in every table, and the ids that point at it."""
    host.ok("PATCH", "subjects/mira", {"name": "zzsecret"})
    erasure = erase(host, memory=host.remember("Erased")["id"])["id"]
    said = host.say("t", ("user", "I work at zzsecret"))
    for version in "01":
        state = MIRA | {"state": {"goal": "zzsecret"}}
        host.ok("PUT", "threads/t/state", state, headers={"If-Match": version})
    mira.forget(host.remember("Blocked"), block="on", spare=said)
    memory = host.remember("Keeps zzsecret wasps", key="hobby")
    host.edit(memory, "Keeps zzsecret bees <zz>", "system", spare=said)
    host.remember("Keeps zzsecret hens", {"type": "web", "ref": "<zz>"}, key="hobby")
    for text in ("zzsecret", "zzsecret <zz>"):
        host.ok("POST", "documents", item(text, path="/memories/notes", lifetime=9999))
    question = host.remember("May be zzsecret <zz>", "inference")
    held, refused = (
        host.remember(
            f"zzsecret {n} <zz>", {"type": "web", "ref": "<zz>"}, kind="preference", key="<zz>"
        )
        for n in (1, 2)
    )
    admin.decide(refused, "reject", reason="No", rule="text")
    procedure = agent.remember("Greet zzsecret <zz>", kind="procedure")
    admin.approve(procedure)
    agent.edit(procedure, "Greet zzsecret <zz> warmly <zz>")
    for writer, source in ((agent, "user"), (host, {"type": "web", "ref": "x"})):
        shared = {"subject": None, "scope": "team:support", "key": "k"}
        writer.remember(f"zzsecret {writer.name}", source, **shared)
    admin.draft_policy()
    admin.submit("/staff/connect/personal-keys", on="true")
    mira.post("/me/assistants", {"label": "zzsecret <zz>"})
    trial = mark(admin, memory, "out", query="zzsecret bees <zz>", purpose="<zz>")
    admin.post("/staff/evaluation")
    recall = host.ask("bees")["id"]
    case = officer.take_in("rectification", "mira", name="<zz>", details="zzsecret <zz>")
    as_mira = {"Memory-Person": "mira"}
    own_import = host.ok("POST", "me/imports", {"text": "zzsecret <zz>"}, headers=as_mira)
    replaced = host.remember("Drives a zzsecret van", key="car")
    host.ok("DELETE", f"memories/{host.remember('Cycles', key='car')['id']}", spare=said[0])
    export = host.ok("POST", "exports", MIRA)["id"]
    run_jobs()
    with tenant_scope(officer.member.tenant_id):
        step = Step.objects.get(request=case[-36:])
        notice = Notice.objects.create(step=step, state="failed", cause="550")
    ids = {
        "notice": notice.id,
        "erasure": erasure,
        "trial": trial,
        "own_import": own_import["id"],
        "replaced": replaced["id"],
        "export": export,
        "case": case[-36:],
        "hold": officer.hold(),
        "memory": memory["id"],
        "procedure": procedure["id"],
        "recall": recall,
        "action": host.ok("POST", "actions", {"recall": recall, "name": "zzsecret <zz>"})["id"],
        "question": revision_id(question),
        "held": revision_id(held),
        "version": revision_id(procedure, 2),
        "member": admin.member.id,
        "agent": agent.key.agent_id,
        "key": agent.key.id,
    }
    for name, rows in {
        "thread": "threads_thread",
        "subject": "tenants_subject",
        "conflict": f"{CONFLICTS} AND subject_id IS NULL",
        "dispute": f"{CONFLICTS} AND subject_id IS NOT NULL",
        "own_key": "tenants_key WHERE personal",
        "run": "evaluation_run",
        "pass": "consolidation_pass",
        "decision": "consolidation_decision",
        "alert": "memories_alert",
        "rule": "memories_rule",
        "finding": "privacy_finding LIMIT 1",
        "operation": "reviews_operation",
        "scope": "tenants_scope WHERE subject_id IS NULL",
    }.items():
        [(ids[name],)] = as_owner(f"SELECT id FROM {rows}")
    return {name: str(id) for name, id in ids.items()}
