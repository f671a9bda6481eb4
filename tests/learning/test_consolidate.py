import re

import pytest

from tests.privacy.desk import latest
from tests.support import (
    Agent,
    Person,
    as_owner,
    columns_holding,
    in_days,
    pass_days,
    run_jobs,
    sweep,
)

TWINS = ["The user loves zzjazz", "Loves zzjazz"]


def decisions():
    return [
        action
        for (action,) in as_owner("SELECT action FROM consolidation_decision ORDER BY created_at")
    ]


def test_a_merge_can_be_inspected_and_reversed(agent, reviewer):
    for text in TWINS:
        agent.remember(text)
    reviewer.submit("/staff/learning")
    run_jobs()
    assert [each["content"] for each in agent.list(status="active")] == [TWINS[1]]
    page = reviewer.page(f"/staff/learning/passes/{latest('consolidation_pass')}")
    assert all(each in page for each in (*TWINS, "says the same", "Undo"))
    reviewer.submit(f"/staff/learning/decisions/{latest('consolidation_decision')}/undo")
    sweep()
    assert sorted(each["content"] for each in agent.list(status="active")) == sorted(TWINS)
    assert [len(each["sources"]) for each in agent.list()] == [1, 1]


def test_a_merged_memory_outlives_one_thread_and_goes_whole_when_deleted(agent, mira):
    for thread, text in zip("ab", TWINS, strict=True):
        agent.say(thread, ("user", "Hello"))
        kept = agent.remember(text, thread=thread)
    sweep()
    agent.ok("DELETE", "threads/b/messages", subject="mira")
    assert agent.recall() == [TWINS[1]]
    mira.forget(kept)
    assert columns_holding("zzjazz") == set()


def test_a_procedure_a_limit_and_the_persons_own_words_are_left_alone(agent, admin, mira):
    mira.submit("/me/add", content="The user loves opera", kind="fact")
    mira.submit("/me/add", content="Loves opera", kind="fact")
    for text in ("Greet the user warmly", "Greet user warmly"):
        admin.approve(agent.remember(text, kind="procedure"))
    agent.remember(TWINS[0], allowed_uses=["music"])
    agent.remember(TWINS[1])
    sweep()
    assert (len(agent.list(status="active")), decisions()) == (6, [])


def test_what_recurs_across_threads_is_promoted_and_outlives_them(agent):
    agent.remember("Wants a quiet room", scope="thread:a")
    agent.remember("Needs a cot", scope="thread:a")
    sweep()
    assert agent.recall() == []
    agent.remember("Wants a quiet room", scope="thread:b")
    sweep()
    assert (agent.recall(), decisions()) == (["Wants a quiet room"], ["promoted"] * 2)
    pass_days(70)
    sweep()
    assert [each["content"] for each in agent.list()] == ["Wants a quiet room"]


def test_slight_episodes_fade_when_unused(agent):
    agent.remember("Bought stamps", kind="episode", importance=0.2)
    agent.remember("Maybe saw a fox", kind="episode", confidence=0.3)
    agent.remember("Mislaid an umbrella", kind="episode", importance=0.2)
    agent.remember("Won the marathon", kind="episode", importance=0.9)
    agent.remember("Owns a stapler", importance=0.1)
    pass_days(20)
    agent.recall("umbrella", limit=1)
    pass_days(20)
    sweep()
    assert sorted(agent.recall()) == ["Mislaid an umbrella", "Owns a stapler", "Won the marathon"]
    assert decisions() == ["faded"] * 2


def hikes(agent, count):
    places = ["zzWicklow", "the Alps", "Snowdonia", "the Pyrenees"][:count]
    return [
        agent.remember(f"Went hiking in {place}", kind="episode", observed_at=in_days(-9 + n))
        for n, place in enumerate(places)
    ]


def reflections(agent):
    return [
        m["content"] for m in agent.list(status="active") if m["source"]["type"] == "reflection"
    ]


def test_a_reflection_is_rebuilt_from_the_episodes_that_survive(agent, mira):
    episodes = hikes(agent, 4)
    sweep()
    [first] = reflections(agent)
    assert first.startswith("Keeps coming up: hiking (4 times")
    mira.forget(episodes[0])
    assert reflections(agent) == []
    sweep()
    assert reflections(agent)[0].startswith("Keeps coming up: hiking (3 times")
    mira.forget(episodes[1])
    sweep()
    assert reflections(agent) == []


def test_a_model_reflects_and_its_words_go_with_an_episode(agent, mira, allowed):
    episodes = hikes(agent, 3)
    allowed.answer({str(n): "unrelated" for n in (1, 2, 3)})
    allowed.answer({"reflection": "Often goes hiking, as in zzWicklow"})
    sweep()
    assert reflections(agent) == ["Often goes hiking, as in zzWicklow"]
    mira.forget(episodes[0])
    assert columns_holding("zzWicklow") == set()


