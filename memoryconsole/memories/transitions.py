"""The only code that changes a memory's state, or which of its revisions is live.

Call these under the scope's lock. What was derived from a memory follows it out of use and back.
A preview makes the real change inside `watching(trial=True)`.
"""

import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.gate.vocabulary import Kind, Outcome, Reason, Trust
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.memories import (
    flags,
    guard,
    index,
    lineage,
    policies,
    queries,
    revalidate,
    rivals,
    seals,
    visibility,
)
from memoryconsole.memories.delete import tombstones
from memoryconsole.memories.models import (
    HELD,
    Conflict,
    Lineage,
    Memory,
    Review,
    Revision,
    Sensitivity,
    Source,
    Status,
    Tombstone,
)
from memoryconsole.memories.uses import Limits
from memoryconsole.memories.write.draft import announce_held, group_digest
from memoryconsole.search.embedder import Vector
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.events import EventType, announce
from memoryconsole.text.changes import Reader

MERGE_RULE = "merge"


@dataclass
class Effects:
    """What happened to other memories because of a change."""

    is_trial: bool
    retired: set[uuid.UUID] = field(default_factory=set)
    reinstated: set[uuid.UUID] = field(default_factory=set)


_effects: ContextVar[Effects | None] = ContextVar("effects", default=None)


@contextmanager
def watching(*, trial: bool = False) -> Iterator[Effects]:
    """Collect the effects of the changes made inside. A `trial` is then rolled back."""
    token = _effects.set(effects := Effects(trial))
    try:
        with transaction.atomic():
            yield effects
            active = Memory.objects.filter(id__in=effects.reinstated, state=Status.ACTIVE)
            effects.reinstated = set(active.values_list("id", flat=True))
            effects.retired -= effects.reinstated
            transaction.set_rollback(trial)
    finally:
        _effects.reset(token)


# Revisions


def go_live(
    actor: Actor, memory: Memory, revision: Revision, trust: int, vector: Vector | None
) -> tuple[Outcome, list[Reason]]:
    """Put an accepted revision into use, and set it against its rivals."""
    # A procedure's later proposals are not edits of this text, and go on waiting.
    later = Q(number__gt=revision.number, kind=Kind.PROCEDURE)
    _close(memory.revisions.exclude(later))
    return _switch(actor, memory, revision, trust, vector)


def _switch(
    actor: Actor,
    memory: Memory,
    revision: Revision,
    trust: int,
    vector: Vector | None,
    *,
    for_good: bool = True,
) -> tuple[Outcome, list[Reason]]:
    if revision.id != memory.revision_id:
        announce(actor, EventType.MEMORY_CORRECTED, memories=[memory.id], version=revision.number)
    new = revision.content != memory.content or memory.state != Status.ACTIVE
    if revision.content != memory.content:
        _leave_text(actor, memory, instead=revision, for_good=for_good)
    elif memory.state == Status.ACTIVE and revision.number > memory.version:
        memory.sources.filter(version=memory.version).update(version=revision.number)
    memory.superseded_by = memory.valid_until = None
    memory.asks = memory.asks if memory.state == Status.ACTIVE else ""
    memory.merged, memory.consolidated = False, memory.consolidated and not new
    memory.review_at = policies.default_review(policies.current(), revision.kind)
    point_at(memory, revision, Status.ACTIVE, trust)
    pending = index.replace(memory, vector)
    outcome, reasons = settle(actor, memory, by_words=new)
    if new:
        _reinstate_derived(actor, memory)
    return outcome, [*reasons, *pending]


def point_at(memory: Memory, revision: Revision, state: Status, trust: int) -> None:
    """Make this the memory's revision, and save the memory."""
    if revision.content != memory.content or trust == Trust.OWN:
        memory.observed_at = memory.confirmed_at = revision.source.observed_at
    if revision.content != memory.content and trust < Trust.STATED:
        memory.pinned = False  # or untrusted text could put itself into every context
    if revision.source.topics:
        memory.sensitivity = Sensitivity.SENSITIVE
    memory.revision, memory.state, memory.trust = revision, state, trust
    memory.kind, memory.digest = revision.kind, revision.digest
    Limits(**revision.use_limits).impose_on(memory)
    index.describe(memory)
    memory.updated_at = timezone.now()
    memory.save()
    lineage.rebind(memory)


