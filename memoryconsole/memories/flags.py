"""The only code that pins, pauses or asks about a memory. Call it under the scope's lock."""

import uuid
from collections.abc import Iterable, Sequence

from django.utils import timezone

from memoryconsole.audit.models import Action
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.memories import lineage, queries
from memoryconsole.memories.models import Memory, Status
from memoryconsole.memories.write.draft import announce_held
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce
from memoryconsole.tenants.ids import lasting
from memoryconsole.text.blanks import Cause
from memoryconsole.threads import withholding


def pin(actor: Actor, memories: Iterable[Memory], *, pinned: bool = True) -> int:
    """Pin or unpin memories, and return how many changed."""
    changed = [memory for memory in memories if memory.pinned != pinned]
    for memory in changed:
        memory.change(pinned=pinned)
    queries.record(actor, Action.MEMORY_PINNED if pinned else Action.MEMORY_UNPINNED, changed)
    return len(changed)


def pause(
    actor: Actor, memories: Iterable[Memory], *, asks: str = "", following: uuid.UUID | None = None
) -> int:
    """Pause memories, and return how many changed. `asks` is why the person should decide."""
    changed, now = [each for each in memories if not each.paused_at], timezone.now()
    if ids := [each.id for each in changed]:
        Memory.objects.filter(id__in=ids).update(
            paused_at=now, paused_with=following, updated_at=now
        )
        entries.record(Change.PAUSED, memories=ids, on=True, lifts=False)
        # What was derived from a paused memory is out of use with it.
        announce(actor, EventType.MEMORY_PAUSED, memories=[*ids, *lineage.descendants(ids)])
        # Nobody need be asked about history.
        ask(actor, [each for each in changed if asks and each.state == Status.ACTIVE], asks)
    queries.record(actor, Action.MEMORY_PAUSED, changed)
    return len(changed)


def resume(actor: Actor, memories: Iterable[Memory]) -> int:
    """Resume memories and those that were paused with them, and return how many of the first."""
    changed = [each for each in memories if each.paused_at]
    following = Memory.objects.filter(
        scope__subject__in={each.scope.subject_id for each in changed}, paused_at__isnull=False
    ).filter(paused_with__in=[each.id for each in changed])
    everything = [*{*changed, *following.select_related("scope")}]
    if ids := [each.id for each in everything]:
        unpause(everything)
        entries.record(Change.PAUSED, memories=ids, on=False, lifts=True)
        announce(actor, EventType.MEMORY_RESUMED, memories=[*ids, *lineage.descendants(ids)])
    queries.record(actor, Action.MEMORY_RESUMED, everything)
    return len(changed)


def unpause(memories: Sequence[Memory]) -> None:
    rows = Memory.objects.filter(id__in=[each.id for each in memories])
    rows.update(paused_at=None, paused_with=None, asks="", updated_at=timezone.now())
    people = {each.scope.subject_id for each in memories if each.scope.subject_id}
    withholding.lift(people, [Cause.PAUSED, Cause.REPEATED], {lasting(e.id) for e in memories})


def ask(actor: Actor, memories: Iterable[Memory], why: str) -> None:
    """Ask the person whether to keep these or, with no reason, stop asking."""
    for memory in memories:
        memory.change(asks=why)
        if why:
            announce_held(actor, memory.revision)
