"""Every way of reading gives the same answer to who may see what."""

import pytest

from tests.desk import SHARED
from tests.privacy.desk import DESK, subject_id
from tests.support import Agent, as_owner

MODEL = {"Memory-Caller": "model"}


def roads(agent, memory, **address):
    """Whether each route gives it."""
    path = f"memories/{memory['id']}"
    asked = {"subject": address.get("subject"), "scopes": [*filter(None, [address.get("scope")])]}
    answers = [
        agent.send("GET", "memories", **address),
        agent.send("GET", "memories", headers=MODEL, **address),
        agent.send("GET", path),
        agent.send("GET", path, headers=MODEL),
        agent.send("GET", f"{path}/revisions"),
        agent.send("GET", f"/mem0/v1/{path}/"),
        agent.send("POST", "recall", {"query": "bees", "threshold": 0, **asked}),
    ]
    return {memory["content"] in each.text for each in answers}


@pytest.mark.parametrize("how", ["use off", "off for this agent", "restricted"])
def test_what_was_made_from_a_persons_memory_obeys_their_switch(agent, host, officer, how):
    own = agent.remember("Keeps bees")
    shared = agent.remember("Someone keeps bees", derived_from=[own["id"]], **SHARED)
    toms = agent.remember("Buys honey from bees", subject="tom", derived_from=[shared["id"]])
    places = [
        (own, {"subject": "mira"}),
        (shared, {"scope": "team:support"}),
        (toms, {"subject": "tom"}),
    ]
    assert [roads(agent, memory, **at) for memory, at in places] == [{True}] * 3

    if how == "restricted":
        officer.submit(f"{DESK}/people/{subject_id('mira')}/restriction")
    else:
        whose = {"agent": "Coach"} if how == "off for this agent" else {}
        host.ok("POST", "switches", {"subject": "mira", "may_use": False, **whose})
    assert [roads(agent, memory, **at) for memory, at in places] == [{False}] * 3
    assert host.read(shared), "The host application still sees it."


def test_an_agent_reads_nothing_of_someone_outside_its_pilot(agent):
    memory = agent.remember("Keeps bees")
    assert roads(agent, memory, subject="mira") == {True}
    as_owner("UPDATE tenants_agent SET percent = 0")
    assert roads(agent, memory, subject="mira") == {False}


@pytest.mark.parametrize("name", ["team:a.b", "team:(a|b)+[c]", "project:é\\d $1", "tenant"])
def test_a_key_reaches_exactly_the_scopes_that_it_names(tenant, name):
    everything = Agent(tenant, "All", scopes=["team:*", "project:*", "tenant"])
    stored = {
        each: everything.remember("Opens", subject=None, scope=each) for each in (name, "team:aXb")
    }
    narrow = Agent(tenant, "One", scopes=[name])
    for scope, memory in stored.items():
        assert everything.read(memory)
        expected = (200, 200) if scope == name else (403, 404)
        listed, read = (
            narrow.send("GET", "memories", scope=scope),
            narrow.send("GET", f"memories/{memory['id']}"),
        )
        assert (listed.status_code, read.status_code) == expected
