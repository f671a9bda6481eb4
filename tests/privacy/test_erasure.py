import json

import pytest
from django.core.management import call_command
from django.db import transaction
from django.test import Client

from memoryconsole.audit import batches, signing, verification
from memoryconsole.catalogue import erasers
from memoryconsole.catalogue.registry import tables
from memoryconsole.lib.errors import Invalid
from memoryconsole.privacy import erasure as erasures
from memoryconsole.privacy import exports, purge, receipts
from memoryconsole.privacy.models import Erasure
from memoryconsole.privacy.reach import erasable
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.setup import create_tenant
from tests.privacy.desk import DESK, Officer, configure, erase, export, subject_id
from tests.support import (
    Agent,
    Staff,
    as_owner,
    at_once,
    codes,
    columns_holding,
    in_days,
    item,
    run_jobs,
)

PERSONAL = [table for table in erasable() if table.subject or table.also]


def rows_about(id):
    return {
        table.name: list(
            table.model._base_manager.using("owner")
            .filter(**{table.subject: id})
            .order_by("pk")
            .values()
        )
        for table in tables.values()
        if table.subject
    }


def test_erasure_empties_every_store_and_leaves_the_neighbour_alone(tenant, host, planted):
    person, login, own = planted("zzgone")
    planted("zzneighbour")
    configure(tenant, backup_days=30)
    gone, neighbour = subject_id("zzgone"), subject_id("zzneighbour")
    assert len(columns_holding("zzgone")) > 25
    before = rows_about(neighbour)
    assert host.recall("bees", subject="zzgone")
    preview = host.ok("POST", "erasures/previews", {"subject": "zzgone"})
    assert preview["elsewhere"] == 2
    assert len(host.recall("Many keep bees", subject=None, scopes=["team:support"])) == 2

    started = host.ok("POST", "erasures", {"subject": "zzgone"})
    # With no worker yet.
    assert (started["state"], started["receipt"]) == ("running", None)
    assert host.recall("bees", subject="zzgone") == host.list(subject="zzgone") == []
    assert host.recall("bees", subject=None, scopes=["team:support"]) == [
        "Many keep bees zzneighbour"
    ]
    assert host.recall("ladder", subject="friend-6") == []
    assert own.send("GET", "status").status_code == 401
    assert (person.get("/me").status_code, login.get("/me").status_code) == (302, 403)
    assert codes(host.write("More zzgone", subject="zzgone-old").json()) == ["being_erased"]

    run_jobs()
    receipt = host.ok("GET", f"erasures/{started['id']}")["receipt"]
    assert columns_holding("zzgone") == set()
    assert {name for name, rows in rows_about(gone).items() if rows} == {
        "audit_event",
        "privacy_erasure",
        "privacy_request",
        "privacy_notice",
        "privacy_step",
    }
    assert rows_about(neighbour) == before
    assert set(receipt["stores"]) >= {table.name for table in PERSONAL}
    for table in PERSONAL:
        assert receipt["stores"][table.name]["before"] > 0, f"Plant something in {table.name}."
    assert {name: rows["before"] for name, rows in receipt["stores"].items() if rows["before"]} == (
        preview["stores"]
    )
    assert {rows["after"] for rows in receipt["stores"].values()} == {0}
    assert (receipt["stage"], receipt["backups_expire_on"]) == ("erased", in_days(30)[:10])
    assert {"fence", "case_record"} <= {each["code"] for each in receipt["kept"]}
    assert gone not in json.dumps(receipt)
    receipts.verify(receipt, signing.public_key())
    assert host.ok("POST", "erasures", {"subject": "zzgone"})["id"] == started["id"]
    with tenant_scope(tenant.id):
        batches.sign_next()
        report = verification.verify()
    assert report.ok


