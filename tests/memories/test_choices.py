"""A person's choice is about the fact, and not the row."""

import json
import random
import re

import pytest

from tests.imports.steps import act, preview
from tests.privacy.desk import latest
from tests.support import Agent, as_owner, codes, columns_holding, item, run_jobs

# The word that gives it away; the person's words, an echo, a note, a twin, a line from another
# assistant and a summary; and what they correct it to.
FACTS = [
    (
        "Cork",
        "I live in Cork.",
        "So you live in Cork.",
        "Lives in Cork",
        "Wohnt in Cork",
        "Their home is in Cork",
        "The customer lives in Cork and asked about delivery",
        "I live in Galway",
    ),
    (
        "Emma",
        "My daughter is called Emma.",
        "Got it, your daughter's name is Emma.",
        "Has a daughter called Emma",
        "Their daughter is called Emma",
        "A une fille qui s'appelle Emma",
        "Wants a present for their daughter Emma",
        "My daughter is called Clara",
    ),
    (
        "Initech",
        "Ich arbeite bei Initech.",
        "Verstanden, du arbeitest bei Initech.",
        "Works at Initech",
        "Is employed by Initech",
        "Arbeitet bei Initech",
        "Works at Initech and needs invoices by Friday",
        "Works at Hooli",
    ),
]
NEIGHBOURS = ["I keep bees.", "I play the oboe.", "Tengo un perro.", "I love Thai food."]


def everything(reader, word):
    """Every route by which an agent reads, as one text each."""
    query, both = f"{word} home family work bees oboe perro food weather", ["memories", "messages"]
    listed = reader.list()
    reader.say("new", ("user", "What do you know about me?"))
    call = {"name": "search_memory", "arguments": {"query": query}}
    search = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    routes = {
        "recall": reader.ask(query, limit=50),
        "history": reader.ask(query, limit=50, as_of="2100-01-01T00:00Z"),
        "messages": reader.ask(query, limit=50, search=["messages"]),
        "list": listed,
        "revisions": [reader.ok("GET", f"memories/{each['id']}/revisions") for each in listed],
        "profile": reader.ok("GET", "profile", subject="mira"),
        "notices": reader.ok("GET", "notices", subject="mira"),
        "new context": reader.context("new", search=both, query=query),
        "old context": reader.context("old"),
        "old summary": reader.context("old", keep_turns=1),
        "transcript": reader.thread("old"),
        "mcp": reader.ok("POST", "/mcp", search, headers={"Memory-Subject": "mira"}),
        "mem0": reader.ok("POST", "/mem0/v3/memories/", {"filters": {"user_id": "mira"}}),
    }
    return {name: json.dumps(answer, ensure_ascii=False) for name, answer in routes.items()}


def holding(word, routes):
    return {name for name, text in routes.items() if word in text}


@pytest.mark.parametrize("fact", FACTS, ids=lambda fact: fact[0])
@pytest.mark.parametrize("control", ["correct", "pause", "delete"])
def test_a_choice_holds_on_every_route_however_it_came(tenant, agent, host, mira, control, fact):
    """The order of the roads, the memory that is chosen and the way of choosing are drawn."""
    word, said, echo, note, twin, imported, summary, corrected = fact
    draw, other = random.Random(f"{control} {word}"), Agent(tenant, "Other")
    beside, later, written = draw.sample(NEIGHBOURS, 3)

    def talk():
        turns = ("user", f"{beside} {said}"), ("assistant", f"{echo} The weather is fine.")
        ids = agent.say("old", *turns, ("user", later), ("assistant", "Noted."))
        agent.remember(summary, "summary", derived_from=ids[:1])

    roads = [
        talk,
        lambda: act(mira, preview(mira, imported), "start"),
        lambda: other.remember(twin, "agent"),
        lambda: agent.remember(note, "agent"),
        lambda: agent.remember(written),
    ]
    for road in draw.sample(roads, len(roads)):
        road()
    run_jobs()
    before = everything(other, word)
    assert holding(word, before) >= set(before) - {"old summary", "profile"}

    stating = [m for m in host.list(status="active") if word in m["content"] != summary]
    memory, on_page = draw.choice(sorted(stating, key=lambda m: m["content"])), draw.random() < 0.5
    if control == "correct":
        mira.correct(memory, corrected) if on_page else host.edit(memory, corrected)
    elif control == "pause" and on_page:
        mira.act("pause", memory)
    elif control == "pause":
        host.ok("PATCH", f"memories/{memory['id']}/controls", {"paused": True})
    else:
        mira.forget(memory) if on_page else host.ok("DELETE", f"memories/{memory['id']}")

    for _before_and_after_the_jobs in range(2):
        after = everything(other, word)
        assert holding(word, after) == set(), [(e["content"], e["status"]) for e in host.list()]
        assert holding(beside[:-1], after) >= {"recall", "messages", "list", "old context"}
        assert holding("The weather is fine", after) >= {"messages", "old context"}
        assert "recall" in holding(written, after)
        run_jobs()
    if control == "correct":
        assert holding(corrected, after) >= {"recall", "old context"}
    if control == "pause":
        mira.act("resume", memory)
        run_jobs()
        assert holding(word, everything(other, word)) >= holding(word, before)


