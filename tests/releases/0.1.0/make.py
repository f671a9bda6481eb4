"""Writes this folder's files. It runs in a checkout of the release: see ../README.md."""

import json
import os
import re
import zipfile
from pathlib import Path

import pytest
from django.contrib.auth.models import Group, Permission

from memoryconsole.audit import earlier_keys, signing
from memoryconsole.catalogue.registry import tables
from memoryconsole.embedded import postgres
from memoryconsole.health import readings
from memoryconsole.jobs import housekeeping
from memoryconsole.ledger import entries
from memoryconsole.maintenance import startup
from memoryconsole.memories import forget, tombstones
from memoryconsole.memories.models import Revision
from memoryconsole.privacy import retention
from memoryconsole.privacy.models import Recipient, Scrub
from memoryconsole.reembedding.models import Host
from memoryconsole.signin.models import SignInSettings
from memoryconsole.tenants import encryption, keys, tokens
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Grant, Learning, Scope, Subject
from memoryconsole.tenants.setup import create_tenant
from memoryconsole.threads import forget as forget_threads
from memoryconsole.threads.models import Thread
from memoryconsole.webhooks import endpoints, signatures
from tests.administration.steps import member_page, signs_in
from tests.audit.chain import Trail
from tests.desk import SHARED, Desk
from tests.maintenance.commands import run
from tests.privacy.desk import DESK, Officer, configure, erase, plant, subject_id
from tests.releases import pinned
from tests.support import Agent, Person, Staff, as_owner, in_days, item, run_jobs, sweep
from tests.transfer.steps import bring, preview

HERE = Path(__file__).parent
CENTURY = 36_500
ADVERT = {"source": {"type": "web", "ref": "ads.example"}, "kind": "preference"}
BLOCKED = [
    "Keeps wasps in the garden",
    "Züchtet Wespen in den Gärten",
    "Élève des guêpes à Orléans",
    "Разводит пчёл в деревне",
    "Εκτρέφει μέλισσες στην Κρήτη",
    "يربي النحل في الحديقة",
    "在花园里养蜜蜂",
]


@pytest.fixture(scope="session", autouse=True)
def _same_clock():
    """PostgreSQL starts with an empty environment, so faketime would not reach it."""
    usual, clock = postgres.server, {name: os.environ[name] for name in ("LD_PRELOAD", "FAKETIME")}

    def server(home):
        child = usual(home)
        child.env |= clock
        return child

    postgres.server = server


def agent(tenant, name, **options):
    made = Agent(tenant, name, **options)
    made.token = pinned.token(tenant.id, name)
    sql = "UPDATE tenants_key SET digest = %s, hint = %s WHERE id = %s"
    as_owner(sql, tokens.digest(made.token), made.token[-4:], made.key.id)
    return made


def endpoint(tenant, name):
    """Disabled, so that its deliveries wait and nothing is called."""
    options = {"url": "https://copies.example/hook", "topics": ["erasures"], "enabled": False}
    with tenant_scope(tenant.id):
        added, _secret = endpoints.add(Actor(tenant), name=name, **options)
        added.secret = encryption.encrypt(signatures.PURPOSE, pinned.webhook_secret())
        added.save()
    return added