def test_with_any_one_eraser_disabled_verification_fails(tenant, planted, monkeypatch):
    planted("zzgone")
    actor, erase_rows, disabled = Actor(tenant), erasers.erase, None
    monkeypatch.setattr(purge, "ATTEMPTS", 1)
    # A deletion also empties the exports that it touches, which would cover for their eraser.
    monkeypatch.setattr(exports, "_renew", lambda export: None)
    monkeypatch.setattr(erasers, "erase", lambda t, rows: t is disabled or erase_rows(t, rows))
    with tenant_scope(tenant.id):
        id = erasures.start(actor, erasures.of_subject(actor, "zzgone")).id
        purge.step(id)
        for disabled in [*PERSONAL, None]:
            with transaction.atomic():
                while purge.step(id):
                    pass
                ended = Erasure.objects.get(id=id)
                transaction.set_rollback(True)
            if disabled:
                assert (ended.state, ended.receipt) == ("failed", None), disabled.name
                assert ended.left[disabled.name] > 0
    assert ended.state == "done"


def test_a_failed_erasure_stays_hidden_and_can_be_tried_again(host, officer, monkeypatch):
    host.remember("Keeps zzbees")
    with monkeypatch.context() as broken:
        broken.setattr(erasers, "erase", lambda table, rows: None)
        failed = erase(host)
    assert (failed["state"], failed["receipt"], host.recall()) == ("failed", None, [])
    assert "left rows behind" in officer.page(DESK)
    assert "memories_revision" in officer.page(f"{DESK}/erasures/{failed['id']}")
    officer.submit(f"{DESK}/erasures/{failed['id']}")
    run_jobs()
    assert "Erased, and verified" in Client().get(failed["receipt_url"]).text
    assert columns_holding("zzbees") == set()


def test_a_table_that_the_catalogue_forgot_fails_verification(host, monkeypatch):
    host.ok(
        "POST", "consents", {"subject": "mira", "topic": "health", "given": True, "wording": "?"}
    )
    with monkeypatch.context() as forgetful:
        forgetful.delitem(tables, "tenants_consent")
        assert erase(host)["state"] == "failed"
    assert as_owner('SELECT "left" FROM privacy_erasure') == [('{"tenants_consent": 1}',)]


def test_batches_resume_and_take_what_refers_across_them(host, monkeypatch):
    monkeypatch.setattr(purge, "MEMORIES", 2)
    monkeypatch.setattr(purge, "ROWS", 3)
    items = [item(f"zzfact {n}", key=f"k{n % 2}") for n in range(7)]
    made = host.ok("POST", "memories/batch", {"items": items})["results"]
    host.remember("zzfact in sum", "summary", derived_from=[m["memory"]["id"] for m in made[-2:]])
    host.say("t", *[("user", "zzfact")] * 7)
    assert erase(host)["receipt"]["stores"]["memories_memory"] == {"before": 8, "after": 0}
    assert columns_holding("zzfact") == set()


def test_writes_that_race_the_erasure_leave_nothing(host, embedder_down):
    host.remember("zzfirst", subject="zzmira")
    embedder_down()
    message = {"subject": "zzmira", "messages": [{"role": "user", "content": "zzrace"}]}
    answers = at_once(
        lambda: host.send("POST", "erasures", {"subject": "zzmira"}),
        lambda: host.send("POST", "threads/t/messages", message),
        lambda: host.send("PATCH", "subjects/zzmira", {"name": "zzrace"}),
        lambda: host.send("POST", "recall", {"subject": "zzmira", "query": "x"}),
        *[lambda n=n: host.write(f"zzrace {n}", subject="zzmira") for n in range(4)],
    )
    assert {answer.status_code for answer in answers} <= {200, 201, 202, 409, 422}
    assert host.send("POST", "threads/t/messages", message).json()["code"] == "erased"
    run_jobs()
    assert [columns_holding(each) for each in ("zzfirst", "zzrace", "zzmira")] == [set()] * 3


def test_work_that_began_before_the_end_is_not_a_return(tenant, host):
    host.remember("Keeps bees", subject="zzmira")
    with tenant_scope(tenant.id):
        at_once(lambda: erase(host, subject="zzmira"))
        assert host.write("Keeps wasps", subject="zzmira").status_code == 409
    assert columns_holding("zzmira") == set()


