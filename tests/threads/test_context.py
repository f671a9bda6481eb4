import itertools

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryconsole.recall import build
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.threads import append, items, window
from tests.support import as_owner, run_jobs
from tests.threads.shapes import SHAPES, assert_valid, assistant, chat, user

WORDS = st.integers(0, 120).map(lambda n: "Order AB-1234 failed. " * (n // 4) + "ok")


@st.composite
def conversations(draw):
    """With results that are late, lost, repeated or without a call."""
    shape, ids, said = draw(st.sampled_from(SHAPES)), itertools.count(), []
    for _turn in range(draw(st.integers(1, 6))):
        said.append(user(draw(WORDS)))
        for _step in range(draw(st.integers(0, 2))):
            names = [f"c{next(ids) % 4}" for _ in range(draw(st.integers(1, 2)))]
            said += shape(*names, output=draw(WORDS) * 3)
        said += [assistant(draw(WORDS))] * draw(st.booleans())
    for _fault in range(draw(st.integers(0, 2))):
        moved = said.pop(draw(st.integers(0, len(said) - 1))) if len(said) > 1 else user("Hi")
        for _copy in range(draw(st.integers(0, 2))):
            said.insert(draw(st.integers(0, len(said))), moved)
    return [{"role": "system", "content": "Be brief."}] * draw(st.booleans()) + said


def entries(said):
    turns = itertools.accumulate(items.read(each).role == "user" for each in said)
    return [
        window.Entry(at, turn, each, items.read(each), items.size(each))
        for at, (each, turn) in enumerate(zip(said, turns, strict=True), 1)
    ]


@given(conversations(), st.integers(1, 600))
def test_turns_are_always_valid_and_the_last_fits_or_says_why_not(said, room):
    turns = window.whole_turns(entries(said))
    for turn in turns:
        assert_valid([entry.body for entry in turn])
    last = turns[-1] if turns else []
    try:
        *parted, fitted = window.fit_last(last, room)
    except window.TurnTooLarge:
        assert window.size(map(window.compact, last)) > room
    else:
        assert sum(items.size(entry.body) for entry in fitted) <= room
        given = itertools.chain(*parted, fitted)
        assert [entry.position for entry in given] == [entry.position for entry in last]


OPTIONS = st.builds(
    build.Options,
    token_budget=st.integers(20, 1500),
    keep_turns=st.none() | st.integers(1, 4),
    max_result_tokens=st.integers(1, 300),
    summarise=st.booleans(),
    search=st.sampled_from([["memories"], ["memories", "messages"]]),
    summary_tokens=st.none() | st.integers(0, 2000),
    memory_tokens=st.sampled_from([0, 0, None, 2000]),
)


@settings(max_examples=40)
@given(said=conversations(), options=OPTIONS)
def test_a_built_context_always_fits_and_is_valid(tenant, agent, monkeypatch, said, options):
    monkeypatch.setattr(build, "CHUNK", 3)
    actor = Actor(tenant, key=agent.key)
    with tenant_scope(tenant.id):
        agent.remember("Ordered AB-1234 twice")
        messages = [append.NewMessage(item=each) for each in said]
        rows, _removed = append.append(actor, "t", subject="mira", messages=messages)
        stored = [build._entry(row, {}) for row in rows]
        opening, rest = ([e for e in stored if bool(e.turn) == later] for later in (False, True))
        turns = window.whole_turns(rest)
        try:
            built = build.build(actor, "t", subject="mira", options=options)
        except window.TurnTooLarge:
            needed = opening + [window.compact(entry) for turn in turns[-1:] for entry in turn]
            assert window.size(needed) > options.token_budget
        else:
            assert sum(map(items.size, built.messages)) == built.total <= options.token_budget
            assert_valid(built.messages)
            sent = len(built.messages) - len(opening) - bool(built.block)
            # Only a last turn that cannot fit may be parted.
            if turns and sent < len(turns[-1]):
                needed = [*opening, *map(window.compact, turns[-1])]
                assert window.size(needed) > options.token_budget
                assert {entry.reading.role for entry in turns[-1][: 1 - sent or None]} == {"user"}
            else:
                assert sent in itertools.accumulate(map(len, reversed(turns))) or not turns
        transaction.set_rollback(True)


def test_a_short_thread_goes_as_it_is_with_memory_after_the_instructions(agent):
    agent.remember("Keeps bees")
    said = [{"role": "system", "content": "Be brief."}, user("Any bees?"), *SHAPES[1]("a", "b")]
    agent.add("t", *said)
    built = agent.context("t")
    first, carrier, *rest = built["messages"]
    assert ([first, *rest], carrier["content"]) == (said, built["context"])
    assert "Keeps bees" in built["context"]
    assert (built["saved_tokens"], built["tokens"]["summary"]) == (0, 0)
    assert agent.context("t", context_role="none")["messages"] == said


def support_thread(agent):
    agent.add(
        "t",
        user("I live in Dublin. My order number is AB-1234."),
        *chat("a", output="Error 502: the depot is unreachable. " + "Filler. " * 300),
        assistant("The lookup failed. I will try the courier next."),
        user("Thanks. I moved to Seattle."),
        assistant("Noted."),
        user("And now?"),
        *chat("b", output="Scan. " * 300),
        assistant("It is moving."),
        user("Good"),
        *chat("c", output="Page. " * 3000),
    )


def test_trimming_caps_compacts_and_summarises(agent):
    support_thread(agent)
    built = agent.context("t", keep_turns=2, keep_result_turns=1, max_result_tokens=100)
    assert (built["trimmed_turns"], built["compacted"], built["capped"]) == (2, 1, 1)
    assert built["messages"][1] == user("And now?")
    assert built["saved_tokens"] > 6000
    summary = built["context"]
    assert (
        "[turn 1, user] I live in Dublin. (contradicted in turn 2)\n- [turn 2, user] I moved"
        in summary
    )
    assert "Identifiers:\n- [turn 1, user] My order number is AB-1234." in summary
    assert "[turn 1, tool, untrusted] Error 502" in summary
    assert as_owner("SELECT run_at <= now() FROM jobs_job WHERE kind = 'threads.learn'") == [
        (True,)
    ]
    assert (
        agent.context("t", token_budget=50_000, after_turns=9, keep_turns=2)["trimmed_turns"] == 0
    )


def test_one_turn_that_is_too_large_is_a_clear_error(agent):
    agent.add("t", user("word " * 500))
    answer = agent.send("POST", "threads/t/context", {"subject": "mira", "token_budget": 100})
    assert (answer.status_code, answer.json()["code"]) == (422, "turn_too_large")


@pytest.mark.parametrize("unanswered", [2, 130])
def test_unanswered_messages_never_block_the_next(agent, unanswered):
    agent.add("t", *(user(f"Log {n}: " + "word " * 700) for n in range(unanswered)))
    question = [user("I pasted the logs."), user("What went wrong?")]
    context = agent.context("t", token_budget=500, messages=question)
    assert context["messages"][-2:] == question
    assert context["total_tokens"] <= 500


@pytest.mark.parametrize("withdraw", ["forget", "pause", "correct"])
def test_no_summary_or_search_says_what_was_withdrawn(agent, mira, withdraw):
    agent.add(
        "t",
        user("I live in Dublin."),
        assistant("OK"),
        user("I work at Acme."),
        assistant("OK"),
        user("Hi"),
    )
    agent.ok("POST", "threads/t/forks", {"subject": "mira", "to": "f"})
    run_jobs()

    def said():
        summaries = [agent.context(each, keep_turns=1)["context"] for each in "tf"]
        return [
            *summaries,
            str(agent.search("Dublin Acme")),
            agent.ok("GET", "profile", subject="mira")["context"],
        ]

    assert all("Dublin" in each for each in said())
    [home] = [each for each in agent.list() if "Dublin" in each["content"]]
    {
        "forget": mira.forget,
        "pause": lambda m: mira.act("pause", m),
        "correct": lambda m: mira.correct(m, "Lives in Cork"),
    }[withdraw](home)
    assert all("Acme" in each and "Dublin" not in each for each in said())
    assert agent.thread("t")[0]["content"] == "I live in Dublin."
    if withdraw == "pause":
        mira.act("resume", home)
        assert all("Dublin" in each for each in said())


def test_the_tenant_edits_the_template(agent, admin):
    rows = {
        "form-TOTAL_FORMS": 2,
        "form-INITIAL_FORMS": 2,
        "form-0-key": "facts",
        "form-1-key": "identifiers",
    }
    admin.submit("/staff/learning/settings", **rows, **{"form-1-heading": "<Refs>"})
    support_thread(agent)
    summary = agent.context("t", keep_turns=1)["context"]
    assert "&lt;Refs&gt;:\n" in summary
    assert "Dublin" not in summary


def test_the_work_does_not_grow_with_the_thread(agent, monkeypatch):
    def rows_read(thread, turns):
        agent.add(thread, *[user("Where is order AB-1234?"), assistant("On its way.")] * turns)
        loaded, entry = [], build._entry
        monkeypatch.setattr(build, "_entry", lambda *given: loaded.append(1) or entry(*given))
        with CaptureQueriesContext(connection) as queries:
            agent.context(thread, token_budget=300, memory_tokens=0)
        return len(loaded), len(queries)

    assert rows_read("short", 60) == rows_read("long", 200)


def test_staff_see_tokens_by_turn_and_never_the_words(agent, reviewer):
    support_thread(agent)
    agent.context("t", keep_turns=2)
    [(id,)] = as_owner("SELECT id FROM threads_thread")
    page = reviewer.page(f"/staff/learning/threads/{id}")
    assert "A burst in turn 4" in page
    assert "Trimmed, Summarised" in page
    assert "Dublin" not in page
