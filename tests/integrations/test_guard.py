"""What a model cannot do, through a tool or through the API with `Memory-Caller: model`."""

import pytest

from tests.desk import SHARED
from tests.integrations.model import Model, refused, told
from tests.support import Agent, as_owner, item

AS_MODEL = {"Memory-Caller": "model"}


def own(mira, agent, content):
    mira.submit("/me/add", content=content, kind="fact")
    return next(each for each in agent.list() if each["content"] == content)


@pytest.fixture
def protected(agent, mira, reviewer):
    approved = agent.remember("Check the hive before each harvest", kind="procedure")
    reviewer.approve(approved)
    paused = agent.remember("Rows on Sundays")
    mira.act("pause", paused)
    return {
        "shared": agent.remember("The office opens at nine", "system", **SHARED),
        "approved": approved,
        "paused": paused,
        "consequential": agent.remember(
            "Has credit", "system", consequential=True, system_of_record="Billing"
        ),
    }


def test_protected_memory_is_neither_changed_nor_deleted(tenant, agent, protected):
    reader = Agent(tenant, agent.name, can="read,link", scopes=agent.key.scopes)
    llm = Model(agent, scopes=["team:support"])
    for cause, memory in protected.items():
        before, path = reader.read(memory), f"memories/{memory['id']}"
        edit = {"content": "Something else", "source": {"type": "user"}}
        refused(llm.update(memory["id"], "Something else"))
        refused(llm.delete(memory["id"]))
        edited = agent.send("PATCH", path, edit, headers=AS_MODEL | {"If-Match": '"1"'})
        deleted = agent.send("DELETE", path, headers=AS_MODEL)
        assert {edited.status_code, deleted.status_code} <= {403, 404}, cause
        assert reader.read(memory) == before
    # The host's own code may.
    assert agent.send("DELETE", f"memories/{protected['shared']['id']}").status_code < 300


def test_deleting_everything_deletes_nothing_if_any_is_protected(agent, mira):
    agent.remember("Keeps bees")
    own(mira, agent, "Lives in Cork")
    response = agent.send("DELETE", "memories", subject="mira", headers=AS_MODEL)
    assert (response.status_code, response.json()["code"]) == (403, "protected")
    assert len(agent.recall()) == 2


def test_a_model_only_proposes_shared_memory(agent, admin):
    llm = Model(agent, **SHARED)
    proposed = llm.save("The office opens at nine")
    assert proposed["data"]["reasons"] == ["model_proposes"]
    assert llm.search("office") == "No memory matches."
    admin.decide(proposed["data"], "release")
    assert "opens at nine" in llm.search("office")

    [[scope]] = as_owner("SELECT id FROM tenants_scope WHERE name = 'team:support'")
    admin.submit(f"/staff/scopes/{scope}", others="read")
    assert "may only read" in refused(llm.save("The office shuts at five"))


def test_the_persons_own_words_stay_and_they_are_asked(llm, agent, mira):
    memory = own(mira, agent, "I live in Cork")
    assert "wrote themselves" in refused(llm.delete(memory["id"]))
    answer = llm.update(memory["id"], "I live in Seattle")
    assert answer["data"]["outcome"] == "conflict"
    assert "was not replaced" in told(answer)
    assert llm.save("I moved to Oslo")["data"]["outcome"] == "conflict"
    assert agent.read(memory)["content"] == agent.recall("where do I live")[0] == "I live in Cork"
    assert "Disputed" in mira.page("/me")


def test_protected_memory_cannot_be_removed_through_what_it_rests_on(llm, agent, reviewer):
    basis = agent.remember("Lives in Cork", key="home")
    procedure = agent.remember(
        "Book trains from Cork", "reflection", kind="procedure", derived_from=[basis["id"]]
    )
    reviewer.approve(procedure)
    refused(llm.delete(basis["id"]))
    refused(llm.update(basis["id"], "Lives in Oslo"))
    newer = agent.ok("POST", "memories", item("Lives in Oslo", key="home"), headers=AS_MODEL)
    assert newer["outcome"] == "conflict"
    assert agent.read(procedure)["status"] == "active"


def test_a_model_never_holds_link_or_privacy(host):
    for path in ("console-links", "exports", "erasures"):
        assert host.send("POST", path, {"subject": "mira"}, headers=AS_MODEL).status_code == 403
    assert host.send("POST", "console-links", {"subject": "mira"}).status_code == 201


def test_an_assistants_deletions_show_on_the_persons_pages(llm, agent, mira):
    memories = [agent.remember(text) for text in ("Keeps bees", "Rows on Sundays", "Is tall")]
    mira.forget(memories.pop())
    told(Model(agent, subject="tom").delete(agent.remember("Sails", subject="tom")["id"]))
    assert "Coach deleted" not in mira.page("/me") + mira.page("/me/activity/deleted")
    for memory in memories:
        told(llm.delete(memory["id"]))
    assert "Coach deleted 2 memories" in mira.page("/me")
    activity = mira.page("/me/activity/deleted")
    assert activity.count("Coach deleted 1 memory") == 2
    assert "bees" not in activity
