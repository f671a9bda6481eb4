"""Pausing, pinning or reconfirming a memory, and changing its expiry. None changes its text."""

import uuid
from collections.abc import Iterable
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from memoryconsole.audit.models import Action
from memoryconsole.gate.vocabulary import Kind
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.lib.errors import WrongState
from memoryconsole.memories import flags, policies, queries, sayings, transitions, visibility
from memoryconsole.memories.models import Memory, Status
from memoryconsole.memories.sayings import Sayings
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce
from memoryconsole.tenants.models import REVIEWERS
from memoryconsole.text.blanks import Cause


@transaction.atomic
def set_paused(
    actor: Actor, memory_ids: Iterable[uuid.UUID], *, paused: bool, also: Sayings | None = None
) -> int:
    """Pause or resume memories, and return how many changed. Only the person may.

    All that says the same goes with them, unless the caller has chosen what `also` does.
    """
    actor.require_person()
    memories = queries.lock_memories(actor, memory_ids)
    if not paused:
        return flags.resume(actor, memories)
    if also is None:
        also = sayings.find(actor, [each for each in memories if not each.paused_at])
    for other, like in (also.same | also.alike).items():
        flags.pause(actor, [other], following=like.id)
    also.withhold(actor, Cause.PAUSED)
    return flags.pause(actor, memories)


@transaction.atomic
def set_pinned(actor: Actor, memory_ids: Iterable[uuid.UUID], *, pinned: bool) -> int:
    """Pin or unpin memories, and return how many changed. Only the person may."""
    actor.require_person()
    memories = queries.lock_memories(actor, memory_ids)
    if pinned and any(each.status not in (Status.ACTIVE, Status.PAUSED) for each in memories):
        raise WrongState(_("Only memories that are in use or paused can be pinned. None was."))
    return flags.pin(actor, memories, pinned=pinned)


@transaction.atomic
def reconfirm(actor: Actor, memory_ids: Iterable[uuid.UUID]) -> None:
    """Say that these still hold, so that they are no longer stale."""
    if not actor.has_role(*REVIEWERS):
        actor.require_person()
    memories, policy = queries.lock_memories(actor, memory_ids), policies.current()
    for memory in memories:
        if memory.kind == Kind.PROCEDURE:
            actor.require_role(*REVIEWERS)
        memory.review_at = policies.default_review(policy, memory.kind)
        memory.save(update_fields=["review_at"])
    queries.record(actor, Action.MEMORY_RECONFIRMED, memories)


@transaction.atomic
def set_expiry(actor: Actor, memory_id: uuid.UUID, expires_at: datetime | None) -> None:
    if not actor.has_role(*REVIEWERS):
        actor.require_person()
    [memory] = queries.lock_memories(actor, [memory_id])
    if memory.kind == Kind.PROCEDURE and memory.status == Status.EXPIRED:
        raise WrongState(_("An expired procedure needs a new version, and its approval."))
    sooner = expires_at and not (memory.expires_at and memory.expires_at <= expires_at)
    entries.record(
        Change.EXPIRY_CHANGED, memories=[memory.id], expires_at=expires_at, lifts=not sooner
    )
    memory.expires_at, memory.updated_at = expires_at, timezone.now()
    memory.lifetime = None  # or the next renewal would undo their choice
    with transitions.settling_revived(actor, [memory.id]):
        memory.save(update_fields=["expires_at", "updated_at", "lifetime"])
    queries.record(actor, Action.MEMORY_EXPIRY_CHANGED, [memory])
    announce(actor, EventType.MEMORY_LIMITED, memories=[memory.id])


def expire(actor: Actor, memories: QuerySet[Memory]) -> list[uuid.UUID]:
    """End these now, and return their ids. Call under their locks."""
    if ids := list(memories.filter(visibility.OWN_UNEXPIRED.q()).values_list("id", flat=True)):
        now = timezone.now()
        Memory.objects.filter(id__in=ids).update(expires_at=now, updated_at=now, lifetime=None)
        entries.record(Change.EXPIRY_CHANGED, memories=ids, expires_at=now)
        announce(actor, EventType.MEMORY_WITHDRAWN, memories=ids)
    return ids


@transaction.atomic
def reinstate(actor: Actor, memory_id: uuid.UUID) -> None:
    """Bring back a memory that was wrongly merged or replaced. What took its place stays too."""
    if not actor.has_role(*REVIEWERS):
        actor.require_person()
    [memory] = queries.lock_memories(actor, [memory_id])
    # Or the next pass would look at the pair, and decide as before.
    Memory.objects.filter(supersedes=memory).update(consolidated=True)
    if not (can_reinstate(memory) and transitions.reinstate(actor, memory)):
        raise WrongState(_("This cannot be brought back. Nothing was changed."))
    queries.record(actor, Action.MEMORY_REINSTATED, [memory])


def can_reinstate(memory: Memory) -> bool:
    """Whether it was replaced, and no other memory holds its key."""
    rivals = memory.scope.memories.filter(key=memory.key, state=Status.ACTIVE)
    replaced = memory.state == Status.SUPERSEDED and memory.valid_until is not None
    return replaced and memory.kind != Kind.PROCEDURE and not (memory.key and rivals.exists())


def fill_gaps(actor: Actor, memory_ids: Iterable[uuid.UUID]) -> None:
    """Bring back those of these whose successor has been taken back. Call under their lock."""
    for memory in visibility.shown().filter(id__in=memory_ids, superseded_by=None):
        if can_reinstate(memory) and transitions.reinstate(actor, memory, by_words=True):
            queries.record(actor, Action.MEMORY_REINSTATED, [memory])
