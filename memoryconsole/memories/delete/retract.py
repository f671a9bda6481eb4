"""Undoing writes. Unlike deleting, retracting keeps the evidence and restores what was before."""

import uuid
from collections.abc import Collection
from itertools import pairwise

from django.db.models import Q
from django.utils import timezone

from memoryconsole.audit.models import Action
from memoryconsole.gate.vocabulary import Trust
from memoryconsole.ledger import entries
from memoryconsole.ledger.entries import Change
from memoryconsole.memories import queries, revalidate, seals, transitions
from memoryconsole.memories.models import HELD, Lineage, Memory, Review, Revision, Source, Status
from memoryconsole.tenants.actors import Actor

Version = tuple[uuid.UUID, int | None]
Text = tuple[uuid.UUID, str]


def with_derived(source_ids: Collection[uuid.UUID]) -> set[uuid.UUID]:
    """Return these sources, and all that rest on a text that is left with no other source."""
    doomed: set[uuid.UUID] = set()
    frontier = set(source_ids)
    while frontier:
        doomed |= frontier
        memories = Source.objects.filter(id__in=frontier).values("memory")
        revisions = Revision.objects.filter(memory__in=memories).select_related("source")
        versions = list(revisions.defer("content").order_by("memory", "number"))
        texts: dict[Version, Text] = {
            (r.memory_id, r.number): (r.memory_id, r.digest) for r in versions
        }
        # An edit of the metadata alone does not vouch for the text.
        edits = {
            later.source_id: (later.memory_id, later.digest)
            for earlier, later in pairwise(r for r in versions if r.review == Review.ACCEPTED)
            if (earlier.memory_id, earlier.digest) == (later.memory_id, later.digest)
            and earlier.metadata != later.metadata
            and later.source.trust < Trust.OWN
        }
        others = Source.objects.filter(memory__in=memories).exclude(id__in={*doomed, *edits})
        alive = {texts[each] for each in others.values_list("memory", "version") if each in texts}
        derived = Lineage.objects.filter(input_memory__in=memories)
        rows = derived.values_list("source", "input_memory", "input_version")
        frontier = {source for source, m, n in rows if texts.get((m, n)) not in alive}
        frontier = (frontier | {source for source in edits if edits[source] not in alive}) - doomed
    return doomed


def retract(actor: Actor, source_ids: Collection[uuid.UUID]) -> list[Memory]:
    """Retract these sources and all that was derived from them. Returns the memories touched."""
    doomed: set[uuid.UUID] = set()
    # Until a derived memory's scope is locked, something new can still be derived from it.
    while (latest := with_derived(source_ids)) != doomed:
        doomed = latest
        queries.lock_scopes(Memory.objects.filter(sources__in=doomed))
    if doomed:
        entries.record(Change.RETRACTED, sources=sorted(doomed))
    Source.objects.filter(id__in=doomed).update(retracted_at=timezone.now(), version=None)
    transitions.decline(actor, Revision.objects.filter(source__in=doomed, review__in=HELD))
    touched = Memory.objects.filter(id__in=Source.objects.filter(id__in=doomed).values("memory"))
    # All first, so that no memory is put back on a revision that is about to go.
    for memory in touched.select_related("scope"):
        _reject_unsupported(memory)
    for memory_id in touched.values_list("id", flat=True):
        # Read one at a time: undoing one memory can change the state of the next.
        _fall_back(actor, Memory.objects.get(id=memory_id))
    memories = list(touched.select_related("scope"))
    queries.record(actor, Action.MEMORY_RETRACTED, memories)
    return memories


def _reject_unsupported(memory: Memory) -> None:
    accepted = list(memory.revisions.filter(review=Review.ACCEPTED).select_related("source"))
    while accepted:
        revision = accepted.pop()
        if not revision.source.retracted_at:
            continue
        others = memory.sources.filter(version=revision.number)
        if accepted and accepted[-1].digest == revision.digest:
            # It only restated the version before, whose sources moved up to it.
            others.update(version=accepted[-1].number)
        if best := others.order_by("-trust").first():
            seals.stand_on(revision, best, memory.scope)
        else:
            transitions.reject(revision)


def _fall_back(actor: Actor, memory: Memory) -> None:
    revision, said_at, key = memory.revision, memory.confirmed_at, memory.key
    keyed_by = set(memory.sources.filter(added_key=True).values_list("retracted_at", flat=True))
    if keyed_by and None not in keyed_by:
        memory.key = ""
        memory.save(update_fields=["key"])
    if revision.review == Review.ACCEPTED:
        if memory.fallback and memory.fallback.review != Review.ACCEPTED:
            memory.fallback = revalidate.latest_before(memory, revision.number)
        trust, left = revalidate.trust_of(memory, revision), memory.sources.exclude(version=None)
        memory.valid_from = min((each.observed_at for each in left), default=memory.valid_from)
        times = (s.observed_at for s in left if s.version == memory.version and s.trust == trust)
        memory.confirmed_at = min(max(times, default=said_at), said_at)
        transitions.point_at(memory, revision, Status(memory.state), trust)
    elif revision.review == Review.REJECTED and memory.state != Status.REJECTED:
        transitions.withdraw(actor, memory)
    if memory.state == Status.ACTIVE:
        # What it replaced only because a repeat made it the newer, or gave it a key.
        outdone = Q(valid_until__gt=memory.confirmed_at, valid_until__lte=said_at)
        by_key = Q(key=key) if key != memory.key else Q()
        transitions.reinstate_replaced(actor, memory, (outdone | by_key) & Q(merged=False))
