"""Every kind of withdrawal, made after a backup, holds again on the restored copy."""

import json
import threading
from pathlib import Path

import pytest
from django.conf import settings
from django.db import connections, transaction
from django.test import Client

from memoryconsole.catalogue.registry import tables
from memoryconsole.ledger import entries, recovery
from memoryconsole.ledger.entries import Change
from memoryconsole.lib.errors import Invalid
from memoryconsole.tenants import keys, subjects
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from tests.console.administration.steps import join, member_page, signs_in
from tests.privacy.desk import DESK, configure, erase, link, subject_id
from tests.routes.walk import call
from tests.server.embedded.installation import eventually
from tests.support import (
    Agent,
    Person,
    as_owner,
    at_once,
    codes,
    columns_holding,
    in_days,
    pass_days,
    run_jobs,
    sweep,
)

COPIED = [name for name, table in tables.items() if "schema" not in table.exempt]
STORED_COLUMNS = """SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
    WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''"""


def back_up():
    """Copies the rows, and returns what puts them back. tests/maintenance uses real dumps."""
    recovery.catch_up()
    saved = {name: as_owner(f"SELECT json_agg(t)::text FROM {name} t")[0][0] for name in COPIED}

    def restore():
        with transaction.atomic("owner"), connections["owner"].cursor() as cursor:
            cursor.execute(";".join(f"DELETE FROM {name}" for name in COPIED))
            for name, rows in saved.items():
                columns = cursor.execute(STORED_COLUMNS, [name]).fetchone()[0]
                filled = f"SELECT {columns} FROM json_populate_recordset(null::{name}, %s)"
                cursor.execute(f"INSERT INTO {name} ({columns}) {filled}", [rows])
        return recovery.catch_up()

    return restore


def stored():
    return [json.loads(path.read_text()) for path in sorted(Path(settings.LEDGER).iterdir())]


def test_a_persons_choices(tenant, agent, host, mira):
    consent = {"subject": "mira", "topic": "health", "wording": "May we?"}
    host.ok("POST", "consents", consent | {"given": True})
    host.say("t", ("user", "I keep zzgeese"))
    texts = [
        "zzdeleted",
        "Lives in Cork",
        "Plays the oboe",
        "Rides a tandem",
        "Is visiting Oslo",
        "Has zzasthma and asthma",
        "Grows leeks",
    ]
    deleted, wrong, paused, resumed, expiring, *_ = map(host.remember, texts)
    host.remember("From zzdeleted", "summary", derived_from=[deleted["id"]])
    host.remember("Keeps zzgeese", thread="t")
    host.remember("Keeps goats", subject="tom")
    host.say("other", ("user", "zzgeese again"))
    mira.act("pause", resumed)
    restore = back_up()

    mira.forget(deleted, block="on")
    mira.correct(wrong, "Lives in Galway")
    mira.act("pause", paused)
    mira.act("resume", resumed)
    host.ok("PATCH", f"memories/{expiring['id']}/controls", {"expires_at": in_days(-1)})
    host.ok("POST", "consents", consent | {"given": False})
    host.ok("DELETE", "threads/t/messages", subject="mira")
    host.ok("POST", "threads/other/pop", {"subject": "mira"})
    host.ok("POST", "switches", {"subject": "tom", "agent": "App", "may_use": False})
    host.ok("POST", "switches", {"subject": "tom", "may_learn": False})
    with tenant_scope(tenant.id):
        keys.revoke_key(Actor(tenant), agent.key.id)

    assert restore() == 11
    assert sorted(host.recall()) == ["Grows leeks", "Rides a tandem"]
    assert [columns_holding(each) for each in ("zzdeleted", "zzgeese", "zzasthma")] == [set()] * 3
    assert codes(host.write("zzdeleted").json()) == ["blocked"]
    assert codes(host.write("Lives in Cork", observed_at=in_days(-1)).json()) == ["withdrawn"]
    assert host.ok("GET", "subjects/mira")["topics"] == []
    assert (host.recall(subject="tom"), host.write("x", subject="tom").status_code) == ([], 422)
    assert agent.send("GET", "status").status_code == 401
    assert not [
        word for word in ("mira", "zzdel", "Lives in Cork", "health") if word in str(stored())
    ]
    assert recovery.catch_up() == 0


def test_retraction_and_retention(tenant, host, admin):
    configure(tenant, thread_days=5, revision_days=5)
    feed = {"type": "system", "ref": "https://feed.example"}
    host.remember("Poisoned before", feed)
    good = host.remember("Lives in Dublin")
    host.edit(host.remember("zzold", subject="tom"), "New")
    host.say("t", ("user", "zzsaid"), subject="tom")
    pass_days(10)
    restore = back_up()
    sweep()
    host.edit(good, "Lives on the moon", feed)
    admin.submit("/staff/incidents", ref="feed.example", start="")
    run_jobs()

    restore()
    assert host.recall() == ["Lives in Dublin"]
    assert host.recall(subject="tom") == ["New"]
    assert columns_holding("zzold") == columns_holding("zzsaid") == set()


