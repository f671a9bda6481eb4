"""A write that says exactly what is already known adds a source, not a memory."""

from django.db.models import Q
from django.utils import timezone

from memoryconsole.gate.vocabulary import Kind, Outcome, Reason
from memoryconsole.memories import flags, lineage, policies, transitions, visibility
from memoryconsole.memories.models import HELD, Form, Memory, Source, Status
from memoryconsole.memories.uses import Limits
from memoryconsole.memories.write.candidates import Written
from memoryconsole.memories.write.draft import Draft
from memoryconsole.tenants.models import Scope


def find(draft: Draft, scope: Scope) -> Memory | None:
    candidate = draft.candidate
    current = Q(state=Status.ACTIVE)
    if draft.held:  # only then: a held copy must not swallow a write that would be stored
        current |= Q(state=draft.outcome.value, revision__held_until__gt=timezone.now())
    if candidate.key and (candidate.observed_at or draft.inputs.trusts):  # history, sent again
        current |= Q(state=Status.SUPERSEDED, observed_at=draft.observed_at)
    twins = visibility.unexpired().filter(
        current,
        scope=scope,
        form=Form.STATEMENT,
        digest=draft.digest,
        # Merging across these would drop a limit from one of the two.
        **Limits.of(candidate).values(),
    )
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


def add_source(draft: Draft, memory: Memory) -> Written:
    candidate, version = draft.candidate, memory.version
    confirms = memory.state == Status.ACTIVE and not draft.held and draft.trust >= memory.trust
    if confirms and (draft.trust > memory.trust or memory.kind == Kind.EPISODE != candidate.kind):
        # The stronger statement takes over; the weaker one's metadata and expiry were its own.
        transitions.restate(memory, draft.add_revision(memory), draft.trust)
        source = memory.revision.source
        memory.expires_at, memory.review_at = draft.dates()
    else:
        vouches = None if draft.held and memory.state not in HELD else version
        source = _same_source(draft, memory, vouches) or draft.add_source(memory, vouches)
    if memory.state in HELD:
        # Still held, and the caller must not take it for stored.
        return Written(draft.outcome, [*draft.reasons, Reason.ALREADY_KNOWN], memory.id)

    reasons = [*draft.removed, Reason.ALREADY_KNOWN]
    if draft.pins:
        flags.pin(draft.actor, [memory])
    if confirms:
        renewed = policies.default_review(draft.policy, memory.kind)
        if memory.review_at and renewed:
            memory.review_at = candidate.review_at or max(memory.review_at, renewed)
        if candidate.key and (not memory.key or memory.sources.filter(added_key=True).exists()):
            memory.key = candidate.key
            Source.objects.filter(id=source.id).update(added_key=True)
        memory.valid_from = min(memory.valid_from, draft.observed_at)
        memory.confirmed_at = max(memory.confirmed_at, draft.observed_at)
        memory.updated_at = timezone.now()
        memory.save()
        lineage.rebind(memory)
        reasons += transitions.settle(draft.actor, memory)[1]
    return Written(Outcome.DUPLICATE, reasons, memory.id)


def _same_source(draft: Draft, memory: Memory, version: int | None) -> Source | None:
    origin = draft.candidate.source
    same = memory.sources.filter(
        version=version,
        type=origin.type,
        ref=origin.ref,
        quote=origin.quote,
        key=draft.actor.key,
        thread__external_id=draft.candidate.thread or None,
    ).exclude(lineage__direct=True)
    if draft.candidate.observed_at:  # said on another date, it is another point in its history
        same = same.filter(observed_at=draft.observed_at)
    return None if draft.inputs.trusts else same.first()
