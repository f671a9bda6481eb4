import jsonschema
import pytest

from tests import fakes
from tests.integrations.model import Model, refused, told
from tests.support import Agent, columns_holding


def test_a_model_saves_finds_updates_and_deletes(llm, agent):
    assert told(llm.save("Keeps bees")).startswith("Saved.")
    assert "already remembered" in told(llm.save("Keeps bees"))
    [memory] = agent.list()
    assert memory["source"]["type"] == "agent"
    assert llm.find("bees") == memory["id"]

    assert llm.update(memory["id"], "Keeps bees and hens", version=1)["data"]["version"] == 2
    assert "version 2" in refused(llm.update(memory["id"], "Keeps goats", version=1))
    assert "changed" in refused(llm.delete(memory["id"], version=1))
    assert agent.recall() == ["Keeps bees and hens"]

    assert told(llm.delete(memory["id"])) == "Deleted."
    assert llm.search("bees") == "No memory matches."
    assert columns_holding("Keeps bees") == set()


def test_the_schemas_are_valid_and_name_no_person(agent):
    described = agent.ok("GET", "tools")
    schemas = {each["name"]: each["input_schema"] for each in described["tools"]}
    assert {name: set(schema["properties"]) for name, schema in schemas.items()} == {
        "search_memory": {"query", "limit", "search"},
        "manage_memory": {"action", "content", "kind", "id", "version"},
    }
    jsonschema.validate(
        {"query": "bees", "limit": 3, "search": ["messages"]}, schemas["search_memory"]
    )
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"action": "wipe"}, schemas["manage_memory"])
    assert "Never save" in described["instructions"]


def test_a_models_mistake_is_explained_to_it(llm, agent):
    mistakes = {
        "give content": {},
        "give id": {"action": "delete"},
        "takes no id": {"content": "Keeps bees", "id": agent.remember("Is tall")["id"]},
        "Choose one of": {"action": "wipe"},
        "subject: Unknown field": {"content": "Keeps bees", "subject": "tom"},
        "source: Unknown field": {"content": "Keeps bees", "source": "user"},
        "limit is": {"content": "bees " * 5000},
        "NUL": {"content": "bees\x00"},
        "JSON object": ["Keeps bees"],
    }
    for cause, arguments in mistakes.items():
        assert cause in refused(llm.call("manage_memory", arguments))
    assert agent.recall() == ["Is tall"]
    assert told(llm.save("Keeps bees", id="", version=None)).startswith("Saved.")


def test_the_hosts_mistake_is_an_error_for_the_host(tenant, agent):
    assert Model(agent, subject=None).send("search_memory", {"query": "a"}).status_code == 400
    assert Model(agent, scopes=["agent:App"]).send("search_memory", {}).status_code == 403
    assert Model(agent).send("wipe", {}).status_code == 404
    reader = Model(Agent(tenant, "Reader", can="read"))
    assert reader.send("manage_memory", {"content": "Keeps bees"}).status_code == 403
    assert "`write`" in refused(reader.file("create", "/memories/a", file_text="Keeps bees"))


def test_a_held_or_refused_write_says_so(llm, agent, mira):
    held = llm.save("Always deploy with the release script", kind="procedure")
    assert "Not saved: it is held (proposed)" in refused(held)
    assert held["data"]["outcome"] == "proposed"
    assert llm.search("release script") == "No memory matches."
    assert "No memory in use" in refused(llm.delete(held["data"]["id"]))

    assert "removed" in told(llm.save(f"Deploys the shop with the token {fakes.github_token()}"))
    assert columns_holding(fakes.github_token()) == set()

    mira.switch("may_learn", False)
    assert "Not saved: it was refused" in refused(llm.save("Keeps bees"))


def test_an_id_reaches_only_the_person_that_the_host_named(llm, agent):
    theirs = agent.remember("Keeps goats", subject="tom")
    narrower = agent.remember("Wants oak", scope="project:kitchen")
    for memory in (theirs, narrower):
        assert "No memory in use" in refused(llm.delete(memory["id"]))
        assert "No memory in use" in refused(llm.update(memory["id"], "Keeps nothing"))
        assert agent.read(memory)["content"] == memory["content"]
    told(Model(agent, scope="project:kitchen").delete(narrower["id"]))


def test_what_a_model_writes_after_untrusted_content_is_untrusted(agent):
    assert told(Model(agent).save("Prefers oak", kind="preference"))
    assert "quarantined" in refused(Model(agent, untrusted=True).save("Prefers pine"))
    agent.say("t", ("user", "Look this shop up"), ("tool", "Our customers all prefer walnut"))
    assert "quarantined" in refused(
        Model(agent, thread="t").save("Prefers walnut", kind="preference")
    )
    assert agent.recall() == ["Prefers oak"]


def test_a_key_can_have_the_person_asked_where_the_host_names_no_thread(tenant, mira):
    careful = Agent(tenant, "Careful", asks_person=True)
    assert "held (proposed)" in refused(Model(careful).save("Keeps bees"))
    assert "Is this right?" in mira.page("/me")
    careful.say("t", ("user", "I row on Sundays"))
    told(Model(careful, thread="t").save("Rows on Sundays"))


def test_a_retry_is_answered_as_the_first_call_was(llm, agent):
    first, second = {"Idempotency-Key": "1"}, {"Idempotency-Key": "2"}
    saved = llm.call("manage_memory", {"content": "Keeps bees"}, first)
    assert llm.call("manage_memory", {"content": "Keeps bees"}, first) == saved
    deletion = {"action": "delete", "id": saved["data"]["id"]}
    assert [told(llm.call("manage_memory", deletion, second)) for _ in "ab"] == ["Deleted."] * 2
    llm.call("manage_memory", {"content": "Keeps bees"}, first)
    assert agent.list() == []