def test_the_page_shows_what_else_says_the_same_and_spares_what_is_ticked(agent, host, mira):
    memory = agent.remember("Has a daughter called Emma")
    twin, spared = (
        agent.remember(e) for e in ("Their daughter is called Emma", "Hat eine Tochter namens Emma")
    )
    alike, son = (
        agent.remember("Picks up her daughter Emma at four"),
        agent.remember("Has a son called Leo"),
    )
    echo, spared_echo = agent.say(
        "t",
        ("assistant", "So your daughter is called Emma."),
        ("assistant", "Your daughter Emma will love it."),
    )
    page = mira.page("/me/delete", id=memory["id"])
    offered = set(re.findall(r'name="spare" value="(.+?)"', page))
    assert offered == {twin["id"], spared["id"], alike["id"], echo, spared_echo}
    listed = host.ok("GET", f"memories/{memory['id']}/sayings")
    assert [each["id"] for each in listed["alike"]] == [alike["id"]]

    mira.forget(memory, spare=[spared["id"], spared_echo])
    assert sorted(agent.recall()) == [son["content"], spared["content"]]
    assert agent.search("daughter Emma") == ["Your daughter Emma will love it."]
    assert host.send("GET", f"memories/{twin['id']}").status_code == 404
    [question] = host.ok("GET", "questions", subject="mira")["results"]
    assert (question["content"], question["reason"]) == (alike["content"], "like_withdrawn")
    mira.submit(f"/me/questions/{question['id']}", right="yes")
    assert alike["content"] in agent.recall()
    assert host.ok("GET", "questions", subject="mira")["results"] == []


def test_a_twin_that_arrives_after_the_preview_stops_the_deletion(agent, mira):
    memory = agent.remember("Owns a red kayak")
    shown = re.search(r'name="shown" value="(.+?)"', mira.page("/me/delete", id=memory["id"]))[1]
    agent.remember("Has a red kayak")
    again = mira.post("/me/delete", {"id": memory["id"], "shown": shown, "block": "on"}).text
    assert (len(agent.recall()), 'name="block" checked' in again) == (2, True)


def test_the_api_reports_what_else_went_and_never_deletes_a_look_alike(agent, host):
    texts = "Paid the 2024 club dues", "Has paid the club dues for 2024", "Paid the 2025 club dues"
    memory, _twin, other = (agent.remember(text) for text in texts)
    answer = agent.send("DELETE", f"memories/{memory['id']}")
    assert (answer.status_code, answer["Memory-Also"][:6]) == (204, "same=1")
    assert [each["id"] for each in host.list()] == [other["id"]]


def test_a_deletion_reaches_each_statement_within_a_memory(agent, mira):
    memory = agent.remember("I live in Porto and I have a dog called Bruno")
    agent.remember("Lives in Porto with her husband Rui")
    agent.remember("Her sister lives in Porto")
    assert len(agent.recall()) == 3
    mira.forget(memory)
    assert agent.recall() == ["Her sister lives in Porto"]