def test_expiry_by_disuse_and_by_a_systems_new_version(tenant, agent, reviewer):
    configure(tenant, disuse_days=5)
    agent.remember("Keeps bees")
    pass_days(10)
    parts = {"when": "Asked", "steps": ["Open the CRM"], "system": "crm", "system_version": "4"}
    reviewer.approve(agent.remember("Look up", procedure=parts))
    deploy = Agent(tenant, "Deploy", scopes=["environment:crm"])
    assert [each["status"] for each in agent.list()] == ["active"] * 2
    restore = back_up()
    sweep()
    deploy.ok("POST", "systems", {"name": "crm", "version": "5"})

    restore()
    assert [each["status"] for each in agent.list()] == ["expired"] * 2


def test_an_admins_changes_to_members_and_keys(tenant, agent, admin):
    emails = [f"{name}@acme.example" for name in ("demoted", "removed", "reset")]
    demoted, *_ = (join(admin, email, "admin", "reviewer") for email in emails)
    restore = back_up()
    admin.submit(member_page(emails[0]), roles="reviewer")
    admin.submit(f"{member_page(emails[1])}/remove")
    admin.post(f"{member_page(emails[2])}/reset")
    admin.post(f"/staff/agents/keys/{agent.key.id}/rotate", {"overlap": 1})

    assert restore() == 4
    assert [demoted.get(f"/staff/{page}").status_code for page in ("inbox", "agents")] == [200, 403]
    assert [bool(signs_in(email)) for email in emails] == [True, False, False]
    assert agent.send("GET", "status").status_code == 200
    pass_days(1)
    assert agent.send("GET", "status").status_code == 401


def test_the_officers_work(host, officer):
    host.ok("PATCH", "subjects/zzmira", {"name": "Zzmira Okafor"})
    for subject in ("zzmira", "zzguest", "restricted", "held", "released", "objector"):
        host.remember(f"Keeps {subject} bees", subject=subject)
    host.say("t", ("user", "Hello. I met Zzmira Okafor."), subject="tom")
    host.remember("From zzcrm", {"type": "system", "ref": "zzcrm"}, subject="tom")
    single = host.remember("zzsingle", subject="tom")
    released, access = officer.hold("released"), officer.take_in("access", "zzmira")
    restore = back_up()

    officer.submit(f"{access}/withdraw")
    officer.merge("zzmira", "zzguest")
    done = erase(host, subject="zzmira")
    officer.decide("removed")
    host.remember("Came and went", subject="zzlater")
    erase(host, subject="zzlater", objected=True)
    erase(host, source={"ref": "zzcrm"})
    erase(host, memory=single["id"])
    officer.submit(f"{DESK}/people/{subject_id('restricted')}/restriction")
    officer.submit(f"{DESK}/objection", external_id="objector", on="on")
    officer.hold("held")
    host.ok("DELETE", "memories", subject="held")
    officer.release(released)

    restore()
    # With no worker.
    gone = ("zzmira", "zzguest", "zzcrm", "zzsingle")
    assert [columns_holding(each) for each in gone] == [set()] * 4
    receipt = host.ok("GET", f"erasures/{done['id']}")["receipt"]
    assert (receipt["stores"]["memories_memory"]["before"], receipt["mentions"]["waiting"]) == (
        2,
        0,
    )
    assert codes(host.write("Back", subject="zzlater").json()) == ["objected"]
    for subject in ("restricted", "objector", "held"):
        assert (host.recall(subject=subject), bool(columns_holding(f"{subject} bees"))) == (
            [],
            True,
        )
    assert as_owner("SELECT count(*) FROM tenants_hold WHERE released_at IS NULL") == [(1,)]


@pytest.mark.parametrize(("keep", "other"), [("old", "new"), ("new", "old")])
def test_a_merge_with_someone_who_is_not_in_the_backup(host, officer, keep, other):
    host.remember("Keeps zzbees", subject="old")
    restore = back_up()
    host.remember("Keeps hens", subject="new")
    officer.submit(f"{DESK}/people/{subject_id('new')}/restriction")
    hold = officer.hold("new")
    officer.merge(keep, other)
    restore()
    assert host.recall(subject="old") == []
    assert erase(host, subject="new")["state"] == "held"
    officer.release(hold)
    assert columns_holding("zzbees") == set()


def test_an_erasure_reaches_a_copy_in_which_they_have_another_id(host):
    older = back_up()
    host.remember("Keeps zzbees")
    newer = back_up()
    older()
    status = link(Person(host, "mira").submit("/me/data/erase", sure="on"), "requests")
    run_jobs()
    newer()
    assert columns_holding("zzbees") == set()
    assert "Erased, and verified" in Client().get(status).text


