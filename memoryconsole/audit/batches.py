"""Signs new events in batches, and drops old batches for retention."""

import hashlib
import logging
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction

from memoryconsole.audit import chain, earlier_keys, signing, verification
from memoryconsole.audit.models import Batch, Cut, Event
from memoryconsole.jobs import kinds, queue
from memoryconsole.jobs.models import Job
from memoryconsole.lib import sql
from memoryconsole.tenants.isolation import current_tenant_id
from memoryconsole.tenants.row_security import AUDIT_KEPT_AT_LEAST

logger = logging.getLogger(__name__)

SIZE = 5000
COUNTED_UP_TO = 1000
# Allows for the database's clock being set back, and for an INSERT that is dated but not begun.
CLOCK_SLACK = timedelta(minutes=5)

# A transaction that has added an event holds a lock on the table until it ends, which any role can
# see. When it began is hidden if it belongs to another role.
OPEN_WRITERS = """
    SELECT xact_start FROM pg_locks LEFT JOIN pg_stat_activity USING (pid)
    WHERE relation = 'audit_event'::regclass AND mode = 'RowExclusiveLock'
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND pid IS DISTINCT FROM pg_backend_pid()
"""


def _now() -> datetime:
    """Return the time by the database's clock, which dates events."""
    now: datetime = sql.run("SELECT statement_timestamp()")[0][0]
    return now


def _committed_until(now: datetime) -> datetime | None:
    """Return a time before which every event has committed, if one is known."""
    starts = [start for (start,) in sql.run(OPEN_WRITERS)]
    return None if None in starts else min([now, *starts]) - CLOCK_SLACK


@transaction.atomic
def sign_next() -> Batch | None:
    """Sign the oldest unsigned events, unless there are none or the chain is in use."""
    if not chain.try_lock():
        return None
    now = _now()
    # Asked before the events are read, or a commit in between would escape both.
    committed_until = _committed_until(now)
    digest, ids, times = hashlib.sha256(), [], []
    for event, line in chain.entries(chain.unsigned()[:SIZE]):
        digest.update(line)
        ids.append(event["id"])
        times.append(event["created_at"])
    if not ids:
        return None
    if committed_until and len(ids) == SIZE:
        committed_until = min(committed_until, times[-1])

    previous = chain.newest()
    floor = previous.complete_until if previous else None
    batch = Batch(
        tenant_id=current_tenant_id(),
        format=chain.FORMAT,
        number=previous.number + 1 if previous else 1,
        previous=chain.Head.of(previous).hash if previous else "",
        digest=digest.hexdigest(),
        count=len(ids),
        backdated=sum(time < floor for time in times) if floor else 0,
        first_at=times[0],
        last_at=times[-1],
        complete_until=max(filter(None, [floor, committed_until]), default=None),
        signed_at=now,
    )
    batch.signature = signing.sign(chain.document(batch))
    batch.save()
    # The range keeps a plan that starts from the unsigned events from reading a whole backlog.
    taken = Event.objects.filter(id__in=ids, created_at__range=(batch.first_at, batch.last_at))
    taken.update(batch=batch.number)
    return batch


@transaction.atomic
def drop_before(moment: datetime, *, limit: int = 10) -> int:
    """Drop the oldest batches whose events are all older than the moment. Returns how many went.

    It stops at a batch that fails verification, which is evidence. Whatever the moment, it keeps
    the last 30 days, and it does nothing while the chain is being signed or verified.
    """
    if not chain.try_lock():
        return 0
    now, keys = _now(), earlier_keys.trusted()
    moment = min(moment, now - AUDIT_KEPT_AT_LEAST)
    cut = Cut.objects.first()
    if cut and not verification.is_signed(cut, keys):
        logger.error("Tenant %s's audit trail fails verification at its start.", cut.tenant_id)
        return 0

    dropped: list[Batch] = []
    for batch in Batch.objects.order_by("number")[:limit]:
        if batch.last_at >= moment:
            break
        if verification.check(batch, dropped[-1] if dropped else cut, keys):
            logger.error(
                "Tenant %s's audit batch %s fails verification.", batch.tenant_id, batch.number
            )
            break
        dropped.append(batch)
    if not dropped:
        return 0

    first, last = dropped[0], dropped[-1]
    Event.objects.filter(batch__range=(first.number, last.number)).delete()
    Batch.objects.filter(number__range=(first.number, last.number)).delete()
    cut = cut or Cut(tenant_id=current_tenant_id())
    cut.format, cut.before, cut.signed_at, cut.shift = chain.FORMAT, moment, now, 0
    cut.number, cut.complete_until = last.number, last.complete_until
    cut.batch_hash = chain.Head.of(last).hash
    cut.signature = signing.sign(chain.document(cut))
    cut.save()
    return len(dropped)


@dataclass(frozen=True)
class Progress:
    head: chain.Head | None
    at: datetime | None
    # The count stops early, so that a backlog cannot slow a page down. `more` says that it did.
    unsigned: int
    more: bool


def progress() -> Progress:
    """Return how far the trail is signed, without verifying it."""
    newest = chain.newest()
    unsigned = chain.unsigned()[: COUNTED_UP_TO + 1].count()
    return Progress(
        head=chain.Head.of(newest) if newest else None,
        at=newest.signed_at if newest else None,
        unsigned=min(unsigned, COUNTED_UP_TO),
        more=unsigned > COUNTED_UP_TO,
    )


def sign_backlog(job: Job | None = None) -> bool:
    """Sign one batch, and return whether more may be waiting."""
    batch = sign_next()
    return batch is not None and batch.count == SIZE


def sign_trail() -> None:
    # A backlog goes to a job, so that it holds up neither other chores nor other tenants.
    if sign_backlog():
        queue.enqueue(kinds.SIGN_TRAIL)
