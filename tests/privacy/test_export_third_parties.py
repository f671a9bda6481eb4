"""What somebody else wrote is in no file of an export until an officer releases it."""

import json
import re

import pytest

from memoryconsole.privacy import disclosure
from tests.desk import PASSING, revision_id
from tests.imports.steps import preview
from tests.privacy.desk import DESK, export, latest, subject_id, summary, unzip
from tests.support import Agent, as_owner, columns_holding, run_jobs

EVE = {"name": "Eve zzother", "email": "zzother@example.com", "details": "At 4 zzother Lane"}


def plant_requests(officer):
    for identity, ending in [("", "refuse"), ("in_person", "refuse"), ("in_person", ""), ("", "")]:
        case = officer.take_in("access", identity=identity, **EVE)
        officer.submit(f"{case}/match", id=subject_id("dan"))
        officer.submit(f"{case}/note", text="His ex, zzother")
        officer.submit(f"{case}/ask", text="Why, zzother?")
        if ending:
            officer.submit(f"{case}/refuse", ground="identity", text="You are zzother.")
    nameless = officer.take_in("access", "dan", details="From zzother")
    officer.submit(f"{nameless}/withdraw")
    moved = officer.take_in("objection", "tom")
    officer.submit(f"{moved}/ask", text="Are you zzother?")
    officer.submit(f"{moved}/match", id=subject_id("dan"))
    officer.submit(f"{moved}/identity", how="in_person")


def plant_staff_text(tenant, host, admin, officer):
    officer.submit(
        f"{DESK}/people/{subject_id('dan')}/hold",
        **{"ground": "legal_claims", "review_on": "2030-01-01", "keeps_threads": "on"},
        note="Sued by zzother",
    )
    procedure = Agent(tenant, "Coach").remember("Greet him first", subject="dan", kind="procedure")
    cases = [each | {"name": "zzother"} for each in PASSING]
    evidence = {"cases": cases, "ref": "zzother"}
    host.ok("POST", f"memories/{procedure['id']}/revisions/1/evidence", evidence)
    admin.submit(f"/staff/versions/{revision_id(procedure)}/comment", text="Ask zzother")
    admin.submit(f"/staff/versions/{revision_id(procedure)}/reject", text="Says zzother")
    incident = {"subject": "dan", "scope": "project:zzother", "since": "2999-01-01T00:00"}
    admin.submit("/staff/incidents?roll_back", **incident, start="")
    host.say("t", ("user", "Hello"), subject="dan")
    asked = dict.fromkeys(["query", "purpose", "answer", "facts"], "zzother")
    admin.submit("/staff/evaluation/cases/new", subject="dan", thread="t", **asked)
    as_owner(
        """INSERT INTO tenants_invitation
           (id, tenant_id, digest, email, roles, subject_id, invited_by_id, created_at, expires_at)
           VALUES (gen_random_uuid(), %s, '', 'zzother@example.com', '{}', %s, %s, now(), now())""",
        *(tenant.id, subject_id("dan"), admin.member.id),
    )
    preview(admin, "subject,content\ndan,Rows like zzother\n", name="zzother.csv")


def test_no_file_holds_a_third_partys_text_until_it_is_released(tenant, host, admin, officer):
    host.ok("PATCH", "subjects/tom", {"name": "Tom Reed"})
    host.remember("Plays chess with Tom Reed", subject="dan")
    host.remember("Lent Tom a ladder", subject="dan", mentions=["tom"])
    plant_requests(officer)
    plant_staff_text(tenant, host, admin, officer)
    host.remember("Knows him through zzother", subject="tom", mentions=["dan"])
    theirs = latest("memories_revision")
    planted = {each.partition(".")[0] for each in columns_holding("zzother")}

    files = export(host, "dan")
    assert [name for name, text in files.items() if "zzother" in text.lower()] == []
    assert not re.search(f"{subject_id('tom')}|{theirs}", str(files))
    assert "Plays chess with Tom Reed" in files["memories.csv"]

    # Nothing is kept from him either: the officer is asked about every one of them.
    asked = {store for (store,) in as_owner("SELECT store FROM privacy_finding")}
    # The name of an admin's file is about nobody that it does not name.
    assert asked == planted - {"memories_term", "transfer_import"}
    assert len(asked) == 10
    assert "zzother" in officer.page(f"{DESK}/mentions")
    officer.decide("released", text="Someone asked about him")
    run_jobs()
    files = unzip(host.send("GET", f"exports/{latest('privacy_export')}/download"))
    assert "zzother" not in str(files).lower()
    assert "Someone asked about him" in files["report.html"]
    assert summary(files)["mentions"]["waiting"] == 0


