"""The encoder's work is done with no lock held, and a request leaves too much of it to a job."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError, connections

from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.lib import limits
from memoryconsole.memories import sayings
from memoryconsole.text import encoder
from memoryconsole.threads import index
from tests.imports.steps import bring
from tests.support import as_owner, codes, item, run_jobs


@pytest.fixture
def locked_while_encoding(monkeypatch):
    """Notes, for each text that is encoded, whether a person's lock was held."""
    pieces, table, session = encoder._loaded()
    noted = []

    def is_locked():
        try:
            as_owner("SELECT 1 FROM tenants_subject FOR NO KEY UPDATE NOWAIT")
        except OperationalError:
            return True
        finally:
            connections.close_all()
        return False

    class Watched:
        def run(self, *arguments):
            noted.append(looking.submit(is_locked).result())
            return session.run(*arguments)

    with ThreadPoolExecutor(1) as looking:
        monkeypatch.setattr(encoder, "_loaded", lambda: (pieces, table, Watched()))
        yield noted


@pytest.mark.parametrize("choice", ["delete", "correct", "pause"])
def test_what_says_the_same_is_looked_for_outside_the_lock(host, choice, request):
    memory = host.remember("Owns a red kayak")
    host.remember("Keeps bees")
    host.say("t", ("user", "I own a red kayak. It is raining here."))
    run_jobs()
    assert "red kayak" in "".join(host.search("kayak"))
    noted, path = request.getfixturevalue("locked_while_encoding"), f"memories/{memory['id']}"
    match choice:
        case "delete":
            host.send("DELETE", path)
        case "correct":
            host.edit(memory, "Owns a blue canoe")
        case "pause":
            host.send("PATCH", f"{path}/controls", {"paused": True})
    assert set(noted) == {False}
    assert "red kayak" not in "".join(host.search("kayak"))


def test_an_import_is_classified_outside_the_lock(mira, agent, locked_while_encoding):
    bring(mira, "Keeps bees.\nPlays the cello.")
    assert len(agent.list()) == 2
    assert set(locked_while_encoding) == {False}


def test_writes_past_a_batchs_share_of_the_encoder_are_checked_by_a_job(agent, monkeypatch):
    monkeypatch.setattr(limits, "CHECKED_CHARS", 15)
    texts = ["Keeps bees", "Plays the cello", "Was diagnosed with type 1 diabetes"]
    results = agent.ok("POST", "memories/batch", {"items": [*map(item, texts)]})["results"]
    assert [each["outcome"] for each in results] == ["stored", "quarantined", "quarantined"]
    assert codes(results[1]) == ["unchecked"]
    assert agent.recall("cello", threshold=0) == ["Keeps bees"]
    run_jobs()
    assert agent.recall("cello", threshold=0) == ["Plays the cello", "Keeps bees"]
    assert len(agent.list()) == 2


def test_long_messages_are_indexed_by_a_job(agent, monkeypatch):
    monkeypatch.setattr(index, "AT_ONCE_CHARS", 30)
    long = "The crate zq417 left the depot early in the morning."
    agent.say("t", ("user", long), ("assistant", "Noted crate zq418."))
    assert (agent.search("zq417"), agent.search("zq418")) == ([], ["Noted crate zq418."])
    run_jobs()
    assert agent.search("zq417", limit=1) == [long]


def test_nothing_is_indexed_behind_an_erasure(agent, host, tenant, monkeypatch):
    monkeypatch.setattr(index, "AT_ONCE_CHARS", 0)
    agent.say("t", ("user", "The crate left the depot."))
    job = Job.objects.get(kind=kinds.EMBED_MESSAGES)
    host.ok("POST", "erasures", {"subject": "mira"})
    queue.run(tenant.id, job.id)
    assert not Job.objects.filter(id=job.id).exists()
    assert as_owner("SELECT count(*) FROM threads_message") == [(1,)]
    assert as_owner("SELECT count(*) FROM threads_messageterm") == [(0,)]


def test_a_block_reaches_twins_of_a_conversation_too_large_to_preview(host, mira, monkeypatch):
    monkeypatch.setattr(sayings, "MOST_FACTS", 0)
    host.say("t", ("user", "Hello"))
    host.remember("Has a daughter called Emma", thread="t")
    host.remember("Their daughter is called Emma")
    assert len(host.recall("daughter Emma")) == 2
    [(thread,)] = as_owner("SELECT id FROM threads_thread")
    mira.submit(f"/me/conversations/{thread}/delete", block="on")
    assert as_owner("SELECT id FROM threads_thread") == []
    assert host.recall("daughter Emma") == []
