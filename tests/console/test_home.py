"""The first of a person's pages: themes, search, questions, and notices that are true."""

import pytest

from tests.console.forms import Browser
from tests.imports.steps import preview
from tests.support import run_jobs


def groups(person, **query):
    listed = person.get("/me", query).context["groups"]
    return {str(heading): [each.content for each in found] for heading, found in listed}


def test_memories_are_grouped_by_theme(agent, mira):
    for text in ("Works as a surveyor", "Lives in Cork", "Her manager at the office is Tom"):
        agent.remember(text)
    found = groups(mira)
    assert (found["Home"], "Works as a surveyor" in found["Work and study"]) == (
        ["Lives in Cork"],
        True,
    )
    assert list(found).index("Home") < list(found).index("Work and study")


@pytest.mark.parametrize(
    ("words", "heading"),
    [
        ("whippets", "With these words"),
        ("dog", "Closest in meaning"),
        ("Hund", "Closest in meaning"),
    ],
)
def test_search_goes_by_meaning_and_finds_what_is_paused(agent, mira, words, heading):
    mira.act("pause", agent.remember("Travels with a whippet"))
    agent.remember("Pays by invoice")
    agent.remember("Walks a whippet every morning", subject="tom")
    assert groups(mira, q=words) == {heading: ["Travels with a whippet"]}


def test_one_line_counts_every_question(agent, mira):
    hobbies = "sail ski knit bake row fence paint climb juggle sing fish golf"
    for hobby in hobbies.split():
        agent.remember(f"May {hobby}", "inference", key=hobby)
    page = mira.page("/me")
    assert ("12 questions for you" in page, "The rest appear" in page) == (True, True)


@pytest.mark.parametrize(("button", "recalled"), [("Yes", ["May sail"]), ("No", [])])
def test_a_question_is_answered_on_the_memorys_own_page(agent, mira, button, recalled):
    browser, guess = Browser(mira), agent.remember("May sail", "inference")
    answered = browser.send(browser.form(f"/me/memories/{guess['id']}", button))
    assert (answered.status_code, agent.recall()) == (200, recalled)
    assert "question for you" not in mira.page("/me")


def test_activity_does_not_count_messages_as_memories(agent, mira):
    agent.remember("Keeps bees")
    agent.say("t", ("assistant", "Bees need water in summer."))
    assert len(agent.recall("bees", search=["memories", "messages"])) == 2
    assert "Coach was given 1 memory" in mira.page("/me/activity")


def test_adding_says_when_no_assistant_can_use_it(mira):
    assert "Assistants can use it" in mira.submit("/me/add", content="Keeps bees", kind="fact")
    mira.switch("may_use", False)
    assert "No assistant uses it" in mira.submit("/me/add", content="Skis", kind="fact")


def test_an_import_speaks_to_the_person(agent, mira):
    mira.forget(agent.remember("Owns a red kayak"), block="on")
    address = preview(mira, "Owns a red kayak")
    run_jobs()
    assert "You asked that this not be learned again" in mira.page(address)