@pytest.mark.parametrize(
    ("texts", "decided"),
    [
        (("Takes the 8:15 train", "Takes the 8:50 train"), "superseded"),
        (("Ticket 4411 is about a refund", "Is good at explaining refund tickets"), "flagged"),
    ],
)
def test_a_models_word_retires_only_what_is_on_one_matter(agent, allowed, texts, decided):
    for text in texts:
        agent.remember(text)
    allowed.answer({"1": "changed"})
    sweep()
    assert decisions() == [decided]
    assert len(agent.recall()) == (1 if decided == "superseded" else 2)


def test_the_profile_is_a_capped_index_with_topics_on_demand(agent, host):
    dishes = [
        f"Likes to eat {each} for dinner" for each in ("soup", "rice", "pasta", "curry", "fish")
    ]
    for n, text in enumerate(dishes):
        agent.remember(text, key=f"dish{n}", importance=1 - n / 10)
    home = agent.remember("Lives in Dublin")
    found = agent.ok("GET", "profile", subject="mira")
    topics = {
        t["topic"]: (t["count"], [m["content"] for m in t["memories"]]) for t in found["topics"]
    }
    assert topics == {"home": (1, ["Lives in Dublin"]), "food": (5, dishes[:3])}
    small = agent.ok("GET", "profile", subject="mira", token_budget=105)["context"]
    assert ("Dublin" in small, "soup" in small, "pasta" in small) == (True, True, False)
    assert agent.recall("", topic="food") == dishes

    page = Person(host, "mira").page("/me")
    assert f"/me/memories/{home['id']}" in page
    assert "last visit" not in page
    agent.remember("Keeps bees")
    assert "1 memory is new since your last visit" in Person(host, "mira").page("/me")


def test_the_playground_answers_with_memory_and_without(reviewer, allowed):
    path = "/staff/learning/playground"
    allowed.answer("Noted")
    said = {"number": 1, "quote": "I live in Dublin", "content": "Lives in Dublin"}
    allowed.answer({"statements": [said | {"kind": "fact", "importance": 0.8}]})
    assert "Added" in reviewer.post(path, {"text": "I live in Dublin"}).text
    reviewer.submit(path, new="")
    allowed.answer("In zzDublin")
    allowed.answer({"statements": []})
    allowed.answer("No zzidea")
    page = reviewer.post(path, {"text": "Where do I live?"}).text
    assert page.index("In zzDublin") < page.index("Memory off") < page.index("No zzidea")
    assert ["Dublin" in str(each) for each in allowed.requests[3::2]] == [True, False]
    reviewer.submit(path, forget="")
    assert columns_holding("Dublin") == set()


@pytest.mark.parametrize("thread", ["t", None])
@pytest.mark.parametrize("note_first", [True, False])
def test_what_was_learned_and_noted_from_one_message_is_one_memory(agent, mira, thread, note_first):
    agent.say("t", ("user", "My birthday is 3 March. My dog is called zzRex."))
    if not note_first:
        run_jobs()
    fields = {"thread": thread} if thread else {}
    note = agent.remember("Their birthday is 3 March", "agent", **fields)
    agent.remember("Their sister's birthday is 5 March", "agent", **fields)
    run_jobs() if thread or note_first else sweep()
    assert sorted(agent.recall()) == [
        "My dog is called zzRex",
        "Their birthday is 3 March",
        "Their sister's birthday is 5 March",
    ]
    mira.forget(note)
    assert not [each for each in agent.list() if "3 March" in each["content"]]


def test_a_note_of_half_a_statement_does_not_lose_the_other_half(agent):
    said = "ich wohne seit mai in graz und hab eine katze"
    agent.say("t", ("user", said))
    agent.remember("Wohnt seit Mai in Graz", "agent", thread="t")
    run_jobs()
    assert agent.recall() == [said]


@pytest.mark.parametrize(
    ("said", "note", "left"),
    [
        ("my husband is a pilot", "Is a pilot", 2),
        ("my wife plays the cello", "Plays the cello", 2),
        ("I work at Siemens as an engineer", "Works at Siemens", 1),
    ],
)
def test_a_note_never_takes_the_place_of_words_that_say_more_or_other(agent, said, note, left):
    agent.say("t", ("user", said))
    agent.remember(note, "agent")
    sweep()
    assert (said in agent.recall(), len(agent.recall())) == (True, left)


def test_a_pass_is_listed_by_its_person_and_what_it_decided(agent, reviewer):
    agent.say("t", ("user", "I live in Dublin."))
    run_jobs()
    page = reviewer.page("/staff/learning")
    assert ("Extraction for <bdi>mira</bdi>" in page, "Added: 1" in page) == (True, True)


def test_the_playground_is_not_offered_as_an_agent(tenant, agent, admin):
    admin.post("/staff/learning/playground", {"text": "I live in Dublin"})
    assert ("Playground",) in as_owner("SELECT name FROM tenants_agent")
    for path in ("recall", "agents", "learning/settings", "privacy/settings"):
        page = re.sub(r"<nav.*?</nav>", "", admin.page(f"/staff/{path}"), flags=re.DOTALL)
        assert ("Coach" in page, "Playground" in page) == (True, False), path
    Agent(tenant, "Playground")
    assert "Playground</option>" in admin.page("/staff/recall")
