"""An erasure's job: count, delete in batches, verify, and sign.

Each step is one transaction and works out what is left from the rows themselves, so a worker may
die at any moment.
"""

import uuid
from collections import Counter
from datetime import datetime

from django.db import IntegrityError, connection, transaction
from django.db.models.functions import Now
from django.utils import timezone

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.catalogue import erasers
from memoryconsole.catalogue.registry import tables
from memoryconsole.imports import cells
from memoryconsole.jobs.models import Job
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.memories import queries
from memoryconsole.memories.delete import forget
from memoryconsole.memories.models import Lineage, Memory, Source
from memoryconsole.privacy import erasure as erasures
from memoryconsole.privacy import (
    exports,
    mentions,
    names,
    notices,
    receipts,
    recipients,
    timeline,
    verification,
)
from memoryconsole.privacy.models import Erasure, Finding, PrivacySettings, Request, Step
from memoryconsole.privacy.reach import Reach, erasable, goes_last
from memoryconsole.tenants import holds
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce
from memoryconsole.tenants.models import Fence, Subject, Tenant
from memoryconsole.threads import forget as threads
from memoryconsole.threads.models import Thread

MEMORIES = 2000
ROWS = 5000
# A write that was already under way can land behind the purge, so it goes round again.
ATTEMPTS = 3

State, Type = Erasure.State, Erasure.Type


def run(job: Job) -> bool:
    return step(job.target)


def step(erasure_id: uuid.UUID) -> bool:
    erasure = Erasure.objects.select_for_update(no_key=True).filter(id=erasure_id).first()
    if erasure is None or erasure.state in (State.DONE, State.FAILED):
        return False
    if erasures.must_wait(erasure):
        erasure.state = State.WAITING
        erasure.save(update_fields=["state"])
        return False
    return advance(erasure)


def progress(erasure: Erasure) -> tuple[int, int] | None:
    """Return how many of a running erasure's memories are gone, and the total."""
    table = tables[Memory._meta.db_table]
    if erasure.state != State.RUNNING or not (total := (erasure.found or {}).get(table.name)):
        return None
    return total - verification.count_in(Reach(erasure), table), total


def advance(erasure: Erasure, *, at: datetime | None = None) -> bool:
    """Do one step, and return whether more remain. `at` is when a replayed erasure first ended."""
    actor, reach = Actor(erasure.tenant), Reach(erasure)
    erasure.state, more = State.RUNNING, True
    if erasure.found is None:
        _count_first(reach)
    elif not _try_batch(actor, reach):
        more = _finish(actor, reach, at)
    erasure.save()
    return more


def _count_first(reach: Reach) -> None:
    erasure = reach.erasure
    erasures.hide(erasure)
    erasure.found = verification.count(reach)
    _refresh_exports(erasure)
    if erasure.type == Type.SUBJECT:
        cells.follow_erasure()
        # Now or never: the names to look for are about to go.
        for subject in Subject.objects.filter(id__in=[erasure.subject_id]):
            mentions.record(subject, Finding(erasure=erasure))
            erasure.names = names.of(subject) if erasure.findings.exists() else None


def _refresh_exports(erasure: Erasure) -> None:
    """Renew the exports of the people whose data it touches. Its own subject's are erased."""
    touched = Subject.objects.filter(id__in=erasure.targets.values("object_id"), fenced_at=None)
    exports.refresh(set(touched.values_list("id", flat=True)))


def _try_batch(actor: Actor, reach: Reach) -> bool:
    try:
        with transaction.atomic():
            worked = _purge_listed(actor, reach) or _erase_memories(reach) or _erase_rows(reach)
            connection.check_constraints()
    except IntegrityError:
        # Something still refers to what was to go. The count will say what.
        return False
    return worked


def _purge_listed(actor: Actor, reach: Reach) -> bool:
    """Delete one batch of targets through `purge`, which updates the memories that remain."""
    listed = reach.erasure.targets.values("object_id")
    unheld = Memory.objects.exclude(id__in=forget.under_hold(Memory.objects.all()))
    memories = set(unheld.filter(id__in=listed).values_list("id", flat=True)[:MEMORIES])
    sources = Source.objects.filter(id__in=listed, memory__in=unheld).order_by()
    source_ids = set() if memories else set(sources.values_list("id", flat=True)[:MEMORIES])
    if memories or source_ids:
        queries.lock_scopes(Memory.objects.filter(id__in=memories))
        traceless = reach.erasure.type == Type.SUBJECT
        forget.purge(actor, memories, source_ids=source_ids, traceless=traceless)
        return True
    found = Thread.objects.filter(id__in=listed)
    if thread := found.exclude(subject__in=holds.on_threads().values("subject")).first():
        threads.purge(actor, [thread])
    return thread is not None


