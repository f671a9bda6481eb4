"""PostgreSQL is the record of work, and Celery runs it.

A job's row commits with the change that needs it. The broker only wakes a worker, which takes jobs
from the table, tenant by tenant. Whatever the broker drops, the sweep sends again.
"""

import logging
import uuid
from collections.abc import Callable
from datetime import timedelta
from functools import cache, partial

from django.db import connection, transaction
from django.db.models import F, Func, IntegerField
from django.utils import timezone
from django.utils.module_loading import import_string

from memoryconsole.jobs import broker, kinds
from memoryconsole.jobs.kinds import Queue
from memoryconsole.jobs.models import STOPPED, Job
from memoryconsole.lib import request_ids, sql
from memoryconsole.tenants import locks
from memoryconsole.tenants.isolation import current_tenant_id, tenant_scope

logger = logging.getLogger(__name__)

AT_ONCE = timedelta()
LONGEST_DEBOUNCE = timedelta(minutes=1)
LONGEST_BACKOFF_SECONDS = 60
AFTER_A_HANG = timedelta(minutes=10)


@cache
def handlers() -> dict[str, Callable[[Job], bool]]:
    return {kind: import_string(path) for kind, path in kinds.FUNCTIONS.items()}


@cache
def chores() -> dict[uuid.UUID, Callable[[], None]]:
    """Return each by the id that its jobs name."""
    paths = (f"memoryconsole.{each}" for each in kinds.CHORES)
    return {uuid.uuid5(uuid.NAMESPACE_OID, path): import_string(path) for path in paths}


def enqueue(kind: str, object_id: uuid.UUID | None = None, *, wait: timedelta = AT_ONCE) -> Job:
    run_at = timezone.now() + wait
    job = Job.objects.create(
        tenant_id=current_tenant_id(),
        kind=kind,
        queue=kinds.QUEUES[kind],
        object_id=object_id,
        run_at=run_at,
        retry_at=run_at,
        request_id=request_ids.current.get(),
    )
    _wake(job)
    return job


def _waiting(kind: str, object_id: uuid.UUID | None) -> Job | None:
    """Return a job that has not started, locked so that it cannot start before we commit.

    One that is already running is skipped, since it may not see our change.
    """
    same = "object_id = %(object)s" if object_id else "object_id IS NULL"
    where = f"tenant_id = %(tenant)s AND kind = %(kind)s AND {same} LIMIT 1 FOR UPDATE SKIP LOCKED"
    values = {"tenant": current_tenant_id(), "kind": kind, "object": object_id}
    return next(iter(sql.load(Job, where, values)), None)


def enqueue_once(kind: str, object_id: uuid.UUID | None = None) -> None:
    """Queue a job, unless the same one is already waiting."""
    if job := _waiting(kind, object_id):
        # A worker that came for it while we held it has gone away again.
        _wake(job)
    else:
        enqueue(kind, object_id)


def debounce(kind: str, object_id: uuid.UUID, quiet: timedelta) -> None:
    """Run once nobody has asked for `quiet`, or after a minute of asking."""
    if job := _waiting(kind, object_id):
        # One that is backing off after a failure keeps its time.
        job.run_at = max(job.run_at, min(timezone.now() + quiet, job.due_at + LONGEST_DEBOUNCE))
        job.retry_at = max(job.retry_at, job.run_at)
        job.save(update_fields=["run_at", "retry_at"])
    else:
        enqueue(kind, object_id, wait=quiet)


def hurry(kind: str, object_id: uuid.UUID) -> None:
    """Run now what may have been waiting for a lull, or for a retry."""
    if job := _waiting(kind, object_id):
        job.due_at = job.run_at = job.retry_at = timezone.now()
        job.save(update_fields=["due_at", "run_at", "retry_at"])
        _wake(job)
    else:
        enqueue(kind, object_id)


