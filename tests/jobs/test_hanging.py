"""A step that never ends, in a worker's process that really exits."""

import multiprocessing
import threading

from django.core.management import call_command
from django.db import connections
from django.utils import timezone

from memoryconsole.jobs import broker, queue, worker
from memoryconsole.jobs.models import Job
from memoryconsole.lib import sql
from memoryconsole.tenants.isolation import tenant_scope
from tests.health.steps import cards, rows
from tests.support import declare


def work():
    """Do what is due in a process of its own, and return that process's exit status."""
    connections.close_all()
    process = multiprocessing.get_context("fork").Process(target=worker.Lane("default", 1).work)
    process.start()
    process.join(30)
    process.kill()
    return process.exitcode


def test_a_job_that_hangs_is_recorded_stopped_shown_and_retried(tenant, admin, monkeypatch):
    monkeypatch.setattr(worker, "LONGEST_STEP_SECONDS", 0.3)
    Job.objects.all().delete()
    declare(monkeypatch, "test", None)
    with tenant_scope(tenant.id):
        queue.enqueue("test")

    def in_python(job):
        threading.Event().wait()

    def in_the_database(job):
        sql.run("SELECT pg_sleep(60)")

    for times, hang in enumerate([in_python, in_the_database, in_python], 1):
        declare(monkeypatch, "test", hang)
        assert work() == 1
        job = Job.objects.get()
        assert (job.failures, job.last_error) == (times, "Stuck")
        assert job.retry_at > timezone.now()
        Job.objects.update(retry_at=timezone.now())

    # Asking for the same work again neither starts it nor makes a second job.
    with tenant_scope(tenant.id):
        queue.enqueue_once("test")
    assert (work(), Job.objects.get().failures) == (0, 3)
    woken = []
    broker._sender.submit(lambda: None).result()
    monkeypatch.setattr(broker, "send", woken.append)
    queue.sweep()
    assert woken == []
    card = cards(admin)["queues"]
    assert (card.state, card.counts) == ("Red", {"all": 1, "default": 1, "stopped": 1})
    assert "test, Stuck" in rows(admin, "queues", part="stopped")[0][0]

    declare(monkeypatch, "test", lambda job: False)
    monkeypatch.setattr(worker, "LONGEST_STEP_SECONDS", 60)
    assert call_command("retry_jobs") == "Stopped jobs that will run again: 1."
    worker.Lane("default", 1).work()
    assert (Job.objects.count(), cards(admin)["queues"].state) == (0, "Good")
