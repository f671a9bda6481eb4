"""Undoing writes. Unlike deleting, retracting keeps the evidence and restores what was before."""

import uuid
from collections.abc import Collection

from django.utils import timezone

from memoryconsole.audit.models import Action
from memoryconsole.memories import forget, index, live, queries, supersession
from memoryconsole.memories.models import HELD, Memory, Review, Revision, Source, Status
from memoryconsole.tenants.actors import Actor


def retract(actor: Actor, source_ids: Collection[uuid.UUID]) -> list[Memory]:
    """Retract these sources and all that was derived from them. Returns the memories touched."""
    doomed = forget.locked_cascade(set(), source_ids).sources
    Source.objects.filter(id__in=doomed).update(retracted_at=timezone.now(), version=None)
    Revision.objects.filter(source__in=doomed, review__in=HELD).update(review=Review.REJECTED)
    ids = set(Source.objects.filter(id__in=doomed).values_list("memory", flat=True))
    touched = []
    for memory_id in sorted(ids):
        # Read one at a time: reinstating for one memory can change the state of the next.
        memory = Memory.objects.select_related("revision", "scope").get(id=memory_id)
        fall_back(actor, memory)
        touched.append(memory)
    queries.record(actor, Action.MEMORY_RETRACTED, touched)
    return touched


def fall_back(actor: Actor, memory: Memory) -> None:
    """Stand the memory on its latest accepted revision that still has a source, if it has one."""
    if memory.state in HELD:
        if not memory.revisions.filter(id=memory.revision_id, review__in=HELD).exists():
            live.take_out(memory, Status.REJECTED)
        return
    if memory.state == Status.REJECTED:
        return
    standing = _latest_standing(memory)
    if memory.fallback_id and standing != memory.revision:
        memory.fallback, memory.rollout_agents, memory.rollout_percent = None, [], 100
        memory.save(update_fields=["fallback", "rollout_agents", "rollout_percent"])
    if standing is None:
        _reinstate_replaced(actor, memory)
        return
    vouching = memory.sources.filter(version=standing.number).values_list("trust", flat=True)
    trust = (
        memory.trust if standing.decided_by_id and standing == memory.revision else max(vouching)
    )
    if standing == memory.revision or memory.state != Status.ACTIVE:
        live.point_at(memory, standing, Status(memory.state), trust)
        return
    live.make_live(actor, memory, standing, trust, index.vectors_for([standing.content])[0])


def _latest_standing(memory: Memory) -> Revision | None:
    accepted = list(memory.revisions.filter(review=Review.ACCEPTED).select_related("source"))
    standing: Revision | None = None
    while accepted:
        revision = accepted.pop()
        others = memory.sources.filter(version=revision.number)
        if revision.source.retracted_at and accepted and accepted[-1].digest == revision.digest:
            # It only restated the version before, whose sources moved up to it.
            others.update(version=accepted[-1].number)
        elif revision.source.retracted_at and (best := others.order_by("-trust").first()):
            revision.source = best
            revision.save(update_fields=["source"])
        if revision.source.retracted_at:
            Revision.objects.filter(id=revision.id).update(review=Review.REJECTED)
            Memory.objects.filter(id=memory.id, fallback=revision).update(fallback=None)
        elif standing is None and memory.sources.filter(version=revision.number).exists():
            standing = revision
    return standing


def _reinstate_replaced(actor: Actor, memory: Memory) -> None:
    successor, was_current = memory.superseded_by, memory.state == Status.ACTIVE
    live.close_waiting(memory)
    live.take_out(memory, Status.REJECTED)
    replaced = memory.supersedes.filter(state=Status.SUPERSEDED)
    if not was_current:
        replaced.update(superseded_by=successor)
        return
    for older in replaced.select_related("scope").order_by("confirmed_at"):
        older.state, older.superseded_by, older.valid_until = Status.ACTIVE, None, None
        older.save(update_fields=["state", "superseded_by", "valid_until"])
        supersession.settle(actor, older)