def test_someone_who_returns_starts_afresh_without_their_old_material(host):
    host.remember("Keeps bees", subject="zzmira")
    erase(host, subject="zzmira")
    old = host.write("Keeps bees", subject="zzmira", observed_at=in_days(-1))
    assert codes(old.json()) == ["erased_since"]
    said = {"role": "user", "content": "I keep bees", "at": in_days(-1)}
    replayed = host.send("POST", "threads/t/messages", {"subject": "zzmira", "messages": [said]})
    assert replayed.status_code == 409
    assert columns_holding("zzmira") == set()
    host.remember("Keeps bees", subject="zzmira")
    assert host.write("Old", subject="zzmira", observed_at=in_days(-1)).status_code == 422
    assert host.recall(subject="zzmira") == ["Keeps bees"]
    assert erase(host, subject="zzmira")["receipt"]["stores"]["memories_memory"]["before"] == 1


def test_someone_who_objected_is_not_stored_again_until_that_is_lifted(host, officer):
    host.remember("Keeps bees", subject="zzmira")
    receipt = erase(host, subject="zzmira", objected=True)["receipt"]
    assert "objection" in {each["code"] for each in receipt["kept"]}
    assert codes(host.write("Keeps bees", subject="zzmira").json()) == ["objected"]
    assert host.send("POST", "console-links", {"subject": "zzmira"}).status_code == 409
    assert columns_holding("zzmira") == set()
    officer.submit(f"{DESK}/objection", external_id="zzmira", on="off")
    assert host.write("Keeps bees", subject="zzmira").status_code == 201


def test_one_memory_goes_with_what_was_made_from_it_and_from_exports(host):
    bees, hens = host.remember("Keeps zzbees"), host.remember("Keeps hens")
    host.remember("Keeps zzbees and hens", "summary", derived_from=[bees["id"], hens["id"]])
    copy = host.ok("POST", "exports", {"subject": "mira"})["id"]
    run_jobs()
    started = host.ok("POST", "erasures", {"memory": bees["id"]})
    assert host.recall() == ["Keeps hens"]
    assert host.send("GET", f"memories/{bees['id']}").status_code == 404
    assert codes(host.write("Keeps zzbees", observed_at=in_days(-1)).json()) == ["withdrawn"]
    run_jobs()
    stores = host.ok("GET", f"erasures/{started['id']}")["receipt"]["stores"]
    assert stores["memories_memory"] == {"before": 2, "after": 0}
    assert stores["privacy_part"] == {"before": 1, "after": 0}
    assert columns_holding("zzbees") == set()
    rebuilt = host.send("GET", f"exports/{copy}/download")
    assert rebuilt.status_code == 200
    assert "zzbees" not in str(export(host))


def test_a_thread_goes_with_what_was_learned_from_it_alone(host):
    host.say("t", ("user", "I keep zzbees"))
    host.say("other", ("user", "I keep hens"))
    host.remember("Keeps zzbees", thread="t")
    host.remember("Keeps hens", {"type": "user", "quote": "zzbees"}, thread="t")
    host.remember("Keeps hens", thread="other")
    host.ok("POST", "erasures", {"subject": "mira", "thread": "t"})
    assert host.send("GET", "threads/t/messages", subject="mira").status_code == 404
    assert host.recall() == ["Keeps hens"]
    run_jobs()
    assert host.ok("GET", "erasures")["results"][0]["state"] == "done"
    assert columns_holding("zzbees") == set()
    assert host.ok("GET", "threads/other/messages", subject="mira")["results"]


@pytest.mark.parametrize("source", [{"ref": "zzcrm.example"}, {"agent": "Sync", "type": "system"}])
def test_a_source_goes_from_everyone(tenant, host, source):
    sync, origin = Agent(tenant, "Sync"), {"type": "system", "ref": "https://zzcrm.example/7"}
    for subject in ("mira", "tom"):
        sync.remember("Owes zzcrm money", origin, subject=subject)
        host.remember("Keeps hens", subject=subject)
        sync.remember("Keeps hens", origin, subject=subject)
    assert erase(host, source=source)["receipt"]["stores"]["memories_source"]["before"] == 4
    assert host.recall() == host.recall(subject="tom") == ["Keeps hens"]
    assert columns_holding("zzcrm") == set()


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ({}, 400),
        ({"source": {}}, 400),
        ({"subject": "mira", "thread": None}, 400),
        ({"subject": "mira", "thread": ""}, 400),
        ({"subject": "mira", "source": {"type": "user"}}, 400),
        ({"source": {"agent": "Nobody"}}, 400),
        ({"subject": "mira", "kind": "fact"}, 400),
        ({"subject": "Mira"}, 404),
    ],
)
def test_an_unclear_request_erases_nothing(host, body, status):
    host.ok("PATCH", "subjects/mira", {})
    assert host.send("POST", "erasures", body).status_code == status
    assert as_owner("SELECT count(*) FROM privacy_erasure") == [(0,)]