def withdrawals(tenant, host, admin, officer, who):
    """Stores things for people named after `who`, and returns what withdraws them in every way."""

    def remember(text, source="user", of="", **fields):
        return host.remember(text, source, subject=who + of, **fields)

    consent = {"subject": who, "topic": "health", "wording": "May we?"}
    host.ok("POST", "consents", consent | {"given": True})
    blocked = [*map(remember, BLOCKED), remember("Drinks tea", key="drink")]
    deleted, wrong, paused, resumed, expiring, erased = map(
        remember, ["Keeps hens", "Lives in Cork", "Paused", "Resumed", "Expiring", "Erased alone"]
    )
    remember(f"Has asthma, zz{who}")
    remember(f"Poisoned zz{who}", {"type": "system", "ref": f"https://{who}.example"})
    remember(f"From the CRM zz{who}", {"type": "system", "ref": f"crm-{who}"})
    edited = remember(f"Draft zz{who}")
    host.edit(edited, "Final")
    advert = remember(f"Likes {who} pop-ups", **ADVERT)
    shared = host.remember(f"The {who} price", **SHARED)
    for thread in ("deleted", "expired", "popped"):
        host.say(thread, ("user", "Hello"), ("assistant", f"Hello, zz{who}"), subject=who)
    for of in ("guest", "gone", "objector", "restricted", "off", "held", "released"):
        remember(f"Keeps {of} goats" + f" zz{who}" * (of in ("gone", "released")), of=f"-{of}")
    host.ok("PATCH", f"subjects/{who}-gone", {"name": f"Zz{who} Okafor"})
    host.say("t", ("user", f"Hello. I met Zz{who} Okafor."), subject=f"{who}-witness")
    Person(host, f"{who}-lifted").forget(remember("Hums", of="-lifted"), block="on")
    guests = remember("Whistles loudly", of="-guest")
    person, released = Person(host, who), officer.hold(f"{who}-released")
    person.act("pause", resumed)
    revoked, retired = (agent(tenant, f"{who} {name}") for name in ("revoked", "retired"))
    staff = {name: f"{who}-{name}@acme.example" for name in ("demoted", "removed", "reset")}
    for email in staff.values():
        password = dict.fromkeys(["password1", "password2"], pinned.made_up(email).hex())
        Staff(tenant, "admin", "reviewer", email=email).submit("/account/password/set", **password)
    hook = endpoint(tenant, who)

    def withdraw():
        person.forget(*blocked, block="on")
        person.forget(deleted)
        person.correct(wrong, "Lives in Dublin")
        person.act("pause", paused)
        person.act("resume", resumed)
        host.ok("PATCH", f"memories/{expiring['id']}/controls", {"expires_at": in_days(-1)})
        host.ok("POST", "consents", consent | {"given": False})
        host.ok("DELETE", f"memories/{shared['id']}")
        host.ok("DELETE", "threads/deleted/messages", subject=who)
        host.ok("POST", "threads/popped/pop", {"subject": who})
        host.ok("POST", "switches", {"subject": f"{who}-off", "agent": "App", "may_use": False})
        host.ok("POST", "switches", {"subject": f"{who}-off", "may_learn": False})
        admin.retract(ref=f"{who}.example")
        admin.decide(advert, "reject", reason="No", rule="text")
        admin.submit(member_page(staff["demoted"]), roles="reviewer")
        admin.submit(f"{member_page(staff['removed'])}/remove")
        admin.post(f"{member_page(staff['reset'])}/reset")
        admin.post(f"/staff/agents/keys/{retired.key.id}/rotate", {"overlap": 1})
        Person(host, f"{who}-guest").forget(guests, block="on")
        officer.merge(who, f"{who}-guest")
        officer.submit(f"{DESK}/people/{subject_id(f'{who}-restricted')}/restriction")
        officer.submit(f"{DESK}/objection", external_id=f"{who}-objector", on="on")
        officer.hold(f"{who}-held")
        for of in ("held", "released"):
            host.ok("DELETE", "memories", subject=f"{who}-{of}")
        officer.release(released)
        erase(host, memory=erased["id"])
        erase(host, source={"ref": f"crm-{who}"})
        done = erase(host, subject=f"{who}-gone")
        officer.decide("removed")
        with tenant_scope(tenant.id):
            actor, lifted = Actor(tenant), Subject.objects.get(external_id=f"{who}-lifted")
            keys.revoke_key(actor, revoked.key.id)
            endpoints.remove(actor, hook.id)
            tombstones.lift_blocks(Actor(tenant, person=lifted), lifted.external_id)
            # As retention does.
            forget.drop_revisions(Revision.objects.filter(memory=edited["id"], number=1))
            old = Thread.objects.filter(subject__external_id=who, external_id="expired")
            forget_threads.expire(actor, list(old))
        return done

    return withdraw


def fill_the_other_tables(tenant, host, admin, officer, tmp_path):
    agent(tenant, "Idle")
    plant(tenant, host, admin, officer, "mira")
    host.ok("POST", "documents", item("Notes:\n- naïve café ☕", path="/memories/notes"))
    host.remember("Lives in Galway", subject="tom")
    bring(Person(host, "tom"), "Plays the oboe")
    coach = agent(tenant, "Coach", scopes=["team:support"])
    coach.remember("Opens at nine", **SHARED)
    admin.approve(coach.remember("Greet callers by name", kind="procedure", **SHARED))
    deploy = agent(tenant, "Deploy", scopes=["environment:crm"])
    deploy.ok("POST", "systems", {"name": "crm", "version": "9"})
    (logo := tmp_path / "logo.png").write_bytes(bytes(range(256)))
    run("update_tenant", "acme", "--logo", logo)
    case = officer.take_in("rectification", "tom", name="Tom", details="A wrong town")
    assert not signs_in("nobody@acme.example")
    with tenant_scope(tenant.id):
        Learning.objects.create(consolidates=True)
        SignInSettings.objects.create(issuer="https://id.example")
        support = Scope.objects.get(name="team:support", subject=None)
        Grant.objects.create(scope=support, agent=coach.key.agent, may_write=True)
        Recipient.objects.create(request_id=case[-36:], name="Mailroom")
        earlier_keys.vouch_for([signing.public_key(pinned.made_up("earlier signatures").hex())])
    Host.objects.create(name="embedder.example")
    Scrub.objects.create()
    Group.objects.create(name="Unused").permissions.add(Permission.objects.first())
    sweep()
    # Retention cuts the trail only where it is old.
    as_owner("UPDATE audit_event SET batch = NULL; DELETE FROM audit_batch")
    as_owner("UPDATE audit_event SET created_at = created_at - interval '50 days'")
    assert Trail(tenant).sign()
    assert Trail(tenant).drop(40) == 1


