"""Forks, handoffs, pops and closes must not undo a deletion, a switch or a lack of trust."""

import pytest

from tests.support import Agent, codes, in_days, pass_days, run_jobs, sweep


def post(agent, thread, verb, **body):
    return agent.send("POST", f"threads/{thread}/{verb}", {"subject": "mira", **body})


def branch(agent, thread, verb, to, **body):
    response = post(agent, thread, verb, to=to, **body)
    assert response.status_code == 201, response.content


def learn(agent, thread, text):
    agent.say(thread, ("user", text))
    run_jobs()


def clear(agent, thread, **query):
    agent.ok("DELETE", f"threads/{thread}/messages", subject="mira", **query)


def test_a_pop_brings_back_what_its_words_replaced(agent):
    learn(agent, "a", "I live in Dublin")
    learn(agent, "b", "I moved to Seattle")
    assert ["Seattle" in each for each in agent.recall("live")] == [True]
    post(agent, "b", "pop")
    assert ["Dublin" in each for each in agent.recall("live")] == [True]


def test_a_pop_leaves_what_an_earlier_message_bears_out(agent):
    agent.say("t", ("user", "Green tea is the best"), ("user", "Is green tea the best at night?"))
    agent.remember("Green tea is the best", thread="t")
    assert [post(agent, "t", "pop").json()["deleted"] for _ in range(2)] == [0, 1]


def test_an_incognito_thread_is_closed_to_others_and_stays_so_when_it_has_gone(tenant, agent):
    other = Agent(tenant, "Other")
    agent.remember("Keeps bees")
    for who, thread in ((agent, "p"), (other, "q")):
        who.add(thread, {"role": "user", "content": "Hi"}, incognito=True)
    assert post(other, "q", "handoffs", to="p").status_code == 409
    said = [{"role": "user", "content": "Hello"}]
    assert post(other, "p", "messages", messages=said).status_code == 404
    assert (other.recall("bees"), other.recall("bees", thread="p")) == (["Keeps bees"], [])
    post(agent, "p", "close")
    assert agent.write("Keeps wasps", thread="p").json()["outcome"] == "rejected"


@pytest.mark.parametrize("how", ["as said", "learning off", "copied"])
def test_closing_learns_only_from_what_could_be_learned_when_it_was_said(agent, mira, how):
    mira.switch("may_learn", "" if how == "learning off" else "on")
    agent.say("a", ("user", "Help"), ("assistant", "Next step: we will email the landlord."))
    mira.switch("may_learn", "on")
    branch(agent, "a", "forks", "f")
    post(agent, "f" if how == "copied" else "a", "close")
    run_jobs()
    assert len(agent.list()) == (how == "as said")


def test_a_memory_from_a_copy_withholds_the_original(agent, mira):
    agent.say("a", ("user", "The hives are by the gate"))
    branch(agent, "a", "forks", "f")
    memory = agent.remember("Keeps bees", derived_from=[agent.thread("f")[0]["id"]])
    assert agent.search("hives")
    mira.act("pause", memory)
    assert not agent.search("hives")
    mira.forget(memory)
    assert not agent.search("hives")


def test_a_deletion_reaches_a_fork_whose_parent_has_gone(agent, mira):
    learn(agent, "a", "I live in Cork")
    branch(agent, "a", "forks", "f")
    clear(agent, "a", keep_learned="true")
    agent.say("f", ("assistant", "OK"), ("user", "Hello"))
    options = {"keep_turns": 1, "memory_tokens": 0}
    assert "Cork" in agent.context("f", **options)["context"]
    mira.forget(*agent.list())
    assert "Cork" not in agent.context("f", **options)["context"]
    branch(agent, "f", "handoffs", "h", last_turns=2)
    assert [each["content"] for each in agent.context("h")["messages"]] == [
        "[withheld]",
        "OK",
        "Hello",
    ]


def test_a_lack_of_trust_is_inherited(agent):
    parts = [{"type": "text", "text": "Read this"}, {"type": "document", "source": {"data": "x"}}]
    agent.add("a", {"role": "user", "content": parts})
    branch(agent, "a", "handoffs", "h", instructions="Sum it up")
    branch(agent, "h", "forks", "f")
    agent.say("clean", ("user", "Read this"))
    for thread in ("a", "h", "f", "clean"):
        answer = agent.write(f"Likes {thread} hats", "agent", kind="preference", thread=thread)
        assert ("trusted_source" in codes(answer.json())) == (thread == "clean")


def test_a_fork_of_a_handoff_keeps_its_summary(agent):
    agent.say("a", ("user", "My order number is AB-1234"))
    branch(agent, "a", "handoffs", "h", summary=True)
    branch(agent, "h", "forks", "f")
    assert "AB-1234" in agent.context("f", memory_tokens=0)["context"]


def test_a_state_that_does_not_fit_is_reported(agent):
    body = {"subject": "mira", "state": {"goal": "word " * 300}}
    agent.ok("PUT", "threads/t/state", body, headers={"If-Match": "0"})
    assert [agent.context("t", token_budget=n)["state_omitted"] for n in (100, 900)] == [
        True,
        False,
    ]


def test_a_merged_wording_does_not_outlive_a_pause_of_its_keeper(agent, mira):
    agent.remember("The user loves jazz", observed_at=in_days(-9))
    keeper = agent.remember("Loves jazz", observed_at=in_days(-5))
    sweep()
    assert agent.recall("jazz", as_of=in_days(-7)) == ["Loves jazz"]
    mira.act("pause", keeper)
    assert agent.recall("jazz", as_of=in_days(-7)) == []


def test_what_was_given_an_end_is_not_promoted(agent):
    for thread in "ab":
        agent.remember("Is in room 12", scope=f"thread:{thread}", expires_at=in_days(1))
    sweep()
    assert (agent.recall("room"), len(agent.recall("room", thread="a"))) == ([], 1)


def test_a_promoted_memory_leaves_its_messages_in_search(agent):
    for thread in "ab":
        agent.say(thread, ("user", "A quiet room, please"))
        agent.remember("A quiet room", scope=f"thread:{thread}", thread=thread)
    sweep()
    pass_days(70)
    sweep()
    [kept] = agent.recall("room")
    assert (kept.removesuffix(", please"), len(agent.search("room"))) == ("A quiet room", 2)
