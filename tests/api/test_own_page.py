"""A host that acts as the person, with the Memory-Person header."""

import re
from pathlib import Path
from urllib.parse import quote

import pytest

from memoryconsole.api.reference import document
from memoryconsole_client import Client
from tests.support import Agent, as_owner, codes

AS_MIRA = {"Memory-Person": "mira"}
AS_MODEL = {"Memory-Caller": "model"}


def correct(key, memory, content, headers=AS_MIRA, **fields):
    headers = headers | {"If-Match": str(memory["version"])}
    return key.send(
        "PATCH", f"memories/{memory['id']}", {"content": content, **fields}, headers=headers
    )


def test_no_agent_changes_the_persons_correction_back(agent, host):
    memory = agent.remember("Lives in Dublin", "agent", key="home")
    own = correct(host, memory, "Lives in Oslo").json()["memory"]
    assert (own["trust"], own["writer"]["type"]) == ("own", "person")
    correct(agent, own, "Lives in Dublin", AS_MODEL, source={"type": "agent"})
    agent.write("Lives in Dublin", "agent", key="home", headers=AS_MODEL)
    assert agent.send("DELETE", f"memories/{own['id']}", headers=AS_MODEL).status_code == 403
    assert agent.recall("home") == ["Lives in Oslo"]


def test_an_addition_is_their_own_and_passes_the_gate(agent, host):
    host.ok("POST", "switches", {"subject": "mira", "may_learn": False})
    body = {"content": "Has asthma. The door code is 4821."}
    added = host.ok("POST", "me/memories", body, headers=AS_MIRA)
    assert (added["memory"]["trust"], codes(added)[0]) == ("own", "secret_removed")
    assert agent.recall("asthma") == ["Has asthma. The door code is [removed]."]


@pytest.mark.parametrize(
    ("can", "limits", "headers"),
    [
        ("read,write,privacy", {}, {}),
        ("read,link", {}, {}),
        ("read,write,link", {}, AS_MODEL),
        ("read,write,link", {"subject": "tom"}, {}),
    ],
)
def test_who_may_not_act_as_the_person(tenant, agent, can, limits, headers):
    memory, key = agent.remember("Keeps bees"), Agent(tenant, "App", can=can, **limits)
    assert correct(key, memory, "Keeps wasps", AS_MIRA | headers).status_code == 403
    assert agent.recall() == ["Keeps bees"]


def test_it_reaches_all_that_is_theirs_and_nothing_else(agent, host):
    private = agent.remember("Keeps bees", scope="agent:Coach")
    toms = agent.remember("Keeps hens", subject="tom")
    shared = host.remember("Closes at six", subject=None, scope="team:support")
    assert host.list() == []
    listed = host.ok("GET", "memories", headers=AS_MIRA)["results"]
    assert [each["id"] for each in listed] == [private["id"]]
    for other in (toms, shared):
        assert correct(host, other, "Changed").status_code == 404
    assert host.send("GET", "memories", subject="tom", headers=AS_MIRA).status_code == 403


def test_a_wrong_use_of_the_header_is_refused(agent, host):
    memory = agent.remember("Keeps bees")
    assert correct(host, memory, "Keeps wasps", source={"type": "web"}).status_code == 400
    assert host.send("POST", "recall", {}, headers=AS_MIRA).status_code == 400
    assert host.send("GET", "me").status_code == 400
    for id, status in [("", 400), ("%00", 400), ("%ff", 400), ("é", 400), ("nobody", 404)]:
        assert host.send("GET", "me", headers={"Memory-Person": id}).status_code == status
    assert as_owner("SELECT external_id FROM tenants_subject") == [("mira",)]


def test_an_idempotency_key_fits_one_person(host):
    def add(subject):
        headers = {"Memory-Person": quote(subject), "Idempotency-Key": "1"}
        return host.send("POST", "me/memories", {"content": "Keeps bees"}, headers=headers)

    assert add("zoë 100%").json() == add("zoë 100%").json()
    assert [each["content"] for each in host.list(subject="zoë 100%")] == ["Keeps bees"]
    assert add("tom").json()["code"] == "idempotency_key_reused"


def test_the_trail_names_the_key_and_the_page_does_not_blame_an_assistant(agent, host):
    first, second = agent.remember("Keeps bees"), agent.remember("Plays the oboe")
    host.ok("DELETE", f"memories/{first['id']}", headers=AS_MIRA)
    agent.ok("DELETE", f"memories/{second['id']}")
    events = "SELECT actor_id, reasons FROM audit_event WHERE action = 'memory.deleted'"
    assert (host.key.id, ["for_the_person"]) in as_owner(events)
    listed = host.ok("GET", "me/deletions", headers=AS_MIRA)["results"]
    assert [(each["agent"], each["count"]) for each in listed] == [("Coach", 1)]


@pytest.mark.parametrize("path", ["subjects", "recalls?subject=mira", "consents?subject=mira"])
def test_reading_a_person_is_audited(agent, host, path):
    agent.remember("Keeps bees")
    agent.ask()
    reads = "SELECT id FROM audit_event WHERE actor_id = %s AND subject_id IS NOT NULL"
    assert not as_owner(reads, host.key.id)
    host.ok("GET", path)
    assert as_owner(reads, host.key.id)


def test_subjects_come_in_pages_and_within_the_keys_reach(tenant, host):
    for subject in ("tom", "ada", "mira"):
        host.ok("PATCH", f"subjects/{subject}", {"name": f"{subject} Lee"})

    def ids(page):
        return [each["subject"] for each in page["results"]]

    first = host.ok("GET", "subjects", limit=2)
    assert (ids(first), ids(host.ok("GET", first["next"]))) == (["ada", "mira"], ["tom"])
    assert ids(host.ok("GET", "subjects", q="A LEE")) == ["ada", "mira"]
    toms = Agent(tenant, "App", can="read,link", subject="tom")
    assert ids(toms.ok("GET", "subjects", q="lee")) == ["tom"]


def test_the_docs_list_the_routes_that_take_the_header_and_real_methods():
    page = (Path(__file__).parents[2] / "docs/own-page.md").read_text()
    rows = [line.split("|")[2:4] for line in page.splitlines() if line.startswith("| ")]
    routes, methods = (
        {*re.findall("`(.+?)`", " ".join(cells))} for cells in zip(*rows, strict=True)
    )
    taking = {
        f"{method.upper()} {re.sub('{.+?}', 'ID', path).removeprefix('/api/v1/')}"
        for path, operations in document()["paths"].items()
        for method, operation in operations.items()
        if any(each["name"] == "Memory-Person" for each in operation.get("parameters", []))
    }
    assert routes | {"GET memories/ID"} == taking
    assert [name for name in methods if not hasattr(Client, name)] == []