def test_only_a_privacy_key_erases_or_exports(tenant, agent):
    agent.remember("Keeps bees")
    for route in ("erasures", "erasures/previews", "exports", "requests"):
        assert agent.send("POST", route, {"subject": "mira"}).status_code == 403
    confined = Agent(tenant, "App", can="privacy", subject="tom")
    assert confined.send("POST", "erasures", {"source": {"type": "user"}}).status_code == 403
    assert agent.recall() == ["Keeps bees"]


def test_a_login_that_is_staff_or_shared_is_cut_loose_and_named(tenant, host):
    staff = Staff(tenant, "reviewer", subject="mira")
    Staff(tenant, subject="tom", email="tom@example.com")
    elsewhere = Staff(create_tenant("other"), subject="tom", email="tom@example.com")
    assert "staff_login" in str(erase(host)["receipt"]["kept"])
    assert "shared_login" in str(erase(host, subject="tom")["receipt"]["kept"])
    assert staff.page("/staff/inbox")
    assert elsewhere.page("/me")


def test_a_whole_tenant_goes_and_another_stays(tenant, host, officer, planted):
    planted("zzgone")
    other = Agent(create_tenant("other"), "App")
    other.remember("Keeps bees")
    assert officer.get(f"{DESK}/erasures/new?tenant=true").status_code == 403
    assert "memories_memory" in call_command("erase_tenant", "acme")
    assert "zzgone" in Officer(tenant, "admin").page(f"{DESK}/people/{subject_id('zzgone')}")

    receipt = json.loads(call_command("erase_tenant", "acme", confirm="acme"))
    assert (receipt["of"], receipt["stores"]["tenants_user"]) == (
        "tenant",
        {"before": 4, "after": 0},
    )
    assert columns_holding("zzgone") == columns_holding("acme") == set()
    assert host.send("GET", "status").status_code == 401
    assert other.recall() == ["Keeps bees"]


def test_a_receipt_is_checked_offline_and_any_change_is_caught(host, tmp_path, settings):
    host.remember("Keeps bees")
    answer, path, key = erase(host), tmp_path / "receipt.json", call_command("public_key")
    assert answer["receipt"]["backups_expire_on"] == "unknown"
    text = Client().get(answer["receipt_url"] + "/file").text
    for saved in (
        text.encode(),
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
    ):
        path.write_bytes(saved)
        assert "genuine" in call_command("verify_receipt", path)
    for name in answer["receipt"]:
        with pytest.raises(Invalid):
            receipts.verify(answer["receipt"] | {name: "scrubbed"}, key)
    settings.SIGNING_KEY = "someone else's"
    with pytest.raises(Invalid, match="another key"):
        call_command("verify_receipt", path)
    assert "genuine" in call_command("verify_receipt", path, key=key)
    assert Client().get(answer["receipt_url"][:-1] + "x").status_code == 404


def test_a_page_stops_counting_and_the_api_does_not(host, mira, monkeypatch):
    for text in ("Keeps bees", "Lives in Cork", "Plays the oboe"):
        host.remember(text)
    assert "<dt>Memories</dt><dd>3</dd>" in mira.page("/me/data/erase")
    monkeypatch.setattr("memoryconsole.privacy.erasure.MOST_SHOWN", 2)
    assert "<dt>Memories</dt><dd>2+</dd>" in mira.page("/me/data/erase")
    exact = host.ok("POST", "erasures/previews", {"subject": "mira"})
    assert exact["stores"]["memories_memory"] == 3