def restate(memory: Memory, revision: Revision, trust: int) -> None:
    """Make a revision with the same text live, and move the sources up to it. Does not save."""
    memory.sources.filter(version=memory.version).update(version=revision.number)
    memory.revision, memory.kind, memory.trust = revision, revision.kind, trust


def show_held(memory: Memory, revision: Revision, trust: int) -> None:
    """Make this held revision the only one that waits, for a memory that is not in use."""
    other_proposals = Q(kind=Kind.PROCEDURE) & ~Q(id=memory.revision_id)
    _close(memory.revisions.exclude(Q(id=revision.id) | other_proposals))
    index.remove(memory)
    point_at(memory, revision, Status(revision.review), trust)


def accept(actor: Actor, revision: Revision, *, decided: bool = True) -> None:
    """Record that a held revision was released."""
    revision.review, revision.seal = Review.ACCEPTED, seals.make(revision, revision.memory.scope)
    revision.decided_at, revision.decided_by = timezone.now() if decided else None, actor.member
    revision.save()


def pass_to_person(revision: Revision) -> None:
    """Turn a held guess into a question for the person."""
    revision.review, revision.asks_person = Review.PROPOSED, True
    revision.save(update_fields=["review", "asks_person"])
    Memory.objects.filter(revision=revision, state__in=HELD).update(state=Status.PROPOSED)


def decline(actor: Actor, revisions: QuerySet[Revision], **fields: Any) -> None:
    """Reject held revisions. A live version stays live, and a memory that has none is rejected."""
    ended = list(Memory.objects.filter(revision__in=revisions, state__in=HELD))
    _close(revisions, **fields)
    for memory in ended:
        _wait_or_reject(memory)
        _retire_derived(actor, memory)


def wait_again(actor: Actor, revision: Revision, review: Review) -> None:
    """Undo a reviewer's decision on a revision, and have it wait as it did."""
    memory, was_live = revision.memory, revision.review == Review.ACCEPTED
    revision.review, revision.seal, revision.asks_person = review, "", False
    revision.decided_at, revision.decided_by, revision.decision_note = None, None, ""
    revision.save()
    if memory.revision_id == revision.id:
        memory.revision = revision
        withdraw(actor, memory) if was_live else _wait_or_reject(memory)
    announce_held(actor, revision)


def drop_edit(actor: Actor, edit: Revision, original_id: uuid.UUID, review: Review) -> Revision:
    """Close a reviewer's held edit, and have the write that it was made from wait in its place."""
    memory = Memory.objects.select_related("revision", "scope").get(id=edit.memory_id)
    original = memory.revisions.select_related("source").get(id=original_id)
    _close(memory.revisions.filter(id=edit.id), decided_by=actor.member, decided_at=timezone.now())
    wait_again(actor, original, review)
    if memory.revision_id == edit.id:
        point_at(memory, original, Status(review), original.source.trust)
    return original


def _close(revisions: QuerySet[Revision], **fields: Any) -> None:
    revisions.filter(review__in=HELD).update(review=Review.REJECTED, **fields)


def _wait_or_reject(memory: Memory) -> None:
    """Point a memory that has no usable text at a waiting proposal, or else reject it."""
    waiting = memory.revisions.filter(review__in=HELD)
    if proposal := waiting.filter(Q(kind=Kind.PROCEDURE) | Q(id=memory.revision_id)).first():
        point_at(memory, proposal, Status(proposal.review), proposal.source.trust)
    else:
        _close(waiting)
        memory.change(state=Status.REJECTED, asks="")


def reject(revision: Revision, reasons: Sequence[Reason] = ()) -> None:
    """Reject a revision that was accepted. If it is the live one, `withdraw` must follow."""
    revision.review, revision.seal = Review.REJECTED, ""
    revision.reasons = list(reasons) or revision.reasons
    revision.save(update_fields=["review", "seal", "reasons"])


def hold(actor: Actor, memory: Memory, reasons: Sequence[Reason], until: datetime | None) -> None:
    """Send the live revision back for review."""
    revision = memory.revision
    revision.review, revision.seal, revision.reasons = Review.QUARANTINED, "", list(reasons)
    revision.held_until, revision.group = until, group_digest(revision, memory)
    revision.save()
    withdraw(actor, memory)
    announce_held(actor, revision)


# Out of use


