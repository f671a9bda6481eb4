"""How a model's reading combines with the classifier's, and what providers do to a request."""

import json

import pytest
from django.utils import timezone

from memoryconsole.jobs import queue
from memoryconsole.jobs.models import Job
from memoryconsole.llm.client import Cause
from memoryconsole.text import encoder
from tests.llm.conversation import line, statement
from tests.memories.test_person_choices import consent
from tests.model_server import ollama, rejecting
from tests.support import as_owner, run_jobs

HOME, THERMOMIX = "I live in Dublin", "wir haben einen thermomix"


def memories():
    """Each memory's text, and whether a model wrote it."""
    rows = """SELECT content, model <> '' FROM memories_revision r
              JOIN memories_source s ON s.id = source_id"""
    return dict(as_owner(rows))


def by_classifier():
    return " ".join(text for text, by_model in memories().items() if not by_model)


def noting(notes):
    """A model that gives these notes for whichever of their messages it is shown."""

    def quirk(handler, request):
        data = json.loads(request["messages"][-1]["content"])
        shown = [(m["number"], m["text"]) for m in data.get("messages", ()) if m["text"] in notes]
        if "sections" in data:
            answer = {"lines": [line(notes[text], number=number) for number, text in shown]}
        else:
            answer = {"statements": [statement(t, notes[t], number=n) for n, t in shown]}
        if shown:
            handler.complete(json.dumps(answer))
        return bool(shown)

    return quirk


def owed():
    return as_owner("SELECT count(*) FROM threads_message WHERE learned < 2")[0][0]


def test_any_language_and_short_answers_are_learned_once(agent, allowed):
    allowed.quirks.append(noting({THERMOMIX: "Hat einen Thermomix", "45": "Wears size 45"}))
    agent.say("t", ("user", THERMOMIX), ("assistant", "Which size?"), ("user", "45"))
    run_jobs()
    assert memories() == {"Hat einen Thermomix": True, "Wears size 45": True}
    assert '"asked": "Which size?"' in allowed.requests[0]["messages"][-1]["content"]


@pytest.mark.parametrize("answers", [[], [statement(HOME, "Lives in Paris")]])
def test_the_classifier_covers_what_the_model_misses_or_gets_wrong(agent, allowed, answers):
    allowed.answer({"statements": answers})
    agent.say("t", ("user", HOME))
    run_jobs()
    assert (len(memories()), "Dublin" in by_classifier()) == (1, True)


def test_a_sentence_of_which_the_model_notes_half_is_not_cut_short(agent, allowed):
    allowed.answer({"statements": [statement(HOME, "Home is in Dublin")]})
    agent.say("t", ("user", f"{HOME} and I have two cats."))
    run_jobs()
    told = " ".join(memories())
    assert (told.count("Dublin"), told.count("two cats")) == (1, 1)


def test_what_was_stored_during_an_outage_gets_no_twin(agent, allowed):
    allowed.fail(Cause.UNAVAILABLE)
    agent.say("t", ("user", HOME))
    run_jobs()
    before = memories()
    assert (len(before), owed()) == (1, 1)
    allowed.answer({"statements": [statement(HOME, "Home is in Dublin")]})
    run_jobs()
    assert (memories(), owed()) == (before, 0)


def test_the_job_waits_for_the_encoder(agent, allowed, settings, tmp_path):
    allowed.quirks.append(noting({THERMOMIX: "Hat einen Thermomix"}))
    agent.say("t", ("user", THERMOMIX))
    cache, settings.MODEL_CACHE = settings.MODEL_CACHE, tmp_path
    assert not encoder.is_fetched()
    Job.objects.update(run_at=timezone.now())
    job = Job.objects.get(kind="threads.learn")
    queue.run(job.tenant_id, job.id)
    assert Job.objects.get(id=job.id).last_error == "Unavailable"
    assert (allowed.requests, owed()) == ([], 1)
    settings.MODEL_CACHE = cache
    run_jobs()
    assert memories() == {"Hat einen Thermomix": True}


# Nothing in the words shows the gate that this is about health.
SENSITIVE = {"statements": [statement(HOME, "Home is in Dublin", topics=["health", "other"])]}


