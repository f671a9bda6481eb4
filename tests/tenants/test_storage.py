"""A tenant's storage limit, and the room that is kept on the disk."""

import threading

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from memoryconsole.lib import disk
from memoryconsole.tenants.setup import create_tenant
from tests.maintenance.commands import refusal, run
from tests.privacy.desk import erase
from tests.support import Agent, api_client, as_owner, columns_holding, item, run_jobs, sweep

GERMAN = {"Accept-Language": "de"}
SAID = {"subject": "mira", "messages": [{"role": "user", "content": "Hello"}]}


def code(answer):
    return answer.status_code, answer.json().get("code")


def limit(size):
    return run("update_tenant", "acme", f"--storage-limit={size}")


def test_writes_stop_at_the_limit_and_deleting_makes_room(agent, host, mira):
    def statements(text):
        with CaptureQueriesContext(connection) as queries:
            agent.remember(text, subject=text)
        return len(queries)

    other = Agent(create_tenant("other"), "App")
    other.remember("Keeps owls")
    assert run("show_storage", "acme") == "Tenant acme stores 0.0 KB, and has no limit."
    bees, cork = agent.remember("Keeps bees"), agent.remember("Lives in Cork")
    agent.say("t", ("user", "Hello"))
    without = statements("Rows")
    assert "its limit is 1.5 GB." in limit("1.5GB")
    assert statements("Sails") == without
    assert "such as 500MB" in refusal("update_tenant", "acme", "--storage-limit=500")

    # The write that crosses the limit is stored, and has the tenant measured.
    assert "refused" not in limit("40KB")
    agent.say("long", ("user", " ".join(f"zzword{n}" for n in range(800))), subject="tom")
    run_jobs()
    assert run("show_storage", "acme").endswith("limit is 40.0 KB. New writes are refused.")
    refused = [
        agent.write("Keeps zzhens"),
        agent.edit(bees, "Keeps zzhens"),
        agent.send("POST", "memories/batch", {"items": [item("Keeps zzhens", subject="mira")]}),
        agent.send("POST", "threads/t/messages", SAID),
        agent.send("POST", "threads/t/forks", {"subject": "mira", "to": "copy"}),
    ]
    assert [code(each) for each in refused] == [(507, "storage_limit")] * 5
    assert columns_holding("zzhens") == set()
    assert other.write("Keeps geese").status_code == 201

    mira.correct(cork, "Lives in Galway")
    host.ok("DELETE", f"memories/{bees['id']}")
    sweep()
    assert agent.recall() == ["Lives in Galway"]
    assert agent.write("Keeps hens").status_code == 507
    assert erase(host, subject="tom")["state"] == "done"
    assert agent.write("Keeps hens").status_code == 201

    limit("0KB")
    assert agent.write("Keeps pigs").status_code == 507
    page = mira.post("/me/add", {"content": "Keeps zzpigs", "kind": "fact"}, headers=GERMAN).text
    assert "Speicherlimit" in page
    assert "Keeps zzpigs</textarea>" in page
    assert limit("none").endswith("It has no storage limit.")
    assert agent.write("Keeps pigs").status_code == 201


@pytest.mark.parametrize("name", ["database", "ledger"])
def test_a_nearly_full_disk_is_not_ready_and_keeps_its_room_for_deletions(host, settings, name):
    bees, hens = host.remember("Keeps bees"), host.remember("Plays the oboe")
    host.ok("DELETE", f"memories/{hens['id']}")
    settings.DISKS, settings.DISK_RESERVE_BYTES = {name: settings.DISKS[name]}, 10**18
    ready = Client().get("/readyz")
    assert f"The disk that holds the {name} is full" in ready.json()["detail"]
    answers = [ready, host.write("Keeps pigs"), host.send("POST", "threads/t/messages", SAID)]
    assert [code(each) for each in answers] == [(503, "disk_full")] * 3
    assert host.recall() == ["Keeps bees"]
    host.ok("DELETE", f"memories/{bees['id']}")

    settings.DISK_RESERVE_BYTES = 0
    assert (Client().get("/readyz").status_code, host.write("Keeps pigs").status_code) == (200, 201)


def test_a_database_elsewhere_is_believed_when_it_says_that_it_is_full(host, monkeypatch):
    monkeypatch.setattr(disk, "_reported_until", 0.0)
    monkeypatch.setattr(api_client(threading.get_ident()), "raise_request_exception", False)
    as_owner(
        """CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql
           AS 'BEGIN RAISE disk_full; END';
           CREATE TRIGGER no_room BEFORE INSERT ON memories_memory EXECUTE FUNCTION no_room()"""
    )
    try:
        answers = [host.write("Keeps bees"), Client().get("/readyz")]
    finally:
        as_owner("DROP FUNCTION no_room CASCADE")
    assert [code(each) for each in answers] == [(503, "disk_full")] * 2
    assert host.write("Keeps bees").status_code == 201
    monkeypatch.setattr(disk, "REPORT_SECONDS", 0)
    disk.report_full()
    assert Client().get("/readyz").status_code == 200