def postpone(job: Job, wait: timedelta, *, cause: str) -> None:
    """Try the job again later, keeping the work that its step has done so far."""
    job.due_at = job.run_at = job.retry_at = timezone.now() + wait
    job.failures, job.last_error = job.failures + 1, cause
    job.save()


def _wake(job: Job) -> None:
    if job.retry_at <= timezone.now():  # or the sweep will
        transaction.on_commit(lambda: broker.wake(job.queue))


def take_turn(queue: str, after: uuid.UUID) -> Job | None:
    """Return the longest-waiting job of the next tenant after this one that has any."""
    now = timezone.now()
    due = Job.objects.filter(~STOPPED, queue=queue, retry_at__lte=now, run_at__lte=now)
    due = due.select_for_update(skip_locked=True).order_by("tenant_id", "retry_at")
    with transaction.atomic():
        if job := due.filter(tenant_id__gt=after).first() or due.first():
            # To the back before it runs, so that neither a long job nor one that kills its
            # worker keeps the others waiting.
            Job.objects.filter(id=job.id).update(retry_at=now)
    return job


def run(
    tenant_id: uuid.UUID, job_id: uuid.UUID, on_claim: Callable[[int], None] = lambda backend: None
) -> None:
    """Do one step of a job. `on_claim` is told which of PostgreSQL's processes holds its lock."""
    with tenant_scope(tenant_id):
        # The row's lock is the claim on the job, so a worker that dies releases it at once.
        backend = Func(function="pg_backend_pid", output_field=IntegerField())
        jobs = Job.objects.select_for_update(skip_locked=True).annotate(backend=backend)
        job = jobs.filter(id=job_id, tenant_id=tenant_id, run_at__lte=timezone.now()).first()
        if job is None:
            return
        on_claim(job.backend)
        with request_ids.using(job.logged_as):
            about = {"fields": {"job_id": job.id, "kind": job.kind, "tenant_id": tenant_id}}
            try:
                step = transaction.atomic(handlers()[job.kind])
                more = locks.in_order(partial(step, job))
            except Exception as error:
                logger.exception(
                    "Job %s (%s) failed, and will be tried again.", job.id, job.kind, extra=about
                )
                back_off(job, error)
                return
            outcome = "did a step" if more else "is done"
            logger.info("Job %s (%s) %s.", job.id, job.kind, outcome, extra=about)
        if not more:
            job.delete()


def back_off(job: Job, error: Exception) -> None:
    wait = timedelta(seconds=min(2 ** (job.failures + 1), LONGEST_BACKOFF_SECONDS))
    Job.objects.filter(id=job.id).update(
        failures=job.failures + 1, last_error=type(error).__name__, retry_at=timezone.now() + wait
    )


def record_hang(job: Job, backend: int | None) -> None:
    """End the transaction of a step that hangs, and count the failure. Call from another thread."""
    with transaction.atomic(), connection.cursor() as cursor:
        # A query would otherwise outlive its worker, and keep its locks. Only the role that
        # logged in may end it.
        cursor.execute("SET LOCAL ROLE NONE")
        cursor.execute("SELECT pg_terminate_backend(%s)", [backend])
        Job.objects.filter(id=job.id).update(
            failures=F("failures") + 1,
            hangs=F("hangs") + 1,
            last_error="Stuck",
            retry_at=timezone.now() + AFTER_A_HANG,
        )


def retry_stopped() -> int:
    """Let every tenant's stopped jobs run again, and return how many there were."""
    return Job.objects.filter(STOPPED).update(hangs=0, retry_at=timezone.now())


def sweep() -> None:
    """Wake the queues in which something has fallen due, or whose call the broker lost."""
    due = Job.objects.filter(~STOPPED, retry_at__lte=timezone.now())
    for queue in Queue:
        if due.filter(queue=queue).exists():
            broker.send(queue)


def pending() -> int:
    due = Job.objects.filter(tenant_id=current_tenant_id(), due_at__lte=timezone.now())
    return due.exclude(kind=kinds.CHORE).count()