@pytest.mark.parametrize("outage", [False, True])
@pytest.mark.parametrize("opted_in", [False, True])
def test_a_topic_that_the_model_names_needs_consent(agent, host, allowed, outage, opted_in):
    if opted_in:
        consent(host, "health", True)
    agent.say("t", ("user", HOME))
    if outage:
        allowed.fail(Cause.UNAVAILABLE)
        run_jobs()
        assert len(agent.list()) == 1
    allowed.answer(SENSITIVE)
    run_jobs()
    assert [each["sensitivity"] for each in agent.list()] == ["sensitive"] * opted_in
    if opted_in:
        consent(host, "health", False)
    assert agent.list() == []


def test_a_named_topic_reaches_memory_by_no_other_road(agent, allowed):
    both = "ich hab zzsklerose und eine katze"
    found = [
        statement(HOME, "Lives in Paris", topics=["health"]),
        statement("ich hab zzsklerose", "Hat zzsklerose", number=2, topics=["health"]),
        statement(both, "Hat eine Katze", number=2),
    ]
    allowed.answer({"statements": found})
    agent.say("t", ("user", HOME), ("user", both))
    run_jobs()
    asked = agent.ok("GET", "questions", subject="mira")["results"]
    assert sorted(each["content"] for each in asked) == ["Hat zzsklerose", HOME]
    assert (agent.recall(), "zzsklerose" in str(agent.list())) == (["Hat eine Katze"], False)


def test_a_model_cannot_take_a_topic_away(agent, allowed):
    allowed.answer({"statements": [statement("I have diabetes", "Has diabetes")]})
    agent.say("t", ("user", "I have diabetes"))
    run_jobs()
    assert as_owner("SELECT reasons FROM consolidation_decision") == [(["topic_needs_opt_in"],)]


REFUSALS = [
    rejecting("zzbad"),
    rejecting("zzbad", "Too much.", "context_length_exceeded"),
    rejecting("zzbad", "Inspection failed.", None),
]
NOTES = {THERMOMIX: "Hat einen Thermomix", "j'ai deux chats": "A deux chats"}
TURNS = [("user", THERMOMIX), ("user", f"{HOME}. zzbad"), ("user", "j'ai deux chats")]


@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_refused_message_gets_the_classifiers_reading_and_stops_nothing(agent, allowed, refusal):
    allowed.quirks += [refusal, noting(NOTES)]
    agent.say("t", *TURNS)
    run_jobs()
    assert [memories()[note] for note in NOTES.values()] == [True, True]
    assert ("Dublin" in by_classifier(), owed()) == (True, 0)
    assert len(as_owner("SELECT 1 FROM consolidation_pass WHERE failure <> ''")) == 1


def test_a_refused_question_does_not_cost_the_reply(agent, allowed):
    allowed.quirks += [rejecting("zzbad"), noting(NOTES)]
    agent.say("t", ("assistant", "zzbad?"), ("user", THERMOMIX))
    run_jobs()
    assert memories() == {"Hat einen Thermomix": True}


def test_a_refused_message_does_not_stop_the_summary(agent, allowed):
    allowed.quirks += [rejecting("zzbad"), noting(NOTES)]
    agent.say("t", *TURNS, ("assistant", "I see"), ("user", "So?"))
    run_jobs()
    agent.context("t", keep_turns=1)
    run_jobs()
    written = as_owner("SELECT text FROM threads_summaryline WHERE model <> '' ORDER BY position")
    assert written == [(note,) for note in NOTES.values()]
    assert not as_owner("SELECT 1 FROM threads_message WHERE position < 5 AND summarised < 2")


@pytest.mark.parametrize("code", ["model_not_found", "content_filter"])
def test_a_400_for_every_request_gives_up_no_message(agent, allowed, code):
    allowed.quirks += [rejecting("scripted", "No.", code), noting(NOTES)]
    agent.say("t", *TURNS)
    run_jobs()
    assert ("Dublin" in by_classifier(), owed()) == (True, 3)
    del allowed.quirks[0]
    run_jobs()
    assert owed() == 0


@pytest.mark.parametrize(("window", "guidance"), [(4096, 0), (2048, 3900)])
def test_ollama_is_shown_every_message_with_the_instructions(
    agent, admin, allowed, window, guidance
):
    if guidance:
        admin.publish_policy({"guidance": ("Keep hobbies. " * 300)[:guidance]})
    texts = {f"I own hive {n}. " + "Thanks very much indeed. " * 30: n for n in range(20, 32)}
    notes = {text.strip(): f"Owns hive {n}" for text, n in texts.items()}
    allowed.quirks += [ollama(window), noting(notes)]
    agent.say("t", *(("user", text) for text in notes))
    run_jobs()
    assert {text for text, by_model in memories().items() if by_model} == set(notes.values())
