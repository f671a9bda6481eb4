"""Decides which of several memories with one key is current."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet
from django.utils import timezone

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.vocabulary import Kind, Outcome, Reason
from memoryconsole.memories import lineage
from memoryconsole.memories.models import HELD, Conflict, Memory, Review, Revision, Status
from memoryconsole.memories.queries import unexpired
from memoryconsole.tenants.actors import Actor


def settle(actor: Actor, memory: Memory) -> tuple[Outcome, list[Reason]]:
    """Set a newly live memory against the others with its key. Call under the scope's lock."""
    if memory.expires_at and memory.expires_at <= timezone.now():
        return Outcome.STORED, [Reason.ALREADY_EXPIRED]
    if not memory.key:
        return Outcome.STORED, []
    same_key = unexpired().filter(scope=memory.scope, key=memory.key)
    rivals = list(same_key.filter(state=Status.ACTIVE).exclude(id=memory.id))

    for rival in rivals:
        if _outranks(rival, memory) and rival.confirmed_at > memory.confirmed_at:
            supersede(actor, memory, by=rival)
            return Outcome.STORED, [Reason.NEWER_KNOWN]
    beaten = [rival for rival in rivals if _outranks(memory, rival)]
    for rival in beaten:
        supersede(actor, rival, by=memory)
    reasons = [Reason.REPLACED_OLDER] if beaten else []
    if flag(memory, (rival for rival in rivals if rival not in beaten)):
        return Outcome.CONFLICT, [*reasons, Reason.TRUST_CONFLICT]
    return Outcome.SUPERSEDED if beaten else Outcome.STORED, reasons


def _outranks(memory: Memory, other: Memory) -> bool:
    if memory.consequential or other.consequential:  # only people choose between these
        return False
    if other.kind == Kind.PROCEDURE != memory.kind:  # what was approved yields only to the same
        return False
    return memory.trust >= other.trust and memory.confirmed_at >= other.confirmed_at


def flag(memory: Memory, others: Iterable[Memory]) -> bool:
    """Open a conflict with each of the others, and say whether there were any."""
    rows = [
        Conflict(memory=one, other=another)
        for other in others
        for one, another in ((memory, other), (other, memory))
    ]
    Conflict.objects.bulk_create(rows, ignore_conflicts=True)
    return bool(rows)


def supersede(actor: Actor, old: Memory, *, by: Memory) -> None:
    until = max(by.confirmed_at, old.valid_from)
    _retire(Memory.objects.filter(id=old.id), superseded_by=by, valid_until=until)
    retire_derived(old, spare=by)
    trail.record(actor, Action.MEMORY_SUPERSEDED, [old, by], subject_id=old.scope.subject_id)


def retire_derived(memory: Memory, *, spare: Memory | None = None) -> None:
    """What was derived from text that is no longer current would go on repeating it."""
    if derived := lineage.descendants([memory.id]) - {spare.id if spare else None}:
        stale = Memory.objects.filter(id__in=derived)
        Revision.objects.filter(memory__in=stale, review__in=HELD).update(review=Review.REJECTED)
        stale.filter(state__in=[Status.PROPOSED, Status.QUARANTINED]).update(state=Status.REJECTED)
        _retire(stale.filter(state=Status.ACTIVE), valid_until=timezone.now())


def close_conflicts(memories: QuerySet[Memory] | list[Memory]) -> None:
    Conflict.objects.filter(Q(memory__in=memories) | Q(other__in=memories)).delete()


def _retire(memories: QuerySet[Memory], **changes: object) -> None:
    close_conflicts(memories)
    Revision.objects.filter(memory__in=memories, review__in=HELD).update(review=Review.REJECTED)
    memories.update(state=Status.SUPERSEDED, updated_at=timezone.now(), **changes)
