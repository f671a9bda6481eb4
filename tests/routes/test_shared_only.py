"""A key that is limited to shared scopes reaches no person, by any route."""

import pytest

from tests.desk import SHARED
from tests.routes import test_mem0
from tests.routes.requests import API
from tests.routes.walk import assert_get_nothing, call
from tests.support import Agent, as_owner

GRANTS = ["team:*", "project:*", "agent:*", "thread:*", "environment:crm"]
MIRA = {"subject": "mira"}
MORE = [
    ("memories", "GET", MIRA | {"scope": "team:support"}),
    ("memories/{memory}", "DELETE", {"messages": "true"}),
    ("scope-closures", "POST", {"scope": "project:kitchen"}),
    ("memories", "POST", {"scope": "team:a", "content": "Hi", "source": {"type": "summary"},
                          "derived_from": ["{memory}"]}),
    ("memories", "POST", {"scope": "team:a", "content": "Hi", "source": {"type": "user"},
                          "mentions": ["mira"]}),
    ("recall", "POST", {"scopes": ["project:kitchen"], "query": "bees", "threshold": 0}),
    ("tools/manage_memory", "POST", {"scope": "project:kitchen",
                                     "arguments": {"action": "delete", "id": "{memory}"}}),
]  # fmt: skip


@pytest.fixture
def team(tenant):
    # Under the name of the agent that wrote Mira's data, so that nothing is merely another's.
    return Agent(tenant, "App", scopes=GRANTS, shared_only=True)


def test_every_route(tenant, host, victim, team):
    # What the walk must not see is also in the shared scope, which this key may read.
    host.ok("DELETE", "memories", scope="team:support")
    host.remember("Has a zzsecret kitchen", scope="project:kitchen")
    as_owner("UPDATE memories_revision SET system = 'crm', system_version = '1'")
    requests = [*API, *test_mem0.REQUESTS, *MORE]
    assert_get_nothing([team], requests, tenant, victim)

    for request in requests:
        response = call(team, request, victim)
        if "mira" in str(request) and request[0] != "memories/batch":
            assert response.status_code in (403, 404), request
        else:
            assert "mira" not in response.text, request
    assert as_owner("SELECT external_id FROM tenants_subject") == [("mira",)]


def test_mcp_refuses_a_subject_and_serves_a_scope(agent, team):
    agent.remember("Keeps bees")
    agent.remember("Bees are welcome", **SHARED)
    search = {"name": "search_memory", "arguments": {"query": "bees"}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": search}
    refused = team.send("POST", "/mcp", body, headers={"Memory-Subject": "mira"})
    assert (refused.status_code, "limited to shared scopes" in refused.text) == (403, True)
    found = team.send("POST", "/mcp", body, headers={"Memory-Scope": "team:support"}).text
    assert ("Bees are welcome" in found, "Keeps bees" in found) == (True, False)


def test_it_works_in_its_shared_scopes(team):
    memory = team.remember("Closes at six", **SHARED)
    assert team.edit(memory, "Closes at seven").status_code == 200
    assert team.recall(subject=None, scopes=["team:support"]) == ["Closes at seven"]
    team.ok("DELETE", f"memories/{memory['id']}")
    assert team.recall(subject=None, scopes=["team:support"]) == []


def test_deleting_shared_memory_leaves_the_messages_behind_it(agent, team):
    [said] = agent.say("t", ("user", "I keep bees"))
    own = agent.remember("Keeps bees", derived_from=[said])
    shared = agent.remember("Customers keep bees", "summary", derived_from=[own["id"]], **SHARED)
    team.ok("DELETE", f"memories/{shared['id']}", messages="true")
    assert (agent.recall(), agent.search("bees")) == (["Keeps bees"], ["I keep bees"])


def test_people_are_not_told_that_it_can_read_their_memory(tenant, agent, mira):
    Agent(tenant, "Handbook", scopes=["team:*"], shared_only=True)
    memory = agent.remember("Keeps bees")
    for path in ("/me/settings", f"/me/memories/{memory['id']}"):
        page = mira.page(path)
        assert ("Coach" in page, "Handbook" in page) == (True, False)