@pytest.mark.parametrize("api", ["chat", "responses", "anthropic"])
def test_a_tool_calls_arguments_lose_the_sentence_too(agent, mira, api):
    given = {"content": "Lives in Malmö. Keeps bees.", "type": "fact"}
    called = {"name": "save", "arguments": json.dumps(given)}
    call, result = {
        "chat": (
            {"role": "assistant", "tool_calls": [{"id": "c", "function": called}]},
            {"role": "tool", "tool_call_id": "c", "content": "ok"},
        ),
        "responses": (
            {"type": "function_call", "call_id": "c", **called},
            {"type": "function_call_output", "call_id": "c", "output": "ok"},
        ),
        "anthropic": (
            {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "input": given}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c"}]},
        ),
    }[api]
    agent.add("t", {"role": "user", "content": "Hello"}, {"item": call}, {"item": result})
    memory = agent.remember("Lives in Malmö")
    assert "Malm" in str(agent.context("t")["messages"])
    mira.forget(memory)
    sent = str(agent.context("t")["messages"])
    assert ("Malm" in sent, "[withheld] Keeps bees." in sent) == (False, True)


def test_a_corrected_memory_lists_its_old_source_without_the_quote(agent, mira):
    source = {"type": "user", "quote": "I live in Cork"}
    memory = agent.ok("POST", "memories", item("Lives in Cork") | {"source": source})["memory"]
    assert [each["quote"] for each in agent.read(memory)["sources"]] == ["I live in Cork"]
    mira.correct(memory, "I live in Galway")
    assert [each["quote"] for each in agent.read(memory)["sources"]] == [None, None]


def test_a_late_job_does_not_bring_back_a_corrected_summary(agent, mira):
    inputs = [agent.remember("Keeps bees")["id"]]
    summary = agent.remember("Sells honey at the market", "summary", derived_from=inputs)
    mira.correct(summary, "I give all my honey away")
    for late in ("Sells honey at the market", "They sell honey at the market"):
        assert agent.write(late, "summary", derived_from=inputs).status_code == 422


def test_rewording_a_memory_withdraws_nothing(agent, mira):
    memory = agent.remember("lives in Cork")
    agent.say("t", ("assistant", "So you live in Cork."))
    mira.correct(memory, "I live in Cork")
    assert agent.search("Cork") == ["So you live in Cork."]
    assert agent.write("Lives in Cork", "agent").status_code < 300


def test_a_pause_holds_for_a_rewording_a_key_and_a_new_message(agent, host, mira):
    job = agent.remember("Works at Initech")
    drink = agent.remember("Drinks tea", key="drink")
    mira.act("pause", job, drink)
    assert "like_paused" in codes(agent.write("I work for Initech").json())
    agent.remember("Prefers coffee", key="drink")
    agent.remember("Her brother plays chess")
    agent.say("t", ("user", "I work at Initech. Is it far to Dublin?"))
    for _before_and_after_the_jobs in range(2):
        assert agent.recall() == ["Her brother plays chess"]
        assert agent.search("Initech Dublin", threshold=0) == ["[withheld] Is it far to Dublin?"]
        run_jobs()
    assert "I work at Initech." in str(agent.context("t")["messages"])
    mira.act("resume", job)
    assert "I work for Initech" in str(host.list(status="active"))
    assert agent.search("Initech") == ["I work at Initech. Is it far to Dublin?"]


@pytest.mark.parametrize(
    ("blocked", "again", "other"),
    [
        ("Owns a red kayak", "Has a red kayak", "Likes red wine"),
        ("Has a red kayak", "Owns a red kayak", "Owns a red bicycle"),
        ("Works at Initech", "Is employed by Initech", "Works from home on Fridays"),
        ("Hat eine Tochter namens Emma", "Die Tochter heißt Emma", "Hat einen Sohn namens Leo"),
    ],
)
def test_a_block_knows_a_rewording_and_keeps_no_text(agent, mira, blocked, again, other):
    word = max(set(blocked.split()) & set(again.split()), key=len)
    memory = agent.remember(blocked)
    assert columns_holding(word)
    mira.forget(memory, block="on")
    assert (columns_holding(word), as_owner("SELECT 1 FROM memories_embedding")) == (set(), [])
    assert agent.write(again).json()["outcome"] in ("rejected", "proposed")
    assert agent.write(other).json()["outcome"] == "stored"
    agent.say("t", ("assistant", again))
    assert (agent.recall(), agent.search(word)) == ([other], [])
    mira.submit("/me/settings/blocks")
    assert agent.search(word) == [again]


