"""The one page of a person, of a memory and of an agent."""

import re

from tests.desk import SHARED
from tests.privacy.desk import DESK, latest, subject_id
from tests.support import Agent, run_jobs


def test_a_persons_page_gathers_what_each_role_may_see(agent, host, mira, admin, officer):
    agent.remember("Keeps bees")
    agent.say("garden", ("user", "Hello"))
    host.recall()
    consent = {"subject": "mira", "topic": "health", "wording": "May we note allergies?"}
    for given in (True, False):
        host.ok("POST", "consents", consent | {"given": given})
    mira.switch("may_learn", False)
    officer.take_in("access", "mira")
    officer.hold()
    admins, officers = (f"{each}/people/{subject_id('mira')}" for each in ("/staff/browse", DESK))
    for member, path in ((admin, admins), (officer, officers)):
        assert "Keeps bees" in (page := member.page(path))
        assert "Learn new things<strong>Off" in page
        assert "garden" in member.page(path, tab="conversations")
        assert re.search("App</bdi></strong>.*Keeps bees", member.page(path, tab="use"), re.DOTALL)
        consents = member.page(path, tab="consents")
        assert re.findall(r"Health: (\w+)", consents) == ["withdrawn", "given"]
        assert "May we note allergies?" in consents
    looks = officer.get(officers, {"tab": "staff"}).context["looks"]
    assert {member for member, *_rest in looks} == {admin.member, officer.member}
    for text in ("Requests and exports", "Legal hold", "Erase them"):
        assert (text in officer.page(officers), text in admin.page(admins)) == (True, False)


def test_an_action_leads_to_the_version_that_it_was_given_and_its_writer(agent, host, reviewer):
    memory = agent.remember("Has no credit", {"type": "system", "ref": "https://old.example"})
    agent.ok("POST", "actions", {"recall": agent.ask()["id"], "name": "Refused"})
    host.edit(memory, "Has credit", {"type": "system", "ref": "https://new.example"})
    action = reviewer.page(f"/staff/actions/{latest('recall_agentaction')}")
    page = reviewer.get(re.search(r'href="(/staff/memories/[^"]+)"[^>]*>Has no', action)[1]).text
    origin = page.split("Where it came from")[1].split("</section>")[0]
    assert "not the current one" in page
    assert ("Coach" in origin, "old.example" in origin, "App" in origin) == (True, True, False)


def test_a_memory_shows_what_was_made_from_it_and_what_that_reached(tenant, agent, reviewer):
    bees = agent.remember("Keeps bees")
    made = agent.remember("Customers like honey", "summary", derived_from=[bees["id"]], **SHARED)
    further = agent.remember("Stock more jars", "summary", derived_from=[made["id"]], **SHARED)
    run_jobs()
    shop = Agent(tenant, "Shop", scopes=["team:support"])
    recall = shop.ask("jars", subject="tom", scopes=["team:support"], limit=1)
    assert [each["id"] for each in recall["results"]] == [further["id"]]
    shop.ok("POST", "actions", {"recall": recall["id"], "name": "Ordered jars"})
    page = reviewer.page(f"/staff/memories/{bees['id']}")
    assert "Customers like honey" in page.split("Made from it")[1]
    assert re.search("Through a memory that was made.*Ordered jars", page, re.DOTALL)
    assert "Keeps bees" in reviewer.page(f"/staff/memories/{made['id']}").split("Made from")[1]


def test_an_agents_page_has_its_keys_grants_writes_and_use(agent, host, admin):
    admin.submit("/staff/scopes/new", name="team:support", others="read")
    agent.remember("Keeps bees")
    agent.remember("Likes maps", "email", kind="preference")
    host.remember("Keeps hens")
    agent.ok("POST", "actions", {"recall": agent.ask()["id"], "name": "a", "outcome": "failure"})
    path = f"/staff/agents/{agent.key.agent_id}"
    context = admin.get(path).context
    assert [context[name] for name in ("written", "recalls", "actions", "failed")] == [2, 1, 1, 1]
    assert (list(context["keys"]), context["grants"]) == ([agent.key], [("team:support", "Read")])
    assert len(admin.get(path, {"outcome": "quarantined"}).context["page"]) == 1
