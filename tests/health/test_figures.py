"""Each figure is good on sound data, turns red on a real fault, and lists the rows at fault."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memoryconsole.catalogue import erasers
from memoryconsole.memories import lineage, sayings, transitions
from memoryconsole.tenants.isolation import tenant_scope
from tests.desk import SHARED, revision_id
from tests.evaluation.steps import mark, run
from tests.health.steps import PAGE, Card, cards, links, look, rows, trace
from tests.privacy.desk import configure, erase
from tests.support import as_owner, in_days, item, pass_days, run_jobs, sweep

WEB = {"type": "web", "ref": "https://tips.example"}


def test_writes_turn_red_when_many_are_refused(agent, admin):
    def send(count, *source, **fields):
        items = [
            item(f"Likes tea {source} {n}", *source, key=f"k{n}", **fields) for n in range(count)
        ]
        agent.ok("POST", "memories/batch", {"items": items})

    assert look(admin, "writes") == Card("Nothing to measure", "–", {})
    send(6, WEB, kind="preference")
    assert look(admin, "writes").state == "Good", "Too few to judge."
    send(14)
    assert look(admin, "writes") == Card("Red", "30%", {"all": 20, "stored": 14, "quarantined": 6})
    held = links(admin, "writes", part="quarantined")
    assert len(held) == 6
    assert "1 event" in admin.get(held[0]).text
    pass_days(2)
    assert look(admin, "writes").counts == {}


def test_a_write_that_vanishes_is_lost_and_one_that_is_deleted_or_erased_is_not(
    tenant, host, mira, admin
):
    lost, deleted, erased = (host.remember(f"Keeps {each}") for each in ("bees", "hens", "pigs"))
    host.remember("Keeps goats", subject="tom")
    mira.forget(deleted)
    erase(host, memory=erased["id"])
    erase(host, subject="tom")
    assert look(admin, "durability") == Card("Good", "0", {"all": 4, "kept": 1, "deleted": 3})
    with tenant_scope(tenant.id):
        erasers.erase_memories([lost["id"]])
    assert look(admin, "durability") == Card("Red", "1", {"all": 4, "deleted": 3, "lost": 1})
    assert links(admin, "durability") == [f"/staff/audit?object={lost['id']}"]


def test_indexing_waits_then_fails_then_recovers(agent, admin, embedder_down):
    memory = agent.remember("Keeps bees")
    assert look(admin, "indexing") == Card("Good", "1", {"all": 1, "waiting": 1})
    run_jobs()
    assert look(admin, "indexing") == Card("Red", "1", {"all": 1, "failed": 1})
    assert links(admin, "indexing") == [trace(memory)]
    embedder_down()
    run_jobs()
    assert look(admin, "indexing") == Card("Good", "0", {"all": 1, "indexed": 1})
    as_owner("DELETE FROM memories_embedding")
    assert look(admin, "indexing").state == "Red", "No job will ever index it."


def test_provenance_names_each_gap(agent, mira, admin):
    gaps = {
        "no_source": "memories_source SET retracted_at = now() WHERE memory_id",
        "no_writer": "memories_revision SET writer_id = NULL WHERE memory_id",
        "no_scope": "tenants_scope s SET tenant_id = gen_random_uuid() "
        "FROM memories_memory m WHERE s.id = scope_id AND m.id",
        "no_time": "memories_memory SET observed_at = now() + interval '1 day' WHERE id",
        "no_kind": "memories_memory SET kind = '' WHERE id",
        "no_review": "memories_memory SET review_at = NULL WHERE id",
    }
    memories = {gap: agent.remember("Keeps bees", subject=gap) for gap in gaps}
    mira.correct(agent.remember("Saw a swarm", kind="episode"), "Saw two swarms")
    agent.ok("POST", "documents", item("Notes", path="/memories/notes"))
    assert look(admin, "provenance") == Card("Good", "100%", {"all": 8, "complete": 8})
    for gap, change in gaps.items():
        as_owner(f"UPDATE {change} = %s", memories[gap]["id"])
    found = look(admin, "provenance")
    assert found == Card("Red", "25%", {"all": 8, "complete": 2, **dict.fromkeys(gaps, 1)})
    for gap, memory in memories.items():
        assert links(admin, "provenance", part=gap) == [trace(memory)]


def test_only_a_shared_conflict_left_open_is_red(agent, host, admin):
    for where in ({}, SHARED):
        sides = [
            agent.remember("Opens at nine", key="hours", **where),
            host.remember("Opens at ten", WEB, key="hours", **where),
        ]
    assert look(admin, "conflicts") == Card("Good", "2", {"all": 2, "personal": 1, "shared": 1})
    pass_days(8)
    found = look(admin, "conflicts")
    assert (found.state, found.counts["overdue"]) == ("Red", 1)
    assert links(admin, "conflicts") == [min(map(trace, sides))]


def test_facts_go_stale(agent, admin):
    fact = agent.remember("Keeps bees")
    agent.remember("Prefers tea", kind="preference")
    assert look(admin, "stale") == Card("Good", "0%", {"all": 2})
    pass_days(181)
    assert look(admin, "stale") == Card("Red", "50%", {"all": 2, "stale": 1})
    assert links(admin, "stale", part="stale") == [trace(fact)]


def test_a_memory_that_is_paused_with_its_input_is_not_counted_as_active(agent, host, mira, admin):
    fact = agent.remember("Keeps bees")
    summary = agent.remember("Is an insect keeper", "summary", derived_from=[fact["id"]])
    assert look(admin, "stale").counts == {"all": 2}
    mira.act("pause", fact)
    assert host.read(summary)["status"] == "paused"
    assert look(admin, "stale").counts == {}


@pytest.fixture
def corrected(agent, mira):
    """A memory that came from a message and fed a summary. Call it to make the correction."""
    [message] = agent.say("t", ("user", "I keep wasps"))
    memory = agent.remember("Keeps wasps", "summary", derived_from=[message])
    agent.remember("Is an insect keeper", "summary", derived_from=[memory["id"]])
    assert "Keeps wasps" in agent.recall()
    return lambda: mira.correct(memory, "Keeps bees") and memory


def test_a_correction_holds_at_once_unless_the_log_shows_the_old_text_afterwards(
    agent, admin, corrected
):
    memory = corrected()
    assert agent.recall() == ["Keeps bees"]
    assert look(admin, "corrections") == Card("Good", "0 s", {"all": 1, "at_once": 1})
    as_owner(
        """UPDATE recall_recall SET created_at = interval '5 minutes' +
               (SELECT created_at FROM memories_revision WHERE number = 2)"""
    )
    assert look(admin, "corrections") == Card("Red", "5 min", {"all": 1, "late": 1})
    [(words, link)] = rows(admin, "corrections")
    assert ("after 5 min" in words, link) == (True, trace(memory))


@pytest.mark.parametrize(
    ("module", "step"),
    [(transitions, "point_at"), (transitions, "_retire_derived"), (lineage, "withdraw_messages")],
)
def test_a_correction_that_skips_a_step_is_red(admin, corrected, monkeypatch, module, step):
    monkeypatch.setattr(module, step, lambda *arguments, **options: None)
    # This would make up for any of them.
    monkeypatch.setattr(sayings, "find", lambda *arguments, **options: sayings.Sayings())
    corrected()
    as_owner("UPDATE memories_revision SET created_at = created_at - interval '3 hours'")
    assert look(admin, "corrections") == Card("Red", "3 h", {"all": 1, "reachable": 1})


def test_an_expired_memory_is_red_once_the_sweep_should_have_removed_it(tenant, agent, admin):
    configure(tenant, grace_days=5)
    memory = agent.remember("Has a day pass", expires_at=in_days(1))
    pass_days(4)
    assert look(admin, "expiry") == Card("Good", "3 days", {"all": 1, "in_grace": 1})
    pass_days(3)
    assert look(admin, "expiry") == Card("Red", "6 days", {"all": 1, "overdue": 1})
    assert links(admin, "expiry") == [trace(memory)]
    sweep()
    assert look(admin, "expiry") == Card("Good", "0 s", {})


def test_erasures_that_stall_fail_or_come_back_are_red(host, admin, officer, monkeypatch):
    for subject in ("mira", "tom", "ada"):
        host.remember("Keeps bees", subject=subject)
    as_owner("CREATE TEMPORARY TABLE backup AS SELECT * FROM tenants_subject")
    erase(host)
    started = host.ok("POST", "erasures", {"subject": "tom"})
    assert look(admin, "erasures") == Card("Good", "100%", {"all": 2, "verified": 1, "running": 1})
    pass_days(1)
    assert look(admin, "erasures") == Card("Red", "50%", {"all": 2, "verified": 1, "stalled": 1})
    assert links(officer, "erasures") == [f"/staff/privacy/erasures/{started['id']}"]
    assert links(admin, "erasures") == [""], "An admin may not open it."
    run_jobs()
    assert look(admin, "erasures").state == "Good"

    as_owner(
        """INSERT INTO tenants_subject SELECT * FROM backup WHERE external_id = 'mira';
           DROP TABLE backup"""
    )
    assert look(admin, "erasures") == Card("Red", "50%", {"all": 2, "verified": 1, "back": 1})
    monkeypatch.setattr(erasers, "erase", lambda table, rows: None)
    erase(host, subject="ada")
    assert look(admin, "erasures").counts == {"all": 3, "verified": 1, "back": 1, "failed": 1}


def test_an_action_needs_its_recall_and_the_text_that_it_was_given(agent, mira, admin):
    def act(query, **options):
        recall = agent.ask(query, limit=1, **options)
        assert recall["results"]
        return agent.ok("POST", "actions", {"recall": recall["id"], "name": "Paid"})["id"]

    bees, hens = agent.remember("Keeps bees"), agent.remember("Has a credit of 9 euros")
    agent.say("t", ("user", "Refund my ticket"))
    first, second = act("bees"), act("credit")
    act("refund", search=["messages"])
    mira.correct(bees, "Keeps wasps")
    assert look(admin, "actions") == Card("Good", "100%", {"all": 3, "complete": 3})
    mira.forget(hens)
    assert look(admin, "actions") == Card("Red", "66.7%", {"all": 3, "complete": 2, "textless": 1})
    assert links(admin, "actions", part="textless") == [f"/staff/actions/{second}"]
    as_owner("DELETE FROM recall_result WHERE memory_id = %s", bees["id"])
    assert look(admin, "actions").counts["unlogged"] == 1
    assert links(admin, "actions") == [f"/staff/actions/{first}"]


def test_evaluation_follows_the_latest_run(agent, mira, admin):
    memory = agent.remember("Keeps bees")
    case = mark(admin, memory)
    run(admin)
    assert look(admin, "evaluation") == Card("Good", "100%", {"all": 1, "passed": 1})
    mira.act("pause", memory)
    run(admin)
    assert look(admin, "evaluation") == Card("Red", "0%", {"all": 1, "failed": 1})
    assert links(admin, "evaluation", part="failed") == [f"/staff/evaluation/cases/{case}"]


def test_queues_turn_red_with_no_worker_to_measure_them(host, admin):
    host.remember("Keeps bees")
    run_jobs()
    host.ok("POST", "erasures", {"subject": "mira"})
    assert cards(admin)["queues"].state == "Good"
    as_owner("UPDATE jobs_job SET retry_at = now() - interval '3 hours'")
    assert cards(admin)["queues"] == Card("Red", "3 h", {"all": 1, "erasure": 1})
    assert "privacy.erase" in rows(admin, "queues")[0][0]
    # One that keeps failing is always due again soon, and must not look fresh for that.
    as_owner(
        """UPDATE jobs_job SET failures = 9, retry_at = now() + interval '1 minute',
                               due_at = now() - interval '5 hours'"""
    )
    assert cards(admin)["queues"] == Card("Red", "5 h", {"all": 1, "erasure": 1, "failing": 1})
    run_jobs()
    assert cards(admin)["queues"] == Card("Good", "0 s", {})


def test_the_inbox_is_red_when_a_held_write_waits_over_a_week(agent, admin):
    held = agent.remember("Likes pop-ups", WEB, kind="preference")
    pass_days(6)
    assert look(admin, "inbox") == Card("Good", "6 days", {"all": 1})
    pass_days(2)
    assert look(admin, "inbox") == Card("Red", "8 days", {"all": 1, "overdue": 1})
    assert links(admin, "inbox") == [f"/staff/inbox/{revision_id(held)}"]


def test_a_request_past_its_deadline_or_not_acknowledged_is_red(officer):
    def received(days, **fields):
        day = timezone.localdate() - timedelta(days=days)
        return officer.take_in("access", name="A", received_on=day, **fields)

    received(0)
    received(27)
    assert look(officer, "deadlines") == Card("Good", "0", {"all": 2, "soon": 1})
    late = received(40)
    assert look(officer, "deadlines") == Card("Red", "1", {"all": 3, "soon": 1, "overdue": 1})
    assert links(officer, "deadlines") == [late]
    unanswered = received(20, regime="california")
    assert links(officer, "deadlines", part="unacknowledged") == [unanswered]
    assert "A privacy officer should answer" in officer.page(f"{PAGE}/deadlines")