def test_what_the_person_called_wrong_is_not_stored_as_a_note(agent, host, mira):
    agent.remember("Is learning the oboe", "inference")
    [question] = host.ok("GET", "questions", subject="mira")["results"]
    mira.submit(f"/me/questions/{question['id']}", right="no")
    mira.correct(agent.remember("Lives in Cork"), "I live in Galway")
    train = agent.remember("Takes the train")
    agent.remember("Does not take the train")
    [conflict] = host.ok("GET", "conflicts", subject="mira")["results"]
    mira.submit(f"/me/conflicts/{conflict['id']}", keep=train["id"])

    for text in ("They are learning the oboe", "The user lives in Cork", "Does not take the train"):
        assert codes(agent.write(text, "agent").json()) == ["declined_before"]
    assert sorted(agent.recall()) == ["I live in Galway", "Takes the train"]
    # They may change their own mind.
    agent.say("t", ("user", "I am learning the oboe"))
    run_jobs()
    assert "I am learning the oboe" in agent.recall()


@pytest.mark.parametrize("dated", [False, True])
def test_a_deleted_conversation_does_not_come_back(agent, mira, dated):
    said = [("user", "I live in Cork"), ("assistant", "Lovely.")]
    at = {"at": "2026-05-01T10:00:00+02:00"} if dated else {}
    messages = [{"role": role, "content": text, **at} for role, text in said]
    agent.add("t", *messages)
    run_jobs()
    assert agent.recall() == ["I live in Cork"]
    mira.submit(f"/me/conversations/{latest('threads_thread')}/delete")
    new = {"role": "user", "content": "I keep bees"}
    answer = agent.add("another" if dated else "t", *messages, new)
    run_jobs()
    assert (len(answer["messages"]), codes(answer)) == (1, ["withdrawn"])
    assert (columns_holding("Cork"), agent.recall()) == (set(), ["I keep bees"])
    # The model is still sent a live turn that happens to have the same words.
    context = agent.context("t", messages=messages[:1])
    assert context["messages"][-1]["content"] == "I live in Cork"
    run_jobs()
    assert (agent.recall(), agent.search("Cork")) == (["I keep bees"], [])


def test_a_conversation_is_deleted_with_do_not_learn_this_again(agent, mira):
    agent.say("t", ("user", "I own a red kayak"))
    run_jobs()
    path = f"/me/conversations/{latest('threads_thread')}/delete"
    assert (agent.recall(), "learn this again" in mira.page(path)) == (["I own a red kayak"], True)
    mira.submit(path, learned="delete", block="on")
    agent.say("other", ("user", "I have a red kayak"))
    run_jobs()
    assert agent.recall() == []


@pytest.mark.parametrize("keep", ["yes", "no"])
def test_a_key_that_asks_first_asks_before_it_deletes(tenant, agent, mira, host, keep):
    careful, memory = Agent(tenant, "Careful", asks_person=True), agent.remember("Keeps bees")
    model = {"Memory-Caller": "model"}
    assert careful.send("DELETE", f"memories/{memory['id']}", headers=model).status_code == 202
    assert careful.send("DELETE", f"/mem0/v1/memories/{memory['id']}/").status_code == 409
    assert careful.ok("DELETE", "memories", subject="mira", headers=model) == {"deleted": 0}
    assert (agent.recall(), "wants to delete" in mira.page("/me")) == (["Keeps bees"], True)
    [question] = host.ok("GET", "questions", subject="mira")["results"]
    mira.submit(f"/me/questions/{question['id']}", right=keep)
    assert agent.recall() == (["Keeps bees"] if keep == "yes" else [])
    assert host.ok("GET", "questions", subject="mira")["results"] == []


@pytest.mark.parametrize("other", ["zomapuvuritix", "zodiperipavax", "zoporifemevux"])
def test_a_memory_with_another_unknown_name_is_never_deleted_as_a_twin(host, other):
    kept, going = host.remember("Note zopiraripamex"), host.remember(f"Note {other}")
    assert host.send("DELETE", f"memories/{going['id']}").status_code == 204
    assert [each["id"] for each in host.list()] == [kept["id"]]