def withdraw(actor: Actor, memory: Memory) -> None:
    """Stop using a live revision that is no longer accepted, as if it had not been written.

    The last good version takes its place or, if there is none, whatever the memory had replaced.
    """
    for_good, said_at = memory.revision.review == Review.REJECTED, memory.confirmed_at
    earlier = revalidate.latest_before(memory, memory.version)
    if earlier is None or memory.state in HELD:
        _withdraw_whole(actor, memory, for_good=for_good)
        return
    memory.rollout_agents, memory.rollout_percent = earlier.rollout_agents, earlier.rollout_percent
    if memory.fallback_id:
        memory.fallback = revalidate.latest_before(memory, earlier.number)
    trust = revalidate.trust_of(memory, earlier)
    if memory.state != Status.ACTIVE:
        point_at(memory, earlier, Status(memory.state), trust)
        index.replace(memory, None)
        return
    if for_good:
        _close(memory.revisions.exclude(kind=Kind.PROCEDURE))
    trying = (effects := _effects.get()) and effects.is_trial
    vector = None if trying else index.vector_for(earlier.content)
    _switch(actor, memory, earlier, trust, vector, for_good=for_good)
    reinstate_replaced(
        actor, memory, Q(valid_until__gt=memory.confirmed_at, valid_until__lte=said_at)
    )


def _withdraw_whole(actor: Actor, memory: Memory, *, for_good: bool) -> None:
    was_current = memory.state == Status.ACTIVE
    _leave_text(actor, memory, for_good=for_good)
    index.remove(memory)
    _wait_or_reject(memory)
    announce(actor, EventType.MEMORY_WITHDRAWN, memories=[memory.id])
    if was_current:
        reinstate_replaced(actor, memory)
    else:
        memory.supersedes.filter(state=Status.SUPERSEDED).update(superseded_by=memory.superseded_by)


def take_out(actor: Actor, memory: Memory, *, by: Memory | None = None) -> None:
    """Stop using a text that was corrected: `by` another memory, or by a text that is lost."""
    _close(memory.revisions.all())
    _leave_text(actor, memory)
    index.remove(memory)
    memory.change(state=Status.SUPERSEDED, superseded_by=by, valid_until=None, asks="")
    announce(actor, EventType.MEMORY_WITHDRAWN, memories=[memory.id])


def hide(ids: Collection[uuid.UUID]) -> None:
    """Take deleted memories out of every page and answer, for good, while their rows remain."""
    memories = Memory.objects.filter(id__in=ids, hidden_at=None)
    _close_all(memories)
    memories.update(state=Status.REJECTED, hidden_at=timezone.now())


def _close_all(memories: QuerySet[Memory]) -> None:
    Conflict.objects.filter(Q(memory__in=memories) | Q(other__in=memories)).delete()
    _close(Revision.objects.filter(memory__in=memories))


def _leave_text(
    actor: Actor, memory: Memory, *, instead: Revision | None = None, for_good: bool = True
) -> None:
    # All the others, since a backup may hold any of them as the live one.
    others = memory.revisions.exclude(content=instead.content) if instead else memory.revisions
    entries.record(
        Change.TEXT_WITHDRAWN,
        revisions=list(others.values_list("id", flat=True)),
        instead=instead.id if instead else None,
    )
    if for_good:
        Tombstone.objects.bulk_create(tombstones.make(memory, [memory.content]))
        earlier = memory.lineage.exclude(source=instead.source) if instead else memory.lineage.all()
        lineage.withdraw_messages(earlier)
    _retire_derived(actor, memory)
    Conflict.objects.filter(Q(memory=memory) | Q(other=memory)).delete()


def _retire_derived(actor: Actor, memory: Memory, *, spare: Memory | None = None) -> None:
    """Retire what was derived from text that is no longer current, or it would go on saying it."""
    if not (derived := lineage.descendants([memory.id]) - {spare.id if spare else None}):
        return
    stale, now = Memory.objects.filter(id__in=derived), timezone.now()
    queries.lock_scopes(stale)
    lineage.reconsolidate_inputs(derived)
    _close_all(stale)
    stale.filter(state__in=HELD).update(state=Status.REJECTED)
    active = stale.filter(state=Status.ACTIVE)
    if effects := _effects.get():
        effects.retired.update(active.values_list("id", flat=True))
    active.update(state=Status.SUPERSEDED, valid_until=now, updated_at=now)
    announce(actor, EventType.MEMORY_WITHDRAWN, memories=derived)


