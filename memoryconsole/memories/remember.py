"""Writing new memories."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Max, Q
from django.utils import timezone

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.errors import Problem
from memoryconsole.gate.vocabulary import Kind, Outcome, Reason
from memoryconsole.memories import door, index, lifetimes, lineage, supersession, tombstones
from memoryconsole.memories.candidates import Candidate, Written
from memoryconsole.memories.door import Draft
from memoryconsole.memories.models import HELD, Memory, Source, Status
from memoryconsole.memories.queries import unexpired
from memoryconsole.search.embedder import Vector
from memoryconsole.tenants import scopes
from memoryconsole.tenants.actors import Actor
from memoryconsole.tenants.models import Permission, Scope


@transaction.atomic
def remember(actor: Actor, candidate: Candidate) -> Written:
    [written] = remember_many(actor, [candidate])
    if written.problem:
        raise written.problem
    return written


@transaction.atomic
def remember_many(actor: Actor, candidates: Sequence[Candidate]) -> list[Written]:
    """Write in order, with an outcome for each. One that is refused does not stop the others."""
    actor.require(Permission.WRITE)
    results: dict[int, Written] = {}
    drafts: dict[int, Draft] = {}
    for position, candidate in enumerate(candidates):
        try:
            draft = door.admit(actor, candidate)
        except Problem as problem:
            results[position] = Written.refused(problem)
            continue
        if draft.outcome == Outcome.REJECTED:
            results[position] = Written(Outcome.REJECTED, draft.reasons)
            trail.record(actor, Action.MEMORY_WRITTEN, outcome=Outcome.REJECTED)
        else:
            drafts[position] = draft

    # Embedding is the slow part, so it comes before any lock is taken.
    texts = [draft.candidate.content for draft in drafts.values() if not draft.held]
    vectors = dict(zip(texts, index.vectors_for(texts), strict=True))
    locked = scopes.lock_all(each for draft in drafts.values() for each in draft.addresses)
    for position, draft in drafts.items():
        scope = locked[draft.address]
        try:
            written = _write(draft, scope, vectors.get(draft.candidate.content))
        except Problem as problem:
            written = Written.refused(problem)
        results[position] = written
        audit(actor, Action.MEMORY_WRITTEN, scope, written)
    return [results[position] for position in range(len(candidates))]


def audit(actor: Actor, action: Action, scope: Scope, written: Written) -> None:
    ids = [written.memory_id] if written.memory_id else []
    trail.record(actor, action, ids, subject_id=scope.subject_id, outcome=written.outcome)


def _write(draft: Draft, scope: Scope, vector: Vector | None) -> Written:
    if reason := door.refusal(draft, scope):
        return Written(Outcome.REJECTED, [reason])
    return commit(draft, scope, vector)


def commit(
    draft: Draft, scope: Scope, vector: Vector | None, *, disputes: Memory | None = None
) -> Written:
    """Compare with what is known, and store. Call under the scope's lock."""
    twin = _twin(draft, scope)
    memory = twin or _create(draft, scope)
    if disputes and disputes.paused_at and not twin:
        Memory.objects.filter(id=memory.id).update(paused_at=disputes.paused_at)
    if twin:
        written = _add_source(draft, twin)
    elif draft.held:
        return Written(draft.outcome, draft.reasons, memory.id)
    else:
        index.add(memory, vector)
        outcome, reasons = supersession.settle(draft.actor, memory)
        pending = [Reason.EMBEDDING_PENDING] if vector is None else []
        written = Written(outcome, [*draft.reasons, *reasons, *pending], memory.id)

    # Saying again what someone more trusted corrected is a disagreement with them.
    disputed = tombstones.corrected_from(scope, draft.candidate.content) if not twin else []
    disputed += [disputes.id] if disputes else []
    rivals = Memory.objects.filter(id__in=disputed, state=Status.ACTIVE, trust__gt=memory.trust)
    settled = Reason.NEWER_KNOWN in written.reasons or draft.held
    if not settled and supersession.flag(memory, rivals) and written.outcome != Outcome.CONFLICT:
        written.outcome = Outcome.CONFLICT
        written.reasons.append(Reason.TRUST_CONFLICT)
    return written


