"""The sidebar, the search box, and lists that keep their place."""

import re
from urllib.parse import quote

import pytest

from memoryconsole.tenants.setup import create_tenant
from tests.desk import SHARED, revision_id
from tests.support import Staff, Visitor, as_owner


def sidebar(member):
    menu = member.page("/staff").split('id="sidebar"')[1].split("</nav>")[0]
    found = re.findall(r'<a href="([^"]+)"[^>]*>([^<]+)</a>(?:<span class="count">(\d+))?', menu)
    return {label: (href, count) for href, label, count in found}


def found(member, text):
    groups = member.post("/staff/search", {"q": text}).context["groups"]
    for group in groups:
        assert all(member.get(href).status_code == 200 for _label, href in group.found), group
    return {group.title: [label for label, _href in group.found] for group in groups}


@pytest.mark.parametrize("role", ["reviewer", "admin", "privacy_officer"])
def test_every_entry_opens_for_its_role_and_is_marked_there(tenant, role):
    member = Staff(tenant, role)
    entries = sidebar(member)
    assert len(entries) > 5
    for label, (href, _count) in entries.items():
        page = member.page(href).split('id="sidebar"')[1].split("</nav>")[0]
        assert re.findall(r'aria-current="page">([^<]+)', page) == [label]


def test_the_sidebar_counts_what_waits(agent, reviewer, officer):
    agent.remember("Likes maps", "email", kind="preference")
    agent.remember("Rebook first", kind="procedure")
    officer.take_in("access", "mira")
    assert (sidebar(reviewer)["Inbox"][1], sidebar(officer)["Requests"][1]) == ("2", "1")


def test_search_finds_what_each_role_may_open(agent, host, admin, reviewer, officer):
    agent.remember("Mira keeps bees")
    agent.remember("Greet Mira by name", kind="procedure", **SHARED)
    host.ok("PATCH", "subjects/mira", {"name": "Mira Kaye"})
    officer.take_in("access", "mira")
    procedures, people = {"Procedures": ["Greet Mira by name"]}, {"People": ["Mira Kaye · mira"]}
    assert found(reviewer, "mira") == procedures
    assert found(admin, "mira") == people | procedures | {"Memories": ["Mira keeps bees"]}
    assert list(found(officer, "kaye")) == ["People", "Requests"]


@pytest.mark.parametrize("typed", ["tomas reyes", "Reyes, Tomás", "TOMÁS"])
def test_a_name_is_found_in_any_order_and_without_its_accents(agent, host, officer, typed):
    agent.remember("Keeps bees")
    host.ok("PATCH", "subjects/mira", {"name": "Tomás Reyes"})
    assert found(officer, typed) == {"People": ["Tomás Reyes · mira"]}


def test_search_finds_any_id_whole_or_by_its_start(agent, admin, officer):
    memory = agent.remember("Keeps bees")
    agent.say("t", ("user", "Hello"))
    recall = agent.ask()["id"]
    agent.ok("POST", "actions", {"recall": recall, "name": "Refunded"})
    [(thread,)] = as_owner("SELECT id::text FROM threads_thread")
    for text in (memory["id"], memory["id"][:8].upper(), str(revision_id(memory))):
        assert found(admin, text) == {"Memories": ["Keeps bees"]}
    assert found(admin, recall) == {"Actions": ["Refunded"]}
    assert list(found(admin, thread)) == ["Conversations"]
    assert found(admin, str(agent.key.id)) == {"Agents": ["Coach"]}
    assert found(officer, memory["id"]) == {}
    stranger = Staff(create_tenant("other"), "admin", "privacy_officer")
    for text in (memory["id"], recall, thread, "bees", "mira", "Coach", "acme.example"):
        assert found(stranger, text) == {}


def test_what_a_search_shows_is_audited_and_its_words_stay_out_of_the_address(agent, admin):
    agent.remember("Keeps bees")
    reads = "SELECT count(*) FROM audit_event WHERE action = 'memory.read' AND actor_id = %s"
    assert as_owner(reads, admin.member.id) == [(0,)]
    response = admin.post("/staff/search", {"q": "bees"})
    assert "Keeps bees" in response.text
    assert "bees" not in response.wsgi_request.get_full_path()
    assert as_owner(reads, admin.member.id) == [(1,)]


def test_lists_sort_and_filter(agent, host, admin, officer):
    def listed(member, path, **query):
        return list(member.get(path, query).context["page"])

    for who, name in ((agent, "First"), (host, "Second")):
        who.remember(name, subject=name)
        who.ok("POST", "actions", {"recall": who.ask()["id"], "name": name})
    officer.take_in("access", "First"), officer.take_in("objection", "Second")
    for path in ("/staff/browse", "/staff/actions"):
        assert len(newest := listed(admin, path)) == 2
        assert listed(admin, path, sort="oldest") == newest[::-1]
    assert [each.name for each in listed(admin, "/staff/actions", agent="App")] == ["Second"]
    assert [e.right for e in listed(officer, "/staff/privacy", right="access")] == ["access"]


def test_signing_in_returns_to_the_filtered_list(db):
    wanted = "/staff/inbox?agent=App&sort=newest"
    assert Visitor().get(wanted)["Location"].endswith(f"next={quote(wanted)}")