# Rivals


def settle(
    actor: Actor, memory: Memory, *, by_words: bool = False, reader: Reader | None = None
) -> tuple[Outcome, list[Reason]]:
    """Set a live memory against its rivals: replace them, yield to one, or flag a conflict.

    Only new text is compared `by_words`, so that nobody is asked about a pair twice.
    """
    if memory.has_expired:
        return Outcome.STORED, [Reason.ALREADY_EXPIRED]
    reader = reader or Reader()
    keyed, changed, unsure = rivals.find(memory, reader, by_words=by_words)
    if (keyed or changed or unsure) and not visibility.unexpired().filter(id=memory.id).exists():
        return Outcome.STORED, [Reason.ALREADY_EXPIRED]
    found = keyed + changed
    for rival in found:
        if rivals.outranks(rival, memory) and rival.confirmed_at > memory.confirmed_at:
            _supersede(actor, memory, by=rival)
            _fit_into_history(memory, rival, reader)
            return Outcome.STORED, [Reason.NEWER_KNOWN]
    beaten = {r for r in found if rivals.outranks(memory, r) and replace(actor, r, by=memory)}
    causes = {
        Reason.REPLACED_OLDER: beaten & set(keyed),
        Reason.CLEAR_CHANGE: beaten & set(changed),
        Reason.TRUST_CONFLICT: set(found) - beaten,
        Reason.MAY_DISAGREE: set(unsure) - set(found),
    }
    reasons = [reason for reason, any_found in causes.items() if any_found]
    if flag(memory, causes[Reason.TRUST_CONFLICT] | causes[Reason.MAY_DISAGREE]):
        return Outcome.CONFLICT, reasons
    return Outcome.SUPERSEDED if beaten else Outcome.STORED, reasons


def _fit_into_history(late: Memory, current: Memory, reader: Reader) -> None:
    """Set when a value that arrived late, and the one before it, stopped being valid."""
    keyed, changed, _unsure = rivals.find(late, reader, past=True)
    earlier = [each.id for each in keyed + changed if each.confirmed_at <= late.valid_from]
    overlapping = Memory.objects.filter(id__in=earlier, valid_until__gt=late.valid_from)
    overlapping.update(valid_until=late.valid_from)
    starts = (each.valid_from for each in (*keyed, *changed, current))
    if later := [start for start in starts if start > late.confirmed_at]:
        Memory.objects.filter(id=late.id, valid_until__gt=min(later)).update(valid_until=min(later))


@contextmanager
def settling_revived(actor: Actor, memory_ids: Iterable[uuid.UUID]) -> Iterator[None]:
    """Settle the memories that the block brings back from expiry, since they may have rivals."""
    ids = set(memory_ids)
    ids |= lineage.descendants(ids)
    expired = Memory.objects.filter(id__in=ids, state=Status.ACTIVE)
    expired = expired.exclude(id__in=visibility.unexpired().filter(id__in=ids))
    queries.lock_scopes(expired)
    before = list(expired.order_by("created_at").values_list("id", flat=True))
    yield
    for id in before:
        # Read one at a time: settling one can change the state of the next.
        if memory := visibility.unexpired().filter(id=id, state=Status.ACTIVE).first():
            settle(actor, memory, by_words=True)


def flag(memory: Memory, others: Iterable[Memory]) -> bool:
    """Open a conflict with each of the others, and say whether there were any."""
    rows = [
        Conflict(memory=one, other=another)
        for other in others
        for one, another in ((memory, other), (other, memory))
    ]
    Conflict.objects.bulk_create(rows, ignore_conflicts=True)
    return bool(rows)


def replace(actor: Actor, old: Memory, *, by: Memory) -> bool:
    """Make `old` history, unless it is protected from this actor. Returns whether it did."""
    if actor.by_model and guard.irreplaceable(Memory.objects.filter(id=old.id)).exists():
        return False
    _supersede(actor, old, by=by)
    return True


