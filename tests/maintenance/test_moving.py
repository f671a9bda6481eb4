"""A tenant is exported, and imported beside itself or into another installation."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from django.test import Client

from memoryconsole.catalogue.registry import tables
from memoryconsole.maintenance.moving import exporting, withdrawals
from memoryconsole.privacy import receipts
from memoryconsole.privacy.models import Recipient, Scrub
from memoryconsole.search import embedder
from memoryconsole.signin.models import SignInSettings
from memoryconsole.tenants import keys, setup
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.models import Agent as AgentRow
from memoryconsole.tenants.models import Grant, Learning, Tenant, User
from memoryconsole.webhooks import endpoints
from tests.audit.chain import Trail, days_ago
from tests.desk import PASSING, SHARED, Desk
from tests.maintenance.commands import refusal, run
from tests.maintenance.moving import become_another_installation, copy_of, read
from tests.privacy.desk import DESK, configure, erase, plant, subject_id
from tests.routes.conftest import victim  # noqa: F401
from tests.support import (
    Agent,
    Person,
    Staff,
    as_owner,
    at_once,
    codes,
    columns_holding,
    in_days,
    run_jobs,
    sweep,
)

ID = re.compile(r"([0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4})-[0-9a-f]{4}-[0-9a-f]{12}")
# What docs/backups.md says is not carried over.
STAY_BEHIND = {"tenants_link", "api_idempotencyrecord", "privacy_part", "audit_earlierkey"}
STAY_BEHIND |= {"webhooks_endpoint", "webhooks_delivery"}
STAY_BEHIND |= {"health_reading", "health_wallcheck"}
STAY_BEHIND |= {"tenants_invitation", "oauth_connection"}
DIFFER = {
    "tenants_key": ["digest", "hint"],
    "privacy_export": ["code_digest"],
    "privacy_finding": ["mark"],
    "audit_batch": ["shift"],
    "audit_cut": ["shift"],
    "jobs_job": ["request_id"],  # names a line in the logs, not a row
}
OWNED = [name for name in tables.keys() - STAY_BEHIND if "tenant_id" in tables[name].columns]


@pytest.fixture
def file(tmp_path, started):
    return tmp_path / "acme.zip"


def rows_of(tenant):
    """As PostgreSQL shows them, past both walls."""
    found = {}
    for name in OWNED:
        serial = ["id"] if tables[name].model._meta.auto_field else []
        sql = f"SELECT (to_jsonb(t) - %s::text[])::text FROM {name} t WHERE tenant_id = %s"
        rows = as_owner(sql, DIFFER.get(name, []) + serial, tenant.id)
        found[name] = sorted(r for (r,) in rows if not re.search('"tenant.(ex|im)ported"', r))
    return found


def but_for_ids(rows):
    """A vector's -0 comes back as 0."""
    return Counter(re.sub(r"(?<=[\[,])-0(?=[,\]])", "0", ID.sub(r"\1", row)) for row in rows)


def ids_in(rows):
    unsigned = (json.loads(row) | {"receipt": 0} for found in rows.values() for row in found)
    return {match[0] for row in unsigned for match in ID.finditer(json.dumps(row))}