def test_their_own_requests_need_no_review(host, mira, officer):
    host.ok("PATCH", "subjects/mira", {"name": "Mira Okafor", "emails": ["mira@example.com"]})
    mira.post("/me/data/ask", {"right": "objection", "details": "zzsigned in"})
    signed_in = f"{DESK}/requests/{latest('privacy_request')}"
    officer.submit(f"{signed_in}/refuse", ground="excessive", text="zzreasons")
    known = officer.take_in("rectification", "mira", name="MIRA OKAFOR", details="zzletter")
    officer.submit(f"{known}/answer", text="zzanswer")
    case = officer.take_in("access", "mira", email="zznew@example.com")
    officer.submit(f"{case}/copy")
    run_jobs()
    files = unzip(mira.get(f"/me/data/copy/{latest('privacy_export')}"))
    found = set(re.findall(r"zz[a-z]+", files["records/privacy_particulars.json"]))
    found |= set(re.findall(r"zz[a-z]+", files["records/privacy_note.json"]))
    assert found == {"zzsigned", "zzreasons", "zzletter", "zzanswer", "zznew"}
    assert summary(files)["mentions"]["waiting"] == 0


def test_a_request_that_proves_false_after_the_build_is_taken_out(host, officer):
    host.remember("Keeps bees")
    case = officer.take_in("rectification", "mira", details="Write to zzother")
    id = host.ok("POST", "exports", {"subject": "mira"})["id"]
    run_jobs()
    assert "zzother" in str(unzip(officer.get(f"{DESK}/exports/{id}/download")))
    officer.submit(f"{case}/refuse", ground="identity", text="Not her.")
    assert host.send("GET", f"exports/{id}/download").status_code == 409
    run_jobs()
    files = unzip(host.send("GET", f"exports/{id}/download"))
    assert "zzother" not in str(files)
    assert json.loads(files["records/privacy_particulars.json"])[0]["details"] == ""
    assert summary(files)["mentions"]["waiting"] == 2


def test_an_officer_reviews_the_notes_on_someone_whose_erasure_waits(host, officer):
    host.remember("Keeps bees")
    case = officer.take_in("access", "mira")
    officer.submit(f"{case}/note", text="She rang, says zzother")
    host.ok("POST", "erasures", {"subject": "mira"})
    officer.submit(f"{case}/copy")
    run_jobs()
    assert "says zzother" in officer.page(f"{DESK}/mentions")
    officer.decide("released", text="She rang")
    run_jobs()
    files = unzip(host.send("GET", f"exports/{latest('privacy_export')}/download"))
    assert summary(files)["mentions"]["released"] == ["She rang"]
    assert "zzother" not in str(files)


def test_every_column_that_can_hold_text_has_a_decision():
    assert {table.name for table in disclosure.exported()} == disclosure.RULES.keys()


@pytest.mark.parametrize("undecided", ["table", "column"])
def test_nothing_is_exported_without_a_decision(host, monkeypatch, undecided):
    if undecided == "table":
        monkeypatch.delitem(disclosure.RULES, "recall_use")
    else:
        monkeypatch.setitem(disclosure.RULES, "privacy_recipient", disclosure.Rule())
    host.remember("Keeps bees")
    id = host.ok("POST", "exports", {"subject": "mira"})["id"]
    run_jobs("ImproperlyConfigured")
    assert host.send("GET", f"exports/{id}/download").status_code == 409
