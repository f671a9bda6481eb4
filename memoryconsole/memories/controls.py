"""Pausing a memory and changing its expiry. Neither changes what it says."""

import uuid
from collections.abc import Iterable
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from memoryconsole.audit.models import Action
from memoryconsole.memories import queries, supersession
from memoryconsole.memories.models import Memory, Status
from memoryconsole.tenants.actors import Actor


@transaction.atomic
def set_paused(actor: Actor, memory_ids: Iterable[uuid.UUID], *, paused: bool) -> int:
    """Return how many changed. Only the person decides this: no agent may undo their pause."""
    actor.require_person()
    memories = queries.lock_memories(actor, memory_ids)
    changed = [memory for memory in memories if bool(memory.paused_at) != paused]
    now = timezone.now()
    Memory.objects.filter(id__in=[memory.id for memory in changed]).update(
        paused_at=now if paused else None, updated_at=now
    )
    queries.record(actor, Action.MEMORY_PAUSED if paused else Action.MEMORY_RESUMED, changed)
    return len(changed)


@transaction.atomic
def set_expiry(actor: Actor, memory_id: uuid.UUID, expires_at: datetime | None) -> None:
    actor.require_person()
    [memory] = queries.lock_memories(actor, [memory_id])
    memory.expires_at, memory.updated_at = expires_at, timezone.now()
    memory.save(update_fields=["expires_at", "updated_at"])
    if memory.status == Status.EXPIRED and memory.state == Status.ACTIVE:
        # Another memory may have taken its key in the meantime.
        supersession.settle(actor, memory)
    queries.record(actor, Action.MEMORY_EXPIRY_CHANGED, [memory])