def _erase_memories(reach: Reach) -> bool:
    table = tables[Memory._meta.db_table]
    for _lookup, rows in () if reach.is_held(table) else reach.own(table):
        # The row lock waits out a job that is adding a vector.
        ids = list(rows.select_for_update(of=["self"]).values_list("id", flat=True)[:MEMORIES])
        if ids:
            erasers.erase_memories(ids)
            return not table.rows(pk=ids[0]).exists()
    return False


def _erase_rows(reach: Reach) -> bool:
    if reach.holds and not any(hold.keeps_threads for hold in reach.holds):
        # Memories that are held outlast the messages that they came from.
        Lineage.objects.filter(input_message__subject=reach.erasure.subject_id).delete()
    chosen = [table for table in erasable() if not goes_last(table) and not reach.is_held(table)]
    room = ROWS
    for table in erasers.children_first(chosen):
        for lookup, rows in reach.own(table):
            if table.memory and lookup != table.also:
                continue
            if ids := list(rows.values_list("pk", flat=True)[:room]):
                batch = table.rows(pk__in=ids)
                erasers.erase(table, batch)
                room -= len(ids) - batch.count()
            if not room:
                return True
    return room < ROWS


def _finish(actor: Actor, reach: Reach, at: datetime | None) -> bool:
    erasure, settings = reach.erasure, PrivacySettings.current()
    # Read now, since the address goes with the rest.
    emails = {each: notices.address(each) for each in erasures.requests_for(erasure)}
    if left := verification.left_before_last(reach) or _erase_last(reach):
        erasure.attempts += 1
        erasure.left = dict(left)
        if erasure.attempts >= ATTEMPTS:
            erasure.state = State.FAILED
            _record_end(actor, erasure)
            return False
        erasures.hide(erasure)
        _refresh_exports(erasure)
        return True

    exports.drop_stale_mentions()
    erasure.left = verification.count(reach)
    held = any(erasure.left.values())
    erasure.state, erasure.attempts = State.HELD if held else State.DONE, 0
    keeping = holds.in_force().filter(subject__in=erasure.targets.values("object_id"))
    erasure.grounds = sorted({hold.ground for hold in keeping}) if held else []
    if not held:
        _clear_up(actor, erasure)
    if erasure.type == Type.SUBJECT:
        Fence.objects.filter(erasure_id=erasure.id).update(erased_at=at or Now())
    first_time = erasure.receipt is None or erasure.receipt["stage"] != erasure.state
    if at is None and any(emails.values()) and "last_notice" not in erasure.kept:
        erasure.kept.append("last_notice")
    receipts.note_deletion(erasure, settings)
    entries.record(Change.ERASURE_FINISHED, erasure=erasure.id, at=timezone.now())
    _record_end(actor, erasure)
    for request, email in emails.items() if first_time else ():
        recipients.list_for(request)
        last = timeline.add(actor, request, Step.Type.ERASURE_HELD if held else Step.Type.ERASED)
        timeline.close(actor, request, Request.State.ANSWERED)
        if at is None:
            notices.notify(last, erased_address=email)
    return False


def _erase_last(reach: Reach) -> Counter[str]:
    """Delete the subject's own row and login. If any row is left, roll back and return counts."""
    seen = verification.last_rows(reach)
    steps = [(lookup, table, rows) for table in seen for lookup, rows in reach.own(table)]

    def farthest(step: tuple[str, object, object]) -> tuple[bool, int]:
        return step[0] in ("pk", ""), -step[0].count("__")

    with transaction.atomic():
        for _lookup, table, rows in sorted(steps, key=farthest):
            erasers.erase(table, rows)
        if left := verification.left_after_last(reach, seen):
            transaction.set_rollback(True)
        else:
            connection.check_constraints()
    return left


def _clear_up(actor: Actor, erasure: Erasure) -> None:
    erasure.targets.all().delete()
    erasure.ref = ""
    if erasure.type == Type.TENANT:
        erasure.agent = None
        Erasure.objects.update(ref="")
        # The row stays, for the receipt and the audit trail to belong to.
        Tenant.objects.filter(id=actor.tenant.id).update(
            slug=f"erased-{actor.tenant.id.hex}", name="", return_url="", logo_type=""
        )


def _record_end(actor: Actor, erasure: Erasure) -> None:
    trail.record(
        actor,
        Action.ERASURE_FINISHED,
        [erasure],
        subject_id=erasure.subject_id,
        outcome=erasure.state,
    )
    announce(
        actor, EventType.ERASURE_FINISHED, erasure=erasure.id, of=erasure.type, state=erasure.state
    )
