"""Changes that meet wait for each other, and none fails."""

import threading

import pytest

from memoryconsole.jobs import queue
from memoryconsole.jobs.models import Job
from memoryconsole.tenants import locks
from memoryconsole.tenants.isolation import tenant_scope
from tests.desk import SHARED
from tests.server.embedded.installation import eventually
from tests.support import as_owner, at_once, columns_holding, run_jobs


def until_someone_waits():
    eventually(lambda: as_owner("SELECT 1 FROM pg_locks WHERE NOT granted"), seconds=10)


@pytest.fixture
def no_deadlock_is_retried(monkeypatch):
    """So that only the order of the locks can make a test pass."""
    monkeypatch.setattr(locks, "DeadlockDetected", locks.LockNotAvailable)


@pytest.mark.parametrize(
    "call",
    [
        ("POST", "threads/t/pop", {"subject": "mira"}),
        ("DELETE", "/api/v1/threads/t/messages?subject=mira"),
    ],
    ids=["pop", "clear"],
)
def test_a_message_can_be_deleted_while_its_vector_is_being_stored(tenant, host, call):
    host.say("t", ("assistant", "Any zzwasps?"))
    stored = threading.Event()

    def job():
        with tenant_scope(tenant.id):
            queue.run(tenant.id, Job.objects.get(kind="threads.embed").id)
            stored.set()
            until_someone_waits()

    at_once(job, lambda: stored.wait(60) and host.ok(*call))
    assert stored.is_set()
    assert not columns_holding("zzwasp")
    assert as_owner("SELECT 1 FROM threads_messageembedding") == []


@pytest.mark.usefixtures("no_deadlock_is_retried")
@pytest.mark.parametrize("direction", ["to the team", "to the person"])
def test_deleting_an_input_while_more_is_derived_from_it(host, direction):
    origin, derived = ({}, SHARED) if direction == "to the team" else (SHARED, {})
    for round_ in range(6):
        first = host.remember(f"Keeps {round_} zzhives", **origin)
        made = {"derived_from": [first["id"]], **derived}
        assert host.write(f"Somebody has {round_} zzhives", **made).status_code == 201
        deleted, written = at_once(
            lambda first=first: host.send("DELETE", f"memories/{first['id']}"),
            lambda made=made: host.write("Honey from zzhives is to be had", **made),
        )
        assert deleted.status_code == 204
        assert written.status_code in (201, 400, 409)
        run_jobs()
        assert not columns_holding("zzhives")


@pytest.mark.usefixtures("no_deadlock_is_retried")
def test_one_that_needs_a_taken_lock_lets_go_of_its_own_and_starts_again(tenant, host):
    memory = host.remember("Keeps zzbees")
    host.remember("Somebody has zzbees", derived_from=[memory["id"]], **SHARED)
    taken = threading.Event()

    def writer():
        with tenant_scope(tenant.id):
            locks.take(shared=["team:support"])
            taken.set()
            until_someone_waits()
            assert locks.take(external_ids=["mira"])[1]

    def delete():
        assert taken.wait(60)
        return host.send("DELETE", f"memories/{memory['id']}", headers={"Idempotency-Key": "a"})

    assert at_once(writer, delete)[1].status_code == 204
    assert not columns_holding("zzbees")


def test_a_request_that_starts_again_still_has_its_body(host, monkeypatch):
    take, attempts = locks.take, []

    def taken_once(**wanted):
        attempts.append(wanted)
        if len(attempts) == 1:
            raise locks.OperationalError from locks.LockNotAvailable()
        return take(**wanted)

    monkeypatch.setattr(locks, "take", taken_once)
    assert host.write("Keeps bees").status_code == 201
    assert len(attempts) > 1
    assert host.recall() == ["Keeps bees"]
