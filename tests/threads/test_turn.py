"""One call for a turn, and past conversations in the context and the search tool."""

import json

import pytest

from tests.integrations.model import Model, told
from tests.support import Agent, at_once, codes, columns_holding, run_jobs
from tests.threads.shapes import SHAPES, assistant, user

CODE, IBAN = "7391582", " ".join(["DE89", "3704", "0044", "0532", "0130", "00"])
SECRETS = user(f"The door code is {CODE}. Refund the kettle to {IBAN}  ", name="Mira")
BOTH = ["memories", "messages"]


def send(agent, *messages, key=None, **options):
    body = {"subject": "mira", "token_budget": 4000, "messages": messages, **options}
    return agent.send("POST", "threads/t/context", body, headers=key and {"Idempotency-Key": key})


def stored(agent):
    return [each["content"] for each in agent.thread("t")]


def test_the_turn_comes_back_as_sent_and_its_secrets_go_nowhere_else(agent, endpoint, caplog):
    endpoint.use()
    caplog.set_level("DEBUG")
    agent.remember("Wants a refund for the kettle")
    first, again = (send(agent, SECRETS, key="one").json() for _attempt in range(2))
    assert first["messages"][-1] == again["messages"][-1] == SECRETS
    assert "Wants a refund for the kettle" in first["context"]
    assert first["appended"] == again["appended"]
    assert codes(first["appended"]) == ["secret_removed", "identifier_removed"]
    [row] = agent.thread("t")
    assert row["id"] == first["appended"]["messages"][0]["id"]

    later = agent.context("t")
    assert later["appended"] is None
    assert later["messages"][-1]["content"] == row["content"]
    assert later["tokens"]["turns"] < first["tokens"]["turns"]
    run_jobs()
    assert sum("door code" in text for text in endpoint.texts) >= 3  # as queries, and as a message
    for secret in (CODE, IBAN):
        assert columns_holding(secret) == set()
        assert secret not in str([endpoint.texts, *map(vars, caplog.records)])


def test_a_refused_call_stores_nothing_and_its_key_can_be_used_again(agent):
    needed = agent.context("other", messages=[SECRETS], subject="tom")["total_tokens"]
    refused = send(agent, SECRETS, key="one", token_budget=needed - 1)
    assert (refused.status_code, refused.json()["code"]) == (422, "turn_too_large")
    assert agent.ok("GET", "threads", subject="mira")["results"] == []
    assert send(agent, SECRETS, key="one", token_budget=needed).json()["messages"] == [SECRETS]


@pytest.mark.parametrize("can", ["read", "write"])
def test_it_needs_both_permissions(tenant, agent, can):
    agent.add("t", user("Hello"))
    assert send(Agent(tenant, "Half", can=can), user("Again")).status_code == 403
    assert stored(agent) == ["Hello"]


@pytest.mark.parametrize("shape", SHAPES)
def test_a_tool_loop_sends_the_turn_so_far_and_stores_each_item_once(agent, shape):
    agent.add("t", user("Hello"))
    turn = []
    for more in ([assistant("Hi"), SECRETS], shape("a", output=f"Paid {IBAN}"), shape("b")):
        turn += more
        answer = send(agent, *turn).json()
        assert answer["messages"] == [user("Hello"), *turn]
        assert [each["id"] for each in answer["appended"]["messages"]] == [
            each["id"] for each in agent.thread("t")[1:]
        ]
    only_new = json.dumps(send(agent, *shape("c")).json()["messages"])
    assert "door code" in only_new
    assert CODE not in only_new
    assert columns_holding(IBAN) == set()
    assert agent.ok("GET", "threads/t/state", subject="mira")["untrusted"]


def test_saying_the_same_again_is_a_new_turn(agent):
    for said in ([user("yes")], [user("yes")], *[[assistant("More?"), user("yes")]] * 2):
        send(agent, *said)
    assert stored(agent) == ["yes", "yes", "More?", "yes", "More?", "yes"]


def test_a_live_result_is_still_capped(agent):
    turn = [user("Look it up"), *SHAPES[0]("a", output=f"Paid {IBAN}. " + "More text. " * 900)]
    answer = send(agent, *turn, token_budget=300).json()
    assert IBAN in answer["messages"][-1]["content"]
    assert (answer["capped"], answer["total_tokens"] <= 300) == (1, True)


def test_a_thread_starts_with_the_settings_of_an_append(agent):
    agent.remember("Keeps bees")
    assert "Keeps bees" in agent.context("open", messages=[], search=BOTH)["context"]
    asked = user("How are my bees?")
    assert send(agent, asked, incognito=True, untrusted=True).json()["messages"] == [asked]
    state = agent.ok("GET", "threads/t/state", subject="mira")
    assert (state["incognito"], state["untrusted"]) == (True, True)
    body = {"subject": "mira", "token_budget": 500, "incognito": True}
    assert agent.send("POST", "threads/open/context", body).status_code == 409


def test_turns_appends_and_contexts_at_once_all_go_through(agent):
    agent.add("t", user("Hello"))
    turns = [lambda: send(agent, user("Twin"), key="one").json()["appended"]] * 2
    others = [lambda: agent.context("t"), lambda: agent.add("t", user("Aside"))] * 2
    first, second, *_rest = at_once(*turns, *others, lambda: agent.remember("Keeps bees"))
    assert first == second
    assert sorted(stored(agent)) == ["Aside", "Aside", "Hello", "Twin"]


def test_the_context_searches_conversations_when_asked_and_allowed(agent, mira):
    agent.add("before", assistant("The ferry leaves from pier nine."))
    agent.add("t", user("Is the ferry large?"), assistant("The ferry takes 300 cars."))
    assert "pier" not in send(agent, user("Where does the ferry leave?")).json()["context"]
    agent.ok("POST", "threads/t/forks", {"subject": "mira", "to": "fork"})
    for thread in ("t", "fork"):
        block = agent.context(thread, search=BOTH)["context"]
        assert "pier nine" in block
        assert block.count("<message ") == 1
    mira.switch("may_search", False)
    assert agent.context("t", search=BOTH)["context"] == ""


def test_what_was_cut_from_the_thread_is_found_and_what_is_sent_is_not(agent):
    agent.add("t", user("Where do we board?"), assistant("The ferry leaves from pier nine."))
    asked, model = "Where does the ferry leave?", Model(agent, thread="t")
    search = {"query": asked, "search": BOTH}
    assert "pier nine" in told(Model(agent).call("search_memory", search))
    assert "pier nine" not in Model(agent).search(asked)
    assert "pier nine" not in told(model.call("search_memory", search))

    block = send(agent, user(asked), search=BOTH, keep_turns=1, summarise=False).json()["context"]
    for found in (block, told(model.call("search_memory", search))):
        assert "pier nine" in found
        assert asked not in found
