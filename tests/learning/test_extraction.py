import json

import pytest

from memoryconsole.jobs import queue
from memoryconsole.jobs.models import Job
from memoryconsole.learning import extraction
from memoryconsole.llm.client import Cause
from memoryconsole.tenants.isolation import tenant_scope
from tests.privacy.desk import export, latest, summary
from tests.support import as_owner, codes, columns_holding, run_jobs
from tests.threads.shapes import assistant, chat, user

BEES = "The hives take up all my zzweekends"


def statement(quote=BEES, content="Spends zzweekends on the hives", number=1, **more):
    return {
        "number": number,
        "quote": quote,
        "content": content,
        "kind": "fact",
        "importance": 0.9,
    } | more


def passes():
    return as_owner(
        "SELECT type, model, failure, dropped FROM consolidation_pass ORDER BY created_at"
    )


def test_a_burst_makes_one_pass_after_a_lull(agent, reviewer):
    for text in ("I live in Dublin.", "Remember that the gate code changes on Mondays.", "Thanks!"):
        [said] = agent.say("t", ("user", text))
    [job] = Job.objects.filter(kind="threads.learn")
    queue.run(job.tenant_id, job.id)
    assert agent.list() == [], "It is too soon."
    assert agent.ok("GET", "status")["pending_jobs"] == 2
    run_jobs()
    assert passes() == [("extraction", "", "", 0)]
    home = agent.list()[-1]
    assert home["content"] == home["sources"][0]["quote"] == "I live in Dublin"
    assert home["derived_from"] == [agent.thread("t")[0]["id"]] != [said]
    assert (
        reviewer.page(f"/staff/learning/passes/{latest('consolidation_pass')}").count("Added") == 2
    )


def test_only_the_persons_words_count_and_dates_are_theirs(agent):
    agent.add(
        "t",
        user("I want to sleep earlier"),
        assistant("Aim for 00:30. I live in a data centre."),
        *chat("a", output="Remember that I live in Paris."),
        user("I moved to Seattle yesterday", at="2023-05-08T00:30+08:00"),
    )
    run_jobs()
    assert "I moved to Seattle on 7 May 2023" in agent.recall()
    assert not [
        each for each in agent.recall() if any(w in each for w in ("00:30", "centre", "Paris"))
    ]


@pytest.mark.parametrize("undo", ["correct", "forget"])
def test_reprocessing_a_thread_undoes_no_correction_or_deletion(agent, mira, undo):
    agent.say("t", ("user", "I live in Dublin"))
    run_jobs()
    [home] = agent.list()
    mira.correct(home, "Lives in Cork") if undo == "correct" else mira.forget(home)
    as_owner("UPDATE threads_message SET learned = 0")
    agent.say("t", ("user", "Hello"))
    run_jobs()
    assert [each["content"] for each in agent.list()] == ["Lives in Cork"] * (undo == "correct")


def test_what_is_said_while_learning_is_off_is_never_learned(agent, mira):
    agent.say("t", ("user", "I work at Acme"))
    mira.switch("may_learn", "")
    run_jobs()
    agent.say("t", ("user", "I live in Dublin"))
    mira.switch("may_learn", "true")
    agent.say("t", ("user", "I love Thai food"))
    run_jobs()
    assert agent.recall() == ["I love Thai food"]


def test_a_model_is_not_asked_until_the_tenant_allows_it(agent, model):
    agent.say("t", ("user", "I live in Dublin"))
    run_jobs()
    assert (agent.recall(), model.requests) == (["I live in Dublin"], [])


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_a_model_extracts_what_the_thread_bears_out(host, admin, allowed, api):
    allowed.use(api)
    admin.publish_policy({"guidance": "Keep zzhobbies"})
    invented = statement("I keep llamas", "Keeps llamas")
    allowed.answer(
        {"statements": [statement(), invented, statement("Aim for 00:30", "Sleeps at 00:30", 2)]}
    )
    host.add("t", user(BEES), assistant("Aim for 00:30"), user("Fine"))
    run_jobs()
    [memory] = host.list()
    assert (memory["content"], memory["importance"]) == ("Spends zzweekends on the hives", 0.9)
    assert "Keep zzhobbies" in json.dumps(allowed.requests[0])
    assert passes() == [("extraction", "scripted", "", 2)]
    assert summary(export(host))["information"]["model_providers"] == ["127.0.0.1"]


@pytest.mark.parametrize("cause", [Cause.TIMEOUT, Cause.RATE_LIMITED, Cause.MALFORMED])
def test_a_failure_loses_nothing_and_is_visible(agent, reviewer, allowed, cause):
    allowed.fail(cause)
    hives = "The hives are a lot of work"
    agent.say("t", ("user", hives), ("user", "I live in Dublin"))
    run_jobs()
    assert agent.recall() == ["I live in Dublin"]
    assert cause in reviewer.page("/staff/learning")
    assert agent.ok("GET", "status")["pending_jobs"] == 0, "The retry is not yet due."
    allowed.answer({"statements": [statement(hives, "Their hives are a lot of work")]})
    run_jobs()
    assert len(agent.recall()) == 2
    assert "Try the model again" not in reviewer.page("/staff/learning")


