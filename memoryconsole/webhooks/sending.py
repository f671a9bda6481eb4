"""Sending what waits, one endpoint's share at a time.

The job only claims the endpoint for a minute. A thread of the endpoint's own then makes the calls,
with no transaction open, so a slow receiver holds no lock, no database connection and no place in a
queue. The job stays until nothing waits: if the worker dies, it runs again when the claim ends.
"""

import logging
import random
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from http import HTTPStatus

from django.db import connection, transaction
from django.db.models import Min
from django.utils import timezone

from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.lib import outbound
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.encryption import Undecryptable
from memoryconsole.tenants.isolation import tenant_scope
from memoryconsole.webhooks import confirmations, endpoints, signatures
from memoryconsole.webhooks.models import Delivery, Endpoint

logger = logging.getLogger(__name__)

CLAIM = timedelta(minutes=1)
# A turn starts no call after this, so that a change to the endpoint soon takes effect.
TURN_SECONDS = 2
TURN_DELIVERIES = 50
# After each failure. The delivery fails for good when there is no wait left.
WAITS = [
    timedelta(seconds=5),
    *(timedelta(minutes=each) for each in (1, 5, 30)),
    *(timedelta(hours=each) for each in (2, 5, 10, 14, 20, 24)),
]
LONGEST_PAUSE_SECONDS = 3600
ATTEMPTS_KEPT = 20

# However many endpoints answer at once, they take this many database connections.
_recording = threading.Semaphore(2)


@dataclass
class Attempt:
    """One call, as the log keeps it. Of what a receiver sends, only numbers are kept."""

    at: datetime
    milliseconds: int = 0
    status: int | None = None
    error: str = ""
    retry_after: int = 0

    @property
    def succeeded(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


def run(job: Job) -> bool:
    # Changes that commit together each leave a job. This one does the work of all.
    twins = Job.objects.filter(tenant_id=job.tenant_id, kind=job.kind, object_id=job.object_id)
    idle = twins.exclude(id=job.id).select_for_update(skip_locked=True).values_list("id", flat=True)
    Job.objects.filter(id__in=list(idle)).delete()
    enabled = Endpoint.objects.filter(id=job.target, enabled=True)
    if (endpoint := enabled.select_for_update(no_key=True).first()) is None:
        return False
    waiting = endpoint.deliveries.filter(state=Delivery.State.WAITING)
    if (first := waiting.aggregate(at=Min("due_at"))["at"]) is None:
        return False
    now = timezone.now()
    if max(first, endpoint.free_at) <= now:
        turn = list(waiting.filter(due_at__lte=now).order_by("due_at")[:TURN_DELIVERIES])
        endpoint.busy_until = now + CLAIM
        endpoint.save(update_fields=["busy_until"])
        thread = threading.Thread(target=_take_turn, args=[endpoint, turn], name=kinds.SEND_WEBHOOK)
        transaction.on_commit(thread.start)
    job.run_at = job.retry_at = max(first, endpoint.free_at)
    # While calls are under way, the work is due and unfinished.
    job.due_at = job.run_at if job.run_at > now + CLAIM else max(first, now)
    job.save(update_fields=["due_at", "run_at", "retry_at"])
    return True


def _take_turn(claimed: Endpoint, deliveries: list[Delivery]) -> None:
    deadline, attempts = time.monotonic() + TURN_SECONDS, {}
    try:
        for delivery in deliveries:
            attempts[delivery] = last = _call(claimed, delivery)
            if last.retry_after or last.status == HTTPStatus.GONE or time.monotonic() > deadline:
                break
        with _recording:
            try:
                with tenant_scope(claimed.tenant_id):
                    _record(claimed, attempts)
            finally:
                connection.close()
    except Exception:
        logger.exception("A turn of endpoint %s was not recorded, and is repeated.", claimed.id)


def _call(endpoint: Endpoint, delivery: Delivery) -> Attempt:
    attempt, began = Attempt(timezone.now()), time.monotonic()
    try:
        answer = outbound.fetch(
            "POST",
            endpoint.url,
            headers=signatures.headers(endpoint, delivery),
            content=delivery.body.encode(),
            max_bytes=None,
        )
    except outbound.Unreachable as failure:
        attempt.error = str(failure)
    except Undecryptable:
        attempt.error = "The secret was stored under another installation’s key. Rotate it."
    else:
        attempt.status = answer.status
        if answer.status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
            with suppress(ValueError):
                asked = int(answer.headers.get("Retry-After", ""))
                attempt.retry_after = min(max(asked, 0), LONGEST_PAUSE_SECONDS)
    attempt.milliseconds = round((time.monotonic() - began) * 1000)
    return attempt


def _record(claimed: Endpoint, attempts: dict[Delivery, Attempt]) -> None:
    endpoint = Endpoint.objects.filter(id=claimed.id).select_for_update(no_key=True).first()
    if endpoint is None:
        return
    # Read again: an admin may have sent one anew, or retention dropped it.
    deliveries = list(endpoint.deliveries.filter(id__in=[each.id for each in attempts]))
    for delivery in deliveries:
        _add_attempt(delivery, attempts[delivery])
    Delivery.objects.bulk_update(deliveries, ["attempts", "state", "failures", "due_at"])
    confirmations.confirm(endpoint, {each.confirms for each in deliveries if each.confirms})

    *_, last = attempts.values()
    if endpoint.busy_until == claimed.busy_until:  # or the claim ran out, and is another's now
        endpoint.busy_until = timezone.now()
    if last.retry_after and endpoint.url == claimed.url:
        endpoint.paused_until = timezone.now() + timedelta(seconds=last.retry_after)
    endpoint.save(update_fields=["busy_until", "paused_until"])
    if last.status == HTTPStatus.GONE and endpoint.url == claimed.url:
        endpoints.switch(Actor(endpoint.tenant), endpoint, on=False)
    queue.hurry(kinds.SEND_WEBHOOK, endpoint.id)


def _add_attempt(delivery: Delivery, attempt: Attempt) -> None:
    delivery.attempts = [*delivery.attempts, asdict(attempt)][-ATTEMPTS_KEPT:]
    if attempt.succeeded:
        delivery.state = Delivery.State.DELIVERED
    elif delivery.failures < len(WAITS):
        # Spread out, so that what failed together does not all come back together.
        delivery.due_at = timezone.now() + WAITS[delivery.failures] * random.uniform(1, 1.1)
        delivery.failures += 1
    else:
        delivery.state = Delivery.State.FAILED