def _twin(draft: Draft, scope: Scope) -> Memory | None:
    """A current memory that says exactly this."""
    candidate = draft.candidate
    digest = tombstones.text_digest(candidate.content)
    # A held copy must not swallow a write that would have been stored.
    states = [Status.ACTIVE, draft.outcome.value] if draft.held else [Status.ACTIVE]
    current = Q(state__in=states)
    if candidate.key and (
        candidate.observed_at or draft.inputs.trusts
    ):  # history that is being sent again
        current |= Q(state=Status.SUPERSEDED, observed_at=draft.observed_at)
    twins = unexpired().filter(current, scope=scope, digest=digest)
    if candidate.key:
        twins = twins.filter(key__in=["", candidate.key])
    if candidate.kind == Kind.EPISODE and candidate.observed_at:
        # "Went running" on two dates is two events.
        twins = twins.filter(observed_at=draft.observed_at)
    procedure = Q(kind=Kind.PROCEDURE)
    twins = twins.filter(procedure if candidate.kind == Kind.PROCEDURE else ~procedure)
    twin = twins.select_related("revision").order_by("state", "created_at").first()
    if twin:
        twin.scope = scope
    return twin


def _add_source(draft: Draft, memory: Memory) -> Written:
    candidate, live = draft.candidate, memory.state == Status.ACTIVE
    version = None if live and draft.held else memory.version
    source = _same_source(draft, memory, version) or draft.add_source(memory, version)
    reasons = [*draft.reasons[:-1], Reason.ALREADY_KNOWN]
    if memory.state in HELD:
        # Still held, and the caller must not take it for stored.
        return Written(draft.outcome, [*draft.reasons, Reason.ALREADY_KNOWN], memory.id)
    if not live or draft.held or draft.trust < memory.trust:
        return Written(Outcome.DUPLICATE, reasons, memory.id)

    if draft.trust > memory.trust or memory.kind == Kind.EPISODE != candidate.kind:
        # The stronger statement takes over; the weaker one's metadata and expiry were its own.
        memory.revision = draft.new_revision(memory, next_number(memory), source)
        memory.revision.save(force_insert=True)
        memory.sources.filter(version=version).update(version=memory.version)
        memory.kind, memory.trust = candidate.kind, draft.trust
        memory.expires_at, memory.review_at = _dates(candidate, memory.scope)
    elif memory.review_at and (renewed := lifetimes.default_review(memory.kind)):
        memory.review_at = max(memory.review_at, renewed)
    memory.key = memory.key or candidate.key
    memory.confirmed_at = max(memory.confirmed_at, draft.observed_at)
    memory.updated_at = timezone.now()
    memory.save()
    lineage.rebind(memory)
    reasons += supersession.settle(draft.actor, memory)[1]
    return Written(Outcome.DUPLICATE, reasons, memory.id)


def _same_source(draft: Draft, memory: Memory, version: int | None) -> Source | None:
    if draft.inputs.trusts:
        return None
    origin = draft.candidate.source
    return memory.sources.filter(
        version=version,
        type=origin.type,
        ref=origin.ref,
        quote=origin.quote,
        key=draft.actor.key,
        thread__external_id=draft.candidate.thread or None,
        lineage=None,
    ).first()


def next_number(memory: Memory) -> int:
    last: int = memory.revisions.aggregate(last=Max("number"))["last"]
    return last + 1


def _dates(candidate: Candidate, scope: Scope) -> tuple[datetime | None, datetime | None]:
    return (
        candidate.expires_at or lifetimes.default_expiry(candidate.kind, scope.name),
        candidate.review_at or lifetimes.default_review(candidate.kind),
    )


def _create(draft: Draft, scope: Scope) -> Memory:
    candidate = draft.candidate
    memory = Memory(
        scope=scope,
        kind=candidate.kind,
        key=candidate.key,
        state=Status(draft.outcome.value) if draft.held else Status.ACTIVE,
        trust=draft.trust,
        confidence=candidate.confidence,
        importance=candidate.importance,
        observed_at=draft.observed_at,
        confirmed_at=draft.observed_at,
        valid_from=draft.observed_at,
        digest=tombstones.text_digest(candidate.content),
        length=index.length(candidate.content),
    )
    memory.expires_at, memory.review_at = _dates(candidate, scope)
    # Pausing a text pauses it under any other key or scope too.
    same_text = Memory.objects.filter(scope__subject=scope.subject, digest=memory.digest)
    if scope.subject and same_text.filter(paused_at__isnull=False).exists():
        memory.paused_at = timezone.now()
    # The rows refer to each other; their foreign keys are checked at the commit.
    memory.revision = draft.new_revision(memory, 1, draft.add_source(memory, 1))
    memory.save(force_insert=True)
    memory.revision.save(force_insert=True)
    if draft.inputs.trusts:
        lineage.rebind(memory)
    return memory
