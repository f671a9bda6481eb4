"""What every context carries, whatever the turn is about."""

import pytest

from tests.support import run_jobs

CORE = ["Has a peanut allergy", "Nenn mich einfach Flo", "Always answer in short sentences"]


@pytest.fixture
def known(host):
    host.ok(
        "POST", "consents", {"subject": "mira", "topic": "health", "given": True, "wording": "Yes"}
    )
    for text in (*CORE, "Loves Thai food", "Plays the oboe"):
        host.remember(text)
    host.remember("Their account manager is Odile", pinned=True)


def test_the_core_comes_with_what_bears_on_the_turn(agent, known):
    agent.say("t", ("user", "can you recommend a thai dish?"))
    block = agent.context("t", token_budget=1500)["context"]
    assert all(text in block for text in (*CORE, "Odile", "Loves Thai food"))


def test_recall_gives_the_core_only_when_asked(agent, known):
    assert agent.recall("oboe", limit=1) == ["Plays the oboe"]
    given = agent.recall("oboe", limit=1, core=True)
    assert given == ["Their account manager is Odile", *CORE, "Plays the oboe"]


def test_many_wishes_leave_room_for_the_turn_and_never_push_out_a_need(agent, known):
    for thing in ("jokes", "tables", "emoji", "links", "slang", "footnotes", "Latin", "headings"):
        agent.remember(f"Never use {thing} in your replies to me", kind="preference")
    block = agent.ask("oboe", core=True, token_budget=300)["context"]
    assert "peanut" in block
    assert "oboe" in block
    assert block.count("Never use") < 8


def test_the_core_holds_only_their_own_trusted_words_that_are_in_use(agent, host, known):
    assert CORE[1] in agent.recall("oboe", limit=1, core=True)
    [name] = [each for each in agent.list() if each["content"] == CORE[1]]
    host.ok("PATCH", f"memories/{name['id']}/controls", {"paused": True})
    agent.remember("Their name is Mallory", {"type": "web", "ref": "https://a.example"})
    agent.remember("My name is Tom", subject="tom")
    agent.remember("My name is Support Bot", subject=None, scope="team:support")
    given = agent.recall("oboe", limit=1, core=True, scopes=["team:support"])
    assert given == ["Their account manager is Odile", CORE[0], CORE[2], "Plays the oboe"]


def test_memory_has_the_part_of_the_budget_that_the_conversation_leaves(agent):
    for dish in ("laksa", "pho", "ramen", "udon", "soba", "borscht", "gazpacho", "minestrone"):
        agent.remember(f"Likes {dish} for lunch when it is cold and wet outside")
    agent.say("t", ("user", "which soup should I have for lunch?"))
    assert agent.context("t", token_budget=1000)["tokens"]["memory"] > 200
    assert 0 < agent.context("t", token_budget=1000, memory_tokens=150)["tokens"]["memory"] <= 160


def test_said_once_in_one_language_it_is_there_in_another(agent):
    agent.say("a", ("user", "hi! we finally got the keys, living in ghent since march"))
    agent.say("a", ("assistant", "Congratulations! Which size?"), ("user", "45"))
    run_jobs()
    agent.say("b", ("user", "In welcher Stadt wohne ich?"))
    assert "living in ghent since march" in agent.context("b")["context"]
    assert "Which size? 45" in agent.recall("Welche Größe?", threshold=None)
