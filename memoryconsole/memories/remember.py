"""Writing new memories."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from memoryconsole.audit import trail
from memoryconsole.audit.models import Action
from memoryconsole.errors import Problem
from memoryconsole.gate.vocabulary import Kind, Outcome, Reason
from memoryconsole.memories import door, index, lifetimes, lineage, supersession, tombstones
from memoryconsole.memories.candidates import Candidate, Written
from memoryconsole.memories.door import Draft
from memoryconsole.memories.models import Memory, Source, Status
from memoryconsole.memories.queries import UNEXPIRED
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
    twins = Memory.objects.filter(UNEXPIRED, scope=scope, digest=digest, state__in=states)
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
    source = draft.new_source(memory, memory.version)
    same = {name: getattr(source, name) for name in ("type", "ref", "quote", "thread", "agent")}
    if not Source.objects.filter(memory=memory, version=memory.version, **same).exists():
        source.save(force_insert=True)
    reasons = [*draft.reasons[:-1], Reason.ALREADY_KNOWN]
    if memory.state != Status.ACTIVE:
        # Still held, and the caller must not take it for stored.
        return Written(draft.outcome, [*draft.reasons, Reason.ALREADY_KNOWN], memory.id)
    if draft.held or draft.trust < memory.trust:
        return Written(Outcome.DUPLICATE, reasons, memory.id)

    memory.trust = draft.trust
    memory.key = memory.key or draft.candidate.key
    memory.confirmed_at = max(memory.confirmed_at, draft.observed_at)
    if memory.review_at and (renewed := lifetimes.default_review(memory.kind)):
        memory.review_at = max(memory.review_at, renewed)
    memory.updated_at = timezone.now()
    memory.save(update_fields=["trust", "key", "confirmed_at", "review_at", "updated_at"])
    return Written(
        Outcome.DUPLICATE, reasons + supersession.settle(draft.actor, memory)[1], memory.id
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
        expires_at=candidate.expires_at or lifetimes.default_expiry(candidate.kind, scope.name),
        review_at=candidate.review_at or lifetimes.default_review(candidate.kind),
        digest=tombstones.text_digest(candidate.content),
        length=index.length(candidate.content),
    )
    source = draft.new_source(memory, 1)
    memory.revision = draft.new_revision(memory, 1, source)
    # The three refer to each other; their foreign keys are checked at the commit.
    for row in (memory, source, memory.revision):
        row.save(force_insert=True)
    lineage.record(memory, draft.inputs, candidate.derived_by)
    return memory