@pytest.fixture
def full(tenant, host, admin, officer, victim, tmp_path):  # noqa: F811
    """A tenant with a row in every table."""
    Agent(tenant, "Idle")
    plant(tenant, host, admin, officer, "zzkept")
    host.remember("Gone", subject="zzgone")
    with tenant_scope(tenant.id):
        crm = {"name": "CRM", "url": "http://127.0.0.1/crm", "topics": ["erasures"]}
        endpoints.add(Actor(tenant), **crm, enabled=False)
    erase(host, subject="zzgone")
    configure(tenant, backup_days=30, holidays=["2030-01-01"])
    (logo := tmp_path / "logo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    run("update_tenant", "acme", "--logo", logo)
    with tenant_scope(tenant.id):
        Learning.objects.create(consolidates=False)
        SignInSettings.objects.create(issuer="https://id.example", for_staff=True)
        Grant.objects.create(scope_id=victim["scope"], agent_id=victim["agent"], may_write=True)
        Recipient.objects.create(request_id=victim["case"], name="Mailroom")
    Agent(tenant, "Deploy", scopes=["environment:crm"]).ok(
        "POST", "systems", {"name": "crm", "version": "9"}
    )
    sweep()
    trail = Trail(tenant)
    as_owner("UPDATE audit_event SET batch = NULL; DELETE FROM audit_batch")
    as_owner("UPDATE audit_event SET created_at = created_at - interval '50 days'")
    assert trail.sign()
    assert trail.drop(40) == 1
    host.recall()
    assert trail.sign()
    # These are left for the worker.
    host.say("later", ("user", "I live in Dublin"), subject="tom")
    host.remember("Going", subject="zzgoing")
    host.ok("POST", "erasures", {"subject": "zzgoing"})
    host.ok("POST", "requests", {"subject": "tom", "right": "objection"})


def test_a_copy_beside_the_original_is_equal_but_for_its_ids(tenant, host, file, full):
    original = rows_of(tenant)
    empty = [name for name, rows in original.items() if not rows]
    assert not empty, f"Give {empty} a row, in tests/privacy/desk.py or in the fixture `full`."
    logins = User.objects.count()

    run("export_tenant", "acme", file)
    run("import_tenant", file, "--slug", "copy")
    copy = Tenant.objects.get(slug="copy")
    assert file.stat().st_mode & 0o777 == 0o600
    assert rows_of(tenant) == original
    for name, rows in rows_of(copy).items():
        assert but_for_ids(rows) == but_for_ids(original[name]), f"{name} changed on the way."
    shared = ids_in(rows_of(copy)) & ids_in(original)
    assert shared == {str(id) for id in User.objects.values_list("id", flat=True)}, (
        "An id did not change. Keep ids in uuid columns, or in JSON that is catalogued as plain."
    )
    assert User.objects.count() == logins
    assert (copy.name, copy.return_url, copy.has_merged) == ("Acme", tenant.return_url, True)

    sweep()
    after = [rows_of(each) for each in (tenant, copy)]
    counts = [{name: len(rows) for name, rows in each.items()} for each in after]
    assert counts[0] == counts[1]
    assert columns_holding("zzgoing") == set()
    other = Agent(copy, "App", can="read,write,link,privacy", scopes=["team:support"])
    for subject in ("mira", "zzkept-old", "tom"):
        listed = [
            [(m["content"], m["status"], m["version"]) for m in each.list(subject=subject)]
            for each in (host, other)
        ]
        assert listed[0] == listed[1] != []
    asked = {"subject": "zzkept", "scopes": ["team:support"]}
    assert host.recall("bees", **asked) == other.recall("bees", **asked) != []
    assert Trail(copy).verify().ok


def test_what_was_ruled_out_stays_so_through_two_more_installations(
    tenant, agent, host, mira, admin, officer, file, settings
):
    mira.forget(host.remember("Keeps wasps"), block="on")
    mira.forget(host.remember("Keeps hens"))
    mira.correct(host.remember("Lives in Cork"), "Lives in Dublin")
    host.remember("Was a guest", subject="guest")
    Person(host, "guest").forget(host.remember("Hums", subject="guest"), block="on")
    officer.merge("mira", "guest")
    for subject, objected in (("gone", False), ("objector", True)):
        host.remember("Keeps goats", subject=subject)
        receipt = erase(host, subject=subject, objected=objected)
    advert = {"source": {"type": "web", "ref": "ads.example"}, "kind": "preference"}
    admin.decide(host.remember("Likes pop-ups", **advert), "reject", reason="No", rule="text")
    host.ok("DELETE", f"memories/{host.remember('Old price', **SHARED)['id']}")
    host.remember("Opens at nine", **SHARED)
    tampered = host.remember("Shuts at five", **SHARED)
    as_owner("UPDATE memories_revision SET content = 'x' WHERE memory_id = %s", tampered["id"])
    key, old = run("public_key"), {"observed_at": in_days(-1)}

    for slug in ("acme", "copy"):
        run("export_tenant", slug, file)
        assert settings.DIGEST_KEY not in str(read(file))
        become_another_installation(settings)
        there = copy_of(file)
        refused = [
            there.write("Keeps wasps"),
            there.write("Hums"),
            there.write("Keeps hens", **old),
            there.write("Lives in Cork", **old),
            there.write("Old price", **SHARED, **old),
            there.write("Keeps goats", subject="gone", **old),
            there.write("Anything", subject="objector"),
            there.write("Likes pop-ups", subject="tom", **advert),
        ]
        assert [codes(each.json())[0] for each in refused] == [
            *["blocked"] * 2,
            *["withdrawn"] * 3,
            "erased_since",
            "objected",
            "rule_refused",
        ]
        assert sorted(there.recall(subject="guest")) == ["Lives in Dublin", "Was a guest"]
        sweep()
        alerts = as_owner("SELECT memory_id::text FROM memories_alert WHERE type = 'tampered'")
        assert [id[:18] for (id,) in alerts] == [tampered["id"][:18]]
        assert read(file)[0]["digest_key"] not in str(as_owner("SELECT * FROM tenants_tenant"))

    [kept] = [e for e in there.ok("GET", "erasures")["results"] if e["id"][:8] == receipt["id"][:8]]
    assert Client().get(kept["receipt_url"]).status_code == 200
    assert kept["receipt"] == receipt["receipt"]
    receipts.verify(kept["receipt"], key)


def test_the_audit_trail_keeps_its_signatures(tenant, file, settings):
    trail = Trail(tenant)
    as_owner("DELETE FROM audit_event")
    for days in (90, 60, 0):
        trail.add(2, created_at=days_ago(days), object_ids=[tenant.id])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("memoryconsole.audit.batches.SIZE", 2)
        assert [trail.sign().number for _ in range(3)] == [1, 2, 3]
    assert trail.drop(80) == 1
    head, key = trail.verify().head, run("public_key")

    for slug in ("acme", "copy"):
        run("export_tenant", slug, file)
        become_another_installation(settings)
        trail = Trail(copy_of(file).tenant)
        assert trail.sign()
        said = run("verify_audit", "copy", "--head", head)
        assert ("still holds the given head" in said, f"Key: {key}" in said) == (True, True)
    actions = {action for (action,) in as_owner("SELECT action FROM audit_event")}
    assert "tenant.imported" in actions
    assert trail.drop(40) == 1
    assert trail.faults() == []

    as_owner("UPDATE audit_event SET outcome = 'changed' WHERE batch = 3")
    assert trail.faults() == [(3, "EVENT_CHANGED")]
    as_owner("UPDATE audit_earlierkey SET signature = repeat('0', 128)")
    assert trail.faults() == [(3, "BATCH_CHANGED"), (4, "BATCH_CHANGED")]


def test_a_pilot_and_a_rollout_keep_their_people(tenant, agent, host, reviewer, file):
    procedure = agent.remember("Rebook first", kind="procedure", **SHARED)
    host.ok("POST", f"memories/{procedure['id']}/revisions/1/evidence", {"cases": PASSING})
    reviewer.approve(procedure, percent=50)
    with tenant_scope(tenant.id):
        AgentRow.objects.filter(name="Coach").update(percent=50)
    run("export_tenant", "acme", file)
    copy = copy_of(file)

    def chosen(app, coach):
        people = [f"person {n}" for n in range(24)]
        return (
            {each for each in people if app.recall(subject=each, scopes=["team:support"])},
            {each for each in people if coach.ok("GET", "agent", subject=each)["learns"]},
        )

    before = chosen(host, agent)
    assert all(0 < len(each) < 24 for each in before)
    assert chosen(copy, Agent(copy.tenant, "Coach")) == before


def test_what_was_withdrawn_after_the_export_does_not_come_back(
    tenant, agent, host, mira, officer, file
):
    consent = {"subject": "mira", "topic": "health", "wording": "May we?"}
    host.ok("POST", "consents", consent | {"given": True})
    texts = [
        "zzdeleted",
        "Lives in Cork",
        "Plays the oboe",
        "Rides a tandem",
        "Has zzasthma and asthma",
        "Grows leeks",
    ]
    deleted, wrong, paused, resumed, *_ = map(host.remember, texts)
    host.say("t", ("assistant", "zzsaid"))
    for subject in ("zzerased", "restricted"):
        host.remember("Keeps goats", subject=subject)
    Staff(tenant, subject="zzerased")
    mira.act("pause", resumed)
    run("export_tenant", "acme", file)

    mira.forget(deleted, block="on")
    mira.correct(wrong, "Lives in Galway")
    mira.act("pause", paused)
    mira.act("resume", resumed)
    host.ok("POST", "consents", consent | {"given": False})
    host.ok("DELETE", "threads/t/messages", subject="mira")
    erase(host, subject="zzerased", objected=True)
    officer.submit(f"{DESK}/people/{subject_id('restricted')}/restriction")
    with tenant_scope(tenant.id):
        keys.revoke_key(Actor(tenant), agent.key.id)
    original = rows_of(tenant)

    # With no worker.
    copy = copy_of(file, "copy", "--print-keys")
    assert "ledger: 10." in copy.was_told
    assert sorted(copy.recall()) == ["Grows leeks", "Rides a tandem"]
    gone = ("zzdeleted", "zzasthma", "zzsaid", "zzerased")
    assert [columns_holding(each) for each in gone] == [set()] * 4
    assert all(each in str(read(file)) for each in gone)
    assert codes(copy.write("zzdeleted").json()) == ["blocked"]
    assert codes(copy.write("Back", subject="zzerased").json()) == ["objected"]
    assert copy.recall(subject="restricted") == []
    assert re.findall(r"\t(\w+)\tmck_", copy.was_told) == ["App"]
    assert rows_of(tenant) == original
    assert "imported" in Scrub.objects.get().obstacle


def test_a_withdrawal_in_one_copy_reaches_the_next_and_a_lifting_does_not(host, mira, file):
    host.remember("Keeps bees")
    host.remember("Keeps hens")
    host.remember("Keeps goats", subject="tom")
    host.ok("POST", "switches", {"subject": "tom", "may_use": False})
    run("export_tenant", "acme", file)
    first = copy_of(file, "first")
    first.ok("DELETE", f"memories/{first.list(q='hens')[0]['id']}")
    first.ok("POST", "switches", {"subject": "tom", "may_use": True})
    assert first.recall(subject="tom") == ["Keeps goats"]
    run("erase_tenant", "first", "--confirm", "first")
    second = copy_of(file, "second")
    assert (second.recall(), second.recall(subject="tom")) == (["Keeps bees"], [])
    assert len(host.recall()) == 2


def test_a_tenant_that_was_erased_here_comes_back_only_on_request(host, file):
    host.remember("Keeps zzbees")
    host.remember("Keeps zzgoats", subject="tom")
    run("export_tenant", "acme", file)
    erase(host, subject="tom")
    run("erase_tenant", "acme", "--confirm", "acme")
    assert "--accept-erased-tenant" in refusal("import_tenant", file)
    assert columns_holding("zzbees") == set()
    assert copy_of(file, "acme", "--accept-erased-tenant").recall() == ["Keeps zzbees"]
    assert columns_holding("zzgoats") == set()


def test_the_file_is_one_moment_and_the_ledger_covers_the_rest(host, file, monkeypatch):
    deleted = host.remember("Keeps zzwasps")
    host.remember("Keeps bees")
    rows = exporting._rows

    def with_changes_midway(table):
        if table.name == "memories_revision":
            at_once(lambda: host.remember("Keeps zzhens"))
            at_once(lambda: host.ok("DELETE", f"memories/{deleted['id']}"))
        return rows(table)

    monkeypatch.setattr(exporting, "_rows", with_changes_midway)
    run("export_tenant", "acme", file)
    texts = {row["content"] for row in read(file)[1]["memories_revision"]}
    assert texts == {"Keeps zzwasps", "Keeps bees"}
    assert copy_of(file).recall() == ["Keeps bees"]
    assert as_owner("SELECT count(*) FROM audit_event WHERE action = 'tenant.exported'") == [(1,)]


def test_credentials_stay_behind_and_logins_are_matched_by_email(tenant, agent, file, settings):
    agent.remember("Keeps bees", metadata={"see": str(tenant.id)})
    for email in ("ana@example.com", "ben@example.com"):
        Staff(tenant, "admin", email=email)
    as_owner("UPDATE tenants_user SET password = 'zzhash'")
    Agent(setup.create_tenant("other"), "App").remember("Keeps zzhens")
    run("export_tenant", "acme", file)
    assert not [each for each in ("zzhash", agent.key.digest, "zzhens") if each in str(read(file))]

    become_another_installation(settings)
    ana = Desk(setup.create_tenant("other"), "reviewer", email="ana@example.com").member.user
    said = run("import_tenant", file, "--print-keys")
    members = Tenant.objects.get(slug="acme").members.order_by("user__email")
    assert [each.roles for each in members] == [["admin"]] * 2
    assert (members[0].user, members[1].user.has_usable_password()) == (ana, False)
    assert agent.send("GET", "status").status_code == 401
    assert all(each in said for each in ("second factors", "client secret", "Webhooks"))
    agent.token = said.split()[-1]
    [memory] = agent.list()
    assert memory["metadata"] == {"see": str(tenant.id)}


def test_vectors_of_another_embedder_are_replaced(host, file, endpoint):
    host.remember("Keeps bees")
    run("export_tenant", "acme", file)
    endpoint.use(8)
    copy = copy_of(file)
    assert "another embedder" in copy.was_told
    assert copy.recall("bees") == ["Keeps bees"]
    run_jobs()
    sql = "SELECT model, vector_dims(vector) FROM memories_embedding WHERE tenant_id = %s"
    assert as_owner(sql, copy.tenant.id) == [(embedder.name(), 8)]
    as_owner("INSERT INTO reembedding_host VALUES ('vectors.example')")
    run("export_tenant", "copy", file)
    assert "vectors.example" in copy_of(file, "third").was_told


def test_a_failure_at_the_very_end_leaves_nothing(host, file, monkeypatch):
    host.remember("Keeps bees")
    run("export_tenant", "acme", file)
    monkeypatch.setattr(withdrawals, "replay", lambda *arguments: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run("import_tenant", file, "--slug", "copy")
    assert Tenant.objects.count() == 1
    assert as_owner("SELECT count(*) FROM memories_memory") == [(1,)]


def test_an_export_that_cannot_be_made_leaves_no_file(tenant, file):
    assert "no tenant 'nobody'" in refusal("export_tenant", "nobody", file)
    assert "not an ordinary file" in refusal("export_tenant", "acme", file.parent)
    assert "Could not write" in refusal("export_tenant", "acme", Path(file, "missing", "x.zip"))
    assert list(file.parent.iterdir()) == []