def _supersede(actor: Actor, old: Memory, *, by: Memory) -> None:
    _close_all(Memory.objects.filter(id=old.id))
    until = max(by.confirmed_at, old.valid_from)
    old.change(state=Status.SUPERSEDED, superseded_by_id=by.id, valid_until=until, asks="")
    announce(actor, EventType.MEMORY_WITHDRAWN, memories=[old.id], superseded_by=by.id)
    _retire_derived(actor, old, spare=by)
    if old.pinned and by.trust >= Trust.STATED:
        flags.pin(actor, [by])
    trail.record(actor, Action.MEMORY_SUPERSEDED, [old, by], subject_id=old.scope.subject_id)


def merge(actor: Actor, keeper: Memory, other: Memory, *, as_source: bool = True) -> bool:
    """Make the other the keeper's history, and one more source for it, unless it is protected."""
    if not replace(actor, other, by=keeper):
        return False
    other.change(merged=True)
    younger = Memory.objects.filter(id=keeper.id, valid_from__gt=other.valid_from)
    younger.update(valid_from=other.valid_from)
    if not as_source:
        return True
    theirs = other.revision.source
    source = Source.objects.get(id=theirs.id)
    source.id, source.memory, source.version = uuid.uuid4(), keeper, keeper.version
    source.save(force_insert=True)
    rows = [Lineage(input_memory=other, input_version=other.version)]
    said = theirs.lineage.filter(lineage.CAME_FROM).values_list("input_message", flat=True)
    rows += [Lineage(input_message_id=each) for each in said]
    for row in rows:
        row.memory, row.source, row.rule = keeper, source, MERGE_RULE
    Lineage.objects.bulk_create(rows)
    if other.trust == keeper.trust:
        latest = max(keeper.confirmed_at, other.confirmed_at)
        Memory.objects.filter(id=keeper.id).update(confirmed_at=latest)
    lineage.rebind(keeper)
    return True


# Back into use


def reinstate(actor: Actor, memory: Memory, *, by_words: bool = False) -> bool:
    """Bring back a replaced memory, with what stood on it, if all that it needs still holds."""
    if memory.state != Status.SUPERSEDED or not revalidate.may_return(memory, memory.revision):
        return False
    if memory.merged:
        _unmerge(memory)
    Revision.objects.filter(id=memory.revision_id).update(denied_at=None)
    # As consolidated, or the next pass would look at it again and decide as before.
    back = {"superseded_by_id": None, "valid_until": None, "merged": False, "consolidated": True}
    memory.change(state=Status.ACTIVE, **back)
    if effects := _effects.get():
        effects.reinstated.add(memory.id)
    announce(actor, EventType.MEMORY_REINSTATED, memories=[memory.id])
    settle(actor, memory, by_words=by_words)
    _reinstate_derived(actor, memory)
    return True


def _unmerge(memory: Memory) -> None:
    # Unless it has come to be all that the keeper stands on.
    added = Source.objects.filter(lineage__input_memory=memory, lineage__rule=MERGE_RULE)
    added.exclude(Q(memory__revision__source__in=added)).delete()
    keeper = Memory.objects.filter(supersedes=memory, valid_from=memory.valid_from)
    keeper.update(valid_from=F("observed_at"))


def _reinstate_derived(actor: Actor, memory: Memory) -> None:
    derived = Memory.objects.filter(id__in=lineage.descendants([memory.id]))
    retired = derived.filter(state=Status.SUPERSEDED, superseded_by=None).exclude(valid_until=None)
    queries.lock_scopes(retired)
    for each in _reloaded(retired.order_by("created_at")):
        reinstate(actor, each)


def reinstate_replaced(actor: Actor, memory: Memory, which: Q | None = None) -> None:
    """Reinstate what this memory replaced or, where that may not return, what that had replaced."""
    replaced = memory.supersedes.filter(which or Q(), state=Status.SUPERSEDED)
    for older in _reloaded(replaced.order_by("confirmed_at")):
        if older.revision.review == Review.REJECTED:
            older.change(state=Status.ACTIVE, superseded_by_id=None)
            withdraw(actor, older)
        elif reinstate(actor, older, by_words=True):
            continue
        elif not revalidate.is_blocked(older, older.revision):
            reinstate_replaced(actor, older, Q(merged=False))


def _reloaded(memories: QuerySet[Memory]) -> Iterator[Memory]:
    """Yield each memory freshly read, since a change to one can change the next."""
    for id in list(memories.values_list("id", flat=True)):
        yield from memories.filter(id=id)