def leave_work_pending(tenant, host, admin, officer, settings):
    tom = Person(host, "tom")
    tom.submit(preview(tom, "Grows leeks"), action="start")
    host.say("pending", ("user", "I work at Initech"), subject="tom")
    settings.EMBEDDER_PATH = "/nonexistent"
    host.remember("Has a whippet", subject="tom")
    settings.EMBEDDER_PATH = ""
    host.remember("Keeps zzgoing", subject="going")
    host.ok("POST", "erasures", {"subject": "going"})
    host.ok("POST", "exports", {"subject": "tom"})
    admin.post("/staff/evaluation")
    admin.post("/staff/incidents", {"ref": "pending.example", "start": ""})
    officer.submit(f"{DESK}/holds/{officer.hold('tom')}/release")
    with tenant_scope(tenant.id):
        retention.schedule()
        readings.ask(Actor(tenant, member=admin.member))


def answers(host):
    """What the API says of each person."""
    asked = ["memories?scope=team:support", "policy"]
    for subject in ("mira", "tom", "early", "late", "early-witness", "late-witness"):
        threads = host.ok("GET", "threads", subject=subject)["results"]
        asked += [f"subjects/{subject}", f"memories?subject={subject}"]
        asked += [f"threads/{each['thread']}/messages?subject={subject}" for each in threads]
    return {path: host.ok("GET", path) for path in asked}


def write_json(name, value):
    (HERE / name).write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def test_make(db, settings, tmp_path):
    pinned.use_its_keys(settings)
    startup.catch_up()
    tenant = create_tenant("acme", name="Acme", return_url="https://acme.example/app")
    host = agent(tenant, "App", can="read,write,link,privacy", scopes=["team:support"])
    admin, officer = Desk(tenant, "admin"), Officer(tenant)
    # So that what the tests look for is still there, however much later they run.
    kept = dict.fromkeys(["thread_days", "recall_log_days", "audit_days", "request_days"])
    configure(tenant, backup_days=30, grace_days=CENTURY, holidays=["2030-01-01"], **kept)
    reviewed = [f"review_days.{kind}" for kind in ("fact", "preference", "procedure")]
    admin.publish_policy(dict.fromkeys(["held_days", "expire_days.episode", *reviewed], CENTURY))

    fill_the_other_tables(tenant, host, admin, officer, tmp_path)
    endpoint(tenant, "Copies")
    export = host.ok("POST", "exports", {"subject": "tom"})["id"]
    run_jobs()
    (HERE / "person.zip").write_bytes(host.send("GET", f"exports/{export}/download").getvalue())
    erasure = withdrawals(tenant, host, admin, officer, "early")()
    write_json("receipt.json", host.ok("GET", f"erasures/{erasure['id']}")["receipt"])
    withdraw_late = withdrawals(tenant, host, admin, officer, "late")
    host.remember("Pending zzretracted", {"type": "system", "ref": "https://pending.example"})
    sweep()
    leave_work_pending(tenant, host, admin, officer, settings)
    housekeeping.start()
    assert Trail(tenant).sign()
    for format in ("jsonl", "csv"):
        exported = host.send("GET", "audit/export", format=format, action="erasure")
        (HERE / f"audit.{format}").write_bytes(exported.getvalue())

    assert [name for name in tables if not as_owner(f"SELECT 1 FROM {name} LIMIT 1")] == []
    run("export_tenant", "acme", HERE / "tenant.zip")
    run("backup", HERE / "backup.dump")
    before = entries.names()
    print("Pending:", as_owner("SELECT kind, count(*) FROM jobs_job GROUP BY 1"))

    # Or the ledger would finish that work, and not the tests' worker.
    as_owner("DELETE FROM jobs_job")
    withdraw_late()
    for names in (before, entries.names() - before):
        text = "".join(Path(settings.LEDGER, name).read_text() for name in names)
        assert set(re.findall(r'"change": "(.+?)"', text)) == set(entries.Change)
    with zipfile.ZipFile(HERE / "ledger.zip", "w", zipfile.ZIP_DEFLATED) as ledger:
        for name in sorted(entries.names()):
            ledger.write(Path(settings.LEDGER, name), name)

    run("restore", HERE / "backup.dump")
    write_json("answers.json", answers(host))
    facts = {
        "public_key": run("public_key"),
        "audit_head": str(Trail(tenant).verify().head),
        "migrations": pinned.migration_digests(),
    }
    write_json("release.json", facts)