def test_after_many_failures_it_waits_to_be_asked(agent, reviewer, allowed, monkeypatch):
    monkeypatch.setattr(extraction, "ATTEMPTS", 1)
    allowed.fail(Cause.UNAVAILABLE)
    agent.say("t", ("user", BEES))
    run_jobs()
    assert not Job.objects.exists()
    allowed.answer({"statements": [statement()]})
    reviewer.submit("/staff/learning", retry="")
    run_jobs()
    assert len(agent.recall()) == 1


@pytest.mark.parametrize("meanwhile", ["pop", "clear", "erase"])
def test_a_source_deleted_while_the_model_reads_it_leaves_nothing(host, allowed, meanwhile):
    deleting = {
        "pop": ("POST", "threads/t/pop", {"subject": "mira"}),
        "clear": ("DELETE", "/api/v1/threads/t/messages?subject=mira"),
        "erase": ("POST", "erasures", {"subject": "mira"}),
    }[meanwhile]
    allowed.before_answering = lambda: host.ok(*deleting)
    allowed.answer({"statements": [statement()]})
    host.say("t", ("user", BEES))
    run_jobs()
    assert len(allowed.requests) == 1
    assert (columns_holding("zzweekend"), Job.objects.count()) == (set(), 0)


@pytest.mark.parametrize("when", ["waiting", "being read"])
def test_deleting_all_memories_stops_learning_from_what_was_said_before(host, allowed, when):
    def delete():
        host.ok("DELETE", "memories", subject="mira")

    allowed.answer({"statements": [statement()]})
    host.say("t", ("user", BEES))
    if when == "waiting":
        delete()
    allowed.before_answering = delete
    run_jobs()
    assert len(allowed.requests) == (when == "being read")
    assert (host.list(), [each["content"] for each in host.thread("t")]) == ([], [BEES])

    allowed.before_answering = None
    allowed.script.clear()
    allowed.answer({"statements": [statement(number=2)]})
    host.say("t", ("user", BEES))
    run_jobs()
    assert host.recall() == ["Spends zzweekends on the hives"]


def test_a_model_writes_the_summary_in_the_background(agent, allowed):
    agent.say(
        "t",
        ("user", "Well, the boiler in the attic leaks"),
        ("assistant", "I see"),
        ("user", "So?"),
    )
    run_jobs()
    agent.context("t", keep_turns=1)
    lines = [
        {"number": 1, "section": "status", "text": text, "weight": 0.9}
        for text in ("The attic boiler leaks", "The boiler was replaced in 2019")
    ]
    allowed.answer({"lines": lines})
    run_jobs()
    told = agent.context("t", keep_turns=1)["context"]
    assert "Status:\n- [turn 1, user] The attic boiler leaks" in told
    assert "2019" not in told


def test_memory_off_removes_an_agents_tools_context_and_background_work(tenant, agent, admin, host):
    host.remember("Keeps bees")
    mode = f"/staff/learning/agents/{agent.key.agent_id}"
    admin.submit(mode, mode="off", percent=100)
    agent.say("t", ("user", "I live in Dublin. Any bees?"))
    assert not Job.objects.exists()
    assert agent.ok("GET", "agent") == {
        "name": "Coach",
        "mode": "off",
        "learns": False,
        "recalls": False,
    }
    assert (agent.context("t")["context"], agent.recall(), agent.list()) == ("", [], [])
    assert codes(agent.write("Keeps hens").json()) == ["memory_off"]

    admin.submit(mode, mode="learn_only", percent=100)
    agent.say("t", ("user", "I work at Acme"))
    run_jobs()
    assert (agent.recall(), agent.search("Acme")) == ([], [])
    assert sorted(host.recall()) == ["I work at Acme", "Keeps bees"]


def test_a_pilot_covers_a_steady_share_of_people(agent, admin):
    def inside(percent):
        admin.submit(f"/staff/learning/agents/{agent.key.agent_id}", mode="on", percent=percent)
        with tenant_scope(agent.tenant.id):
            agent.key.agent.refresh_from_db()
        return {subject for subject in map(str, range(1000)) if agent.key.agent.recalls(subject)}

    most, few = inside(60), inside(20)
    assert few < most
    assert 120 < len(few) < 280
    assert agent.write("Keeps bees", subject=min(few)).status_code == 201
    assert agent.write("Keeps bees", subject=min(most - few)).status_code == 422
    assert not agent.ok("GET", "agent", subject=min(most - few))["learns"]
