import json

import pytest
from django.core.management import call_command
from django.utils import timezone

from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.lib import limits
from memoryconsole.recall import scoring
from memoryconsole.reembedding import reembed
from memoryconsole.search import embedder
from tests.privacy.desk import DESK, export, subject_id
from tests.support import as_owner, pass_days, run_jobs, sweep

PAGE = "/staff/learning/embedder"


def vectors():
    sql = """SELECT model, vector_dims(vector), count(*) FROM (
        SELECT model, vector FROM memories_embedding
        UNION ALL SELECT model, vector FROM threads_messageembedding) rows GROUP BY 1, 2"""
    return {(name, width): count for name, width, count in as_owner(sql)}


@pytest.fixture
def stored(agent):
    memories = [agent.remember(text) for text in ("Keeps bees", "Plays the cello", "Drinks tea")]
    agent.say("t", ("assistant", "The ferry leaves at noon"))
    run_jobs()
    assert vectors() == {(embedder.name(), 384): 4}
    return memories


def test_a_change_is_worked_through_in_steps_while_recall_goes_on(
    tenant, agent, reviewer, stored, endpoint, monkeypatch
):
    def works():
        assert agent.ask("bees")["results"][0]["content"] == "Keeps bees"
        assert "ferry" in agent.ask("ferry", search=["messages"])["results"][0]["content"]

    before = embedder.name()
    monkeypatch.setattr(embedder, "JOB_BATCH", 2)
    endpoint.use(limits.VECTOR_DIMENSIONS)
    reembed.notice_everywhere()
    works()
    queue.run(tenant.id, Job.objects.get(kind=kinds.REEMBED).id)
    assert vectors() == {(before, 384): 2, (embedder.name(), limits.VECTOR_DIMENSIONS): 2}
    works()
    progress = {"embedder": "scripted", "done": 2, "total": 4, "failure": ""}
    assert agent.ok("GET", "status")["reembedding"] == progress

    endpoint.respond(503, {})
    run_jobs()
    for shown in (reviewer.page(PAGE), call_command("reembedding")):
        assert "2 of 3 memories and 0 of 1 messages" in shown
        assert "status 503" in shown
    agent.remember("Rides a tandem")
    sweep()
    assert vectors() == {(embedder.name(), limits.VECTOR_DIMENSIONS): 5}
    works()
    assert agent.ok("GET", "status") == {"pending_jobs": 0}
    assert "Re-embedding is finished" in reviewer.page(PAGE)
    assert call_command("reembedding") == "Nothing is being re-embedded."


def test_what_changes_while_the_endpoint_is_asked_gets_no_old_vector(agent, stored, endpoint):
    def change():
        agent.ok("DELETE", f"memories/{stored[0]['id']}")
        agent.edit(stored[1], "Violin")

    endpoint.use()
    endpoint.before_answering = change
    sweep()
    assert "Keeps bees" in endpoint.texts
    assert vectors() == {(embedder.name(), 64): 3}
    sql = "SELECT vector::text FROM memories_embedding WHERE memory_id = %s"
    assert [json.loads(as_owner(sql, stored[1]["id"])[0][0])] == embedder.embed(["Violin"])


def test_a_restricted_persons_words_are_not_sent(agent, officer, stored, endpoint):
    endpoint.use()
    endpoint.respond(503, {})
    agent.remember("Rides a tandem")
    agent.say("t", ("assistant", "It is a long way"))
    restriction = f"{DESK}/people/{subject_id('mira')}/restriction"
    officer.submit(restriction)
    endpoint.texts.clear()
    agent.write("Collects stamps")
    agent.edit(stored[0], "Collects coins")
    agent.ask("Any stamps?")
    sweep()
    assert endpoint.texts == []

    officer.submit(restriction, told="on")
    pass_days(1)
    sweep()
    assert vectors() == {(embedder.name(), 64): 6}


def test_no_job_waits_for_a_person_who_is_being_erased(host, endpoint):
    endpoint.use()
    endpoint.respond(503, {})
    host.remember("Rides a tandem")
    host.say("t", ("assistant", "It is a long way"))
    host.ok("POST", "erasures", {"subject": "mira"})
    endpoint.texts.clear()
    waiting = Job.objects.filter(kind__endswith=".embed")
    assert {job.kind for job in waiting} == {"memories.embed", "threads.embed"}
    waiting.update(run_at=timezone.now())
    for job in waiting.all():
        queue.run(job.tenant_id, job.id)
    assert (waiting.count(), endpoint.texts) == (0, [])


@pytest.mark.parametrize("whole", [1, scoring.WHOLE])
def test_nothing_is_sent_for_a_person_who_switched_memory_off(
    agent, stored, endpoint, whole, monkeypatch
):
    monkeypatch.setattr(scoring, "WHOLE", whole)
    endpoint.use()
    agent.write("Rides a tandem")
    agent.ask("Any bicycles?")
    assert endpoint.texts == ["Rides a tandem", "Any bicycles?"]
    as_owner("UPDATE tenants_subject SET may_learn = false, may_use = false")
    agent.write("Collects stamps")
    agent.edit(stored[0], "Collects coins")
    agent.ask("Any stamps?")
    assert len(endpoint.texts) == 2


def test_an_export_names_an_endpoint_that_has_had_their_data(host, stored, endpoint):
    def named(subject):
        return "127.0.0.1" in export(host, subject)["report.html"]

    assert not named("mira")
    endpoint.use()
    assert named("mira")
    sweep()
    endpoint.leave()
    sweep()
    host.remember("Came later", subject="tom")
    assert named("mira")
    assert not named("tom")
