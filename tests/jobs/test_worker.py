"""A real Celery worker, in threads of this process, on the real broker."""

import threading
import time
from datetime import timedelta
from queue import SimpleQueue

import pytest
from celery.contrib.testing.worker import start_worker
from django.db import connection
from django.utils import timezone

from memoryconsole.celery import app
from memoryconsole.jobs import broker, housekeeping, kinds, queue, worker
from memoryconsole.jobs.kinds import Queue
from memoryconsole.jobs.models import Job
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.tenants.setup import create_tenant
from tests.support import at_once, declare

PATIENCE = 30


def calls(name="default"):
    broker._sender.submit(lambda: None).result()
    return broker.client().llen(broker.list_of(name))


@pytest.fixture(autouse=True)
def empty_broker(db, monkeypatch):
    declare(monkeypatch, "test", lambda job: False)
    app.loader.import_default_modules()
    calls()
    broker.client().flushall()


@pytest.fixture
def working(monkeypatch):
    monkeypatch.setattr(worker, "lanes", {name: worker.Lane(name, 1) for name in Queue})
    monkeypatch.setattr(app.log, "setup", lambda *args, **kwargs: None)
    return start_worker(
        app,
        pool="threads",
        concurrency=len(Queue) + 1,
        queues=[broker.list_of(name) for name in Queue],
        perform_ping_check=False,
    )


def enqueue(tenant, kind="test", **options):
    with tenant_scope(tenant.id):
        return queue.enqueue(kind, **options)


def test_the_broker_is_called_only_once_the_row_is_committed(tenant):
    with tenant_scope(tenant.id):
        queue.enqueue("test")
        assert calls() == 0
    assert calls() == 1


def test_the_sweep_repeats_a_lost_call_and_never_piles_them_up(tenant):
    enqueue(tenant, "privacy.erase", wait=timedelta(hours=1))
    for _ in range(20):
        enqueue(tenant)
    assert calls() == 1
    broker.client().flushall()
    for _ in range(3):
        queue.sweep()
    assert (calls(), calls("erasure")) == (1, 0)


def test_every_job_has_its_function_and_only_erasures_use_their_queue():
    assert all(map(callable, [*queue.handlers().values(), *queue.chores().values()]))
    assert {kind for kind, its in kinds.QUEUES.items() if its == Queue.ERASURE} == {
        "privacy.erase",
        "holds.released",
    }


def test_ten_thousand_jobs_delay_another_tenants_by_one(tenant, working, monkeypatch):
    other, started, go_on = create_tenant("other"), SimpleQueue(), threading.Semaphore(0)

    def handle(job):
        started.put(job.tenant_id)
        return not go_on.acquire(timeout=PATIENCE)

    declare(monkeypatch, "test", handle)
    now = timezone.now()
    Job.objects.bulk_create(
        Job(tenant_id=tenant.id, kind="test", retry_at=now) for _ in range(10_000)
    )
    with working:
        queue.sweep()
        order = [started.get(timeout=PATIENCE)]
        enqueue(other)
        for _ in range(2):
            go_on.release()
            order.append(started.get(timeout=PATIENCE))
        Job.objects.filter(id__in=Job.objects.filter(retry_at=now)).delete()
        go_on.release()
    assert order == [tenant.id, other.id, tenant.id]


def test_an_erasure_finishes_while_every_other_queue_is_stuck(tenant, host, working, monkeypatch):
    host.write("Keeps bees")
    Job.objects.all().delete()
    stuck, release = SimpleQueue(), threading.Event()

    def hang(job):
        stuck.put(job.queue)
        return not release.wait(PATIENCE)

    slow = ["threads.learn", "webhooks.send", "memories.embed", "audit.sign", "test"]
    for kind in slow:
        declare(monkeypatch, kind, hang)
    with working:
        try:
            for kind in slow * 3:
                enqueue(tenant, kind)
            assert {stuck.get(timeout=PATIENCE) for _ in slow} == set(Queue) - {Queue.ERASURE}
            erasure = host.ok("POST", "erasures", {"subject": "mira"})
            deadline = time.monotonic() + PATIENCE / 2
            while host.ok("GET", f"erasures/{erasure['id']}")["state"] != "done":
                assert time.monotonic() < deadline
                time.sleep(0.05)
            assert stuck.empty()
        finally:
            release.set()


def test_a_long_job_lets_its_tenants_others_through(tenant, monkeypatch):
    order = []
    declare(monkeypatch, "long", lambda job: order.append("long") or len(order) < 4)
    declare(monkeypatch, "short", lambda job: order.append("short"))
    enqueue(tenant, "long")
    enqueue(tenant, "short")
    worker.Lane("default", 1).work()
    assert order == ["long", "short", "long", "long"]


def test_a_job_that_fails_at_its_commit_backs_off(tenant, monkeypatch):
    def break_a_deferred_rule(job):
        with connection.cursor() as cursor:
            cursor.execute("CREATE TEMP TABLE pair (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)")
            cursor.execute("INSERT INTO pair VALUES (1), (1)")

    declare(monkeypatch, "test", break_a_deferred_rule)
    enqueue(tenant)
    worker.Lane("default", 1).work()
    assert list(Job.objects.values_list("failures", "last_error")) == [(1, "IntegrityError")]


def test_two_schedulers_ask_for_each_chore_once(tenant):
    create_tenant("other")
    housekeeping.start()
    Job.objects.all().delete()
    at_once(housekeeping.start, housekeeping.start)
    assert Job.objects.count() == 2 * len(kinds.CHORES) > 0