def test_a_backup_from_the_middle_of_an_erasure(host):
    host.remember("Keeps zzbees")
    host.ok("POST", "erasures", {"subject": "mira"})
    restore = back_up()
    run_jobs()
    assert restore() == 1
    assert columns_holding("zzbees") == set()


def test_every_kind_of_change_has_a_replay(host):
    host.ok("POST", "switches", {"subject": "mira", "may_use": False})
    recovery.read(min(entries.names()))
    assert set(recovery.replays) == set(Change)


def test_what_is_rolled_back_writes_no_entry(tenant, host):
    host.remember("Keeps bees")
    recovery.catch_up()
    with tenant_scope(tenant.id), pytest.raises(Invalid), transaction.atomic():  # noqa: PT012
        subjects.set_switch(Actor(tenant), "mira", "may_use", on=False)
        raise Invalid("Thought better of it.")
    assert [entry["changes"] for entry in stored()] == [[]]


def wait_for_a_blocked_query():
    eventually(lambda: as_owner("SELECT 1 FROM pg_locks WHERE NOT granted"), seconds=30)


def crash_after_the_entry(monkeypatch, request):
    write = entries.write
    with monkeypatch.context() as crashing:
        crashing.setattr(entries, "write", lambda *args: write(*args) or 1 / 0)
        with pytest.raises(ZeroDivisionError):
            request()


def test_a_correction_that_a_crash_cut_short_can_be_sent_again(host, monkeypatch):
    memory = host.remember("Keeps bees")
    recovery.catch_up()
    crash_after_the_entry(monkeypatch, lambda: host.edit(memory, "Keeps goats"))
    assert recovery.catch_up() == 1
    assert host.recall() == []
    for same_text in (None, "Keeps bees"):
        assert host.edit(memory, same_text, metadata={"hives": 2}).status_code == 409
    assert host.edit(memory, "Keeps goats").status_code == 200
    assert host.recall() == ["Keeps goats"]


def test_a_replay_does_not_undo_the_correction_that_is_being_sent_again(host, monkeypatch):
    memory = host.remember("Keeps bees")
    recovery.catch_up()
    crash_after_the_entry(monkeypatch, lambda: host.edit(memory, "Keeps goats"))
    write, sending = entries.write, threading.Event()

    def write_once_the_replay_waits(*arguments):
        sending.set()
        wait_for_a_blocked_query()
        write(*arguments)

    monkeypatch.setattr(entries, "write", write_once_the_replay_waits)
    monkeypatch.setattr(recovery, "ensure", lambda: None)
    answer, replayed = at_once(
        lambda: host.edit(memory, "Keeps goats"), lambda: sending.wait(60) and recovery.catch_up()
    )
    assert (answer.status_code, replayed, host.recall()) == (200, 1, ["Keeps goats"])


@pytest.mark.parametrize("request_", [("DELETE", "messages"), ("POST", "pop")])
def test_a_replayed_deletion_takes_what_is_being_learned_from_its_thread(
    tenant, host, monkeypatch, request_
):
    [message] = host.say("t", ("user", "I keep zzgeese"))
    recovery.catch_up()
    method, path, asked = request_[0], f"threads/t/{request_[1]}", {"subject": "mira"}
    crash_after_the_entry(monkeypatch, lambda: call(host, (path, method, asked), {}))
    monkeypatch.setattr(recovery, "ensure", lambda: None)
    written = threading.Event()

    def learn():
        with tenant_scope(tenant.id):
            host.remember("Keeps zzgeese", "summary", derived_from=[message])
            written.set()
            wait_for_a_blocked_query()

    assert at_once(learn, lambda: written.wait(60) and recovery.catch_up())[1] == 1
    assert columns_holding("zzgeese") == set()


def test_a_replayed_end_to_an_expiry_leaves_one_value_for_a_key(host, monkeypatch):
    path = f"memories/{host.remember('Drinks tea', key='drink')['id']}/controls"
    host.ok("PATCH", path, {"expires_at": in_days(-1)})
    host.remember("Drinks coffee", key="drink")
    crash_after_the_entry(monkeypatch, lambda: host.send("PATCH", path, {"expires_at": None}))
    assert recovery.catch_up() == 1
    assert host.recall() == ["Drinks coffee"]


def test_a_crash_after_the_entry_withdraws_but_never_lifts_a_later_withdrawal(host, monkeypatch):
    memory = host.remember("Keeps bees")
    host.remember("Keeps goats", subject="tom")
    recovery.catch_up()
    switch_on = {"subject": "tom", "may_use": True}
    crash_after_the_entry(monkeypatch, lambda: host.send("DELETE", f"memories/{memory['id']}"))
    crash_after_the_entry(monkeypatch, lambda: host.send("POST", "switches", switch_on))
    host.ok("POST", "switches", {"subject": "tom", "may_use": False})
    assert host.recall() == ["Keeps bees"]
    sweep()
    assert host.recall() == host.recall(subject="tom") == []
