"""Moves a memory onto a revision, or out of use. Call these under the scope's lock."""

from django.db.models import Max
from django.utils import timezone

from memoryconsole.gate.vocabulary import Outcome, Reason, Trust
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.memories import index, lineage, policies, supersession, tombstones
from memoryconsole.memories.candidates import Written
from memoryconsole.memories.draft import Draft
from memoryconsole.memories.models import (
    HELD,
    Memory,
    Review,
    Revision,
    Sensitivity,
    Status,
    Tombstone,
)
from memoryconsole.memories.uses import Limits
from memoryconsole.search.embedder import Vector
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.announcements import News, announce


def next_number(memory: Memory) -> int:
    last: int = memory.revisions.aggregate(last=Max("number"))["last"]
    return last + 1


def close_waiting(memory: Memory, *, but: Revision | None = None) -> None:
    """Edits that were waiting were made against text that is now gone."""
    waiting = memory.revisions.filter(review__in=HELD)
    (waiting.exclude(id=but.id) if but else waiting).update(review=Review.REJECTED)


def reject(revision: Revision) -> None:
    revision.review, revision.seal = Review.REJECTED, ""
    revision.save(update_fields=["review", "seal"])


def point_at(memory: Memory, revision: Revision, state: Status, trust: int) -> None:
    if revision.content != memory.content or trust == Trust.OWN:
        memory.observed_at = memory.confirmed_at = revision.source.observed_at
    if revision.source.topics:
        memory.sensitivity = Sensitivity.SENSITIVE
    memory.revision, memory.state, memory.trust = revision, state, trust
    memory.kind, memory.digest = revision.kind, revision.digest
    Limits(**revision.use_limits).impose_on(memory)
    index.describe(memory)
    memory.updated_at = timezone.now()
    memory.save()
    lineage.rebind(memory)


def make_live(
    actor: Actor, memory: Memory, revision: Revision, trust: int, vector: Vector | None
) -> tuple[Outcome, list[Reason]]:
    close_waiting(memory, but=revision)
    if revision.id != memory.revision_id:
        announce(actor, News.MEMORY_CORRECTED, memories=[memory.id], version=revision.number)
    new = revision.content != memory.content or memory.state != Status.ACTIVE
    if revision.content != memory.content:
        _leave_text(actor, memory, instead=revision)
    elif memory.state == Status.ACTIVE and revision.number > memory.version:
        memory.sources.filter(version=memory.version).update(version=revision.number)
    memory.superseded_by = memory.valid_until = None
    memory.merged, memory.consolidated = False, memory.consolidated and not new
    memory.review_at = policies.default_review(policies.current(), revision.kind)
    point_at(memory, revision, Status.ACTIVE, trust)
    pending = reindex(memory, vector)
    outcome, reasons = supersession.settle(actor, memory, new=new)
    return outcome, [*reasons, *pending]


def reindex(memory: Memory, vector: Vector | None) -> list[Reason]:
    index.remove(memory)
    index.add(memory, vector)
    return [Reason.EMBEDDING_PENDING] if memory.searchable and vector is None else []


def revise(
    draft: Draft,
    memory: Memory,
    vector: Vector | None,
    *,
    in_use: bool,
    restored_from: int | None = None,
) -> Written:
    """Add the draft as the next version. If it is held, text that is in use stays so."""
    revision = draft.add_revision(memory, next_number(memory), restored_from)
    if not draft.held:
        outcome, reasons = make_live(draft.actor, memory, revision, draft.trust, vector)
        return Written(outcome, [*draft.reasons, *reasons], memory.id)
    if not in_use and (memory.path or draft.trust >= memory.trust):
        close_waiting(memory, but=revision)
        index.remove(memory)
        point_at(memory, revision, Status(draft.outcome.value), draft.trust)
    return Written(draft.outcome, draft.reasons, memory.id)


def take_out(actor: Actor, memory: Memory, state: Status) -> None:
    """Stop using a memory, with all that was derived from it, but keep it on record."""
    _leave_text(actor, memory, for_good=state != Status.QUARANTINED)
    index.remove(memory)
    memory.state, memory.updated_at = state, timezone.now()
    memory.save(update_fields=["state", "updated_at"])
    announce(actor, News.MEMORY_WITHDRAWN, memories=[memory.id])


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
    supersession.retire_derived(actor, memory)
    supersession.close_conflicts([memory])
